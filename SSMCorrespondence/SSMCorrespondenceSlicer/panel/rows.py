"""The table that lists subjects, under Build and under Check."""

from collections.abc import Mapping, Sequence
from typing import Any

import qt

from .controls import Control, Widget, checkState, richText

ALERT = "#d9480f"
"""Readable on Slicer's light and dark themes alike."""


class Rows(Control):
    """A table of subjects with one that is current.

    A row is drawn again only if its cells have changed, so that it keeps its place and selection.
    """

    def __init__(self, name: str, tip: str, headings: Sequence[str]) -> None:
        super().__init__(name, qt.QTreeWidget(), tip)
        self.widget.setHeaderLabels(list(headings))
        self.widget.setRootIsDecorated(False)
        self.widget.setUniformRowHeights(True)
        self.widget.setMinimumHeight(110)
        self.stretch = 1
        self.items: dict[Any, Widget] = {}
        self._drawn: dict[Any, tuple[Any, ...]] = {}

    @property
    def current(self) -> Any:
        item = self.widget.currentItem()
        return None if item is None else list(self.items)[self.widget.indexOfTopLevelItem(item)]

    def fill(self, rows: Mapping[Any, tuple[Sequence[str], bool, bool | None]]) -> None:
        """By key: the cells, whether the last is an alert, and the tick if the row has a box."""
        if isNew := list(rows) != list(self.items):
            self.widget.clear()
            self.items, self._drawn = {key: qt.QTreeWidgetItem() for key in rows}, {}
            for item in self.items.values():
                self.widget.addTopLevelItem(item)
        changed = [key for key, row in rows.items() if row != self._drawn.get(key)]
        for key in changed:
            (texts, alert, ticked), item = rows[key], self.items[key]
            for column, text in enumerate(texts):
                item.setText(column, text)
            item.setToolTip(column, richText(text))
            item.setForeground(column, qt.QBrush(qt.QColor(ALERT)) if alert else qt.QBrush())
            if ticked is not None:
                item.setCheckState(0, checkState(ticked))
        self._drawn = dict(rows)
        for column in range(self.widget.columnCount - 1 if changed else 0):
            self.widget.resizeColumnToContents(column)
        if isNew and rows:
            self.widget.setCurrentItem(next(iter(self.items.values())))

"""Controls whose choices change with the scene. Each keeps the user's choice while it can."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from .. import desktop
from ..hints import Node
from .section import Section, Widget, loadDesignerFile


class Choice:
    """A combo box whose rows stand for values."""

    def __init__(self, box: Widget) -> None:
        self.box = box
        self._rows: list[tuple[Any, str]] = []

    @property
    def value(self) -> Any:
        return self._rows[self.box.currentIndex][0] if self._rows else None

    def offer(self, titles: Mapping[Any, str]) -> None:
        if (rows := list(titles.items())) != self._rows:
            chosen, self._rows = self.value, rows
            self.box.clear()
            self.box.addItems(list(titles.values()))
            self.choose(chosen)

    def choose(self, value: Any) -> None:
        values = [each for each, _title in self._rows]
        if value in values:
            self.box.setCurrentIndex(values.index(value))


class Picker(Choice):
    """Chooses a node, a file or a folder. `kinds` is the file dialog's filter, if it has one."""

    def __init__(
        self, section: Section, slot: Widget, tip: str, kinds: str = "", folders: bool = False
    ) -> None:
        self._widget, self.ui = loadDesignerFile("Picker")
        super().__init__(self.ui.sourceBox)
        slot.layout().addWidget(self._widget)
        self.box.setToolTip(tip)
        self._others: dict[Any, str] = {}
        self._path: dict[Any, str] = {}
        self.ui.fileButton.setVisible(bool(kinds))
        self.ui.folderButton.setVisible(folders)
        file, folder = _("Choose a file"), _("Choose a folder")
        section.on(self.ui.fileButton.clicked, lambda: self._use(desktop.chooseFile(file, kinds)))
        section.on(self.ui.folderButton.clicked, lambda: self._use(desktop.chooseFolder(folder)))
        section.on(self.box.currentIndexChanged, lambda: None)

    def offerNodes(self, first: Mapping[Any, str], nodes: Sequence[Node]) -> None:
        self._others = {**first, **{node: node.GetName() for node in nodes}}
        self.offer(self._others | self._path)

    def _use(self, chosen: str) -> None:
        if chosen:
            path = Path(chosen)
            self._path = {path: path.name}
            self.offer(self._others | self._path)
            self.choose(path)


class CheckList:
    """A list of names with a tick box each."""

    def __init__(self, widget: Widget) -> None:
        self.widget = widget
        self._names: list[str] = []

    @property
    def ticked(self) -> list[str]:
        states = (self.widget.item(row).checkState() for row in range(len(self._names)))
        return [n for n, state in zip(self._names, states, strict=True) if state == qt.Qt.Checked]

    def offer(self, titles: Mapping[str, str], ticked: Collection[str] = ()) -> None:
        if list(titles) == self._names:
            return
        kept, self._names = {*self.ticked, *ticked}, []
        self.widget.clear()
        for row, (name, title) in enumerate(titles.items()):
            self.widget.addItem(title)
            self.widget.item(row).setCheckState(qt.Qt.Checked if name in kept else qt.Qt.Unchecked)
        self._names = list(titles)

"""Controls that choose among the scene's nodes, and files and folders."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import formats

from .. import desktop
from ..hints import Node
from ..scene.candidates import candidates
from .controls import Choice, Connect, Widget

SHAPES = {
    "vtkMRMLSegmentationNode": _("Segmentations"),
    "vtkMRMLLabelMapVolumeNode": _("Label maps"),
    "vtkMRMLModelNode": _("Models"),
    "vtkMRMLMarkupsCurveNode": _("Curves"),
}
_FILE, _FOLDER, _SEVERAL = "choose a file", "choose a folder", "choose nodes"


def fileFilter(title: str, *endings: str) -> str:
    """For a file dialog, which also offers all files."""
    return f"{title} ({' '.join(f'*{each}' for each in dict.fromkeys(endings))});;" + _(
        "All files (*)"
    )


TABLES = fileFilter(_("Tables"), ".csv", ".tsv", ".txt", *formats.WORKBOOKS)
SHAPE_FILES = fileFilter(
    _("Shapes and tables"), *formats.VOLUMES, *formats.MESHES, *formats.OUTLINES, *formats.PICTURES
)
SCAN_FILES = fileFilter(_("Scans"), *formats.VOLUMES, *formats.PICTURES)


def shapeNodes() -> list[Node]:
    return [node for kind in SHAPES for node in candidates(kind)]


def titleOf(source: Any) -> str:
    if isinstance(source, tuple):
        return _("{count} nodes").format(count=len(source))
    return source.name if isinstance(source, Path) else source.GetName()


class Source(Choice):
    """One of the `first` values, a node, a path, or a tuple of nodes.

    As in Slicer's node selectors, the last rows are actions: they choose a file if there is a
    filter for `files`, a `folder`, or `several` nodes.
    """

    def __init__(
        self,
        name: str,
        tip: str,
        first: Callable[[], Mapping[Any, str]] | Mapping[Any, str],
        nodes: Callable[[], Sequence[Node]] = tuple,
        *,
        files: str = "",
        folder: bool = False,
        several: bool = False,
        single: bool = True,
    ) -> None:
        super().__init__(name, tip, self._offered)
        self._first, self._nodes, self._files, self._single = first, nodes, files, single
        actions = {_FILE: _("File…"), _FOLDER: _("Folder…"), _SEVERAL: _("Several nodes…")}
        wanted = zip(actions.items(), (files, folder, several), strict=True)
        self._actions = dict(action for action, isWanted in wanted if isWanted)

    def attach(self, key: str, connect: Connect) -> None:
        super().attach(key, connect)
        stored = self.get or (lambda: None)
        self.get = lambda: tuple(own) if isinstance(own := stored(), list) else own
        self.dialog = NodeDialog(self.widget, connect) if _SEVERAL in self._actions else None

    def set(self, value: Any) -> None:
        if value == _SEVERAL and self.dialog:
            self.dialog.ask({_("All"): self._nodes()}, super().set)
        elif value not in (_FILE, _FOLDER):
            super().set(value)
        elif chosen := (
            desktop.chooseFile(self.label, self._files)
            if value == _FILE
            else desktop.chooseFolder(self.label)
        ):
            super().set(Path(chosen))

    def _offered(self) -> dict[Any, str]:
        first = self._first() if callable(self._first) else self._first
        stored = self.get and self.get()
        others = [*(self._nodes() if self._single else ())]
        others += [stored] * (isinstance(stored, Path | tuple) and bool(stored))
        return {**first, **{each: titleOf(each) for each in others}, **self._actions}


class NodeDialog:
    """Chooses some of the scene's nodes, in the folders and patients that the Data module shows."""

    def __init__(self, parent: Widget, connect: Connect) -> None:
        self.widget = qt.QDialog(parent)
        self.widget.setWindowTitle(_("Choose nodes"))
        self.widget.setModal(True)
        self.kind, self.filter, self.tree = qt.QComboBox(), qt.QLineEdit(), qt.QTreeWidget()
        self.filter.setPlaceholderText(_("Part of a name"))
        self.tree.setHeaderHidden(True)
        self.tree.setSelectionMode(qt.QAbstractItemView.ExtendedSelection)
        hint = qt.QLabel(
            _("Shift-click or Ctrl-click to choose several. A folder brings all in it.")
        )
        self.all, self.ok, cancel = map(qt.QPushButton, (_("Select all"), _("OK"), _("Cancel")))
        self.ok.setDefault(True)
        column = qt.QVBoxLayout(self.widget)
        for widgets in (
            (self.kind, self.filter),
            (self.tree,),
            (hint,),
            (self.all, self.ok, cancel),
        ):
            column.addLayout(row := qt.QHBoxLayout())
            for each in widgets:
                row.addWidget(each)
        self._kinds: list[Sequence[Node]] = []
        self._then: Callable[[list[Node]], object] = list
        self.rows: dict[Node, list[Widget]] = {}
        connect(self.kind.activated, self._fill)
        connect(self.filter.textChanged, self._fill)
        connect(self.all.clicked, lambda: self.tree.selectAll())
        connect(self.ok.clicked, self._accept)
        connect(cancel.clicked, lambda: self.widget.hide())

    def ask(
        self, kinds: Mapping[str, Sequence[Node]], then: Callable[[list[Node]], object]
    ) -> None:
        """Offer the nodes of each kind, by its title. `then` gets those that are chosen."""
        present = {title: nodes for title, nodes in kinds.items() if nodes}
        self._kinds, self._then = list(present.values()), then
        self.kind.clear()
        self.kind.addItems([f"{title} ({len(nodes)})" for title, nodes in present.items()])
        self._fill()
        self.widget.resize(420, 420)
        self.widget.show()

    def _fill(self) -> None:
        """Each node's row, with those of the folders above it."""
        self.tree.clear()
        hierarchy, part = slicer.mrmlScene.GetSubjectHierarchyNode(), self.filter.text.casefold()
        made: dict[Any, Widget] = {}
        self.rows = {}
        for node in self._kinds[self.kind.currentIndex] if self._kinds else ():
            path, item = [(node, node.GetName())], hierarchy.GetItemByDataNode(node)
            while item and (item := hierarchy.GetItemParent(item)) != hierarchy.GetSceneItemID():
                path.insert(
                    0, (hierarchy.GetItemDataNode(item) or item, hierarchy.GetItemName(item))
                )
            if any(part in name.casefold() for _key, name in path):
                rows = self.rows[node] = []
                for key, name in path:
                    if key not in made:
                        made[key] = qt.QTreeWidgetItem()
                        made[key].setText(0, name)
                        (rows[-1].addChild if rows else self.tree.addTopLevelItem)(made[key])
                    rows.append(made[key])
        self.tree.expandAll()

    def _accept(self) -> None:
        chosen = [node for node, rows in self.rows.items() if any(e.isSelected() for e in rows)]
        self.widget.hide()
        if chosen:
            self._then(chosen)

"""The list of subjects. It shows each one's status, and lets the user untick it or set its side."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import qt

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import MessageEvent, Problem

from ..inputs import Entry
from .section import Widget, fillRow

_SIDE = 1
_NEXT_SIDE = {"": "L", "L": "R", "R": ""}


class SubjectList:
    def __init__(self, tree: Widget) -> None:
        self._tree = tree
        self._entries: Sequence[Entry] = ()
        self._ticked: int | None = None
        tree.itemChanged.connect(self._forgetCount)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def ticked(self) -> int:
        if self._ticked is None:
            self._ticked = len(self) - len(self.excluded)
        return self._ticked

    @property
    def excluded(self) -> list[str]:
        return [e.name for e, item in self._rows() if item.checkState(0) != qt.Qt.Checked]

    @property
    def sides(self) -> dict[str, str | None]:
        """The sides that the user has changed, by subject name."""
        shown = [(entry, item.text(_SIDE) or None) for entry, item in self._rows()]
        return {entry.name: side for entry, side in shown if side != entry.subject.side}

    def show(self, entries: Sequence[Entry]) -> None:
        """Replace the list. A subject that was already in it keeps its tick and its side."""
        excluded, sides = set(self.excluded), self.sides
        self._entries = ()
        self._tree.clear()
        for entry in entries:
            item = qt.QTreeWidgetItem()
            fillRow(item, [entry.name, sides.get(entry.name, entry.subject.side) or "", ""], False)
            item.setCheckState(0, qt.Qt.Unchecked if entry.name in excluded else qt.Qt.Checked)
            self._tree.addTopLevelItem(item)
        self._entries, self._ticked = entries, None
        for column in (0, _SIDE):
            self._tree.resizeColumnToContents(column)

    def cycleSide(self) -> None:
        item = self._tree.currentItem()
        if item is not None and self._tree.currentColumn() == _SIDE:
            item.setText(_SIDE, _NEXT_SIDE[item.text(_SIDE)])

    def report(self, problems: Iterable[Problem], usual: str = "") -> None:
        """Show each problem beside its subject, and `usual` beside the other ticked ones."""
        found: dict[str, list[str]] = {}
        for problem in problems:
            found.setdefault(problem.subject, []).append(
                f"{problem.cause} {problem.remedy}".strip()
            )
        excluded = set(self.excluded)
        for entry, item in self._rows():
            trouble = " ".join(text for key in _keys(entry) for text in found.get(key, ()))
            status = "" if entry.name in excluded else trouble or usual
            fillRow(item, [entry.name, item.text(_SIDE), status], bool(trouble))

    def annotate(self, messages: Iterable[MessageEvent]) -> list[str]:
        """Add each message about a subject to its status. Returns the other messages' texts."""
        items, others = {entry.name: item for entry, item in self._rows()}, []
        # Warnings go last, since the last message sets the colour.
        for message in sorted(messages, key=lambda each: each.warning):
            if message.subject in items:
                item = items[message.subject]
                *cells, status = (item.text(column) for column in range(3))
                status = f"{status.removesuffix('.')}. {message.body}" if status else message.body
                fillRow(item, [*cells, status], message.warning)
            else:
                others.append(str(message))
        return others

    @contextmanager
    def showingProblems(self, usual: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            # If the job as a whole failed, no subject can be marked as fine.
            known = {key for entry in self._entries for key in _keys(entry)}
            ownProblems = all(problem.subject in known for problem in error.problems)
            self.report(error.problems, usual if ownProblems else "")
            raise

    def _forgetCount(self, *signalled: object) -> None:
        self._ticked = None

    def _rows(self) -> list[tuple[Entry, Widget]]:
        return [(entry, self._tree.topLevelItem(row)) for row, entry in enumerate(self._entries)]


def _keys(entry: Entry) -> list[str]:
    """The names by which a problem may refer to this subject: its own, and its files'."""
    return [entry.name, *map(str, entry.subject.files)]

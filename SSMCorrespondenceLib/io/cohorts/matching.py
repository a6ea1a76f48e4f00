"""Which rows of a table describe which subject."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...shapes import Subject
from ..formats import extension, stem
from ..names import listing, name_key
from ..tables.reader import Table
from .file_names import bids_name, words

_PHOTOGRAPH = re.compile(r"\.(jpe?g|bmp)$", re.I)


class Matches(NamedTuple):
    """Each subject's `rows`. They are `shared` if a row is of a person, who has several shapes."""

    rows: list[list[int]]
    shared: bool = False


def loose_key(name: str) -> str:
    """A key for matching names. It ignores case and extensions, but 007 is not 7."""
    return name_key(stem(Path(name)) if extension(Path(name)) else _PHOTOGRAPH.sub("", name))


def match_subjects(subjects: Sequence[Subject], table: Table) -> Matches:
    """The rows that name each subject.

    A table may call the subjects by their names, their files or their folders. One of those ways is
    chosen for the whole table, since one subject's name may be another's serial number.
    """
    plain = table.column(table.identifier or "subject")
    spellings = [plain]
    if table.find("session_id"):
        sessions = zip(plain, table.column("session_id"), strict=True)
        spellings.insert(0, tuple(f"{name}_{session}" for name, session in sessions))
    best, most = Matches([[] for _ in subjects]), 0
    for naming, shared in _NAMINGS:
        for cells in spellings:
            rows = _rows(list(map(naming, subjects)), cells)
            if (count := sum(map(bool, rows))) > most:
                best, most = Matches(rows, shared), count
            if most == len(subjects):
                return best
    return best


def lost_zeros(names: Sequence[str], table: Table) -> str:
    """A sentence on those `names` that a table has with other leading zeros, or ""."""
    cells = table.column(table.identifier) if table.identifier else ()
    known = {cell.lstrip("0"): cell for cell in cells if cell.isdecimal()}
    pairs = [f"{known[e.lstrip('0')]} is not {e}" for e in names if e.lstrip("0") in known]
    advice = "A spreadsheet drops leading zeros unless the column is formatted as text."
    return f" {listing(pairs, 3)}. {advice}" if pairs else ""


def _rows(names: Sequence[str], cells: Sequence[str]) -> list[list[int]]:
    exact: dict[str, list[int]] = defaultdict(list)
    loose: dict[str, list[int]] = defaultdict(list)
    known = set(names)
    for row, cell in enumerate(cells):
        if cell:
            (exact[cell] if cell in known else loose[loose_key(cell)]).append(row)
    return [(exact[name] or loose[loose_key(name)]) if name else [] for name in names]


def _file(subject: Subject) -> str:
    return stem(subject.files[0]) if subject.files and not subject.structures else ""


def _folder(subject: Subject) -> str:
    """The folder that a subject's name begins with, such as p1 for p1_systole."""
    own = words(subject.name)
    folders = subject.files[0].absolute().parts[-2:-5:-1] if subject.files else ()
    return next((each for each in folders if own[: len(words(each))] == words(each) != ()), "")


# Each way to name a subject, and whether several subjects may have the same such name.
_NAMINGS: tuple[tuple[Callable[[Subject], str], bool], ...] = (
    (lambda each: each.name, False),
    (lambda each: each.alias, False),
    (_file, False),
    (lambda each: f"{each.name}_{_file(each)}", False),
    (lambda each: "_".join(filter(None, bids_name(each.name))), True),
    (lambda each: bids_name(each.name)[0], True),
    (lambda each: bids_name(each.name)[0].removeprefix("sub-"), True),
    (_folder, True),
)

"""Joining the tables that were given, or that lie beside a cohort, to its subjects."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...shapes import Subject
from ...shapes.record import PassedOver
from ..names import listing
from ..tables.reader import Table, read_table
from .discovery import Role
from .file_names import bids_name
from .listed import passed
from .matching import lost_zeros, match_subjects
from .subject_tables import join_covariates

# A participant's file may be in derivatives/tool/sub-1/ses-1/anat, five levels below the table.
_BIDS_LEVELS = 6


def with_covariates(
    subjects: Sequence[Subject], tables: Mapping[Path, Role]
) -> tuple[list[Subject], list[PassedOver]]:
    """The subjects with their rows, and why any table that was only found does not fit them.

    A table describes all subjects or, if several folders have tables, those in its folder. Tables
    that were given are joined last, so their cells replace the others'.
    """
    joined, unused = list(subjects), []
    given = [path for path, its in tables.items() if its is Role.COVARIATE_TABLE]
    for path, numbers in _scopes(subjects, tables, given).items():
        try:
            table, own = _read(path), [joined[at] for at in numbers]
            absent = set() if path in given else _few_without_rows(own, table)
            described = join_covariates([e for e in own if e.name not in absent], table)
        except InputError as error:
            if path in given:
                raise
            unused += passed([path.name], error.problems[0].cause)
            continue
        kept = [at for at in numbers if joined[at].name not in absent]
        for at, subject in zip(kept, described, strict=True):
            joined[at] = subject
        if names := [each.name for each in own if each.name in absent]:
            reason = f"It has rows only for the other subjects.{lost_zeros(names, table)}"
            unused += passed([f"{path.name} for {listing(names)}"], reason)
    return joined, unused


def _few_without_rows(subjects: Sequence[Subject], table: Table) -> set[str]:
    """Their names, unless they are the majority: the table may then be of another study."""
    pairs = zip(subjects, match_subjects(subjects, table).rows, strict=True)
    absent = {each.name for each, rows in pairs if not rows}
    return absent if 2 * len(absent) <= len(subjects) else set()


def _scopes(
    subjects: Sequence[Subject], tables: Collection[Path], given: Sequence[Path]
) -> dict[Path, Sequence[int]]:
    """The numbers of the subjects that each table describes, in the order of joining."""
    beside, below, bids = defaultdict(list), defaultdict(list), defaultdict(list)
    for at, subject in enumerate(subjects):
        folders = subject.files[0].absolute().parents
        beside[folders[0]].append(at)
        for folder in folders:
            below[folder].append(at)
        for path in _bids_tables(subject):
            bids[path].append(at)
    known = {path.absolute() for path in tables}
    scopes: dict[Path, Sequence[int]] = {
        path: numbers for path, numbers in bids.items() if path not in known and path.is_file()
    }
    scopes |= {path: below[path.absolute().parent] for path in tables if path not in given}
    is_shared = len({path.parent for path in given}) == 1
    for path in given:
        near = beside[home := path.absolute().parent] or below[home]
        scopes[path] = range(len(subjects)) if is_shared or not near else near
    return scopes


def _bids_tables(subject: Subject) -> Iterator[Path]:
    """Where a BIDS subject's tables of participants and of sessions may be, outermost first."""
    participant, session = bids_name(subject.name)
    path = subject.files[0].absolute()
    if participant and any(bids_name(part)[0] for part in path.parts[-_BIDS_LEVELS:]):
        for folder in reversed(path.parents[:_BIDS_LEVELS]):
            yield folder / "participants.tsv"
            if session:
                yield folder / participant / f"{participant}_sessions.tsv"


def _read(path: Path) -> Table:
    """A BIDS table of sessions names its participant only in the name of the file."""
    table, participant = read_table(path), bids_name(path.name)[0]
    if participant and not table.identifier:
        rows = tuple((participant, *row) for row in table.rows)
        return replace(table, columns=("participant_id", *table.columns), rows=rows)
    return table

"""Tables with a row per subject: its files, side, landmarks, scan and covariates."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...shapes import Array, Subject
from ..formats import stem
from ..names import listing
from ..points.markups import read_landmarks
from ..tables.numbers import is_missing
from ..tables.reader import Table
from .matching import lost_zeros, match_subjects
from .structure_columns import file_columns, structure_names

SIDES = {"l": "L", "left": "L", "r": "R", "right": "R"}


def table_subjects(table: Table) -> list[Subject]:
    """A subject for each row of a table with a `file` column. Names may still repeat."""
    table = table.without_summaries()
    subjects, problems, structures = [], [], structure_names(table)
    line_of: dict[object, int] = {}
    for row, line in zip(table.rows, table.lines, strict=True):
        cells = dict(zip(table.columns, row, strict=True))
        names = [cells[column] for column in file_columns(table)]
        files = tuple(table.resolve(name) for name in names if name)
        if not names[0]:
            cause = f"Line {line} names no file."
            problems.append(Problem(str(table.path), cause, "Fill it in, or remove the line."))
        elif line_of.setdefault(files, line) != line:
            cause = f"Lines {line_of[files]} and {line} both name {names[0]}."
            problems.append(Problem(str(table.path), cause, "Remove or correct one of them."))
        else:
            name = cells.get(table.find("subject") or "") or stem(files[0])
            subject = Subject(name, files, structure_names=structures if all(names) else ())
            subjects.append(_described(subject, table, cells, line, problems))
    if problems:
        raise InputError.of(problems)
    return subjects


def join_covariates(subjects: Sequence[Subject], table: Table) -> list[Subject]:
    """Add each row to the subject that it names. Rows for subjects not at hand are left out."""
    matches, naming = match_subjects(subjects, table), table.identifier
    # Where several shapes share a row, its name tells which belong together.
    is_shared = len({tuple(rows) for rows in matches.rows}) < len(subjects)
    dropped = () if is_shared and naming != table.find("subject") else (naming,)
    joined, absent = [], []
    problems: list[Problem] = []
    for subject, rows in zip(subjects, matches.rows, strict=True):
        if not rows:
            absent.append(subject.name)
        elif len(rows) > 1:
            lines = listing([table.lines[row] for row in rows])
            cause = f"{subject.name} has several rows, on lines {lines}."
            problems.append(Problem(str(table.path), cause, "Keep one row per subject."))
        else:
            pairs = zip(table.columns, table.rows[rows[0]], strict=True)
            cells = {column: cell for column, cell in pairs if column not in dropped}
            joined.append(_described(subject, table, cells, table.lines[rows[0]], problems))
    if absent:
        remedy = "Add a row for each, even an empty one, or correct the subject column."
        cause = f"It has no row for {listing(absent)}.{lost_zeros(absent, table)}"
        problems.append(Problem(str(table.path), cause, remedy))
    if problems:
        raise InputError.of(problems)
    return joined


def with_landmarks(subject: Subject, path: Path) -> Subject:
    """The subject with the landmarks of a file, in the file's order."""
    points, labels = read_landmarks(path)
    described_by = (*subject.described_by, path)
    return replace(subject, landmarks=points, landmark_labels=labels, described_by=described_by)


def _pose_like(cell: str) -> tuple[str, Array] | None:
    """From a cell such as "case07: -1 0 0 0 -1 0 0 0 1"; None if that is no rotation."""
    name, _, numbers = cell.rpartition(":")
    try:
        rotation = np.array(numbers.split(), float).reshape(3, 3)
    except ValueError:
        return None
    is_rotation = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02)
    return (name.strip(), rotation) if name and is_rotation else None


def _described(
    subject: Subject, table: Table, cells: dict[str, str], line: int, problems: list[Problem]
) -> Subject:
    """The subject with the values in its row. Any faults in the row are added to `problems`."""
    special = {e: table.find(e) or "" for e in ("subject", "landmarks", "image", "pose_like")}
    used = {*special.values(), *file_columns(table)}
    covariates = {column: cell for column, cell in cells.items() if column not in used}
    if column := table.find("side"):
        side = SIDES.get(cells[column].lower())
        if side is None and not is_missing(cells[column]):
            cause = f'The side on line {line} is "{cells[column]}".'
            problems.append(Problem(str(table.path), cause, "Write L, R, left, right or nothing."))
        subject, covariates[column] = replace(subject, side=side), side or ""
    if not is_missing(image := cells.get(special["image"], "")):
        subject = replace(subject, image=table.resolve(image))
    if not is_missing(landmarks := cells.get(special["landmarks"], "")):
        try:
            subject = with_landmarks(subject, table.resolve(landmarks))
        except InputError as error:
            problems += error.problems
    if not is_missing(pose := cells.get(special["pose_like"], "")):
        subject = replace(subject, pose_like=_pose_like(pose))
        if not subject.pose_like:
            cause = f'The pose_like on line {line} is "{pose}".'
            remedy = "Write a subject's name, a colon, and the nine numbers of a rotation matrix."
            problems.append(Problem(str(table.path), cause, remedy))
    covariates = {**subject.covariates, **covariates}
    return replace(subject, covariates=covariates, described_by=(*subject.described_by, table.path))

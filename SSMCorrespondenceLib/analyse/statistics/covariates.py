"""A table row for each member of a model, matched by name or by file and never by order."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...io.cohorts.matching import Matches, loose_key, lost_zeros, match_subjects
from ...io.cohorts.structure_columns import file_columns
from ...io.names import listing
from ...io.tables.memory import TableLike, as_table
from ...io.tables.reader import Table
from ...model import Member, ShapeModel
from ...shapes import Array, Subject
from ...wording import counted
from ..joints.variance import is_joint


def saved_covariates(model: ShapeModel, subjects: Sequence[Member] = ()) -> Table:
    """The covariates that the model's members, or else these `subjects`, came with, in order."""
    members = subjects or model.members
    columns = tuple(dict.fromkeys(key for each in members for key in each.covariates))
    rows = tuple(tuple(each.covariates.get(key, "") for key in columns) for each in members)
    return Table(Path("The model's covariates"), columns, rows, ())


def covariate_table(
    model: ShapeModel, table: TableLike | None = None, subjects: Sequence[Member] = ()
) -> tuple[Table, list[str], list[str]]:
    """The saved covariates and those of a `table`, with a row for each member or subject.

    A column of the table replaces a saved one of its name. Also returns the members that have no
    row in the table, and remarks.
    """
    saved, members = saved_covariates(model, subjects), subjects or model.members
    if table is None:
        return saved, [], []
    given, absent, notes = match_rows(members, as_table(table, {each.name for each in members}))
    return _with_columns(given, {name: saved.column(name) for name in saved.columns}), absent, notes


def measure_names(model: ShapeModel) -> list[str]:
    """The measures that a study can name without a table: sizes, and a joint's poses."""
    # The measures are imported where they are used, since they need scipy and prediction does not.
    from ..measures.sizes import size_names

    return [*size_names(model), *_poses(model)]


def with_measures(
    table: Table, model: ShapeModel, wanted: Iterable[str]
) -> tuple[Table, list[str]]:
    """A table with a row for each member and, if it lacks a `wanted` column, also the measures.

    Also returns what should be known about the sizes, if one of those is wanted.
    """
    if not (lacking := [name for name in wanted if not table.find(name)]):
        return table, []
    from ..measures.sizes import subject_sizes

    sizes = subject_sizes(model)
    measures = {
        name: [f"{value:.12g}" for value in values.tolist()]
        for name, values in (sizes.columns | _poses(model)).items()
    }
    table = _with_columns(table, measures)
    named = [name for name in map(table.find, lacking) if name in sizes.columns]
    for name in (name for name in named if np.isnan(sizes.columns[name]).all()):
        raise InputError(name, " ".join(sizes.notes), "Choose another measure.")
    return table, list(sizes.notes) if named else []


def _poses(model: ShapeModel) -> dict[str, Array]:
    from ..joints.poses import relative_poses

    return relative_poses(model).columns if is_joint(model) else {}


def _with_columns(table: Table, columns: Mapping[str, Sequence[str]]) -> Table:
    """The table with those of the `columns` that it lacks."""
    added = {name: cells for name, cells in columns.items() if not table.find(name)}
    rows = tuple((*row, *more) for row, *more in zip(table.rows, *added.values(), strict=True))
    return replace(table, columns=(*table.columns, *added), rows=rows)


def column_name(table: Table, name: str) -> str:
    """The column's name as the table spells it. Raises `InputError` if there is none."""
    table.column(name)
    return table.find(name) or name


def match_rows(members: Sequence[Member], table: Table) -> tuple[Table, list[str], list[str]]:
    """The table with a row for each member in order, the members that had none, and remarks."""
    names = [each.name for each in members]
    file = next(iter(file_columns(table)), "file")
    tried: dict[str, Matches] = {}
    # Beside a file column, one such as "patient" is a variable.
    if key := table.find("subject") if table.find(file) else table.identifier:
        subjects = [Subject(each.name, tuple(map(Path, each.files))) for each in members]
        tried[key] = match_subjects(subjects, table)
    if table.find(file):
        tried[file] = Matches(_by_file(members, table, file))
    if not tried:
        cause = 'It has no "subject" or "file" column, and rows are never matched by their order.'
        remedy = f"Add a subject column with the model's names: {listing(names, 3)}."
        raise InputError(table.path, cause, remedy)
    key = max(tried, key=lambda key: sum(len(rows) == 1 for rows in tried[key].rows))
    (found, is_shared), cells = tried[key], table.column(key)
    if not any(found):
        examples = listing(list(filter(None, cells)), 3) or "empty"
        cause = f"Its {key} column ({examples}) names none of the model's subjects."
        cause += lost_zeros(names, table)
        raise InputError(table.path, cause, f"Use their names: {listing(names, 3)}.")

    uses = Counter(row for rows in found for row in rows)
    problems = []
    for name, rows in zip(names, found, strict=True):
        lines = listing([table.lines[row] for row in rows])
        if len({table.rows[row] for row in rows}) > 1:
            cause = f"{name} has several rows, on lines {lines}."
            problems.append(Problem(str(table.path), cause, "Keep one row per subject."))
        elif rows and uses[rows[0]] > 1 and not is_shared:
            cause = f"Line {lines} fits {name} and other subjects too."
            remedy = "Give each its own row, with its name in a subject column."
            problems.append(Problem(str(table.path), cause, remedy))
    if problems:
        raise InputError.of(problems)

    spare = [cell or f"line {table.lines[row]}" for row, cell in enumerate(cells) if not uses[row]]
    count = counted(len(spare), "row")
    blank = ("",) * len(table.columns)
    ordered = tuple(table.rows[rows[0]] if rows else blank for rows in found)
    absent = [name for name, rows in zip(names, found, strict=True) if not rows]
    note = f"Not used, as the model has no such subject: {count} ({listing(spare)})."
    notes = [note + lost_zeros(absent, table)] if spare else []
    return replace(table, rows=ordered, lines=()), absent, notes


def _by_file(members: Sequence[Member], table: Table, column: str) -> list[list[int]]:
    """Match rows by file name, then by the nearest folders, since a study may have been moved."""
    paths = [table.resolve(cell).resolve() if cell else Path() for cell in table.column(column)]
    named = defaultdict(list)
    for row, path in enumerate(paths):
        named[loose_key(path.name)].append(row)
    # Each row goes to the members that it fits best, and each member takes its best rows.
    fits: list[dict[int, int]] = []
    best: Counter[int] = Counter()
    for member in members:
        own = Path(next(iter(member.files), member.name).replace("\\", "/"))
        rows = named[loose_key(own.name)] or named[loose_key(member.name)]
        fits.append({row: _shared_folders(own, paths[row]) for row in rows})
        for row, fit in fits[-1].items():
            best[row] = max(best[row], fit)
    return [
        [row for row, fit in own.items() if fit == best[row] == max(own.values())] for own in fits
    ]


def _shared_folders(first: Path, second: Path) -> int:
    pairs = zip(first.parent.parts[::-1], second.parent.parts[::-1], strict=False)
    return [*(one == other for one, other in pairs), False].index(False)

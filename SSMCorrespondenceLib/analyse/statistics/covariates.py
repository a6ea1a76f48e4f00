"""A table row for each member of a model, matched by name or by file and never by order."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...errors import InputError, Problem
from ...io.cohorts.structure_columns import file_columns
from ...io.cohorts.subject_tables import loose_key
from ...io.names import listing
from ...io.tables.reader import Table
from ...model import Member, ShapeModel
from ...wording import counted
from ..joints.poses import relative_poses
from ..joints.variance import is_joint

_Matcher = Callable[[Sequence[Member], Table], list[list[int]]]


def saved_covariates(model: ShapeModel) -> Table:
    """The covariates that the model was built with, a row for each member in order."""
    columns = tuple(dict.fromkeys(key for each in model.members for key in each.covariates))
    rows = tuple(tuple(each.covariates.get(key, "") for key in columns) for each in model.members)
    return Table(Path("The model's covariates"), columns, rows, ())


def with_poses(table: Table, model: ShapeModel) -> Table:
    """A table with a row for each member, and also the columns of a joint's poses that it lacks."""
    poses = relative_poses(model).columns if is_joint(model) else {}
    added = {name: values.tolist() for name, values in poses.items() if not table.find(name)}
    rows = tuple(
        (*row, *(f"{values[at]:.8f}" for values in added.values()))
        for at, row in enumerate(table.rows)
    )
    return replace(table, columns=(*table.columns, *added), rows=rows)


def column_name(table: Table, name: str) -> str:
    """The column's name as the table spells it. Raises `InputError` if there is none."""
    table.column(name)
    return table.find(name) or name


def match_rows(model: ShapeModel, table: Table) -> tuple[Table, list[str], list[str]]:
    """The table with a row for each member in order, the members that had none, and remarks."""
    file = next(iter(file_columns(table)), "file")
    matchers: dict[str, _Matcher] = {"subject": _by_subject, file: partial(_by_file, column=file)}
    tried = {key: how(model.members, table) for key, how in matchers.items() if table.find(key)}
    if not tried:
        cause = 'It has no "subject" or "file" column, and rows are never matched by their order.'
        remedy = f"Add a subject column with the model's names: {listing(model.names, 3)}."
        raise InputError(table.path, cause, remedy)
    key = max(tried, key=lambda key: sum(len(rows) == 1 for rows in tried[key]))
    found, cells = tried[key], table.column(key)
    if not any(found):
        examples = listing(list(filter(None, cells)), 3) or "empty"
        cause = f"Its {key} column ({examples}) names none of the model's subjects."
        raise InputError(table.path, cause, f"Use their names: {listing(model.names, 3)}.")

    uses = Counter(row for rows in found for row in rows)
    problems = []
    for name, rows in zip(model.names, found, strict=True):
        lines = listing([table.lines[row] for row in rows])
        if len({table.rows[row] for row in rows}) > 1:
            cause = f"{name} has several rows, on lines {lines}."
            problems.append(Problem(str(table.path), cause, "Keep one row per subject."))
        elif rows and uses[rows[0]] > 1:
            cause = f"Line {lines} fits {name} and other subjects too."
            remedy = "Give each its own row, with its name in a subject column."
            problems.append(Problem(str(table.path), cause, remedy))
    if problems:
        raise InputError.of(problems)

    spare = [cell or f"line {table.lines[row]}" for row, cell in enumerate(cells) if not uses[row]]
    count = counted(len(spare), "row")
    notes = [f"Not used, as the model has no such subject: {count} ({listing(spare)})."]
    blank = ("",) * len(table.columns)
    ordered = tuple(table.rows[rows[0]] if rows else blank for rows in found)
    absent = [name for name, rows in zip(model.names, found, strict=True) if not rows]
    return replace(table, rows=ordered, lines=()), absent, notes if spare else []


def _by_subject(members: Sequence[Member], table: Table) -> list[list[int]]:
    exact, loose = defaultdict(list), defaultdict(list)
    names = {each.name for each in members}
    for row, cell in enumerate(table.column("subject")):
        if cell in names:
            exact[cell].append(row)
        elif cell:
            loose[loose_key(cell)].append(row)
    return [exact[each.name] or loose[loose_key(each.name)] for each in members]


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

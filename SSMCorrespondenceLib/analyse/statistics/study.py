"""Who takes part in an analysis, and with which variables. Testing and classifying share it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ...errors import InputError, Problem
from ...io.names import listing
from ...io.tables.memory import TableLike
from ...io.tables.numbers import is_number
from ...io.tables.reader import Table
from ...io.tables.variables import (
    Variable,
    as_groups,
    as_numbers,
    group_key,
    holds_groups,
    missing_cells,
)
from ...model import ShapeModel
from ...options import as_names
from ...shapes import Array
from ...wording import counted
from .blocks import block_column
from .covariates import column_name, covariate_table, with_measures
from .study_copies import StudyCopies
from .visits import Visits, incomplete

FEWEST_IN_GROUP = 3


@dataclass(frozen=True, eq=False)
class Study:
    """R rows, their `names` and their variables, from the model's members at `chosen` (S,).

    Each member is a row, unless `visits` makes one row of each patient's shapes. `blocks` groups
    rows that are repeated measures, and is None if there are none. `notes` are sentences on
    every choice that was made for the user, and `left_out` gives the reason by subject.
    """

    chosen: Array
    names: tuple[str, ...]
    variable: Variable
    adjust: tuple[Variable, ...]
    blocks: Variable | None
    notes: tuple[str, ...]
    left_out: dict[str, str]
    visits: Visits | None = None

    @property
    def units(self) -> Array:
        """(R,) each row's independent unit: its block, or else itself."""
        return self.blocks.values if self.blocks else np.arange(len(self.names))

    def rows(self, values: Array) -> Array:
        """(R, ...) from the (S, N, ...) `values` of the chosen members."""
        return self.visits(values) if self.visits else values

    def of_rows(self, rows: Array) -> Study:
        """The variables of some (R,) marked `rows`, without groups and blocks that are empty."""

        def part(variable: Variable) -> Variable:
            if not variable.groups:
                return replace(variable, values=variable.values[rows])
            present, values = np.unique(variable.values[rows], return_inverse=True)
            return Variable(variable.name, values, tuple(variable.groups[at] for at in present))

        names, blocks = tuple(compress(self.names, rows)), self.blocks and part(self.blocks)
        return replace(
            self,
            names=names,
            variable=part(self.variable),
            adjust=tuple(map(part, self.adjust)),
            blocks=blocks if blocks and len(blocks.groups) < len(names) else None,
        )


def plan_study(
    model: ShapeModel,
    column: str | None,
    table: TableLike | None = None,
    *,
    adjust: Sequence[str] = (),
    groups: Sequence[str] = (),
    block: str | None = None,
    independent: bool = False,
    categorical: Sequence[str] = (),
    continuous: Sequence[str] = (),
    skip_missing: bool = False,
    change: str | None = None,
    together: str | None = None,
    visits: Sequence[str] = (),
) -> Study:
    """Look up `column` and the `adjust` columns for each member, in `table` or in the model.

    The columns of `subject_sizes` and of a joint's poses can be named too.

    `groups` keeps only those groups of `column`, with the first as the reference. `block` names the
    column that marks repeated measures. Without it, a column that clearly identifies patients is
    used, unless the rows are declared `independent`. `categorical` and `continuous` overrule how
    columns of numbers are read. A member without a value is an error, unless `skip_missing` leaves
    it out. Copies of a shape count once. If their rows disagree, they are treated as having no
    value.

    `change` or `together` names a column of visits, and makes one row of each block. `visits` keeps
    only those, in that order. Without a `column`, the study's variable is a nameless constant.
    """
    if not model.rank:
        raise InputError("model", "Its subjects do not differ in shape.", "Check the inputs.")
    adjust, groups, visits = as_names(adjust), as_names(groups), as_names(visits)
    categorical, continuous = as_names(categorical), as_names(continuous)
    given, absent, notes = covariate_table(model, table)
    visit = _visit_column(change, together, visits)
    wanted = [name for name in (column, *adjust, visit) if name is not None]
    rows, remarks = with_measures(given, model, wanted)
    notes += remarks
    if wanted and not given.columns and not rows.find(wanted[0]):
        remedy = "Give --table, a CSV file with a subject or file column."
        raise InputError("model", "No covariates were saved with it.", remedy)
    used = [column_name(rows, name) for name in wanted]
    if len(set(used)) < len(used):
        raise InputError(listing(used), "A column is given twice.", "Give each column once.")
    forced = dict.fromkeys(rows.columns[len(given.columns) :], False)
    # The groups that are asked for, by column.
    orders = {used[at]: own for at, own in ((0, groups), (-1, visits)) if own and used}
    forced |= {
        column_name(rows, name): True for name in (*categorical, *orders, *filter(None, [together]))
    }
    forced |= {column_name(rows, name): False for name in continuous}
    cells = {name: rows.column(name) for name in used}
    blocking = None
    if block is not None or not independent:
        blocking = block_column(given, block, used, notes)
    if visit and not blocking:
        remedy = "Give --block, the column that says which shapes are of one patient."
        raise InputError(f'Column "{used[-1]}"', "No two subjects are known to be paired.", remedy)

    left_out: dict[str, str] = {}
    for name, order in orders.items():
        left_out |= _not_in_groups(model, name, cells[name], order)
    needed = [*cells.items(), *([blocking] if blocking else [])]
    gaps = _gaps(model, rows, needed, set(absent), left_out)
    copies = StudyCopies.of(
        model, cells or {"": ("",) * len(model.names)}, blocking and blocking[1], gaps, left_out
    )
    gaps = {name: gap for name, gap in gaps.items() if name not in copies.left_out}
    if visit:
        shapes = zip(model.names, cells[used[-1]], copies.blocks, strict=True)
        gone = gaps | left_out | copies.left_out
        unpaired = incomplete([each for each in shapes if each[0] not in gone], bool(together))
        gaps |= dict.fromkeys(unpaired, f'no shape at another "{used[-1]}"')
    if (gaps or copies.conflicts) and not skip_missing:
        remedy = "Fill in the table, or use --skip-missing to go on without them."
        lacking = (
            Problem(str(rows.path), f"There is {gap} for {listing(names)}.", remedy)
            for gap, names in _by_reason(gaps).items()
        )
        raise InputError.of([*lacking, *copies.conflicts])
    left_out |= gaps | copies.left_out
    for reason, names in _by_reason(left_out).items():
        notes.append(f"Left out, {reason}: {counted(len(names), 'subject')} ({listing(names)}).")

    chosen = [index for index, name in enumerate(model.names) if name not in left_out]
    names = [model.names[index] for index in chosen]
    variables = [
        _variable(
            e, [cells[e][at] for at in chosen], names, forced.get(e), orders.get(e, ()), notes
        )
        for e in used
    ]
    blocks = blocking and as_groups(blocking[0], [copies.blocks[index] for index in chosen])
    if blocks and len(blocks.groups) == len(chosen):
        blocks = None
    if blocks and block is None:
        notes.append(
            f'"{blocks.name}" marks repeated measures, so it was used as --block. '
            "If the subjects are unrelated, use --independent."
        )
    by_patient = None
    if visit and blocks:
        by_patient = Visits.of(variables.pop(), blocks, bool(together))
        variables = [by_patient.at_first(each, notes) for each in variables]
        names, blocks = list(blocks.groups), None
    variable, *others = variables or [Variable("", np.zeros(len(names)))]
    study = Study(
        np.array(chosen),
        tuple(names),
        variable,
        tuple(others),
        blocks,
        tuple(notes),
        left_out,
        by_patient,
    )
    _check_group_sizes(study)
    return study


def _variable(
    name: str,
    cells: Sequence[str],
    subjects: Sequence[str],
    is_groups: bool | None,
    order: Sequence[str],
    notes: list[str],
) -> Variable:
    """A column's `cells` as groups or numbers. They decide that if `is_groups` is None."""
    if len(set(map(group_key, cells))) < 2:
        cause = f"It does not vary among the {counted(len(cells), 'subject')} in the analysis."
        raise InputError(f'Column "{name}"', cause, "Choose a column that does.")
    if not (holds_groups(name, cells) if is_groups is None else is_groups):
        return as_numbers(name, cells, subjects)
    if empty := _unused(order, cells):
        raise InputError(empty[0], "This group has no subjects left.", "Fill in the table.")
    variable = as_groups(name, cells, order)
    if is_groups is None and len(variable.groups) > 2 and all(map(is_number, cells)):
        notes.append(f'The numbers in "{name}" are read as groups; --continuous overrules it.')
    return variable


def _visit_column(change: str | None, together: str | None, visits: Sequence[str]) -> str | None:
    if change and together:
        raise InputError("together", "It cannot be given with change.", "Choose one of them.")
    if visits and not (change or together):
        raise InputError("visits", "They mean nothing without --change.", "Name their column.")
    return change or together or None


def _not_in_groups(
    model: ShapeModel, column: str, cells: Sequence[str], groups: Sequence[str]
) -> dict[str, str]:
    for group in _unused(groups, cells):
        remedy = f"Its groups are: {listing(as_groups(column, list(filter(None, cells))).groups)}."
        raise InputError(f'Column "{column}"', f'It has no group "{group}".', remedy)
    wanted = set(map(group_key, groups))
    return {
        name: "not in the chosen groups"
        for name, cell, gap in zip(model.names, cells, missing_cells(cells), strict=True)
        if wanted and not gap and group_key(cell) not in wanted
    }


def _unused(groups: Sequence[str], cells: Sequence[str]) -> list[str]:
    present = set(map(group_key, cells))
    return [group for group in groups if group_key(group) not in present]


def _gaps(
    model: ShapeModel,
    table: Table,
    columns: Sequence[tuple[str, Sequence[str]]],
    absent: Collection[str],
    left_out: Collection[str],
) -> dict[str, str]:
    gaps: dict[str, str] = {}
    for column, cells in columns:
        for name, gap in zip(model.names, missing_cells(cells), strict=True):
            if gap and name not in left_out:
                no_row = f"no row in {table.path.name}"
                gaps.setdefault(name, no_row if name in absent else f'no value of "{column}"')
    return gaps


def _by_reason(reasons: dict[str, str]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return names


def _check_group_sizes(study: Study) -> None:
    variable = study.variable
    unit = f'"{study.blocks.name}" blocks' if study.blocks else "subjects"
    sizes = {
        group: len(set(study.units[variable.values == place]))
        for place, group in enumerate(variable.groups)
    }
    if small := [f"{name} ({size})" for name, size in sizes.items() if size < FEWEST_IN_GROUP]:
        cause = f"These groups have fewer than {FEWEST_IN_GROUP} {unit}: {listing(small)}."
        remedy = "Correct any misspelt group, merge small ones, or choose the others with --group."
        raise InputError(f'Column "{variable.name}"', cause, remedy)

"""The mean shape of a group, and the shape that is expected at given values of covariates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...io.names import listing
from ...io.tables.memory import TableLike, cell_text
from ...io.tables.numbers import is_number, parse_numbers
from ...io.tables.variables import as_groups, group_key, holds_groups, missing_cells
from ...model import ShapeModel
from ...shapes import Array
from ...wording import counted
from ..maps.alignment import aligned_shapes
from ..measures.sizes import unit_notes
from ..statistics.covariates import column_name, covariate_table, with_measures

# Two columns whose standardised values leave less than this apart cannot be varied separately.
_CONFOUNDED = 1e-6


class ExpectedShape(NamedTuple):
    """(N, 3) `points` in the model's frame, and sentences on how they were found."""

    points: Array
    notes: tuple[str, ...]


def expected_shape(
    model: ShapeModel,
    at: Mapping[str, object],
    table: TableLike | None = None,
    same_size: bool = False,
) -> ExpectedShape:
    """The shape `at` values of covariates or measures, by their columns' names.

    Groups choose the subjects. Among those, shape is regressed on the columns that hold numbers.
    The result has those subjects' size, unless `same_size` asks for the model's own.
    """
    rows, _, notes = covariate_table(model, table)
    rows, remarks = with_measures(rows, model, at)
    chosen = np.isin(np.arange(len(model.members)), model.distinct)
    numbers, targets = {}, []
    asked = listing([f"{name} = {cell_text(value)}" for name, value in at.items()])
    for name, value in ((column_name(rows, n), cell_text(v)) for n, v in at.items()):
        cells = rows.column(name)
        filled = ~np.array(missing_cells(cells))
        present = np.compress(filled, cells).tolist()
        within = np.array([group_key(cell) == group_key(value) for cell in cells]) & filled
        is_scale = is_number(value) and all(map(is_number, present))
        if is_scale and not (within.any() and holds_groups(name, present)):
            numbers[name] = parse_numbers(cells, f'Column "{name}"', model.names)
            targets.append(parse_numbers([value], name)[0])
        elif not within.any():
            remedy = f"Its values are: {listing(as_groups(name, present).groups)}."
            raise InputError(f'Column "{name}"', f'No subject has the value "{value}".', remedy)
        if gaps := np.compress(~filled, model.names).tolist():
            notes.append(f'Left out, with no value of "{name}": {listing(gaps)}.')
        chosen &= filled if name in numbers else within
    columns = {name: values[chosen] for name, values in numbers.items()}
    weights = _weights(columns, np.array(targets), int(chosen.sum()), asked)
    notes += [
        f"{name} = {target:g} lies outside the subjects' range, {own.min():g} to {own.max():g}, "
        "so the shape is an extrapolation."
        for (name, own), target in zip(columns.items(), targets, strict=True)
        if not own.min() <= target <= own.max()
    ]
    shapes, size = _sized(model, np.flatnonzero(chosen), same_size)
    how = "by regression on" if numbers else "the mean of"
    lead = f"The shape for {asked}, {how} {counted(len(shapes), 'subject')}, {size}."
    return ExpectedShape(np.tensordot(weights, shapes, 1), (lead, *notes, *remarks))


def _weights(columns: Mapping[str, Array], targets: Array, count: int, asked: str) -> Array:
    """(S,) the weight of each subject in the least-squares prediction at the `targets`."""
    if count < (fewest := len(columns) + 2 if columns else 1):
        cause = f"This leaves {counted(count, 'subject')}, and needs at least {fewest}."
        raise InputError(asked, cause, "Name fewer columns, or a larger group.")
    values = np.reshape(list(columns.values()), (-1, count)).T
    centres, spreads = values.mean(0), np.where(np.ptp(values, axis=0), values.std(0), np.inf)
    design = np.column_stack([np.ones(count), (values - centres) / spreads])
    if np.linalg.matrix_rank(design, rtol=_CONFOUNDED) < design.shape[1]:
        cause = "Among these subjects, one of the columns is constant or follows from the others."
        raise InputError(asked, cause, "Leave that one out.")
    return np.append(1, (targets - centres) / spreads) @ np.linalg.pinv(design)


def _sized(model: ShapeModel, chosen: Array, same_size: bool) -> tuple[Array, str]:
    """(S, N, 3) these members aligned, and a phrase that says at which size."""
    shapes = model.aligned[chosen]
    if model.alignment == "similarity" and same_size:
        return shapes, "with size removed"
    if model.alignment == "similarity" and unit_notes(model.members):
        return shapes, "with size removed, since the subjects' scales do not agree"
    return aligned_shapes(model, chosen, keeps_size=True), "at true size"

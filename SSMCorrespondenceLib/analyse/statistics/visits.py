"""One row for each patient, from several shapes: the change between them, or all together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...io.names import listing
from ...io.tables.numbers import is_number
from ...io.tables.variables import Variable, group_key
from ...shapes import Array


@dataclass(frozen=True, eq=False)
class Visits:
    """How S shapes become R rows of V parts. Each part is a weighted sum of a patient's shapes.

    Attributes:
        block: the column that names the patients.
        variable: each shape's visit.
        is_change: whether the weights of each row add up to zero.
        patients: (S,) the row of each shape.
        weights: (V, S).
        firsts: (R,) each patient's first shape.
    """

    block: str
    variable: Variable
    is_change: bool
    patients: Array
    weights: Array
    firsts: Array

    @property
    def title(self) -> str:
        """What a row is, such as "ES minus ED"."""
        if not (groups := self.variable.groups):
            return f"per unit of {self.variable.name}"
        names = (
            groups
            if not all(map(is_number, groups))
            else [f"{self.variable.name} {e}" for e in groups]
        )
        return " minus ".join(names[::-1]) if self.is_change else " and ".join(names)

    def __call__(self, values: Array) -> Array:
        """(R, V × N, ...) rows from the shapes' (S, N, ...) `values`."""
        rows = np.zeros((len(self.firsts), len(self.weights), *values.shape[1:]))
        for patient, weights, own in zip(self.patients, self.weights.T, values, strict=True):
            rows[patient] += np.multiply.outer(weights, own)
        return rows.reshape(len(rows), -1, *values.shape[2:])

    @classmethod
    def of(cls, visit: Variable, blocks: Variable, together: bool) -> Visits:
        """From each shape's `visit` and patient. Shapes from one visit are averaged."""
        patients = blocks.values
        order = np.lexsort((visit.values, patients))
        firsts = order[np.searchsorted(patients[order], np.arange(patients.max() + 1))]

        def totals(values: Array) -> Array:
            return np.bincount(patients, values)[patients]

        if not visit.groups:
            times = visit.values - totals(visit.values) / totals(np.ones(len(patients)))
            slopes = times / totals(times**2)
            return cls(blocks.name, visit, True, patients, slopes[None], firsts)
        if len(visit.groups) > 2 and not together:
            cause = f"It has {len(visit.groups)} values: {listing(visit.groups)}."
            remedy = "Choose two with --visit, or use --continuous for a rate of change."
            raise InputError(f'Column "{visit.name}"', cause, remedy)
        at_visit = np.eye(len(visit.groups))[visit.values].T
        means = np.array([each / totals(each) for each in at_visit])
        weights = means if together else np.diff(means, axis=0)
        return cls(blocks.name, visit, not together, patients, weights, firsts)

    def at_first(self, variable: Variable, notes: list[str]) -> Variable:
        """The `variable` with one value for each patient. A note says if that was a choice."""
        values = variable.values[self.firsts]
        if (values[self.patients] != variable.values).any():
            if variable.groups:
                cause = "It differs between the shapes of one patient, which are analysed as one."
                remedy = "Give each patient one value, or test the column shape by shape."
                raise InputError(f'Column "{variable.name}"', cause, remedy)
            notes.append(f'Each patient has the "{variable.name}" of their first shape.')
        return Variable(variable.name, values, variable.groups)


def incomplete(shapes: Sequence[tuple[str, ...]], needs_all: bool) -> list[str]:
    """The names of the shapes whose patient lacks a visit. A change needs only two.

    Each of the `shapes` is a name, a visit and a patient.
    """
    seen: dict[str, set[str]] = {}
    for _, visit, patient in shapes:
        seen.setdefault(group_key(patient), set()).add(group_key(visit))
    needed = max(2, len(set().union(*seen.values())) * needs_all)
    return [name for name, _, patient in shapes if len(seen[group_key(patient)]) < needed]

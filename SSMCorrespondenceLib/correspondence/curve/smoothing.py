"""The preconditioner that lets nodes along curves take broad steps first."""

from __future__ import annotations

import numpy as np

from ...shapes import Array
from ...shapes.channels import CURVE
from ..terms import Cost
from .nodes import Nodes

# A share of the length, for finite differences.
_NUDGE = 1e-6
# No node counts as held less firmly than this share of the median, so that all steps are finite.
_LEAST_HOLD = 0.1


def compliance(nodes: Nodes, cost: Cost, reach: float, movable: Array) -> Array:
    """(D, D) a guess at one subject's inverse Hessian, in which only `movable` parameters move.

    A node on a corner is held far more firmly than one on a flat stretch. Nudging neighbours
    opposite ways measures how firmly, whatever the terms of the cost.
    """
    parameterisation, (subjects, count) = nodes.parameterisation, nodes.places.shape
    shifts = _NUDGE * (-1.0) ** np.add.outer(np.arange(subjects), np.arange(count))
    gradient = cost(nodes.values)[1]

    def resistance(change: Array) -> Array:
        forces = cost(nodes.values + change)[1] - gradient
        return np.einsum("snc,snc->n", forces, change) / _NUDGE**2

    hold = resistance(nodes.nudged(shifts))
    crowding = resistance(shifts[..., None] * (np.arange(gradient.shape[2]) == CURVE.place))
    strain = max(np.median(crowding) * np.median(parameterisation.even_gaps) ** 2 / 4, 0)
    hold = np.maximum(hold, _LEAST_HOLD * np.median(np.abs(hold)) + 1e-9)
    moves = parameterisation.moves[:, movable]
    stretches = (
        np.diff(moves[parameterisation.edges], axis=1)[:, 0] / parameterisation.even_gaps[:, None]
    )
    pull = strain + reach**2 * np.median(hold)
    chosen = np.eye(len(parameterisation.depths))[movable]
    stiffness = (moves.T * hold) @ moves + pull * stretches.T @ stretches
    return chosen.T @ np.linalg.solve(stiffness, chosen)

"""The coarse-to-fine descent of nodes along curves, for a cohort or for newcomers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...shapes import Array
from ..optimiser import Cost, minimise
from .nodes import PLACE, Nodes


class Level(NamedTuple):
    """Steps are about as broad as `reach`, a fraction of the length, or broader."""

    reach: float
    iterations: int


LEVELS = (Level(0.03, 30), Level(0.01, 30), Level(0.0, 30))
_TOLERANCE = 1e-3
_NUDGE = 1e-6

Watch = Callable[[int, Nodes, float], None]
"""Sees the level's number, and each accepted placement with its cost."""


def descend(
    nodes: Nodes,
    cost_at: Callable[[Nodes], Cost],
    watch: Watch,
    allowed: Callable[[Array], Array] = lambda steps: steps,
    movable: Array | slice = slice(None),
) -> Nodes:
    """`cost_at` sets each level's cost up, and `allowed` projects the subjects' steps.

    Only the `movable` parameters change.
    """
    for number, level in enumerate(LEVELS):
        cost = cost_at(nodes)
        nodes = minimise(
            nodes,
            cost,
            partial(_smooth, allowed, _compliance(nodes, cost, level.reach, movable)),
            iterations=level.iterations,
            stride=0.3,
            tolerance=_TOLERANCE,
            watch=partial(watch, number),
        )
    return nodes


def _smooth(allowed: Callable[[Array], Array], compliance: Array, gradient: Array) -> Array:
    return allowed(gradient) @ compliance


def _compliance(nodes: Nodes, cost: Cost, reach: float, movable: Array | slice) -> Array:
    """(D, D) a guess at one subject's inverse Hessian.

    A node on a corner is held far more firmly than one on a flat stretch. Nudging neighbours
    opposite ways measures how firmly, whatever the terms of the cost.
    """
    parameterisation, (subjects, count) = nodes.parameterisation, nodes.places.shape
    shifts = _NUDGE * (-1.0) ** np.add.outer(np.arange(subjects), np.arange(count))
    gradient = cost(nodes.values)[1]

    def resistance(change: Array) -> Array:
        forces = cost(nodes.values + change)[1] - gradient
        return np.einsum("snc,snc->n", forces, change) / _NUDGE**2

    firmness = resistance(nodes.nudged(shifts))
    crowding = resistance(shifts[..., None] * (np.arange(gradient.shape[2]) == PLACE))
    strain = max(np.median(crowding) * np.median(parameterisation.even_gaps) ** 2 / 4, 0)
    firmness = np.maximum(firmness, 0.1 * np.median(np.abs(firmness)) + 1e-9)
    moves = parameterisation.moves[:, movable]
    stretches = (
        np.diff(moves[parameterisation.edges], axis=1)[:, 0] / parameterisation.even_gaps[:, None]
    )
    pull = strain + reach**2 * np.median(firmness)
    chosen = np.eye(len(parameterisation.depths))[movable]
    stiffness = (moves.T * firmness) @ moves + pull * stretches.T @ stretches
    return chosen.T @ np.linalg.solve(stiffness, chosen)

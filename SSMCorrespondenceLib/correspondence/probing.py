"""Thodberg's local search (thesis 5.3): the slow reference for the gradient optimiser."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..shapes import Array
from .curve.nodes import Nodes
from .optimiser import Cost

PASSES, _STEPS = 40, 6
# The thesis's first step, 0.01 of the way between a node's parents, as a logit; and the last.
_FIRST_STEP, _LEAST_STEP = 0.04, 4e-4


def probe(
    nodes: Nodes,
    cost_at: Callable[[Nodes], Cost],
    movable: Array,
    allowed: Callable[[Array], Array],
    watch: Callable[[Nodes, float], None],
) -> Nodes:
    """Try each `movable` parameter of each subject both ways, and keep whatever lowers the cost.

    A parameter whose probes both fail halves its step, and rests for the remainder of the pass.
    One that gains at every step doubles it. `watch` sees the end of each pass.
    """
    sizes = np.full(nodes.parameters.shape, _FIRST_STEP)
    for _ in range(PASSES):
        cost = cost_at(nodes)
        value = before = cost(nodes.values)[0]
        for node, subject in product(movable, range(len(sizes))):
            for _ in range(_STEPS):
                step = np.zeros_like(sizes)
                step[subject, node] = sizes[subject, node]
                step = allowed(step)
                for sign in (1, -1):
                    trial = nodes.moved(sign * step)
                    if (trial_value := cost(trial.values)[0]) < value:
                        nodes, value = trial, trial_value
                        sizes[subject, node] *= sign
                        break
                else:
                    if abs(sizes[subject, node]) > _LEAST_STEP:
                        sizes[subject, node] /= 2
                    break
            else:
                sizes[subject, node] *= 2
        watch(nodes, value)
        if value == before and np.abs(sizes[:, movable]).max() <= _LEAST_STEP:
            break
    return nodes


@dataclass(frozen=True, eq=False)
class Race:
    """Each run as (I, 2) CPU seconds and the cost reached by then, from the start on.

    `gradient` moves every node, and `coarse_gradient` only those that the `search` moves.
    """

    search: Array
    gradient: Array
    coarse_gradient: Array

    def lead(self, run: Array, share: float = 1.0) -> float:
        """How many times sooner than the search a run makes that share of the search's gain.

        It is NaN if the run never does.
        """
        first, last = self.search[0, 1], self.search[:, 1].min()
        goal = last + (1 - share) * (first - last)
        slow, quick = (each[each[:, 1] <= goal, 0] for each in (self.search, run))
        return float(slow[0] / quick[0]) if len(quick) and quick[0] else np.nan

"""Thodberg's local search (thesis 5.3): the slow reference for the gradient optimiser."""

from __future__ import annotations

from itertools import product

import numpy as np

from ..cost import CostFunction
from ..descent import Iterate, Watch
from .nodes import Nodes

SEARCH_DEPTH = 3
"""The thesis's search moves eight nodes, and spaces the others equally between them."""
PASSES, _STEPS = 40, 6
# The thesis's first step, 0.01 of the way between a node's parents, as a logit; and the last.
_FIRST_STEP, _LEAST_STEP = 0.04, 4e-4


class Search:
    """A `Schedule` that tries each parameter of each subject both ways, and keeps what gains.

    A parameter whose probes both fail halves its step, and rests for the remainder of the pass.
    One that gains at every step doubles it. The watcher sees the end of each pass.
    """

    @property
    def steps(self) -> int:
        return PASSES

    def run(self, placement: Nodes, cost: CostFunction, watch: Watch) -> Nodes:
        nodes, movable = (
            placement,
            np.flatnonzero(placement.parameterisation.depths <= SEARCH_DEPTH),
        )
        sizes = np.full(nodes.parameters.shape, _FIRST_STEP)
        for number in range(PASSES):
            measure = cost.at(nodes.values, 0)
            value = before = measure(nodes.values)[0]
            for node, subject in product(movable, range(len(sizes))):
                for _ in range(_STEPS):
                    step = np.zeros_like(sizes)
                    step[subject, node] = sizes[subject, node]
                    step = cost.allowed(step)
                    for sign in (1, -1):
                        trial = nodes.moved(sign * step)
                        if (trial_value := measure(trial.values)[0]) < value:
                            nodes, value = trial, trial_value
                            sizes[subject, node] *= sign
                            break
                    else:
                        if abs(sizes[subject, node]) > _LEAST_STEP:
                            sizes[subject, node] /= 2
                        break
                else:
                    sizes[subject, node] *= 2
            watch(Iterate(number, 0, nodes, value))
            if value == before and np.abs(sizes[:, movable]).max() <= _LEAST_STEP:
                break
        return nodes

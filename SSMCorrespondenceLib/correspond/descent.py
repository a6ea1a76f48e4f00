"""The coarse-to-fine descent of surface landmarks, for a cohort or for one newcomer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..map.sliding import Sliding
from ..shapes import Array
from .coverage import Coverage
from .lattice import Lattice
from .optimiser import Cost, minimise


class Level(NamedTuple):
    """One stretch of the descent, over which the cost stays the same.

    Attributes:
        fineness: of the steps; see `Lattice.smoother`.
        iterations: at most.
        softness: of the barrier against folds; see `Strain`.
        for_coverage: the level is run only while many subjects have bare places.
    """

    fineness: int
    iterations: int
    softness: float
    for_coverage: bool = False


COVERING = (Level(3, 10, 0.2, for_coverage=True),) * 10


def descend(
    placement: Sliding,
    lattice: Lattice,
    levels: Sequence[Level],
    cost_at: Callable[[Sliding, Level], Cost],
    tolerance: float,
    watch: Callable[[int, float], None] | None = None,
    allowed: Callable[[Array], Array] = lambda steps: steps,
) -> Sliding:
    """`cost_at` sets each level's cost up. `watch` sees the level's number and each cost.

    `allowed` projects the subjects' steps onto those that may be taken.
    """
    coverage = Coverage(placement, lattice.spacing)
    covered = False
    for number, level in enumerate(levels):
        if level.for_coverage and covered:
            continue
        placement, needy = coverage.lured(placement)
        covered = needy < 0.25
        if level.for_coverage and covered:
            continue
        placement = minimise(
            placement,
            cost_at(placement, level),
            partial(_allowed_and_smooth, allowed, lattice.smoother(level.fineness)),
            iterations=level.iterations,
            stride=lattice.spacing,
            tolerance=tolerance,
            watch=partial(_costs_only, watch, number) if watch else None,
        )
    return placement


def _allowed_and_smooth(
    allowed: Callable[[Array], Array], smooth: Callable[[Array], Array], steps: Array
) -> Array:
    return smooth(allowed(steps))


def _costs_only(watch: Callable[[int, float], None], level: int, _: Sliding, cost: float) -> None:
    watch(level, cost)

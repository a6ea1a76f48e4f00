"""The coarse-to-fine descent of surface landmarks, for a cohort or for one newcomer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ..shapes import Array
from .optimiser import Cost, minimise
from .surface.coverage import Coverage
from .surface.sliding import SurfacePoints
from .surface.template import TemplateMesh


class Level(NamedTuple):
    """One stretch of the descent, over which the cost stays the same.

    Attributes:
        fineness: of the steps; see `TemplateMesh.smoother`.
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
    placement: SurfacePoints,
    template_mesh: TemplateMesh,
    levels: Sequence[Level],
    cost_at: Callable[[SurfacePoints, Level], Cost],
    tolerance: float,
    watch: Callable[[int, float], None] | None = None,
    allowed: Callable[[Array], Array] = lambda steps: steps,
) -> SurfacePoints:
    """`cost_at` sets each level's cost up. `watch` sees the level's number and each cost.

    `allowed` projects the subjects' steps onto those that may be taken.
    """
    coverage = Coverage(placement, template_mesh.spacing)
    covered = False
    for number, level in enumerate(levels):
        if level.for_coverage and covered:
            continue
        placement, needy = coverage.raised(placement)
        covered = needy < 0.25
        if level.for_coverage and covered:
            continue
        placement = minimise(
            placement,
            cost_at(placement, level),
            partial(_allowed_and_smooth, allowed, template_mesh.smoother(level.fineness)),
            iterations=level.iterations,
            stride=template_mesh.spacing,
            tolerance=tolerance,
            watch=partial(_costs_only, watch, number) if watch else None,
        )
    return placement


def _allowed_and_smooth(
    allowed: Callable[[Array], Array], smooth: Callable[[Array], Array], steps: Array
) -> Array:
    return smooth(allowed(steps))


def _costs_only(
    watch: Callable[[int, float], None], level: int, _: SurfacePoints, cost: float
) -> None:
    watch(level, cost)

"""All subjects' nodes along their outlines, optimised together from coarse to fine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from ..map.curve import CURVATURE, Course, Nodes
from ..options import Options
from ..shapes import Array
from ..shapes.channels import POSITION
from . import curve_terms
from .additions import variance_term
from .cost import Alignment, Residuals, Term, guide_term, shape_term
from .objectives import OBJECTIVES, Objective
from .optimiser import Cost, minimise
from .probing import probe


class Level(NamedTuple):
    """Nodes down to `depth` move, in steps about as broad as `reach`, a fraction of length."""

    depth: int
    reach: float
    iterations: int


LEVELS = (Level(3, 0.05, 20), Level(5, 0.03, 30), Level(7, 0.02, 40), Level(7, 0.02, 30))
SEARCH_DEPTH = 3
"""The thesis's search moves eight nodes, and spaces the others equally between them."""

Watch = Callable[[int, Nodes, float], None]
"""Sees the level's number, and each accepted placement with its cost."""


def even_residuals(mean: Array) -> Residuals:
    return Residuals(mean, np.full(len(mean), 1 / len(mean)))


def guards(course: Course, options: Options) -> list[Term]:
    terms = [curve_terms.strain_term(course)] * options.guards
    return terms + [curve_terms.trim_term(course)] * bool(options.guards and course.trims.any())


@dataclass(frozen=True, eq=False)
class CurveProblem:
    """One cohort's cost, and the steps that its nodes may take.

    `guides` (S, K, 3) are the user's landmarks, NaN for subjects without. `master` is the number
    of a subject whose nodes stay still.
    """

    course: Course
    options: Options
    guides: Array | None = None
    master: int | None = None

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.options.method]

    def cost_at(self, nodes: Nodes) -> Cost:
        """The cost, with the subjects aligned as they are now."""
        course, options = self.course, self.options
        alignment = Alignment(nodes.values)
        aligned = alignment(nodes.values)
        residuals = even_residuals(aligned[..., POSITION].mean(0))
        terms = [shape_term(self.objective, residuals), *guards(course, options)]
        if options.anatomy:
            terms.append(curve_terms.anatomy_term(aligned, course, options.anatomy))
        if options.node_cost:
            terms.append(curve_terms.node_term(course, options.node_cost))
        if options.curvature_cost:
            terms.append(variance_term(CURVATURE, options.curvature_cost))
        if self.guides is not None:
            blend = curve_terms.guide_blend(nodes.values, self.guides, course)
            targets = alignment.as_terms_see(self.guides)
            terms.append(guide_term(blend, targets, curve_terms.GUIDE_WEIGHT))
        return alignment.cost(terms)

    def allowed(self, step: Array) -> Array:
        """The (S, D) step, less what would move the master or the cohort's average nodes."""
        if self.master is not None:
            return step * (np.arange(len(step)) != self.master)[:, None]
        if self.options.guards and not self.options.node_cost:
            return step - step.mean(0) * ~self.course.trims
        return step

    def solve(self, nodes: Nodes, watch: Watch) -> Nodes:
        if self.options.optimiser == "search":
            movable = np.flatnonzero(self.course.depths <= SEARCH_DEPTH)
            return probe(nodes, self.cost_at, movable, self.allowed, partial(watch, 0))
        return descend(nodes, self.cost_at, self.allowed, 2e-4, watch)


def descend(
    nodes: Nodes,
    cost_at: Callable[[Nodes], Cost],
    allowed: Callable[[Array], Array],
    tolerance: float,
    watch: Watch,
    levels: tuple[Level, ...] = LEVELS,
) -> Nodes:
    for number, level in enumerate(levels):
        inverse = _inverse_stiffness(nodes.course, level)
        nodes = minimise(
            nodes,
            cost_at(nodes),
            lambda gradient, inverse=inverse: allowed(allowed(gradient) @ inverse),  # type: ignore[misc]
            iterations=level.iterations,
            stride=0.3,
            tolerance=tolerance,
            watch=partial(watch, number),
        )
    return nodes


@lru_cache(maxsize=16)
def _inverse_stiffness(course: Course, level: Level) -> Array:
    """(D, D) makes a step cost what it moves and stretches the nodes, whatever their depth."""
    count = len(course.start)
    moves = course.places(np.zeros((count, len(course.depths))))[1](np.eye(count))
    stretches = np.diff(moves[course.edges], axis=1)[:, 0] / course.even_gaps[:, None]
    stiffness = moves.T @ moves + level.reach**2 * stretches.T @ stretches
    moving = np.ix_(*[course.depths <= level.depth] * 2)
    inverse = np.zeros_like(stiffness)
    inverse[moving] = np.linalg.inv(stiffness[moving])
    return inverse

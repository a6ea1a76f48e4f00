"""All subjects' nodes along their outlines, optimised together from coarse to fine."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...options import Options
from ...shapes import Array
from ..additions import residuals_of, variance_term
from ..objectives import OBJECTIVES, Objective
from ..optimiser import Cost
from ..probing import probe
from ..terms import Alignment, Residuals, guide_term, shape_term
from . import template as curve_terms
from .curve_descent import Watch, descend
from .nodes import APPEARANCE, CURVATURE, Nodes, Parameterisation

SEARCH_DEPTH = 3
"""The thesis's search moves eight nodes, and spaces the others equally between them."""


def even_residuals(mean: Array, appearance: float) -> Residuals:
    """About (N, C) mean values, with that weight on their intensities."""
    return residuals_of(mean, np.full(len(mean), 1 / len(mean)), APPEARANCE, appearance)


@dataclass(frozen=True, eq=False)
class CurveProblem:
    """One cohort's cost, and the steps that its nodes may take.

    `guides` (S, K, 3) are the user's landmarks, NaN for subjects without. `master` is the number
    of a subject whose nodes stay still. The anatomy term takes its weights from the aligned
    values as they are at each level, or else for good from those `weighed_on`.
    """

    parameterisation: Parameterisation
    options: Options
    guides: Array | None = None
    master: int | None = None
    weighed_on: Array | None = None

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.options.method]

    def cost_at(self, nodes: Nodes) -> Cost:
        """The cost, with the subjects aligned as they are now."""
        parameterisation, options = self.parameterisation, self.options
        alignment = Alignment(nodes.values)
        aligned = alignment(nodes.values)
        residuals = even_residuals(aligned.mean(0), options.appearance)
        terms = [shape_term(self.objective, residuals)]
        evidence = aligned if self.weighed_on is None else self.weighed_on
        if anatomy := options.anatomy * curve_terms.trust(evidence):
            terms.append(curve_terms.anatomy_term(evidence, anatomy))
        if options.guards:
            terms += curve_terms.guards(parameterisation, anatomy)
        if options.node_cost:
            terms.append(curve_terms.node_term(parameterisation, options.node_cost))
        if options.curvature_cost:
            terms.append(variance_term(CURVATURE, options.curvature_cost))
        if self.guides is not None:
            blend = curve_terms.guide_blend(nodes.values, self.guides, parameterisation)
            targets = alignment.as_terms_see(self.guides)
            terms.append(guide_term(blend, targets, curve_terms.GUIDE_WEIGHT))
        return alignment.cost(terms)

    def allowed(self, step: Array) -> Array:
        """The (S, D) step, less what would move the master or the cohort's average nodes."""
        if self.master is not None:
            return step * (np.arange(len(step)) != self.master)[:, None]
        if self.options.guards and not self.options.node_cost:
            return step - step.mean(0) * ~self.parameterisation.trims
        return step

    def solve(self, nodes: Nodes, watch: Watch, depth: int | None = None) -> Nodes:
        """Move the nodes down to that `depth`: unless given, all of them, or the search's own."""
        searching, depths = self.options.optimiser == "search", self.parameterisation.depths
        movable = np.flatnonzero(depths <= (depth or (SEARCH_DEPTH if searching else depths.max())))
        if searching:
            return probe(nodes, self.cost_at, movable, self.allowed, partial(watch, 0))
        return descend(nodes, self.cost_at, watch, self.allowed, movable)

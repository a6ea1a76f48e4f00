"""A cohort's correspondence along curves, frozen so that further outlines can join it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...options import Options
from ...shapes import Array
from ...shapes.channels import POSITION
from ..anatomy import likeness_term
from ..frozen import frozen_modes, frozen_shape_term
from ..optimiser import Cost
from ..terms import Alignment, guide_term
from . import template as curve_terms
from .curve_descent import Watch, descend
from .curves import CurveProblem, even_residuals
from .nodes import CURVATURE, Nodes


@dataclass(frozen=True, eq=False)
class CurveAtlas:
    """The cost as one more outline would feel it, at unit size. Every field is a plain array.

    Attributes:
        mean: (N, C) values.
        anatomy: () the weight that the anatomy term was given.
        precisions: (N, C); see `FeatureVariance.precisions`.
        modes, stiffness: see `frozen_modes`.
        blend: (K, N) picks the places of the user's landmarks; K may be 0.
    """

    mean: Array
    anatomy: Array
    precisions: Array
    modes: Array
    stiffness: Array
    blend: Array

    @classmethod
    def of(cls, nodes: Nodes, problem: CurveProblem) -> CurveAtlas:
        parameterisation, options = problem.parameterisation, problem.options
        aligned = Alignment(nodes.values)(nodes.values)
        mean = aligned.mean(0)
        anatomy = options.anatomy * curve_terms.trust(aligned)
        precisions = curve_terms.anatomy_term(aligned, anatomy).precisions(aligned)
        precisions[:, CURVATURE] += options.curvature_cost / len(mean)
        rows = even_residuals(mean, options.appearance)(aligned)
        blend = np.empty((0, len(mean)))
        if problem.guides is not None:
            blend = curve_terms.guide_blend(nodes.values, problem.guides, parameterisation)
        return cls(
            mean, np.array(anatomy), precisions, *frozen_modes(problem.objective, rows), blend
        )

    def slide(self, nodes: Nodes, guides: Array | None, options: Options, watch: Watch) -> Nodes:
        """Optimise newcomers' nodes. `guides` (S, K, 3) are their own landmarks, or NaN."""
        shape, count = self.mean[:, POSITION], len(nodes.values)
        residuals = even_residuals(self.mean, options.appearance)
        terms = [
            frozen_shape_term(residuals, shape, self.modes, self.stiffness / count),
            likeness_term(self.mean, self.precisions / count),
            *(
                curve_terms.guards(nodes.parameterisation, float(self.anatomy))
                if options.guards
                else ()
            ),
        ]

        def cost_at(current: Nodes) -> Cost:
            alignment = Alignment(current.values, shape)
            if guides is None or not len(self.blend):
                return alignment.cost(terms)
            targets = alignment.as_terms_see(guides)
            return alignment.cost(
                [*terms, guide_term(self.blend, targets, curve_terms.GUIDE_WEIGHT)]
            )

        return descend(nodes, cost_at, watch)

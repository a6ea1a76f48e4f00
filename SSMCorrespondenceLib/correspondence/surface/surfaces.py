"""All subjects' surface landmarks optimised together."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...options import BASELINES, Options
from ...preprocess.surface.feature_mesh import CURVATURE
from ...shapes import Array, Cells
from ...shapes.channels import POSITION
from ..additions import drift_term, variance_term
from ..anatomy import FeatureVariance, reliability
from ..descent import COVERING, Level, descend
from ..objectives import OBJECTIVES
from ..optimiser import Cost
from ..terms import Alignment, shape_term
from .sliding import SurfacePoints
from .template import TemplateMesh

COARSE = (Level(0, 20, 0.5), Level(1, 30, 0.3), Level(2, 30, 0.3), Level(3, 30, 0.3))
FINE = (Level(2, 30, 0.2), Level(3, 25, 0.2), *COVERING, Level(3, 15, 0.1), Level(3, 25, 0.05))


def mean_values(placement: SurfacePoints) -> Array:
    """(N, C) of the aligned subjects."""
    return Alignment(placement.values)(placement.values).mean(0)


def firmness(aligned: Array) -> float:
    """The weight of the strain. Where features pin landmarks, it carries that to those between."""
    return 1 + 35 * reliability(aligned) ** 4


def slide_together(
    placement: SurfacePoints,
    cells: Array,
    levels: Sequence[Level],
    options: Options,
    guides: Array | None,
    master: int | None,
    watch: Callable[[int, float], None],
) -> SurfacePoints:
    """`guides` are the (S, K, 3) landmarks that the user gave, NaN for subjects without.

    The landmarks of the subject numbered `master` stay where they are.
    """
    if options.method in BASELINES:
        return placement
    template_mesh = TemplateMesh(mean_values(placement)[:, POSITION], cells)
    edges = Cells(cells).edges

    def cost_at(current: SurfacePoints, level: Level) -> Cost:
        alignment = Alignment(current.values)
        aligned = alignment(current.values)
        residuals = template_mesh.residuals(aligned.mean(0), options.appearance)
        terms = [shape_term(OBJECTIVES[options.method], residuals)]
        if options.guards:
            rest = template_mesh.strain.rest_shape(aligned)
            terms += template_mesh.guards(rest, level.softness, firmness(aligned))
        if options.anatomy:
            terms.append(FeatureVariance.of_directions(aligned, edges, options.anatomy))
        if options.node_cost:
            terms.append(drift_term(template_mesh.mean, options.node_cost))
        if options.curvature_cost:
            terms.append(variance_term(CURVATURE, options.curvature_cost))
        if guides is not None:
            anchors = np.nanmean(alignment.centred(guides), 0)
            terms.append(template_mesh.guide(anchors, alignment.as_terms_see(guides)))
        return alignment.cost(terms)

    def allowed(steps: Array) -> Array:
        if master is not None:
            return steps * (np.arange(len(steps)) != master)[:, None, None]
        # Steps that sum to zero keep the cohort's mean reparameterisation at the identity.
        return steps - steps.mean(0) if options.guards and not options.node_cost else steps

    return descend(placement, template_mesh, levels, cost_at, 1e-3, watch, allowed)

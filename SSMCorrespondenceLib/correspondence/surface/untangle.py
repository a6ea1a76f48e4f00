"""Folds among one subject's points, undone by moving only the points around them."""

from __future__ import annotations

import numpy as np

from ...geometry.connectivity import neighbour_average
from ...shapes import Array
from ..optimiser import minimise
from ..terms import Alignment
from . import tuning
from .sliding import SurfacePoints
from .template import TemplateMesh


def untangle(placement: SurfacePoints, template_mesh: TemplateMesh, rest: Array) -> SurfacePoints:
    """The placement with the fewest folds that the guards, against that `rest` shape, find."""
    best, folded = placement, template_mesh.strain.folded(placement.values)[0]
    fewest = folded.sum()
    for rings, softness in tuning.UNTANGLING_ATTEMPTS:
        if not fewest:
            break
        placement = relax(
            placement, template_mesh, rest, template_mesh.cells[folded], rings, softness
        )
        folded = template_mesh.strain.folded(placement.values)[0]
        if folded.sum() < fewest:
            best, fewest = placement, folded.sum()
    return best


def relax(
    placement: SurfacePoints,
    template_mesh: TemplateMesh,
    rest: Array,
    seeds: Array,
    rings: int,
    softness: float,
) -> SurfacePoints:
    """Minimise the guards alone, over the points within `rings` of the numbered `seeds`."""
    average = neighbour_average(template_mesh.cells).astype(np.float32)
    near = np.isin(np.arange(len(template_mesh.mean)), seeds).astype(np.float32)
    for _ in range(rings):
        near = average @ near
    free = (near > 0)[:, None]

    def smooth(step: Array) -> Array:
        own = free * step[0]
        return (free * (0.3 * own + average @ (average.T @ own)))[None]

    cost = Alignment(placement.values, template_mesh.mean).cost(
        template_mesh.guards(rest, softness)
    )
    return minimise(
        placement,
        cost,
        smooth,
        iterations=tuning.RELAXATION_ITERATIONS,
        stride=template_mesh.spacing,
        tolerance=1e-5,
    )

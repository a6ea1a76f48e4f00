"""Folds among one subject's points, undone by moving only the points around them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.connectivity import neighbour_average, without_unused
from ...shapes import Array
from ..terms import Alignment
from . import tuning
from .adam import adam, tapering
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
    cells = template_mesh.cells
    free = np.zeros(len(template_mesh.mean), bool)
    free[seeds] = True
    for _ in range(rings):
        free[cells[free[cells].any(1)]] = True
    # Only the triangles that can change are looked at.
    patch = np.flatnonzero(free[cells].any(1))
    used, cells = without_unused(np.arange(len(free)), cells[patch])
    mesh, free = template_mesh.part(used, cells, patch), free[used, None]
    average = neighbour_average(cells).astype(np.float32)

    def smooth(steps: Array) -> Array:
        return (tuning.UNBLURRED_WEIGHT * steps[0] + average @ (average.T @ steps[0]))[None]

    cost = Alignment(placement.values, template_mesh.mean).cost(mesh.guards(rest[patch], softness))
    strides = mesh.spacing * tapering(tuning.RELAXATION_ITERATIONS, *tuning.RELAXATION_STRIDES)
    some = replace(placement, locations=placement.locations[used])
    relaxed = adam(some, cost, smooth, lambda steps: free * steps, strides)
    return replace(placement, locations=placement.locations.updated(used, relaxed.locations))

"""The guard that draws landmarks onto surface that they have left bare.

Strain cannot see a bump or a cleft that one triangle spans. So between levels, a badly covered
subject gets a lure: a height on its surface that grows wherever the nearest landmark is far. It
keeps what it has gained, like a Lagrange multiplier, and so holds the landmarks that it drew in.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ...geometry.connectivity import edge_graph, neighbour_average
from ...preprocess.surface.feature_mesh import COVERAGE
from ...shapes import Array
from ...shapes.channels import POSITION
from .sliding import SurfacePoints

# A subject is badly covered if over 1% of it lies this many spacings from any landmark.
_BARE = 1.4
_MOST_RISE = 1.0
_BLURS = 8
_WEIGHT = 80


class Coverage:
    """For the subjects of one placement, whose landmarks are about `spacing` apart."""

    def __init__(self, placement: SurfacePoints, spacing: float) -> None:
        triangles = placement.walker.triangles
        vertices = np.empty((len(placement.walker.vertices), 3))
        vertices[triangles] = placement.corner_values[..., POSITION]
        self._graph = edge_graph(vertices / spacing, triangles)
        self._average = neighbour_average(triangles)
        firsts = np.minimum.reduceat(triangles.min(1), placement.first_triangles)
        self._subject = np.searchsorted(firsts, np.arange(len(vertices)), "right") - 1

    def raised(self, placement: SurfacePoints) -> tuple[SurfacePoints, float]:
        """The same landmarks with the lures raised, and the share of subjects that needed it."""
        triangles, locations = placement.walker.triangles, placement.locations
        taken = triangles[locations.triangle, locations.weights.argmax(1)]
        distances = dijkstra(self._graph, indices=taken, min_only=True)
        needy = np.bincount(self._subject, distances > _BARE) > 0.01 * np.bincount(self._subject)
        if not needy.any():
            return placement, 0.0
        rise = np.clip(distances - 1, 0, _MOST_RISE) * needy[self._subject]
        # Blurred, it reaches the landmarks that stand round the bare place.
        for _ in range(_BLURS):
            rise = self._average @ rise
        corner_values = placement.corner_values.copy()
        corner_values[..., COVERAGE] += rise[triangles]
        return replace(placement, corner_values=corner_values), float(needy.mean())


def coverage_term(values: Array, gradient: Array) -> float:
    weight = _WEIGHT / (len(values) * values.shape[1])
    gradient[..., COVERAGE] -= weight
    return -weight * float(values[..., COVERAGE].sum(dtype=float))

"""The guard that draws points onto surface that they have left bare.

Strain cannot see a bump or a cleft that one triangle spans. So between levels, a badly covered
subject gets a potential on its surface that grows wherever the nearest point is far away. The
potential never falls again, like a Lagrange multiplier, and so holds the points that it drew in.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ...geometry.connectivity import edge_graph, neighbour_average
from ...shapes import Array
from ...shapes.channels import POSITION, SURFACE
from ..template import Level
from . import tuning
from .sliding import SurfacePoints


class Coverage:
    """For the subjects of one placement, whose points are about `spacing` apart."""

    def __init__(self, placement: SurfacePoints, spacing: float) -> None:
        triangles = placement.walker.triangles
        vertices = np.empty((len(placement.walker.vertices), 3))
        vertices[triangles] = placement.corner_values[..., POSITION]
        self._graph = edge_graph(vertices / spacing, triangles)
        self._average = neighbour_average(triangles)
        firsts = np.minimum.reduceat(triangles.min(1), placement.first_triangles)
        self._subject = np.searchsorted(firsts, np.arange(len(vertices)), "right") - 1
        self._covered = False

    def start_level(self, placement: SurfacePoints, level: Level) -> tuple[SurfacePoints, bool]:
        """Raises the potential. An optional level is run only while many subjects need that."""
        if not (level.optional and self._covered):
            placement, badly_covered = self._raise(placement)
            self._covered = badly_covered < tuning.MOST_BADLY_COVERED
        return placement, not (level.optional and self._covered)

    def _raise(self, placement: SurfacePoints) -> tuple[SurfacePoints, float]:
        """The same points with the potential raised, and the share of subjects that needed it."""
        triangles, locations = placement.walker.triangles, placement.locations
        taken = triangles[locations.triangle, locations.weights.argmax(1)]
        distances = dijkstra(self._graph, indices=taken, min_only=True)
        bare = np.bincount(self._subject, distances > tuning.BARE_DISTANCE)
        needy = bare > tuning.MOST_BARE * np.bincount(self._subject)
        if not needy.any():
            return placement, 0.0
        rise = np.clip(distances - 1, 0, 1) * needy[self._subject]
        for _ in range(tuning.COVERAGE_BLURS):
            rise = self._average @ rise
        corner_values = placement.corner_values.copy()
        corner_values[..., SURFACE.coverage] += rise[triangles]
        return replace(placement, corner_values=corner_values), float(needy.mean())


def coverage_term(values: Array, gradient: Array) -> float:
    weight = tuning.COVERAGE_WEIGHT / (len(values) * values.shape[1])
    gradient[..., SURFACE.coverage] -= weight
    return -weight * float(values[..., SURFACE.coverage].sum(dtype=float))

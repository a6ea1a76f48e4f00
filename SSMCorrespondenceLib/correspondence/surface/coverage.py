"""The guard that draws points onto surface that they have left bare.

Strain cannot see a bump or a cleft that one triangle spans. So between levels, a badly covered
subject gets a potential on its surface that grows wherever the nearest point is far away. The
potential never falls again, like a Lagrange multiplier, and so holds the points that it drew in.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ...geometry.connectivity import side_graph
from ...shapes import Array
from ...shapes.channels import POSITION, SURFACE
from ..template import Level
from . import tuning
from .sliding import SurfacePoints


class Coverage:
    """For the subjects of one placement, whose points are about `spacing` apart."""

    def __init__(self, placement: SurfacePoints, spacing: float) -> None:
        triangles = placement.walker.triangles
        vertices = np.ascontiguousarray(placement.vertex_values[:, POSITION]) / spacing
        self._graph = side_graph(vertices, triangles)
        self._subject = np.empty(len(vertices), np.intp)
        counts = np.diff([*placement.walker.firsts, len(triangles)])
        self._subject[triangles] = np.repeat(range(len(counts)), counts)[:, None]
        self._covered, self._bare = False, np.inf

    def start_level(self, placement: SurfacePoints, level: Level) -> tuple[SurfacePoints, bool]:
        """Raises the potential. An optional level is run only while many subjects gain by it."""
        if self._covered:
            return placement, not level.optional
        triangles, locations = placement.walker.triangles, placement.locations
        taken = triangles[locations.triangle, locations.weights.argmax(1)]
        distances = dijkstra(self._graph, indices=taken, min_only=True, limit=2)
        bare = np.bincount(self._subject, distances > tuning.BARE_DISTANCE)
        needy = bare > tuning.MOST_BARE * np.bincount(self._subject)
        if level.optional:
            stalled = bare.sum() > (1 - tuning.LEAST_COVERING_GAIN) * self._bare
            self._covered = stalled or needy.mean() < tuning.MOST_BADLY_COVERED
            self._bare = bare.sum()
        if needy.any():
            placement = self._raised(placement, distances, needy)
        return placement, not self._covered

    def _raised(self, placement: SurfacePoints, distances: Array, needy: Array) -> SurfacePoints:
        """With the potential raised on the `needy` subjects, by the (V,) `distances` to a point."""
        rise = np.clip(distances - 1, 0, 1) * needy[self._subject]
        graph = self._graph
        links = sparse.csr_array((np.ones(graph.nnz), graph.indices, graph.indptr), graph.shape)
        degrees = np.diff(graph.indptr)
        for _ in range(tuning.COVERAGE_BLURS):
            rise = (rise + links @ rise) / (1 + degrees)
        values = placement.vertex_values.copy()
        values[:, SURFACE.coverage] += rise
        return replace(placement, vertex_values=values)


def coverage_term(values: Array, gradient: Array) -> float:
    weight = tuning.COVERAGE_WEIGHT / (len(values) * values.shape[1])
    gradient[..., SURFACE.coverage] -= weight
    return -weight * float(values[..., SURFACE.coverage].sum(dtype=float))

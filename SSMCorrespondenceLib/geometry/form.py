"""Measures that hold alike for a surface, a curve and bare points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ..shapes import Array, Cells
from .closest import locate_closest_exactly
from .connectivity import adjacency
from .measures import lengths, sum_at_corners, unit, vertex_areas, vertex_normals
from .similarity import rms_radius
from .walker import BarycentricPoints

# A direction with a larger z component is too near the z axis for a stable cross product with it.
_STEEP_COSINE = 0.9


@dataclass(frozen=True, eq=False)
class Form:
    """(N, 3) `points` in mm, joined by `cells`."""

    points: Array
    cells: Cells

    @property
    def is_surface(self) -> bool:
        return bool(len(self.cells.triangles))

    @property
    def is_flat(self) -> bool:
        return not self.points[:, 2].any()

    @cached_property
    def corners(self) -> Array:
        """(T, 3) the cells as triangles, a line or a point being one whose corners coincide."""
        if self.is_surface:
            return self.cells.triangles
        if len(self.cells.lines):
            return self.cells.lines[:, [0, 1, 1]]
        return np.arange(len(self.points)).repeat(3).reshape(-1, 3)

    @cached_property
    def extents(self) -> Array:
        """(N,) the mm² of surface or mm of curve that each point stands for; 1 for bare points."""
        if self.is_surface:
            return vertex_areas(self.points, self.cells.triangles)
        if not len(self.cells.lines):
            return np.ones(len(self.points))
        return sum_at_corners(lengths(self._steps) / 2, self.cells.lines, len(self.points))

    @property
    def spacing(self) -> float:
        """The usual mm between neighbouring points."""
        return float(self.extents.mean() ** (0.5 if self.is_surface else 1))

    @cached_property
    def directions(self) -> Array:
        """(N, 3) a surface's unit normals or a curve's unit tangents; zero for bare points."""
        if self.is_surface:
            return vertex_normals(self.points, self.cells.triangles)
        return unit(sum_at_corners(self._steps, self.cells.lines, len(self.points)).astype(float))

    def across(self, directions: Array | None = None) -> Array:
        """(K, D, 3) the D unit vectors normal to the shape, along which a point would leave it.

        They are taken at its own points, or else from (K, 3) normals or tangents in `directions`.
        """
        along = self.directions if directions is None else directions
        if self.is_surface:
            return along[:, None]
        if not len(self.cells.lines):
            return np.broadcast_to(np.eye(3), (len(along), 3, 3))
        return frames(along)[:, 1 : 2 if self.is_flat else 3]

    def motions(self, scaling: bool) -> Array:
        """(P, N, 3) the directions of small shifts, rotations and scaling; in-plane if flat."""
        centred = self.points - self.points.mean(0)
        shifts = rms_radius(centred) * np.eye(3)[: 2 if self.is_flat else 3]
        return np.array(
            [
                *(np.broadcast_to(shift, centred.shape) for shift in shifts),
                *(np.cross(axis, centred) for axis in np.eye(3)[2 * self.is_flat :]),
                *[centred] * scaling,
            ]
        )

    def blurred(self, values: Array, times: int = 1) -> Array:
        """(N, C) `values` spread over two rings of neighbours, so many `times`."""
        counts = 1 + self._links.sum(1)[:, None]
        for _ in range(2 * times):
            values = (values + self._links @ values) / counts
        return values

    def locations(self, points: Array) -> BarycentricPoints:
        """The exact closest points to (K, 3) `points`, on the triangles of `corners`."""
        return locate_closest_exactly(self.points, self.corners, points)

    def distances(self, points: Array) -> Array:
        """(K,) the distance in mm from each of (K, 3) `points` to the shape."""
        return lengths(self.locations(points).interpolate(self.corners, self.points) - points)

    @cached_property
    def _links(self) -> csr_array:
        links = adjacency(self.corners)
        links.resize(len(self.points), len(self.points))
        return links

    @property
    def _steps(self) -> Array:
        return self.points[self.cells.lines[:, 1]] - self.points[self.cells.lines[:, 0]]


def frames(directions: Array) -> Array:
    """(K, 3, 3) right-handed frames whose first rows are the (K, 3) unit `directions`.

    The second row is horizontal, so that a direction in the plane z = 0 has the z axis as its
    third.
    """
    upright = np.abs(directions[:, 2:]) > _STEEP_COSINE
    second = unit(np.cross(np.where(upright, [1.0, 0, 0], [0, 0, 1.0]), directions))
    return np.stack([directions, second, np.cross(directions, second)], 1)

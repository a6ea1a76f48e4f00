"""Points that slide over a triangle mesh."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ..shapes import Array
from .connectivity import following, joined, twin_sides
from .measures import area_vectors, lengths, unit

# Triangles that a point may cross in one step. The limit stops one that circles round a vertex.
_MOST_CROSSINGS = 48
# A triangle's height is taken as at least this share of its base, so that slivers unfold finitely.
_MIN_HEIGHT = 1e-4
# A point has left its triangle once a barycentric weight is below minus this. Less is rounding.
_EDGE_TOLERANCE = 1e-6
# Slides towards a target by default. On a curved surface, one tangent step does not quite arrive.
_APPROACH_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class BarycentricPoints:
    """Points on a mesh: the `triangle` (K,) of each, and its barycentric `weights` (K, 3)."""

    triangle: Array
    weights: Array

    @classmethod
    def at_vertices(cls, triangles: Array, numbers: Array) -> BarycentricPoints:
        corner_of = np.empty(triangles.max() + 1, np.intp)
        corner_of[triangles.ravel()] = np.arange(triangles.size)
        triangle, corner = np.divmod(corner_of[numbers], 3)
        return cls(triangle, np.eye(3)[corner])

    def __getitem__(self, which: Array | slice) -> BarycentricPoints:
        return BarycentricPoints(self.triangle[which], self.weights[which])

    def interpolate(self, triangles: Array, values: Array) -> Array:
        """(..., K, C) interpolation of the (..., V, C) `values` at the mesh's vertices."""
        corners = values.take(triangles.take(self.triangle, 0), axis=-2)
        return np.einsum("kj,...kjc->...kc", self.weights, corners)


@dataclass(frozen=True, eq=False)
class MeshWalker:
    """A mesh with the tables that let points cross from triangle to triangle.

    A point that leaves its triangle is re-expressed in the neighbour, unfolded into the same plane.
    That needs no search, and never jumps across a thin plate as a closest point would.

    Attributes:
        slopes: (T, 3, 3) gradient of each corner's barycentric weight.
        beyond: (3T,) the triangle across from each corner, or -1 at a boundary.
        unfolding: (3T, 3, 3) takes weights into that triangle's.
    """

    vertices: Array
    triangles: Array
    slopes: Array
    beyond: Array
    unfolding: Array

    @classmethod
    def of(cls, vertices: Array, triangles: Array, dtype: DTypeLike = float) -> MeshWalker:
        corner = np.arange(triangles.size)
        start = following(corner)
        end = following(start)
        at = vertices.take(triangles.ravel(), 0)
        bases = at[end] - at[start]
        spans = np.maximum(lengths(bases), 1e-12 * np.ptp(vertices))
        areas = area_vectors(vertices, triangles)
        heights = np.maximum(2 * np.repeat(lengths(areas), 3) / spans, _MIN_HEIGHT * spans)
        feet = np.einsum("ij,ij->i", at - at[start], bases) / spans**2
        normals = unit(areas)
        slopes = np.cross(np.repeat(normals, 3, 0), bases) / (spans * heights)[:, None]

        twin = twin_sides(triangles)[start]
        facing = following(following(twin))
        depth = -heights / heights[facing]
        along = feet - depth * (1 - feet[facing])
        unfolding = np.zeros((len(corner), 3, 3), dtype)
        unfolding[corner, twin % 3, end % 3] = unfolding[corner, (twin + 1) % 3, start % 3] = 1
        unfolding[corner, facing % 3, corner % 3] = depth
        unfolding[corner, twin % 3, corner % 3] = along
        unfolding[corner, (twin + 1) % 3, corner % 3] = 1 - depth - along
        slopes = slopes.reshape(-1, 3, 3).astype(dtype)
        return cls(vertices.astype(dtype), triangles, slopes, twin // 3, unfolding)

    @classmethod
    def joined(cls, meshes: Sequence[tuple[Array, Array]], dtype: DTypeLike) -> MeshWalker:
        """Of several (vertices, triangles), which are worked through one by one to save memory."""
        vertices, triangles = joined(list(meshes))
        slopes, unfolding = (np.empty((n * len(triangles), 3, 3), dtype) for n in (1, 3))
        beyond, first = np.empty(triangles.size, np.intp), 0
        for mesh in meshes:
            part, last = cls.of(*mesh, dtype), first + len(mesh[1])
            slopes[first:last], unfolding[3 * first : 3 * last] = part.slopes, part.unfolding
            beyond[3 * first : 3 * last] = np.where(part.beyond < 0, -1, part.beyond + first)
            first = last
        return cls(vertices.astype(dtype), triangles, slopes, beyond, unfolding)

    def positions(self, locations: BarycentricPoints) -> Array:
        """(K, 3) the coordinates of barycentric points, in the frame of the vertices."""
        return locations.interpolate(self.triangles, self.vertices)

    def slide(self, locations: BarycentricPoints, steps: Array) -> BarycentricPoints:
        """Move each point by the tangent part of its (K, 3) step, stopping at a boundary."""
        weights = locations.weights + np.einsum(
            "kjd,kd->kj", self.slopes.take(locations.triangle, 0), steps
        )
        triangle = locations.triangle.copy()
        leaving = np.flatnonzero(_least(weights) < -_EDGE_TOLERANCE)
        current, within = weights.take(leaving, 0), triangle[leaving]
        for _ in range(_MOST_CROSSINGS):
            exits = 3 * within + current.argmin(1)
            within = self.beyond[exits]
            if (within < 0).any():
                inside = within >= 0
                leaving, exits, current, within = (
                    x[inside] for x in (leaving, exits, current, within)
                )
            current = np.einsum("kij,kj->ki", self.unfolding.take(exits, 0), current)
            weights[leaving], triangle[leaving] = current, within
            going = np.flatnonzero(_least(current) < -_EDGE_TOLERANCE)
            if not len(going):
                break
            leaving, current, within = leaving[going], current.take(going, 0), within[going]
        np.maximum(weights, 0, out=weights)
        weights /= (weights[:, 0] + weights[:, 1] + weights[:, 2])[:, None]
        return BarycentricPoints(triangle, weights)

    def approach(
        self, locations: BarycentricPoints, targets: Array, rounds: int = _APPROACH_ROUNDS
    ) -> BarycentricPoints:
        """Slide each point towards the projection of its nearby (K, 3) target onto the mesh."""
        for _ in range(rounds):
            locations = self.slide(locations, targets - self.positions(locations))
        return locations


def _least(weights: Array) -> Array:
    return np.minimum(np.minimum(weights[:, 0], weights[:, 1]), weights[:, 2])

"""Points that slide over a triangle mesh."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..shapes import Array
from .connectivity import joined, twin_sides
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

    @classmethod
    def joined(cls, parts: Sequence[BarycentricPoints]) -> BarycentricPoints:
        return cls(
            *map(np.concatenate, zip(*((e.triangle, e.weights) for e in parts), strict=True))
        )

    def updated(self, numbers: Array, others: BarycentricPoints) -> BarycentricPoints:
        """The same points, with `others` in place of those with these numbers."""
        triangle, weights = self.triangle.copy(), self.weights.copy()
        triangle[numbers], weights[numbers] = others.triangle, others.weights
        return BarycentricPoints(triangle, weights)

    def __getitem__(self, which: Array | slice) -> BarycentricPoints:
        return BarycentricPoints(self.triangle[which], self.weights[which])

    def interpolate(self, triangles: Array, values: Array) -> Array:
        """(..., K, C) interpolation of the (..., V, C) `values` at the mesh's vertices."""
        corners = values.take(triangles.take(self.triangle, 0), axis=-2)
        return np.einsum("kj,...kjc->...kc", self.weights, corners)


class Crossings(NamedTuple):
    """The tables that let points cross from triangle to triangle.

    Attributes:
        slopes: (T, 3, 3) gradient of each corner's barycentric weight.
        beyond: (3T,) the triangle across from each corner, or -1 at a boundary.
        unfolding: (3T, 3, 3) takes weights into that triangle's.
    """

    slopes: Array
    beyond: Array
    unfolding: Array

    @classmethod
    def of(cls, vertices: Array, triangles: Array) -> Crossings:
        ahead, behind = [1, 2, 0], [2, 0, 1]
        corners = vertices.take(triangles, 0)
        starts = corners.take(ahead, 1)
        bases = corners.take(behind, 1) - starts
        spans = np.maximum(lengths(bases), 1e-7 * np.ptp(corners[:, 0]))
        areas = area_vectors(vertices, triangles)
        heights = np.maximum(2 * lengths(areas)[:, None] / spans, _MIN_HEIGHT * spans)
        feet = (np.einsum("tjd,tjd->tj", corners - starts, bases) / spans**2).ravel()
        slopes = np.cross(unit(areas)[:, None], bases) / (spans * heights)[..., None]

        beyond, side = np.divmod(twin_sides(triangles).reshape(-1, 3).take(ahead, 1).ravel(), 3)
        facing, heights = 3 * beyond + np.take(behind, side), heights.ravel()
        depth = -heights / heights[facing]
        along = feet - depth * (1 - feet[facing])
        corner = np.tile(range(3), len(triangles))
        shares = np.column_stack([np.ones_like(depth), depth, along])
        return cls(
            slopes,
            beyond,
            np.einsum("ks,ksm->km", shares, _UNFOLDINGS.take(3 * corner + side, 0)).reshape(
                -1, 3, 3
            ),
        )


def _unfolding(corner: int, side: int) -> Array:
    """(3, 9) the unfolding across from a `corner` onto a neighbour's `side`, as three terms.

    They are constant, and in step with the corner's depth and its place along that side.
    """
    constant, depth, along = terms = np.zeros((3, 3, 3), np.float32)
    first, second, facing = (side + np.arange(3)) % 3
    constant[first, (corner + 2) % 3] = constant[second, (corner + 1) % 3] = 1
    constant[second, corner] = depth[facing, corner] = along[first, corner] = 1
    depth[second, corner] = along[second, corner] = -1
    return terms.reshape(3, 9)


_UNFOLDINGS = np.array([_unfolding(corner, side) for corner in range(3) for side in range(3)])


@dataclass(frozen=True, eq=False)
class MeshWalker:
    """A mesh that points slide over. Its triangles may be those of several, from their `firsts` on.

    A point that leaves its triangle is re-expressed in the neighbour, unfolded into the same plane.
    That needs no search, and never jumps across a thin plate as a closest point would.
    """

    vertices: Array
    triangles: Array
    firsts: Sequence[int] = (0,)

    @classmethod
    def joined(cls, meshes: Sequence[tuple[Array, Array]], dtype: DTypeLike) -> MeshWalker:
        vertices, triangles = joined(list(meshes))
        firsts = np.cumsum([0, *(len(own) for _, own in meshes[:-1])]).tolist()
        return cls(vertices.astype(dtype), triangles, firsts)

    @cached_property
    def tables(self) -> Crossings:
        """Made when a point first moves, and mesh by mesh to save memory."""
        count, dtype = len(self.triangles), self.vertices.dtype
        slopes, unfolding = (np.empty((n * count, 3, 3), dtype) for n in (1, 3))
        beyond = np.empty(3 * count, np.intp)
        for first, last in pairwise([*self.firsts, count]):
            part, sides = (
                Crossings.of(self.vertices, self.triangles[first:last]),
                np.s_[3 * first : 3 * last],
            )
            slopes[first:last], unfolding[sides] = part.slopes, part.unfolding
            beyond[sides] = np.where(part.beyond < 0, -1, part.beyond + first)
        return Crossings(slopes, beyond, unfolding)

    def positions(self, locations: BarycentricPoints) -> Array:
        """(K, 3) the coordinates of barycentric points, in the frame of the vertices."""
        return locations.interpolate(self.triangles, self.vertices)

    def slide(self, locations: BarycentricPoints, steps: Array) -> BarycentricPoints:
        """Move each point by the tangent part of its (K, 3) step, stopping at a boundary."""
        weights = locations.weights + np.einsum(
            "kjd,kd->kj", self.tables.slopes.take(locations.triangle, 0), steps
        )
        triangle = locations.triangle.copy()
        leaving = np.flatnonzero(_least(weights) < -_EDGE_TOLERANCE)
        current, within = weights.take(leaving, 0), triangle[leaving]
        for _ in range(_MOST_CROSSINGS):
            exits = 3 * within + current.argmin(1)
            within = self.tables.beyond[exits]
            if (within < 0).any():
                inside = within >= 0
                leaving, exits, current, within = (
                    x[inside] for x in (leaving, exits, current, within)
                )
            current = np.einsum("kij,kj->ki", self.tables.unfolding.take(exits, 0), current)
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

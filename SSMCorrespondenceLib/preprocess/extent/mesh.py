"""A working mesh, with what is needed to follow a plane across it."""

from __future__ import annotations

import numpy as np

from ...geometry.connectivity import components, side_ends
from ...geometry.measures import area_vectors, lengths, sum_at_corners, unit
from ...shapes import Array, Cells, Surface


class Mesh:
    """Each vertex has its share of the triangles' `areas` (V,) and area `vectors` (V, 3)."""

    def __init__(self, surface: Surface) -> None:
        self.vertices, self.triangles = surface.vertices, surface.triangles
        self.starts, self.ends = side_ends(self.triangles)
        self._lower, self._upper = Cells(self.triangles).edges.T.copy()
        vectors, count = area_vectors(self.vertices, self.triangles) / 3, len(self.vertices)
        self.vectors = sum_at_corners(vectors, self.triangles, count)
        self.areas = sum_at_corners(lengths(vectors), self.triangles, count)
        self.normals = unit(self.vectors)
        self.edge = float(np.sqrt(self.areas.mean()))

    def patches(self, inside: Array) -> Array:
        """(V,) a number for each connected patch of the vertices `inside`, and for each other."""
        numbers, used = np.arange(len(inside)), np.flatnonzero(inside)
        within = np.flatnonzero(inside.take(self._lower) & inside.take(self._upper))
        places = np.cumsum(inside) - 1
        groups = components(len(used), places[self._lower[within]], places[self._upper[within]])
        numbers[used] = used[np.unique(groups, return_index=True)[1]][groups]
        return numbers

    def reached(self, inside: Array, seeds: Array) -> Array:
        """(V,) the vertices `inside` (V,) that are connected, through such, to any of `seeds`."""
        patches, seeded = self.patches(inside), np.zeros_like(inside)
        seeded[patches[seeds]] = True
        return inside & seeded[patches]

    def outline(self, inside: Array) -> Array:
        """(V,) the vertices `inside` that have a neighbour outside."""
        leaving = self.starts[inside[self.starts] & ~inside[self.ends]]
        return np.bincount(leaving, minlength=len(inside)) > 0

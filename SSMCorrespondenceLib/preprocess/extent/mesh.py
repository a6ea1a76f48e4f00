"""A working mesh, with what is needed to follow a plane across it."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from ...geometry.connectivity import components, neighbour_average, side_ends
from ...geometry.measures import area_vectors, lengths, sum_at_corners, unit
from ...shapes import Array, Surface


class Mesh:
    """Each vertex has its share of the triangles' `areas` (V,) and area `vectors` (V, 3)."""

    def __init__(self, surface: Surface) -> None:
        self.vertices, self.triangles = surface.vertices, surface.triangles
        self.starts, self.ends = side_ends(self.triangles)
        vectors, count = area_vectors(self.vertices, self.triangles) / 3, len(self.vertices)
        self.vectors = sum_at_corners(vectors, self.triangles, count)
        self.areas = sum_at_corners(lengths(vectors), self.triangles, count)
        self.normals = unit(self.vectors)
        self.edge = float(np.sqrt(self.areas.mean()))

    def patches(self, inside: Array) -> Array:
        """(V,) a number for each connected patch of the vertices `inside`, and for each other."""
        within = inside[self.starts] & inside[self.ends]
        return components(len(inside), self.starts[within], self.ends[within])

    @cached_property
    def links(self) -> sparse.csr_array:
        """(V, V) that averages each vertex with its neighbours."""
        return neighbour_average(self.triangles)

    def reached(self, inside: Array, seeds: Array) -> Array:
        """(V,) the vertices `inside` (V,) that are connected, through such, to any of `seeds`."""
        # One more node links to the seeds, and links that would leave go back to it.
        links, root = self.links, len(inside)
        numbers = np.arange(root, dtype="i4")
        heads = np.where(inside, numbers, root).take(np.append(links.indices, numbers[seeds]))
        rows = np.append(links.indptr, len(heads)).astype("i4")
        graph = sparse.csr_array((np.ones(len(heads)), heads, rows), (root + 1,) * 2)
        found = np.zeros(root + 1, bool)
        found[breadth_first_order(graph, root, return_predecessors=False)] = True
        return found[:-1]

    def outline(self, inside: Array) -> Array:
        """(V,) the vertices `inside` that have a neighbour outside."""
        return inside & (self.links @ ~inside > 0)

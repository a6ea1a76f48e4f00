"""A smooth, dense mesh or curve through the points of a coarse one.

Surfaces follow Loop's subdivision, and curves and open edges its cubic B-spline. Those shrink a
shape, so they start from control points that are solved for to keep the given points in place.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from ..shapes import Array, Cells
from .connectivity import edge_keys


@dataclass(frozen=True, eq=False)
class Subdivision:
    """A linear map from values at N coarse points to the V points of the finer `cells`.

    The coarse points come first, and stay where they are. The topology is unchanged, and structures
    that touch still share their boundary.

    >>> square = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0.0]])
    >>> Subdivision.of(Cells.chain(4, closed=True), 4, levels=1)(square)[3:5].round(2).tolist()
    [[0.0, -1.0, 0.0], [0.69, 0.69, 0.0]]
    """

    cells: Cells
    _to_controls: SuperLU
    _from_controls: sparse.csr_array
    _linear: sparse.csr_array

    @classmethod
    def of(cls, cells: Cells, count: int, levels: int) -> Subdivision:
        """Halve every edge between `count` points, so many times."""
        edges = _Edges.of(cells, count)
        controls = splu(edges.limit().tocsc())
        weights = linear = sparse.eye_array(count, format="csr")
        for _ in range(levels):
            weights, cells = edges.refinement() @ weights, edges.split(cells)
            starts, ends = edges.ends.T
            linear = sparse.vstack([linear, (linear[starts] + linear[ends]) / 2], format="csr")
            edges = _Edges.of(cells, weights.shape[0])
        return cls(cells, controls, edges.limit() @ weights, linear)

    def __call__(self, points: Array) -> Array:
        """(V, 3) smooth positions or displacements from (N, 3) ones."""
        return self._from_controls @ self._to_controls.solve(np.asarray(points, float))

    def between(self, values: Array) -> Array:
        """(V,) linear between (N,) `values`, which suits a map since it never overshoots."""
        return self._linear @ values

    @property
    def nearest(self) -> Array:
        """(V,) the coarse point that each fine one is closest to."""
        return self._linear.argmax(axis=1)


def quartered(values: Array, triangles: Array) -> tuple[Array, Array]:
    """Each triangle as four flat ones in a row, and the (V, C) `values` at their vertices."""
    edges = _Edges.of(cells := Cells(triangles), len(values))
    return np.vstack([values, values[edges.ends].mean(1)]), edges.split(cells).triangles


@dataclass(frozen=True, eq=False)
class _Edges:
    """The (E, 2) `ends` of the edges between `count` points.

    `of_sides` numbers the edge of each triangle's three sides and then of each line, and `opposite`
    (3T,) is the corner across from each side. An edge is `sharp` unless two triangles share it.
    """

    count: int
    ends: Array
    of_sides: Array
    opposite: Array
    sharp: Array

    @classmethod
    def of(cls, cells: Cells, count: int) -> _Edges:
        sides = np.vstack([cells.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), cells.lines])
        keys, of_sides = np.unique(edge_keys(sides[:, 0], sides[:, 1], count), return_inverse=True)
        opposite = cells.triangles[:, [2, 0, 1]].ravel()
        sharp = np.bincount(of_sides[: len(opposite)], minlength=len(keys)) != 2
        return cls(count, np.column_stack(np.divmod(keys, count)), of_sides, opposite, sharp)

    def refinement(self) -> sparse.csr_array:
        """(N + E, N) the points of the next level: the old ones, then one on each edge."""
        size, across = (len(self.ends), self.count), self.of_sides[: len(self.opposite)]
        along = np.where(self.sharp, 1 / 2, 3 / 8).repeat(2)
        new = sparse.csr_array((along, (np.arange(size[0]).repeat(2), self.ends.ravel())), size)
        new += sparse.csr_array((~self.sharp[across] / 8, (across, self.opposite)), size)
        return sparse.vstack([self._towards_neighbours(self._pull(), 1 / 4), new], format="csr")

    def limit(self) -> sparse.csr_array:
        """(N, N) where endless refinement would take the points."""
        pull = self._pull()
        return self._towards_neighbours(pull / (pull + 3 / 8), 1 / 3)

    def split(self, cells: Cells) -> Cells:
        """Four triangles for each triangle, and two lines for each line."""
        on_sides, on_lines = np.split(self.count + self.of_sides, [len(self.opposite)])
        six = np.hstack([cells.triangles, on_sides.reshape(-1, 3)])
        three = np.column_stack([cells.lines, on_lines])
        structures = cells.structures
        if cells.names:
            added = structures[self.ends[:, 0]]
            if cells.welded:
                # A new point counts among the first of the structures that its edge borders.
                added[:] = len(cells.names)
                firsts = np.where(cells.sides < 0, len(cells.names), cells.sides).min(1)
                np.minimum.at(added, self.of_sides, firsts.repeat(3))
            structures = np.append(structures, added)
        return Cells(
            six[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3),
            three[:, [0, 2, 2, 1]].reshape(-1, 2),
            structures,
            cells.names,
            cells.sides.repeat(4, axis=0),
        )

    def _pull(self) -> Array:
        """(N,) the total weight of an inner point's neighbours (Loop 1987)."""
        valence = np.maximum(np.bincount(self.ends.ravel(), minlength=self.count), 1)
        return 5 / 8 - (3 / 8 + np.cos(2 * np.pi / valence) / 4) ** 2

    def _towards_neighbours(self, inner: Array, on_curve: float) -> sparse.csr_array:
        """(N, N) that moves points by these shares of the way to the mean of their neighbours.

        A point on sharp edges follows those alone, and stays where they end or branch.
        """
        creases = np.bincount(self.ends[self.sharp].ravel(), minlength=self.count)
        own, other = np.vstack([self.ends, self.ends[:, ::-1]]).T
        kept = np.tile(self.sharp, 2) | (creases[own] == 0)
        own, other = own[kept], other[kept]
        neighbours = np.bincount(own, minlength=self.count)
        shares = np.where(creases == 0, inner, on_curve * (creases == 2)) * (neighbours > 0)
        moves = sparse.csr_array((shares[own] / neighbours[own], (own, other)), (self.count,) * 2)
        return sparse.csr_array(moves + sparse.diags_array(1 - shares))

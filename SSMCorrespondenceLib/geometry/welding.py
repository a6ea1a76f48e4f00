"""Closed surfaces that touch, as one mesh in which a shared boundary is there only once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..shapes import Array
from .connectivity import counted_edges, neighbour_average


@dataclass(frozen=True, eq=False)
class Welding:
    """A separate closed mesh for each part, and which of their V vertices are one point.

    Attributes:
        cells: (U, 3) triangles of all the parts, each wound outward.
        parts: (V,) the part of each vertex.
        ties: (V,) the number of each vertex among the N distinct points.
    """

    cells: Array
    parts: Array
    ties: Array

    @classmethod
    def of(cls, triangles: Array, sides: Array) -> Welding:
        """From (T, 3) triangles of distinct points, and the (T, 2) parts behind and before each.

        A side is -1 where there is no part.
        """
        shared, count = sides[:, 1] >= 0, triangles.max() + 1
        owners = np.concatenate([sides[:, 0], sides[shared, 1]])
        corners = np.vstack([triangles, triangles[shared, ::-1]]) + count * owners[:, None]
        vertices, cells = np.unique(corners, return_inverse=True)
        return cls(cells.reshape(-1, 3), *np.divmod(vertices, count))

    @cached_property
    def welded(self) -> tuple[Array, Array]:
        """The triangles and sides that `of` takes. The part behind is the lower in number."""
        owners = self.parts[self.cells[:, 0]]
        numbers = np.unique(np.sort(self.ties[self.cells]), return_inverse=True, axis=0)[1].ravel()
        order = np.lexsort((owners, numbers))
        again = np.diff(numbers[order], prepend=-1) == 0
        first, second = order[~again], order[again]
        sides = np.column_stack([owners[first], np.full(len(first), -1)])
        sides[numbers[second], 1] = owners[second]
        return self.ties[self.cells[first]], sides

    @cached_property
    def sheets(self) -> list[tuple[Array, Array]]:
        """For each pair of sides, (T,) which triangles part them, and (N,) where points belong.

        That is -1 behind the sheet, 1 before it, and 0 on it or at neither of its sides.
        """
        (triangles, sides), sheets = self.welded, []
        for pair in np.unique(sides, axis=0):
            own, belongs = (sides == pair).all(1), np.zeros(triangles.max() + 1)
            for side, sign in zip(pair, (-1, 1), strict=True):
                belongs[triangles[(sides == side).any(1)]] = sign
            belongs[triangles[own]] = 0
            sheets.append((own, belongs))
        return sheets

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """(N, N) that averages each distinct point with its neighbours."""
        return neighbour_average(self.welded[0])

    @cached_property
    def on_junction(self) -> Array:
        """(V,) whether the vertex lies where three sheets meet."""
        starts, ends, sheets = counted_edges(self.welded[0])
        return np.isin(self.ties, [starts[sheets > 2], ends[sheets > 2]])

    @cached_property
    def merging(self) -> sparse.csr_array:
        """(N, V) takes values at the vertices to their mean at each distinct point."""
        shares = (1 / np.bincount(self.ties))[self.ties].astype(np.float32)
        return sparse.csr_array((shares, (self.ties, np.arange(len(self.ties)))))

    def tied(self, values: Array) -> Array:
        """(V, C) values, made equal at the vertices that are one point."""
        return (self.merging @ values)[self.ties]

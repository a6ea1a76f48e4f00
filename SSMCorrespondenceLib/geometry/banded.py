"""Symmetric positive definite systems on a mesh, solved in band form.

At a few thousand vertices LAPACK's band Cholesky is several times faster than a general sparse
factorisation, and the ordering is found once for all systems on one mesh.
"""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ..shapes import Array
from .connectivity import adjacency
from .edits import cotangents

# Cotangents are clipped to those of about 87 and 3 degrees. Positive weights keep a map from
# folding, and bounded ones keep slivers from spoiling the system's condition.
_COTANGENT_LIMITS = (0.05, 20)


class MeshSystem:
    """Systems that are sums of one block per triangle, with `unknowns` values per vertex."""

    def __init__(self, triangles: Array, unknowns: int = 1) -> None:
        order = reverse_cuthill_mckee(adjacency(triangles), symmetric_mode=True).astype(np.intp)
        self._order = (order[:, None] * unknowns + np.arange(unknowns)).ravel()
        self._rank = np.argsort(self._order)
        slots = self._rank.reshape(-1, unknowns)[triangles].reshape(len(triangles), -1)
        rows, columns = (x.ravel() for x in np.broadcast_arrays(slots[:, :, None], slots[:, None]))
        self._lower = np.flatnonzero(rows >= columns)
        depths = (rows - columns)[self._lower]
        self._width = int(depths.max()) + 1
        self._entries = columns[self._lower] * self._width + depths

    def solve(self, blocks: Array, diagonal: Array | float, right: Array) -> Array:
        """Solve for (V·U, ...) `right` sides, given (T, 3U, 3U) `blocks` and a (V·U,) diagonal."""
        size = len(self._order)
        band = np.bincount(self._entries, blocks.ravel()[self._lower], size * self._width)
        band = band.reshape(size, self._width).T
        band[0] += np.broadcast_to(diagonal, size)[self._order]
        solution = solveh_banded(
            band, right[self._order], overwrite_ab=True, lower=True, check_finite=False
        )
        return solution[self._rank]


def laplacian_blocks(vertices: Array, triangles: Array) -> Array:
    """(T, 3, 3) cotangent Laplacian, its weights kept positive so that its maps never fold."""
    weights = np.clip(cotangents(vertices, triangles), *_COTANGENT_LIMITS) / 2
    differences = np.eye(3) - np.roll(np.eye(3), 1, axis=1)
    return (weights @ (differences[:, :, None] * differences[:, None]).reshape(3, 9)).reshape(
        -1, 3, 3
    )

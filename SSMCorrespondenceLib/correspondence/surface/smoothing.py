"""The preconditioner that lets points on surfaces take broad steps together."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ...geometry.connectivity import edge_graph
from ...shapes import Array
from . import tuning


class KernelSmoother:
    """Blurs (S, N, 3) steps over a mesh of (N, 3) points with kernels of several widths."""

    def __init__(self, points: Array, cells: Array) -> None:
        graph = edge_graph(points, cells)
        bases = [
            _kernel_basis(graph, min(count, len(points) // 4)) * np.float32(weight**0.5)
            for count, weight in tuning.KERNELS
        ]
        self._basis = sparse.hstack(bases, "csr")
        self._transposed = self._basis.T.tocsr()

    def __call__(self, steps: Array) -> Array:
        columns = steps.reshape(len(steps), -1).T.reshape(steps.shape[1], -1)
        blurred = (self._basis @ (self._transposed @ columns)).reshape(-1, len(steps))
        return tuning.UNBLURRED_WEIGHT * steps + blurred.T.reshape(steps.shape)


def _kernel_basis(graph: sparse.csr_array, count: int) -> sparse.csr_array:
    """(N, about `count`) smooth bumps over a mesh, as a basis `B` for which `B @ B.T` averages."""
    radius = 2.0 * graph.data.mean() * np.sqrt(graph.shape[0] / count)
    rows: list[Array] = []
    columns, heights = [], []
    nearest = np.full(graph.shape[0], np.inf)
    while len(rows) < count or np.isinf(nearest).any():
        distances = dijkstra(graph, indices=nearest.argmax(), limit=2 * radius)
        np.minimum(nearest, distances, out=nearest)
        within = np.flatnonzero(distances < radius)
        columns.append(np.full(len(within), len(rows)))
        rows.append(within)
        heights.append((1 - (distances[within] / radius) ** 2) ** 2)
    row, column, height = map(np.concatenate, (rows, columns, heights))
    height /= np.bincount(row, height)[row]
    height /= np.sqrt(np.bincount(column, height))[column]
    return sparse.csr_array(
        (height.astype(np.float32), (row, column)), shape=(len(nearest), len(rows))
    )

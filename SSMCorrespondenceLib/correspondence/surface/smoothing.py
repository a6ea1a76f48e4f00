"""The preconditioner that lets points on surfaces take broad steps first."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ...geometry.connectivity import edge_graph
from ...shapes import Array


def kernel_basis(points: Array, cells: Array, count: int) -> sparse.csr_array:
    """(N, about `count`) smooth bumps over a mesh, as a basis `B` for which `B @ B.T` averages."""
    graph = edge_graph(points, cells)
    radius = 2.0 * graph.data.mean() * np.sqrt(len(points) / count)
    rows: list[Array] = []
    columns, heights = [], []
    nearest = np.full(len(points), np.inf)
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
        (height.astype(np.float32), (row, column)), shape=(len(points), len(rows))
    )


def kernel_smoother(
    bases: Sequence[sparse.csr_array], *, pointwise: bool
) -> Callable[[Array], Array]:
    """Blurs (S, N, 3) steps with each size of kernel. If `pointwise`, adds them unblurred too."""
    basis = sparse.hstack(bases, "csr")
    transposed = basis.T.tocsr()

    def smooth(steps: Array) -> Array:
        columns = steps.reshape(len(steps), -1).T.reshape(steps.shape[1], -1)
        blurred = (basis @ (transposed @ columns)).reshape(-1, len(steps)).T.reshape(steps.shape)
        return blurred + steps if pointwise else np.ascontiguousarray(blurred)

    return smooth

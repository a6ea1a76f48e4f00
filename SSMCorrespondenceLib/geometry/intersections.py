"""Where a surface passes through itself."""

import numpy as np
from scipy.spatial import KDTree

from ..shapes import Array
from .connectivity import edge_sides, side_ends, twin_sides

# The triangles that are tried for each edge. An even mesh has no more within an edge's length.
_NEAREST = 12


def crossing_edges(vertices: Array, triangles: Array) -> int:
    """The number of edges that pierce a nearby triangle with which they share no corner.

    >>> corners = np.array([[0, 0, 0], [4, 0, 0], [0, 4, 0], [1, 1, -1], [1, 1, 1], [9, 9, 0.0]])
    >>> crossing_edges(corners, np.array([[0, 1, 2], [3, 4, 5]]))
    2
    """
    edges = np.column_stack(side_ends(triangles))[edge_sides(twin_sides(triangles))]
    tree, count = KDTree(vertices[triangles].mean(1)), min(_NEAREST, len(triangles))
    nearest = tree.query(vertices[edges].mean(1), count)[1].reshape(len(edges), count)
    crossed = np.zeros(len(edges), bool)
    for corners in triangles[nearest.T]:
        apart = np.flatnonzero((corners[:, :, None] != edges[:, None]).all((1, 2)))
        start, end = vertices[edges[apart].T]
        a, b, c = vertices[corners[apart].T] - start
        normals, step = np.cross(b - a, c - a), end - start
        straddles = (normals * a).sum(1) * (normals * (a - step)).sum(1) < 0
        a, b, c, step = (each[straddles] for each in (a, b, c, step))
        turns = np.sign([(np.cross(p, q) * step).sum(1) for p, q in ((a, b), (b, c), (c, a))])
        crossed[apart[straddles]] |= np.abs(turns.sum(0)) == 3
    return int(crossed.sum())

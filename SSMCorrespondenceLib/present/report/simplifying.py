"""A lighter mesh on some of a shape's points, for drawing."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from ...geometry.measures import lengths
from ...geometry.sampling import farthest_points
from ...shapes import Array, Cells


def simplified(points: Array, cells: Cells, count: int) -> tuple[Array, Cells]:
    """The (K,) numbers of about `count` of the (N, 3) points, and the cells that join those.

    Each point merges with the kept one that is nearest along the shape, so the two faces of a wall
    stay apart.

    >>> line = np.arange(5.0)[:, None] * [1, 0, 0]
    >>> numbers, cells = simplified(line, Cells.chain(5, closed=False), 3)
    >>> numbers.tolist(), cells.lines.tolist()
    ([0, 2, 4], [[0, 1], [1, 2]])
    """
    kept = np.unique(farthest_points(points, count))
    if not len(edges := cells.edges):
        return kept, Cells()
    spans = lengths(points[edges[:, 0]] - points[edges[:, 1]])
    graph = coo_array((spans, edges.T.astype(np.int32)), (len(points),) * 2).tocsr()
    pieces = connected_components(graph, directed=False)[1]
    kept = np.union1d(kept, np.unique(pieces, return_index=True)[1])
    nearest = dijkstra(graph, False, kept, return_predecessors=True, min_only=True)[2]
    merged = kept.searchsorted(nearest)
    triangles, lines = merged[cells.triangles], merged[cells.lines]
    whole = (triangles != np.roll(triangles, 1, 1)).all(1)
    return kept, Cells(
        triangles[whole],
        lines[lines[:, 0] != lines[:, 1]],
        cells.structures[kept] if cells.names else cells.structures,
        cells.names,
        cells.sides[whole] if cells.welded else cells.sides,
    )

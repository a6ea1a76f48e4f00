"""Finding a surface's handles and removing them with the least change.

The shortest loop that does not split a surface runs either round a thin bridge or round the throat
of a tunnel. Cutting along it and capping both sides severs the one and seals the other.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, dijkstra

from ...geometry.connectivity import following, side_ends, twin_sides
from ...geometry.measures import lengths
from ...shapes import Array
from . import tuning


def shortest_handle_loop(vertices: Array, triangles: Array, longest: float = np.inf) -> Array:
    """The vertex numbers, in order, of the shortest loop round a handle.

    The mesh must be closed and connected, with a genus above 0. The result is empty if the loop is
    longer than `longest`.
    """
    starts, ends = side_ends(triangles)
    spans = lengths(vertices[ends] - vertices[starts]) + 1e-300
    count = len(vertices)
    best_length, best = longest, np.empty(0, np.intp)
    covers = []
    for dual_loop in _find_dual_loops(triangles):
        # Two copies of the mesh that swap at the dual loop. A path from a vertex to its own copy
        # crosses the dual loop an odd number of times, so it cannot be shrunk to a point.
        rows = np.concatenate([starts, starts + count])
        columns = np.concatenate([ends + count * dual_loop, ends + count * ~dual_loop])
        cover = sparse.csr_array((np.tile(spans, 2), (rows, columns)), shape=(2 * count,) * 2)
        covers.append((cover, np.unique(np.minimum(starts, ends)[dual_loop])))
    radius = tuning.FIRST_LOOP_RADIUS * np.median(spans)
    while True:
        for cover, sources in covers:
            if radius > tuning.EXHAUSTIVE_LOOP_RADIUS * np.median(spans):
                sources = sources[:: -(-len(sources) // tuning.MAX_LOOP_SOURCES)]
            reach = min(radius, best_length)
            distances, before = dijkstra(
                cover, indices=sources, limit=reach, return_predecessors=True
            )
            around = distances[np.arange(len(sources)), sources + count]
            winner = around.argmin()
            if around[winner] < best_length:
                path = [sources[winner] + count]
                while before[winner, path[-1]] != sources[winner]:
                    path.append(before[winner, path[-1]])
                best_length, best = around[winner], _trim_to_loop(np.array(path) % count)
        if radius >= best_length:
            return best
        radius *= 2


def _trim_to_loop(walk: Array) -> Array:
    """A closed walk without the stalk that joins it to a start which lies off the loop."""
    seen: dict[int, int] = {}
    for place, vertex in enumerate(walk.tolist()):
        if vertex in seen:
            return walk[seen[vertex] : place]
        seen[vertex] = place
    return walk


def _find_dual_loops(triangles: Array) -> list[Array]:
    """Two closed strips of triangles per handle, each as a (3T,) mask of the sides it crosses."""
    starts, ends = side_ends(triangles)
    twins = twin_sides(triangles)
    own, other = np.arange(len(twins)) // 3, twins // 3
    parent_triangle = _spanning_tree(own, other)
    in_dual = (parent_triangle[own] == other) | (parent_triangle[other] == own)
    parent_vertex = _spanning_tree(starts[~in_dual], ends[~in_dual])
    in_tree = (parent_vertex[starts] == ends) | (parent_vertex[ends] == starts)
    side_to_parent = np.zeros(len(triangles), np.intp)
    upward = np.flatnonzero(parent_triangle[own] == other)
    side_to_parent[own[upward]] = upward
    dual_loops = []
    for side in np.flatnonzero(~in_dual & ~in_tree & (starts < ends)):
        dual_loop = np.zeros(len(twins), bool)
        dual_loop[side] = True
        for triangle in (own[side], other[side]):
            while parent_triangle[triangle] >= 0:
                dual_loop[side_to_parent[triangle]] ^= True
                triangle = parent_triangle[triangle]
        dual_loops.append(dual_loop | dual_loop[twins])
    return dual_loops


def _spanning_tree(tails: Array, heads: Array) -> Array:
    """Each node's parent in a breadth-first tree; negative at the root."""
    return breadth_first_order(sparse.csr_array((np.ones(len(tails)), (tails, heads))), 0)[1]


def cut_along(vertices: Array, triangles: Array, loop: Array) -> tuple[Array, Array]:
    """Open a closed mesh along a loop of vertices, which leaves two new boundary loops."""
    starts, ends = side_ends(triangles)
    twins = twin_sides(triangles)
    corners = triangles.ravel().copy()
    for place, vertex in enumerate(loop):
        side = np.flatnonzero((starts == vertex) & (ends == loop[(place + 1) % len(loop)]))[0]
        while ends[side] != loop[place - 1]:
            corners[side] = len(vertices) + place
            side = twins[following(following(side))]
    return np.vstack([vertices, vertices[loop]]), corners.reshape(-1, 3)

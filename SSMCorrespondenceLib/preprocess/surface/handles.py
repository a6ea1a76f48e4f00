"""Finding a surface's handles and removing them with the least change.

The shortest loop that does not split a surface runs either round a thin bridge or round the throat
of a tunnel. Cutting along it and capping both sides severs the one and seals the other.
"""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, dijkstra

from ...geometry.connectivity import directed_graph, following, side_ends, side_graph, twin_sides
from ...geometry.measures import lengths
from ...shapes import Array
from . import tuning


def short_handle_loops(vertices: Array, triangles: Array, longest: float = np.inf) -> list[Array]:
    """Loops round handles, as vertex numbers in order: the shortest, then some nearly as short.

    The mesh must be closed and connected, with a genus above 0. No loop is longer than `longest`.
    Several may go round the same handle.
    """
    starts, ends = side_ends(triangles)
    spans = lengths(vertices.take(ends, 0) - vertices.take(starts, 0)) + 1e-300
    usual, mesh = np.median(spans), side_graph(vertices, triangles)
    dual_loops, radius = _find_dual_loops(triangles), tuning.FIRST_LOOP_RADIUS * usual
    while True:
        found, reach = [], min(radius, longest)
        for dual_loop in dual_loops:
            sources = np.unique(np.minimum(starts[dual_loop], ends[dual_loop]))
            if radius > tuning.EXHAUSTIVE_LOOP_RADIUS * usual:
                sources = sources[:: -(-len(sources) // tuning.MAX_LOOP_SOURCES)]
            # A loop that returns within the reach never strays further than half of it.
            is_near = np.isfinite(dijkstra(mesh, indices=sources, limit=reach / 2, min_only=True))
            near, numbers = np.flatnonzero(is_near), np.cumsum(is_near) - 1
            sides = np.flatnonzero(is_near[starts] & is_near[ends])
            links = numbers[starts[sides]], numbers[ends[sides]], spans[sides], dual_loop[sides]
            if loop := _shortest_crossing(len(near), *links, numbers[sources], reach):
                found.append((loop[0], near[loop[1]]))
        if found or radius >= longest:
            return [loop for _, loop in sorted(found, key=lambda each: each[0])]
        radius *= 2


def _shortest_crossing(
    count: int,
    tails: Array,
    heads: Array,
    spans: Array,
    crossing: Array,
    sources: Array,
    reach: float,
) -> tuple[float, Array] | None:
    """The length and vertices of the shortest loop within `reach` that crosses a dual loop."""
    # Two copies of the mesh swap at the dual loop. A path from a vertex to its own copy crosses
    # the dual loop an odd number of times, so it cannot be shrunk to a point.
    rows = np.concatenate([tails, tails + count])
    columns = np.concatenate([heads + count * crossing, heads + count * ~crossing])
    cover = directed_graph(2 * count, rows, columns, np.tile(spans, 2))
    distances, before = dijkstra(cover, indices=sources, limit=reach, return_predecessors=True)
    around = distances[np.arange(len(sources)), sources + count]
    if np.isinf(around[winner := around.argmin()]):
        return None
    path = [sources[winner] + count]
    while before[winner, path[-1]] != sources[winner]:
        path.append(before[winner, path[-1]])
    return around[winner], _trim_to_loop(np.array(path) % count)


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
    graph = directed_graph(tails.max() + 1, tails, heads, np.ones(len(tails)))
    return breadth_first_order(graph, 0)[1]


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

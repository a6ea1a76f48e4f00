"""The connectivity of an oriented manifold triangle mesh.

A side is a half-edge: side `3 * t + j` of triangle `t` runs from its corner `j` to its corner `j +
1`.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..shapes import Array
from .measures import lengths

# A stored zero would read as no edge.
_LEAST_LENGTH = np.float64(1e-300)


def side_ends(triangles: Array) -> tuple[Array, Array]:
    """The (3T,) first and last vertex of every side."""
    return triangles.ravel(), triangles.take([1, 2, 0], 1).ravel()


def following(sides: Array) -> Array:
    """The next side of the same triangle."""
    return sides + np.where(sides % 3 == 2, -2, 1)


def twin_sides(triangles: Array, *, lone_pairs: bool = False) -> Array:
    """(3T,) the neighbouring triangle's side along the same edge, or -1 on a boundary.

    With `lone_pairs`, it is also -1 where more than two triangles meet.
    """
    if lone_pairs:
        order, firsts, counts = sides_by_edge(triangles)
        paired = firsts[counts == 2]
    else:
        order, keys = _sorted_sides(triangles)
        paired = np.flatnonzero(np.diff(keys) == 0)
    twins = np.full(len(order), -1)
    twins[order[paired]], twins[order[paired + 1]] = order[paired + 1], order[paired]
    return twins


def edge_keys(starts: Array, ends: Array, count: int) -> Array:
    """One number for each edge between `count` vertices, the same in both directions."""
    return np.minimum(starts, ends) * np.int64(count) + np.maximum(starts, ends)


def sides_by_edge(triangles: Array) -> tuple[Array, Array, Array]:
    """The (3T,) sides of any mesh in order of edge, and each edge's (E,) first place and count."""
    order, keys = _sorted_sides(triangles)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return order, firsts, np.diff(firsts, append=len(keys))


def _sorted_sides(triangles: Array) -> tuple[Array, Array]:
    """The (3T,) sides in order of edge, and their `edge_keys` in that order."""
    keys = edge_keys(*side_ends(triangles), triangles.max() + 1)
    order = _sorting_order(keys)
    return order, keys[order]


def _sorting_order(keys: Array) -> Array:
    """`np.argsort` of whole numbers from 0. Sorting them with their places attached is faster."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


def edge_sides(twins: Array) -> Array:
    """(E,) one side for every edge."""
    return np.flatnonzero(twins < np.arange(len(twins)))


def counted_edges(triangles: Array) -> tuple[Array, Array, Array]:
    """The (E,) two ends of each edge of any mesh, and how many triangles meet at it."""
    (starts, ends), (order, firsts, sizes) = side_ends(triangles), sides_by_edge(triangles)
    counts = np.zeros(len(order), np.intp)
    counts[order[firsts + sizes - 1]] = sizes
    sides = np.flatnonzero(counts)
    return starts[sides], ends[sides], counts[sides]


def encloses_volume(triangles: Array) -> bool:
    """Whether a mesh has one inside: it has no open edge, and no wall across it."""
    return bool(len(triangles)) and not (counted_edges(triangles)[2] % 2).any()


def boundary_vertices(triangles: Array) -> Array:
    """(V,) whether each vertex lies on an open edge."""
    on_boundary = np.zeros(triangles.max() + 1, bool)
    on_boundary[boundary_sides(triangles)[0]] = True
    return on_boundary


def adjacency(triangles: Array) -> sparse.csr_array:
    """(V, V) with a one for each pair of neighbours."""
    starts, ends = side_ends(triangles)
    count = triangles.max() + 1
    directed = sparse.csr_array((np.ones(len(starts)), (starts, ends)), shape=(count, count))
    return directed.maximum(directed.T).tocsr().sign()


def edge_graph(vertices: Array, triangles: Array) -> sparse.csr_array:
    """(V, V) edge lengths, for shortest paths."""
    graph = adjacency(triangles)
    rows = np.repeat(np.arange(len(vertices)), np.diff(graph.indptr))
    graph.data = lengths(vertices.take(rows, 0) - vertices.take(graph.indices, 0)) + _LEAST_LENGTH
    return graph


def directed_graph(count: int, tails: Array, heads: Array, weights: Array) -> sparse.csr_array:
    """(count, count) for the graph routines, which need no sorting and no merging of repeats."""
    # With one link in each column, a change of format is a counting sort of the links.
    rows = sparse.csc_array(
        (weights, tails.astype("i4"), np.arange(len(tails) + 1, dtype="i4")), (count, len(tails))
    ).tocsr()
    return sparse.csr_array(
        (rows.data, heads.astype("i4")[rows.indices], rows.indptr), (count,) * 2
    )


def side_graph(vertices: Array, triangles: Array) -> sparse.csr_array:
    """A quicker `edge_graph`, in which an edge of a boundary runs only one way."""
    starts, ends = side_ends(triangles)
    spans = lengths(vertices.take(starts, 0) - vertices.take(ends, 0))
    return directed_graph(len(vertices), starts, ends, spans + _LEAST_LENGTH)


def components(count: int, firsts: Array, seconds: Array) -> Array:
    """(count,) the number of each item's group, where the given pairs are joined."""
    links = directed_graph(count, firsts, seconds, np.ones(len(firsts)))
    return connected_components(links, directed=False)[1].astype(np.intp)


def piece_numbers(triangles: Array) -> Array:
    """(V,) the connected piece of each vertex, from 0."""
    return components(triangles.max() + 1, triangles[:, :2].ravel(), triangles[:, 1:].ravel())


def boundary_sides(triangles: Array) -> tuple[Array, Array]:
    """The first and last vertex of every side that has no neighbour."""
    # Round an inner vertex, each neighbour both follows and precedes it, so their tags cancel.
    tags = (
        np.random.default_rng(0).integers(2**40, size=triangles.max() + 1).astype(float)[triangles]
    )
    surplus = tags.take([1, 2, 0], 1) - tags.take([2, 0, 1], 1)
    is_open = np.bincount(triangles.ravel(), surplus.ravel()) != 0
    if not is_open.any():
        return np.empty(0, np.intp), np.empty(0, np.intp)
    near = triangles.compress(is_open[triangles] @ np.ones(3, np.uint8) > 1, 0)
    starts, ends = side_ends(near)
    alone = (twin_sides(near) < 0) & is_open[starts] & is_open[ends]
    return starts[alone], ends[alone]


def boundary_loop_numbers(triangles: Array) -> Array:
    """(V,) the boundary loop of each vertex, from 0, or -1 inside."""
    starts, ends = boundary_sides(triangles)
    count = triangles.max() + 1
    numbers = np.full(count, -1)
    if len(starts):
        numbers[starts] = np.unique(components(count, starts, ends)[starts], return_inverse=True)[1]
    return numbers


def genus(triangles: Array) -> int:
    """The number of handles of a connected mesh, open or closed."""
    loops = boundary_loop_numbers(triangles)
    # Triangles have three sides, and edges two, except along a boundary: one for each vertex there.
    euler = len(loops) - (len(triangles) + np.count_nonzero(loops >= 0)) // 2
    return int(2 - euler - (loops.max() + 1)) // 2


def without_unused(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """The same mesh without the vertices that no triangle uses."""
    used = np.zeros(len(vertices), bool)
    used[triangles] = True
    return vertices[used], (np.cumsum(used) - 1)[triangles]


def without_collapsed(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """The same mesh without the triangles that repeat a corner, or any vertex then unused."""
    a, b, c = triangles.T
    return without_unused(vertices, triangles.compress((a != b) & (b != c) & (c != a), 0))


def joined(meshes: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Several (vertices, triangles) as one mesh."""
    offsets = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    triangles = [mesh[1] + offset for mesh, offset in zip(meshes, offsets, strict=False)]
    return np.vstack([vertices for vertices, _ in meshes]), np.vstack(triangles)


def neighbour_average(triangles: Array) -> sparse.csr_array:
    """(V, V) that replaces each value by the mean over its vertex and the neighbours."""
    links = adjacency(triangles)
    links = links + sparse.eye_array(links.shape[0], format="csr")
    counts = np.diff(links.indptr)
    links.data /= np.repeat(counts, counts)
    return links

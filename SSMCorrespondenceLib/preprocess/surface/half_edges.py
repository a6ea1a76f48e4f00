"""Which triangles of a raw mesh are joined, and the manifold that those joins make.

Half-edge 3t + c runs from corner c of triangle t to its next corner. `twins` (3T,) gives each
half-edge's partner in the neighbouring triangle, or -1 on a boundary.
"""

from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from ...geometry.connectivity import components, following, side_ends, sides_by_edge
from ...shapes import Array
from . import tuning


def border_vertices(triangles: Array) -> Array:
    """The vertices on edges that only one triangle has."""
    order, firsts, counts = sides_by_edge(triangles)
    sides = order[firsts[counts == 1]]
    return np.unique(triangles.ravel()[[sides, following(sides)]])


def _twin_pairs(twins: Array) -> tuple[Array, Array]:
    """Each pair of twins, once."""
    firsts = np.flatnonzero(twins > np.arange(len(twins)))
    return firsts, twins[firsts]


def pieces(twins: Array) -> Array:
    """(T,) the number of each triangle's connected piece."""
    firsts, seconds = _twin_pairs(twins)
    return components(len(twins) // 3, firsts // 3, seconds // 3)


def pair_up(triangles: Array, areas: Array) -> tuple[Array, int]:
    """`twins`, and the number of edges at which more than two triangles meet.

    At such an edge the largest sheets are joined first, so a fin or an inner wall comes loose
    and the surface around it stays whole.
    """
    order, starts, sizes = sides_by_edge(triangles)
    twins = np.full(triangles.size, -1)
    firsts, seconds = order[starts[sizes == 2]], order[starts[sizes == 2] + 1]
    twins[firsts], twins[seconds] = seconds, firsts
    non_manifold = np.flatnonzero(sizes > 2)
    if not len(non_manifold):
        return twins, 0
    sheet = np.repeat(pieces(twins), 3)
    area = np.bincount(sheet[::3], areas)[sheet]
    rising = np.less(*side_ends(triangles)) ^ np.repeat(find_flips(triangles, twins), 3)
    most = tuning.MAX_SHEETS_AT_EDGE
    meeting = [
        np.sort(order[starts[e] : starts[e] + sizes[e]])[:most].tolist() for e in non_manifold
    ]
    firsts, seconds = np.array([pair for edge in meeting for pair in combinations(edge, 2)]).T
    apart = sheet[firsts] != sheet[seconds]
    twisted = ~apart & (rising[firsts] == rising[seconds])
    ranking = np.lexsort((apart, -np.minimum(area[firsts], area[seconds]), twisted))
    for first, second in zip(firsts[ranking].tolist(), seconds[ranking].tolist(), strict=True):
        if twins[first] < 0 and twins[second] < 0:
            twins[first], twins[second] = second, first
    return twins, len(non_manifold)


def find_flips(triangles: Array, twins: Array) -> Array:
    """(T,) which triangles to flip, so that each piece is wound as its first triangle is."""
    count, tails = len(triangles), triangles.ravel()
    firsts, seconds = _twin_pairs(twins)
    clash = tails[firsts] == tails[seconds]
    if not clash.any():
        return np.zeros(count, bool)
    # Walk a graph that has each triangle twice, as it is and flipped, from one root for all pieces.
    # In a one-sided piece both are reached, and the nearer counts.
    seeds = np.unique(pieces(twins), return_index=True)[1]
    here, there, root = firsts // 3, seconds // 3, 2 * count
    sources = np.concatenate([here, here + count, np.full(len(seeds), root)])
    targets = np.concatenate([there + count * clash, there + count * ~clash, seeds])
    links = coo_array((np.ones(len(sources), bool), (sources, targets)), shape=(root + 1,) * 2)
    visited = breadth_first_order(links, root, directed=False, return_predecessors=False)
    step = np.full(root + 1, root + 1)
    step[visited] = np.arange(len(visited))
    return step[count:root] < step[:count]


def flip_triangles(triangles: Array, twins: Array, flipped: Array) -> tuple[Array, Array]:
    """The triangles and twins with the chosen triangles reversed."""
    if not flipped.any():
        return triangles, twins
    moved = np.arange(triangles.size).reshape(-1, 3)
    moved[flipped] = moved[flipped][:, [1, 0, 2]]
    renumbered = np.append(moved, -1)
    return np.where(flipped[:, None], triangles[:, ::-1], triangles), renumbered[
        twins[moved.ravel()]
    ]


def fans(twins: Array) -> Array:
    """(T, 3) a vertex number for each corner: one per fan of joined triangles round a vertex.

    Where two joins along one edge would share both of its ends, the partners are swapped, which
    parts the fans. That adds vertices each time, so it comes to an end.
    """
    twins = twins.copy()
    while True:
        inner = np.flatnonzero(twins >= 0)
        after_twin = following(twins[inner])
        triangles = components(len(twins), inner, after_twin).reshape(-1, 3)
        tails, heads = side_ends(triangles)
        keys = tails * len(twins) + heads
        if np.diff(np.sort(keys)).all():
            return triangles
        order = np.argsort(keys, kind="stable")
        busy: set[int] = set()
        for at in np.flatnonzero(np.diff(keys[order]) == 0):
            first, second = order[at : at + 2]
            if busy.isdisjoint(edge := (tails[first], heads[first])):
                busy.update(edge)
                twins[[first, second]] = twins[[second, first]]
                for half in (first, second):
                    if twins[half] >= 0:
                        twins[twins[half]] = half

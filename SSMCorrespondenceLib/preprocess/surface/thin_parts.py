"""The cells of a grid that a label must keep, although blurring or pooling would erase them.

Cells are joined if they share a face or an edge, as they are by the surface drawn round them. All
arrays are (I, J, K), and empty along their border.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from ...geometry.volumes import dilated
from ...shapes import Array

_FACES, _EDGES = (ndimage.generate_binary_structure(3, rank) for rank in (1, 2))
_STEPS = np.array(list(product((-1, 0, 1), repeat=3)))


def thin_parts(kept: Array, occupied: Array) -> Array:
    """The `occupied` cells that are not `kept`, and lie far from what is or would leave a hole."""
    lost = occupied & ~kept
    thin = lost & dilated(lost & ~dilated(kept))
    cells = np.flatnonzero(lost & ~thin)
    around = ~(occupied | kept).ravel()[cells[:, None] + _flat_steps(kept)].reshape(-1, 3, 3, 3)
    # A cell is part of a membrane if the spaces at its faces are not joined round it.
    spaces = ndimage.label(around, np.pad(_FACES[None], [(1, 1), *[(0, 0)] * 3]))[0][:, _FACES]
    thin.flat[cells] = ((spaces > 0) & (spaces < spaces.max(1, keepdims=True))).any(1)
    return thin


def bridges(kept: Array, find_pieces: Callable[[], Array]) -> Array:
    """The fewest cells that join those parts of `kept` which are one piece of the label.

    `find_pieces` gives the number of the label's piece in each cell that holds any of it. It is
    slow, and seldom needed.
    """
    added = np.zeros_like(kept)
    parts, count = ndimage.label(kept, _EDGES)
    if count < 2:
        return added
    pieces = find_pieces().ravel()
    cells = np.flatnonzero(dilated(~kept).ravel() & (pieces > 0))
    part, piece = parts.ravel()[cells], pieces[cells]
    pairs = np.unique((piece.astype(np.int64) * (count + 1) + part)[part > 0])
    broken = np.flatnonzero(np.bincount(pairs // (count + 1)) > 1)
    if not len(broken):
        return added
    cells, part = (each[np.isin(piece, broken)] for each in (cells, part))
    first, second, length = _neighbours(cells, pieces, part, _flat_steps(kept))
    graph = sparse.csr_array((length, (first, second)), (len(cells),) * 2)
    distance, previous, source = csgraph.dijkstra(
        graph, False, np.flatnonzero(part), return_predecessors=True, min_only=True
    )
    # Where cells that are nearest to two parts meet, a path joins those parts.
    nearest = np.where(source >= 0, part[np.maximum(source, 0)], 0)
    meeting = np.flatnonzero(nearest[first] != nearest[second])
    group = np.arange(count + 1)
    for edge in meeting[np.argsort((distance[first] + length + distance[second])[meeting])]:
        one, other = group[nearest[first[edge]]], group[nearest[second[edge]]]
        if one != other:
            group[group == one] = other
            path = [*reversed(_path(previous, first[edge])), *_path(previous, second[edge])]
            places = np.column_stack(np.unravel_index(cells[path], kept.shape))
            steps = np.diff(places, axis=0)
            # Cells that meet only at a corner need one between them.
            corners = (places[:-1] + steps * [1, 0, 0])[steps.all(1)]
            added[tuple(np.vstack([places, corners]).T)] = True
    return added & ~kept


def _path(previous: Array, end: int) -> list[int]:
    """The nodes of a shortest path, from its `end` back to its source."""
    path = [end]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return path


def _neighbours(cells: Array, pieces: Array, part: Array, steps: Array) -> tuple[Array, ...]:
    """Pairs of the rising flat `cells` that touch within one piece, and their distances in cells.

    Pairs within one kept `part` are left out.
    """
    found = []
    for step, length in zip(steps[:13], np.linalg.norm(_STEPS, axis=1), strict=False):
        other = np.minimum(np.searchsorted(cells, cells + step), len(cells) - 1)
        touch = (cells[other] == cells + step) & (pieces[cells[other]] == pieces[cells])
        own = np.flatnonzero(touch & ((part != part[other]) | (part == 0)))
        found.append((own, other[own], np.full(len(own), length)))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _flat_steps(grid: Array) -> Array:
    """(27,) from a cell's flat index to those of the block round it."""
    return _STEPS @ [grid.shape[1] * grid.shape[2], grid.shape[2], 1]

"""Well-spread subsets of points, and nearest neighbours among a few hundred of them."""

import numpy as np

from ..shapes import Array

# More candidates for a sample than this, or in all, hardly spread the samples better.
_CANDIDATES_EACH, _LEAST_CANDIDATES = 3, 2000


def farthest_points(points: Array, count: int) -> Array:
    """Farthest point sampling: the indices of up to `count` of (V, D) points.

    Each is as far as possible from those before it, among a few candidates for each.
    """
    every = max(len(points) // max(_CANDIDATES_EACH * count, _LEAST_CANDIDATES), 1)
    points = points[::every]
    centred = (points - points.mean(0)).astype(np.float32)
    squares = np.einsum("ij,ij->i", centred, centred)
    # |p - q|² as one product per chosen point.
    left = np.column_stack([-2 * centred, np.ones_like(squares), squares])
    right = np.vstack([centred.T, squares, np.ones_like(squares)])
    chosen = np.empty(min(count, len(points)), np.intp)
    nearest = np.full(len(points), np.inf, np.float32)
    latest = squares.argmax()
    for place in range(len(chosen)):
        chosen[place] = latest
        np.minimum(nearest, left[latest] @ right, out=nearest)
        latest = nearest.argmax()
    return every * chosen


def nearest(queries: Array, keys: Array) -> Array:
    """(..., Q) the index of the nearest of (..., K, D) keys to each of (..., Q, D) queries.

    With six or more dimensions and some hundreds of keys, one matrix product beats a k-d tree.
    """
    halves = np.einsum("...d,...d->...", keys, keys)[..., None] / 2
    left = np.concatenate([queries, np.ones_like(queries[..., :1])], -1, dtype=np.float32)
    right = np.concatenate([keys.mT, -halves.mT], -2, dtype=np.float32)
    return (left @ right).argmax(-1)

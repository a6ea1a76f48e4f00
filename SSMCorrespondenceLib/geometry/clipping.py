"""The part of a mesh on one side of a level."""

import numpy as np

from ..shapes import Array
from .connectivity import without_unused

# An edge is cut no nearer to an end than this share of its length, which avoids slivers.
_NEAREST_CUT = 0.05


def clip(vertices: Array, triangles: Array, depths: Array) -> tuple[Array, Array]:
    """The part of a mesh where the (V,) `depths`, interpolated along its edges, are positive.

    >>> corners = np.array([[0, 0, 0], [4, 0, 0], [0, 4, 0.0]])
    >>> clip(corners, np.array([[0, 1, 2]]), np.array([1, -3, -1.0]))[0].tolist()
    [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]]
    """
    inside = (depths > 0)[triangles]
    counts = inside.sum(1)
    crossed = (counts == 1) | (counts == 2)
    is_tip = counts[crossed] == 1
    # Each crossed triangle is turned so that its first corner is alone on its side.
    alone = (inside[crossed] == is_tip[:, None]).argmax(1)
    turned = np.take_along_axis(triangles[crossed], (alone[:, None] + np.arange(3)) % 3, 1)
    sides = np.sort(turned[:, [0, 1, 0, 2]].reshape(-1, 2), axis=1)
    edges, numbers = np.unique(sides, axis=0, return_inverse=True)
    starts, ends = edges.T
    along = np.clip(
        depths[starts] / (depths[starts] - depths[ends]), _NEAREST_CUT, 1 - _NEAREST_CUT
    )
    cuts = vertices[starts] + along[:, None] * (vertices[ends] - vertices[starts])
    # The columns are the three corners, then the cuts on the sides to the second and the third.
    places = np.hstack([turned, len(vertices) + numbers.reshape(-1, 2)])
    tips, bases = places[is_tip], places[~is_tip]
    kept = [triangles[counts == 3], tips[:, [0, 3, 4]], bases[:, [3, 1, 2]], bases[:, [3, 2, 4]]]
    return without_unused(np.vstack([vertices, cuts]), np.vstack(kept))

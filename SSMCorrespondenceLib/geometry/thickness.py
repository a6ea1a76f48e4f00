"""How thick a shape is behind its surface, and how far points lie outside one."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..shapes import Array
from .form import Form
from .measures import lengths, outward_normals, unit

# The probe's radius as a share of its depth. It sweeps a cone of 30 degrees about the normal, so it
# passes the bumps beside its start, but does not run down the length of a wall from its rim.
_PROBE = 0.5
# The probe has arrived when the room around it is under this share of its depth.
_ARRIVED = 0.02
_WINDING_PAIRS = 1 << 18


def wall_thickness(shape: Form, count: int) -> Array:
    """(count,) mm through a dense surface or flat outline, at its first `count` points.

    A ball moves inward along the normal, growing as it goes, until it meets the far side. The
    thickness is the diameter of the sphere that is tangent at the start and passes through that
    contact, which is exact for plates, shells, tubes and balls. It is NaN where nothing is met.
    """
    normals, spacing = outward_normals(shape.points, shape.cells), shape.spacing
    # Boxes that are not shrunk to their points are quicker to search from far off a surface.
    tree = KDTree(shape.points, leafsize=32, balanced_tree=False, compact_nodes=False)
    thickness, moving = np.full(count, np.nan), np.arange(count)
    depths, deepest = np.full(count, spacing / 2), lengths(np.ptp(shape.points, axis=0))
    while len(moving):
        starts, inward = shape.points[moving], -normals[moving]
        centres = starts + depths[:, None] * inward
        distances, nearest = tree.query(centres)
        heights = ((centres - shape.points[nearest]) * normals[nearest]).sum(1)
        room = distances - _PROBE * depths
        # A small ball can slip out between the points of a thin wall. One that is found further
        # out has left through an opening or a fold, and would measure the space beyond.
        lost = (heights > 0) & (distances >= spacing)
        met = ((room < _ARRIVED * depths) | (heights > 0)) & ~lost
        # The contact lies between the points, on the tangent plane of the nearest.
        chords = (centres - heights[:, None] * normals[nearest] - starts)[met]
        cosines = np.maximum((unit(chords) * inward[met]).sum(1), np.sqrt(1 - _PROBE**2))
        thickness[moving[met]] = lengths(chords) / cosines
        going = ~met & ~lost & (depths < deepest)
        moving, depths = moving[going], (depths + room / (1 + _PROBE))[going]
    return thickness


def signed_distances(shape: Form, points: Array) -> Array:
    """(K,) mm from (K, 3) `points` to a shape. They are negative inside a surface."""
    found = shape.locations(points)
    offsets = points - found.interpolate(shape.corners, shape.points)
    distances = lengths(offsets)
    if shape.is_surface:
        # Beside a sharp edge the normal can mislead, so it only says which points to try.
        facing = (offsets * found.interpolate(shape.corners, shape.directions)).sum(1)
        behind = np.flatnonzero(facing < 0)
        for some in np.array_split(behind, 1 + len(behind) * len(shape.corners) // _WINDING_PAIRS):
            distances[some[winding_numbers(shape, points[some]) > 0.5]] *= -1
    return distances


def winding_numbers(surface: Form, points: Array) -> Array:
    """(K,) 1 inside and 0 outside, from the triangles' solid angles (Van Oosterom and Strackee)."""
    a, b, c = (surface.points[corner] - points[:, None] for corner in surface.corners.T)
    across = lengths(a) * lengths(b) * lengths(c)
    for first, second, third in ((a, b, c), (b, c, a), (c, a, b)):
        across += (first * second).sum(2) * lengths(third)
    return np.arctan2((a * np.cross(b, c)).sum(2), across).sum(1) / (2 * np.pi)

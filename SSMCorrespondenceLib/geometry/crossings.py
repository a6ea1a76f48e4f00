"""Where a triangle mesh passes through itself."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..shapes import Array
from .measures import lengths


def crossing_triangles(vertices: Array, triangles: Array, among: Array | None = None) -> Array:
    """(T,) whether each triangle cuts another, or is cut by one.

    If the (T,) mask `among` is given, only pairs that include one of those triangles are tried.
    """
    corners = vertices[triangles]
    centres = corners.mean(1)
    radii = lengths(corners - centres[:, None]).max(1)
    asked = np.arange(len(triangles)) if among is None else np.flatnonzero(among)
    near = KDTree(centres[asked]).sparse_distance_matrix(
        KDTree(centres), 2 * np.quantile(radii, 0.99), output_type="ndarray"
    )
    first, second = asked[near["i"]], near["j"]
    close = (near["v"] < radii[first] + radii[second]) & (first != second)
    first, second = first[close], second[close]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    crossing = np.zeros(len(triangles), bool)
    for blade, sheet in [(first, second), (second, first)][: 1 + (among is not None)]:
        heights = np.einsum("kjd,kd->kj", corners[blade] - corners[sheet, :1], normals[sheet])
        # A corner that the two share lies in both, and is no crossing.
        heights[(triangles[blade, :, None] == triangles[sheet, None]).any(2)] = 0
        pair, side = np.nonzero(heights * heights[:, [1, 2, 0]] < 0)
        blade, sheet, ahead = blade[pair], sheet[pair], (side + 1) % 3
        share = (heights[pair, side] / (heights[pair, side] - heights[pair, ahead]))[:, None]
        points = (1 - share) * corners[blade, side] + share * corners[blade, ahead]
        spokes = corners[sheet] - points[:, None]
        turns = np.einsum("kjd,kd->kj", np.cross(spokes, spokes[:, [1, 2, 0]]), normals[sheet])
        inside = (turns > 0).all(1)
        crossing[blade[inside]] = crossing[sheet[inside]] = True
    return crossing

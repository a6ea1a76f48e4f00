"""Where a triangle mesh passes through itself."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ..shapes import Array
from .measures import area_vectors, lengths


def crossing_triangles(vertices: Array, triangles: Array, among: Array | None = None) -> Array:
    """(T,) whether each triangle cuts another, or is cut by one.

    If the (T,) mask `among` is given, only pairs that include one of those triangles are tried.
    """
    corners = vertices.take(triangles, 0)
    first, second = _near_pairs(corners, among)
    normals, crossing = area_vectors(vertices, triangles), np.zeros(len(triangles), bool)
    for blade, sheet in (first, second), (second, first):
        offsets = corners.take(blade, 0) - corners[:, :1].take(sheet, 0)
        heights = np.einsum("kjd,kd->kj", offsets, normals.take(sheet, 0))
        # A corner that the two share lies in both, and is no crossing.
        own = triangles.take(blade, 0)
        for corner in triangles.take(sheet, 0).T:
            heights[own == corner[:, None]] = 0
        pair, side = np.nonzero(heights * heights[:, [1, 2, 0]] < 0)
        blade, sheet, ahead = blade[pair], sheet[pair], (side + 1) % 3
        share = (heights[pair, side] / (heights[pair, side] - heights[pair, ahead]))[:, None]
        points = (1 - share) * corners[blade, side] + share * corners[blade, ahead]
        spokes = corners[sheet] - points[:, None]
        turns = np.einsum("kjd,kd->kj", np.cross(spokes, spokes[:, [1, 2, 0]]), normals[sheet])
        inside = (turns > 0).all(1)
        crossing[blade[inside]] = crossing[sheet[inside]] = True
    return crossing


def _near_pairs(corners: Array, among: Array | None) -> tuple[Array, Array]:
    """The numbers of each two of (T, 3, 3) triangles whose bounding spheres meet."""
    centres = corners.mean(1)
    radii = lengths(corners - centres[:, None]).max(1)
    tree, pairs = KDTree(centres, balanced_tree=False), np.empty((0, 2), np.intp)
    if among is None:
        # A few large triangles would otherwise widen the search for all.
        usual = np.quantile(radii, 0.95)
        pairs, among = tree.query_pairs(2 * usual, output_type="ndarray"), radii > usual
    asked = np.flatnonzero(among)
    reach = radii[asked].max(initial=0) + radii.max()
    near = KDTree(centres[asked]).sparse_distance_matrix(tree, reach, output_type="ndarray")
    first, second = np.hstack([pairs.T, [asked[near["i"]], near["j"]]])
    gaps = lengths(centres.take(first, 0) - centres.take(second, 0))
    close = (gaps < radii[first] + radii[second]) & (first != second)
    return first[close], second[close]

"""Closest points on a mesh whose triangles are of similar size."""

import numpy as np
from scipy.spatial import KDTree

from ..shapes import Array
from .terrain import Spots

_CANDIDATES = 5


def closest_spots(vertices: Array, triangles: Array, points: Array) -> Spots:
    """The spot nearest to each of (K, D) `points`, on a mesh with (V, D) vertices.

    Normals, appended to both as further coordinates, tell the sides of a thin plate apart.
    """
    corners = vertices.take(triangles, 0)
    keys = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
    count = min(_CANDIDATES, len(triangles))
    tree = KDTree(keys, balanced_tree=False, compact_nodes=False)
    near = tree.query(points, count)[1].reshape(len(points), count)
    offsets = corners[near] - points[:, None, None]
    weights = _nearest_to_origin(offsets.reshape(-1, 3, points.shape[1])).reshape(*near.shape, 3)
    gaps = np.einsum("knj,knjd->knd", weights, offsets)
    best = np.arange(len(points)), np.einsum("knd,knd->kn", gaps, gaps).argmin(1)
    return Spots(near[best], weights[best])


def closest_points(vertices: Array, triangles: Array, points: Array) -> Array:
    """(K, 3) on the mesh."""
    return closest_spots(vertices, triangles, points).blend(triangles, vertices)


def _nearest_to_origin(corners: Array) -> Array:
    """(K, 3) barycentric weights of the point nearest the origin in (K, 3, D) triangles."""
    sides = corners[:, [1, 2, 0]] - corners
    squares = np.maximum(np.einsum("kjd,kjd->kj", sides, sides), 1e-300)
    advances = -np.einsum("kjd,kjd->kj", corners, sides)
    along = np.clip(advances / squares, 0, 1)
    gaps = np.einsum("kjd,kjd->kj", corners, corners) + along * (along * squares - 2 * advances)
    rows, side = np.arange(len(corners)), gaps.argmin(1)
    weights = np.zeros_like(along)
    weights[rows, side], weights[rows, (side + 1) % 3] = 1 - along[rows, side], along[rows, side]

    mixed = (squares[:, 0] + squares[:, 2] - squares[:, 1]) / 2
    first, second = advances[:, 0], squares[:, 2] - advances[:, 2]
    u, v = squares[:, 2] * first - mixed * second, squares[:, 0] * second - mixed * first
    inner = np.column_stack([squares[:, 0] * squares[:, 2] - mixed**2 - u - v, u, v])
    inside = (inner > 0).all(1)
    weights[inside] = inner[inside] / inner[inside].sum(1, keepdims=True)
    return weights

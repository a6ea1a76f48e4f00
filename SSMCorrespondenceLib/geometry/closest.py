"""Closest points on a mesh: exact on any mesh, or approximate and quicker on an even one."""

import numpy as np
from scipy.spatial import KDTree

from ..shapes import Array
from .measures import lengths
from .walker import BarycentricPoints

# Triangles tried for each point, by nearest centroid. On an even mesh the closest is one of a few.
_CANDIDATES = 5
# A triangle whose height is under this share of its longest side is treated as that side.
_COLLAPSED = 1e-6


def closest_points(vertices: Array, triangles: Array, points: Array) -> Array:
    """(K, 3) the exact closest points to (K, 3) `points` on any mesh with (V, 3) `vertices`.

    >>> sliver = np.array([[0, 0, 0], [100, 0, 0], [0, 1, 0.0]])
    >>> closest_points(sliver, np.array([[0, 1, 2]]), np.array([[90, -3, 4.0]])).round(9).tolist()
    [[90.0, 0.0, 0.0]]
    """
    return locate_closest_exactly(vertices, triangles, points).interpolate(triangles, vertices)


def locate_closest_exactly(vertices: Array, triangles: Array, points: Array) -> BarycentricPoints:
    """The barycentric point nearest to each of (K, 3) `points`, on any mesh with (V, 3) `vertices`.

    The (T, 3) `triangles` may be of any size and shape. One whose corners coincide stands for a
    line or a point.
    """
    vertices, points = np.asarray(vertices, float), np.asarray(points, float)
    collapsed, sides = _collapsed(vertices, triangles)
    found = _locate(vertices, triangles, collapsed, sides, points)
    # The corners of a collapsed triangle are put as (start, end, end) of its longest side.
    order = np.where(collapsed[found, None], (sides[found, None] + [0, 1, 1]) % 3, [0, 1, 2])
    corners = vertices[np.take_along_axis(triangles[found], order, 1)]
    weights = _nearest_to_origin(corners.swapaxes(0, 1) - points)[0].T
    return BarycentricPoints(found, np.einsum("kj,kjc->kc", weights, np.eye(3)[order]))


def locate_closest(
    vertices: Array, triangles: Array, points: Array, also: Array | None = None
) -> BarycentricPoints:
    """The barycentric point nearest to each of (K, D) `points`, on an even mesh of (V, D) vertices.

    Only the triangles with the nearest centroids are tried, and the (K,) triangles in `also`. That
    can miss a long triangle by far, so a mesh that was not remeshed needs `locate_closest_exactly`.
    Normals, appended to both as further coordinates, tell the sides of a thin plate apart.
    """
    corners = vertices.take(triangles.T, 0)
    keys = corners.sum(0) / 3
    count = min(_CANDIDATES, len(triangles))
    tree = KDTree(keys, 32, balanced_tree=False, compact_nodes=False)
    near = tree.query(points, count)[1].reshape(len(points), count)
    if also is not None:
        near = np.column_stack([near, also])
    weights, squares = _nearest_to_origin(corners.take(near.T, 1) - points)
    best, each = squares.argmin(0), np.arange(len(points))
    return BarycentricPoints(near[each, best], np.ascontiguousarray(weights[:, best, each].T))


def _collapsed(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """(T,) whether each triangle has no area, and (T,) the corner where its longest side starts."""
    corners = vertices.take(triangles, 0)
    sides = corners[:, [1, 2, 0]] - corners
    squares = np.einsum("tjd,tjd->tj", sides, sides)
    doubled_areas = lengths(np.cross(sides[:, 0], sides[:, 1]))
    return doubled_areas <= _COLLAPSED * squares.max(1), squares.argmax(1)


def _locate(
    vertices: Array, triangles: Array, collapsed: Array, sides: Array, points: Array
) -> Array:
    """(K,) the number of the triangle that is closest to each of (K, 3) `points`."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
    from vtkmodules.vtkCommonCore import reference, vtkPoints
    from vtkmodules.vtkCommonDataModel import (
        vtkCellArray,
        vtkGenericCell,
        vtkPolyData,
        vtkStaticCellLocator,
    )

    def cell_array(cells: Array) -> vtkCellArray:
        array, flat = vtkCellArray(), np.ascontiguousarray(cells, np.int64).ravel()
        array.SetData(cells.shape[1], numpy_to_vtkIdTypeArray(flat, deep=True))
        return array

    if not (len(triangles) and np.isfinite(vertices).all() and np.isfinite(points).all()):
        raise ValueError("Closest points need a mesh with cells, and finite coordinates.")
    # VTK's tolerances are absolute, so it is given a mesh of unit size.
    corner, size = vertices.min(0), np.ptp(vertices, axis=0).max() or 1.0
    places, mesh = vtkPoints(), vtkPolyData()
    places.SetData(numpy_to_vtk(np.ascontiguousarray((vertices - corner) / size), deep=True))
    mesh.SetPoints(places)
    # VTK passes over a triangle without area, but not over a line. It numbers lines first.
    ends = (sides[collapsed, None] + [0, 1]) % 3
    mesh.SetLines(cell_array(np.take_along_axis(triangles[collapsed], ends, 1)))
    mesh.SetPolys(cell_array(triangles[~collapsed]))
    locator = vtkStaticCellLocator()
    locator.SetDataSet(mesh)
    locator.BuildLocator()
    foot, cell = [0.0] * 3, vtkGenericCell()
    number, part, square = reference(0), reference(0), reference(0.0)
    found = np.empty(len(points), np.intp)
    for index, point in enumerate(((points - corner) / size).tolist()):
        locator.FindClosestPoint(point, foot, cell, number, part, square)
        found[index] = number.get()
    return np.argsort(~collapsed, kind="stable")[found]


def _nearest_to_origin(corners: Array) -> tuple[Array, Array]:
    """The point nearest the origin in each of (3, ..., D) triangles.

    Returns its (3, ...) barycentric weights, and (...) its squared distance.
    """
    sides = np.roll(corners, -1, 0) - corners
    squares = np.maximum(np.einsum("...d,...d->...", sides, sides), 1e-300)
    advances = -np.einsum("...d,...d->...", corners, sides)
    reaches = np.einsum("...d,...d->...", corners, corners)
    along = np.clip(advances / squares, 0, 1)
    gaps = reaches + along * (along * squares - 2 * advances)
    least = gaps.min(0)
    on_side = gaps == least
    on_side[1] &= ~on_side[0]
    on_side[2] &= ~(on_side[0] | on_side[1])
    weights = on_side * (1 - along) + np.roll(on_side * along, 1, 0)

    mixed = (squares[0] + squares[2] - squares[1]) / 2
    first, second = advances[0], squares[2] - advances[2]
    u, v = squares[2] * first - mixed * second, squares[0] * second - mixed * first
    whole = squares[0] * squares[2] - mixed**2
    inner = np.array([whole - u - v, u, v])
    inside = inner.min(0) > 0
    inner /= np.where(inside, whole, 1)
    height = reaches[0] - inner[1] * first - inner[2] * second
    return np.where(inside, inner, weights), np.where(inside, height, least)

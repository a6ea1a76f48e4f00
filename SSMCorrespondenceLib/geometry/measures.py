"""Areas, volumes and normals of meshes and curves."""

import numpy as np

from ..shapes import Array, Cells


def lengths(vectors: Array) -> Array:
    """(...,) lengths of (..., D) vectors, at several times the speed of `np.linalg.norm`."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array) -> Array:
    """(..., D) vectors scaled to length one; zero vectors stay zero."""
    return vectors / np.maximum(lengths(vectors), np.finfo(vectors.dtype).tiny)[..., None]


def area_vectors(vertices: Array, triangles: Array) -> Array:
    """(..., T, 3) outward normals as long as each triangle's area, from (..., V, 3+) vertices."""
    first, second, third = (vertices.take(corner, axis=-2)[..., :3] for corner in triangles.T)
    a, b = second - first, third - first
    # Twice as fast as `np.cross`, and remeshing spends much of its time here.
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return np.stack(parts, -1) / 2


def triangle_areas(vertices: Array, triangles: Array) -> Array:
    """(..., T) the area of each triangle, in mm²."""
    return lengths(area_vectors(vertices, triangles))


def enclosed_volume(vertices: Array, triangles: Array) -> float:
    """mm³ inside a closed mesh; negative if it is wound inside out."""
    corners = vertices.take(triangles[:, 0], 0) - vertices.mean(0)
    return float(np.einsum("ij,ij->", corners, area_vectors(vertices, triangles)) / 3)


def sum_at_corners(values: Array, cells: Array, count: int) -> Array:
    """(count, ...) sums at each vertex of the (C,) or (C, D) `values` of the cells around it."""
    if values.ndim > 1:
        return np.column_stack([sum_at_corners(column, cells, count) for column in values.T])
    return np.bincount(cells.ravel(), np.repeat(values, cells.shape[1]), count)


def vertex_areas(vertices: Array, triangles: Array) -> Array:
    """(V,) mm² of surface that each vertex stands for."""
    return sum_at_corners(triangle_areas(vertices, triangles) / 3, triangles, len(vertices))


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """(V, 3) outward unit normals, weighted by area."""
    return unit(sum_at_corners(area_vectors(vertices, triangles), triangles, len(vertices)))


def outward_normals(points: Array, cells: Cells) -> Array:
    """(N, 3) unit normals of a model's shape, be it a surface, a curve or bare points.

    A curve's normals lie in its best-fitting plane; bare points get the direction from their
    centroid.
    """
    if len(cells.triangles):
        return vertex_normals(points, cells.triangles)
    centred = points - points.mean(0)
    if not len(cells.lines):
        return unit(centred)
    starts, ends = centred[cells.lines.T]
    tangents = sum_at_corners(ends - starts, cells.lines, len(points))
    return unit(np.cross(tangents, np.cross(starts, ends).sum(0)))


def shading_normals(points: Array, cells: Cells) -> Array:
    """(N, 3) unit normals for drawing a surface, which no wall between structures tilts outside."""
    normals = vertex_normals(points, cells.triangles)
    if cells.welded:
        normals[cells.outside] = vertex_normals(points, cells.outside)[cells.outside]
    return normals


def rms_log_stretch(points: Array, mean: Array, edges: Array) -> float:
    """How unevenly (E, 2) edges are stretched between two (N, 3) shapes.

    This is the standard deviation of the log ratio of their lengths, so overall size has no effect.
    """
    return float(log_stretch(points, mean, edges).std())


def log_stretch(points: Array, mean: Array, edges: Array) -> Array:
    """(E,) the log ratio of the lengths of (E, 2) edges in two (N, 3) shapes."""
    own, usual = (lengths(shape[edges[:, 0]] - shape[edges[:, 1]]) for shape in (points, mean))
    return np.log(np.maximum(own, 1e-6 * own.mean()) / np.maximum(usual, 1e-6 * usual.mean()))

"""Even triangles on the same surface, with the same topology."""

import numpy as np

from ..shapes import Array
from .closest import locate_closest
from .connectivity import side_ends, twin_sides
from .edits import collapse_short_edges, flip_to_delaunay, split_long_edges
from .measures import sum_at_corners, triangle_areas
from .walker import BarycentricPoints, MeshWalker

# A radian between two normals counts as this many edge lengths.
_TURNING = 1.2


def even_edge(vertices: Array, triangles: Array, count: int) -> float:
    """The edge length of `count` vertices spread evenly over the mesh."""
    return float(np.sqrt(triangle_areas(vertices, triangles).sum() / count * 2 / np.sqrt(3)))


def subdivided(vertices: Array, triangles: Array, longest: float) -> tuple[Array, Array]:
    """The very same surface, with no edge above the length `longest`."""
    count = 0
    while count < len(vertices):
        count = len(vertices)
        vertices, triangles = split_long_edges(vertices, triangles, longest)
    return vertices, triangles


def coarsened(vertices: Array, triangles: Array, shortest: float) -> tuple[Array, Array]:
    """A mesh on some of the vertices, with hardly any edge below the length `shortest`."""
    while True:
        before = len(vertices)
        vertices, triangles = collapse_short_edges(vertices, triangles, shortest)
        if len(vertices) > 0.97 * before:
            return vertices, flip_to_delaunay(vertices, triangles)


def resampled(
    vertices: Array, triangles: Array, normals: Array, count: int
) -> tuple[BarycentricPoints, Array]:
    """Exactly `count` well-spread spots on a mesh, and the triangles that join them.

    Distance includes the turn of the (V, 3) `normals`, so spots lie closer across a ridge and no
    triangle straddles it. There are more spots only where the topology cannot do with so few.
    """
    turning = _TURNING * even_edge(vertices, triangles, count)
    lifted = np.hstack([vertices, turning * normals])
    edge = float(np.sqrt(_areas(lifted, triangles).sum() / count * 2 / np.sqrt(3)))
    walker = MeshWalker.of(vertices, triangles)
    points, cells = coarsened(*subdivided(lifted, triangles, 1.5 * edge), 0.6 * edge)
    for _ in range(3):
        points, cells = split_long_edges(points, cells, 1.35 * edge)
        points, cells = collapse_short_edges(points, cells, 0.72 * edge)
        points, cells = _with_count(points, cells, count, edge)
        locations = locate_closest(lifted, triangles, points)
        # A handful of points would all be drawn to one place.
        for _ in range(3 if count >= 12 else 0):
            points = locations.interpolate(triangles, lifted)
            cells = flip_to_delaunay(points, cells, rounds=1)
            for _ in range(2):
                pull = 0.8 * (_cell_centres(points, cells) - points)
                # Least squares for the step along the surface that best gives that pull.
                jacobians = (
                    lifted[triangles[locations.triangle]].mT @ walker.slopes[locations.triangle]
                )
                metric = jacobians.mT @ jacobians + 1e-6 * np.eye(3)
                locations = walker.slide(
                    locations, np.linalg.solve(metric, jacobians.mT @ pull[..., None])[..., 0]
                )
                points = locations.interpolate(triangles, lifted)
    return locations, flip_to_delaunay(points, cells)


def _areas(points: Array, cells: Array) -> Array:
    """(T,) areas in a space of any dimension."""
    first, second = (points[cells[:, corner]] - points[cells[:, 0]] for corner in (1, 2))
    squares = (first * first).sum(1) * (second * second).sum(1) - (first * second).sum(1) ** 2
    return np.sqrt(np.maximum(squares, 0)) / 2


def _with_count(points: Array, cells: Array, count: int, edge: float) -> tuple[Array, Array]:
    while len(points) < count:
        points, cells = split_long_edges(points, cells, 0, count - len(points))
    reach = 0.8
    while len(points) > count and reach < 100:
        surplus = len(points) - count
        points, cells = collapse_short_edges(
            points, cells, reach * edge, surplus, careful=reach < 2
        )
        if len(points) - count > 0.8 * surplus:
            reach *= 1.15
    return points, cells


def _cell_centres(points: Array, cells: Array) -> Array:
    """(V, D) where each vertex would sit evenly: larger triangles draw it towards them.

    A vertex on a rim is drawn to the middle of its neighbours there, which smooths the rim.
    """
    areas = _areas(points, cells) ** 2 + 1e-300
    moments = sum_at_corners(points[cells].mean(1) * areas[:, None], cells, len(points))
    centres = moments / sum_at_corners(areas, cells, len(points))[:, None]
    starts, ends = (end[twin_sides(cells) < 0] for end in side_ends(cells))
    centres[starts] = (points[starts] + points[ends]) / 4
    centres[ends] += (points[starts] + points[ends]) / 4
    return centres

"""The part of a surface that a closed curve encloses."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from ...geometry.connectivity import edge_graph, piece_numbers
from ...geometry.form import Form
from ...geometry.measures import lengths
from ...shapes import Array

# Places along the curve that are put on the surface. Shortest paths join them.
_SAMPLES = 120
# A place whose normal has a lower cosine with those at the control points on either side has landed
# on the back of a thin plate.
_BACK_COSINE = -0.3
# What is left beside a curve that runs round a handle is slivers, below this share of a disc with
# the curve's length.
_LEAST_ENCLOSED = 0.02


def enclosed_vertices(surface: Form, controls: Array) -> Array | None:
    """(V,) whether each vertex is on the smaller side of a curve through (K, 3) control points.

    The curve is a spline, as Slicer draws it by default. It is laid on the one piece of the surface
    that it is nearest to. None if it does not divide that piece in two.
    """
    vertices, triangles = surface.points, surface.cells.triangles
    pieces = piece_numbers(triangles)
    piece = np.bincount(pieces[KDTree(vertices).query(controls)[1]]).argmax()
    own, graph = np.flatnonzero(pieces == piece), edge_graph(vertices, triangles)
    loop = _joined(_stops(surface, own, controls), vertices, graph)
    free = np.setdiff1d(own, loop)
    if not len(free):
        return None
    parts = connected_components(graph[free][:, free], directed=False)[1]
    areas = np.bincount(parts, surface.extents[free])
    length = lengths(np.diff(vertices[loop], axis=0)).sum()
    if areas.sum() - areas.max() <= _LEAST_ENCLOSED * length**2 / (4 * np.pi):
        return None
    inside = np.zeros(len(vertices))
    inside[free[parts != areas.argmax()]], inside[loop] = 1, 0.5
    # A vertex on the curve itself goes with most of its neighbours.
    return np.where(inside == 0.5, surface.blurred(inside[:, None])[:, 0], inside) > 0.5


def _stops(surface: Form, own: Array, controls: Array) -> Array:
    """Those of the vertices `own` that the curve passes, in order, ending with the first again."""
    controls = controls[lengths(controls - np.roll(controls, 1, 0)) > 0]
    closed = np.vstack([controls, controls[:1]])
    knots = np.append(0, lengths(np.diff(closed, axis=0)).cumsum())
    places = np.union1d(knots, np.linspace(0, knots[-1], _SAMPLES))
    tree = KDTree(surface.points[own])
    stops = own[tree.query(CubicSpline(knots, closed, bc_type="periodic")(places))[1]]
    normals = surface.directions[own[tree.query(closed)[1]]]
    before = np.minimum(knots.searchsorted(places, "right") - 1, len(controls) - 1)
    cosines = [(surface.directions[stops] * normals[before + step]).sum(1) for step in (0, 1)]
    return stops[np.maximum(*cosines) > _BACK_COSINE]


def _joined(stops: Array, vertices: Array, graph: csr_array) -> Array:
    """The vertices of the shortest paths along edges from each stop to the next."""
    loop = [stops[0]]
    for start, end in pairwise(stops):
        # Most paths are nearly straight, and a short search is much quicker.
        for limit in (3 * np.linalg.norm(vertices[end] - vertices[start]), np.inf):
            distances, towards = dijkstra(graph, indices=end, return_predecessors=True, limit=limit)
            if np.isfinite(distances[start]):
                break
        while loop[-1] != end:
            loop.append(towards[loop[-1]])
    return np.array(loop)

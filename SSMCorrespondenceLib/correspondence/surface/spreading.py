"""How many points a model has, and where: closer together on edges and on small structures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.closest import locate_closest_exactly
from ...geometry.connectivity import neighbour_average, piece_numbers, side_ends
from ...geometry.measures import enclosed_volume, lengths, triangle_areas, unit, vertex_areas
from ...geometry.partition import simplified
from ...geometry.remesh import even_edge, resample_mesh
from ...geometry.walker import BarycentricPoints
from ...geometry.welding import Welding
from ...options import SURFACE_POINTS
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.shared_topology import Topology
from ...shapes import Array
from ...shapes.channels import DIRECTION, POSITION
from . import tuning


class Spread(NamedTuple):
    """Points as `locations` on a mesh, their (T, 3) `cells`, and any `welding` between them."""

    locations: BarycentricPoints
    cells: Array
    welding: Welding | None = None


def needed_points(meshes: Sequence[FeatureMesh], topology: Topology) -> int:
    """The usual number of points, or more if they would be far apart beside the thickness."""
    if topology.by_consensus:
        return tuning.TOUCHING_POINTS if topology.touching else tuning.WORKING_POINTS[1]
    if topology.boundary_loops:
        return SURFACE_POINTS
    areas = np.array([triangle_areas(each.vertices, each.triangles).sum() for each in meshes])
    thicknesses = 2 * np.array([enclosed_volume(e.vertices, e.triangles) for e in meshes]) / areas
    needed = np.median(areas / (tuning.SPACING_PER_THICKNESS * thicknesses) ** 2)
    return SURFACE_POINTS * int(min(np.ceil(needed / SURFACE_POINTS), tuning.MOST_POINTS_FACTOR))


def spread_points(
    values: Array, cells: Array, count: int, welding: Welding | None = None
) -> Spread:
    """`count` distinct points on the mesh of (V, C) `values`."""
    vertices, normals = values[:, POSITION].astype(float), unit(values[:, DIRECTION].astype(float))
    pieces = piece_numbers(cells)
    areas = np.bincount(pieces, vertex_areas(vertices, cells))
    sizes = (areas / areas.max())[pieces] ** tuning.SMALL_PIECE_POWER
    if welding is None:
        # A piece that is enlarged gets more points. The offset keeps it clear of the others.
        apart = (pieces * np.ptp(vertices) * 2 / sizes.min())[:, None]
        return Spread(*resample_mesh(vertices / sizes[:, None] + apart, cells, normals, count))
    starts, ends = side_ends(cells)
    turns, spans = (lengths(each[starts] - each[ends]) ** 2 for each in (normals, vertices))
    curvatures = neighbour_average(cells) @ (
        np.bincount(starts, turns) / np.bincount(starts, spans)
    )
    edge = tuning.CURVATURE_REACH * even_edge(vertices, cells, count)
    sizes *= np.maximum((1 + edge**2 * curvatures) ** -0.25, tuning.LEAST_RELATIVE_SPACING)
    merged = welding.merging @ np.column_stack([vertices, sizes])
    points, *mesh = simplified(merged[:, :3], *welding.welded, merged[:, 3], count)
    fewer = Welding.of(*mesh)
    triangle, weights = np.empty(len(fewer.ties), np.intp), np.empty((len(fewer.ties), 3))
    for part in np.unique(fewer.parts):
        own, under = fewer.parts == part, np.flatnonzero(welding.parts[cells[:, 0]] == part)
        found = locate_closest_exactly(vertices, cells[under], points[fewer.ties[own]])
        triangle[own], weights[own] = under[found.triangle], found.weights
    return Spread(BarycentricPoints(triangle, weights), fewer.cells, fewer)

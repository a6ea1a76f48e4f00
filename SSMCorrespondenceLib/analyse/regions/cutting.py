"""The points and cells of a marked region, as places on the whole model."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...geometry.clipping import clip
from ...geometry.closest import closest_points
from ...geometry.connectivity import boundary_vertices, side_ends, twin_sides
from ...geometry.form import Form
from ...geometry.measures import unit
from ...geometry.remesh import resample_mesh
from ...model import ShapeModel
from ...model.region import Region
from ...shapes import Array, Cells
from .marking import MarkedRegion


def own_points_region(model: ShapeModel, inside: Array) -> tuple[Region, Cells]:
    """The cells that lie wholly `inside` (N,), on the model's own points."""
    triangles, lines = (e[inside[e].all(1)] for e in (model.cells.triangles, model.cells.lines))
    joined = len(model.cells.edges)
    kept = np.union1d(triangles, lines) if joined else np.flatnonzero(inside)
    cells = Cells(kept.searchsorted(triangles), kept.searchsorted(lines))
    corners, weights = kept.repeat(3).reshape(-1, 3), np.tile([1.0, 0, 0], (len(kept), 1))
    return _placed(model, corners, weights, cells, projected=False)


def resampled_region(model: ShapeModel, marked: MarkedRegion, count: int) -> tuple[Region, Cells]:
    """`count` new points, spread evenly over the region of the mean's surface, up to its edge."""
    mean = marked.canvas.mean
    vertices, triangles = clip(mean.points, mean.cells.triangles, marked.depths)
    # The normals of the whole's flat triangles would make the points crowd along their edges.
    whole = Form(model.mean, model.cells)
    normals = unit(whole.locations(vertices).interpolate(whole.corners, whole.directions))
    spread, cells = resample_mesh(vertices, triangles, normals, count)
    if len(spread.triangle) > count:
        cause = f"{count} points cannot form a surface with the region's pieces and holes."
        raise InputError("points", cause, f"Ask for at least {4 * len(spread.triangle)}.")
    points = spread.interpolate(triangles, vertices)
    if (on_edge := boundary_vertices(cells)).any():
        # Evening out the points draws the edge inwards, so it is put back.
        sides = np.column_stack(side_ends(triangles))[twin_sides(triangles) < 0]
        points[on_edge] = closest_points(vertices, sides[:, [0, 1, 1]], points[on_edge])
    found = whole.locations(points)
    return _placed(
        model, whole.corners[found.triangle], found.weights, Cells(cells), projected=True
    )


def _placed(
    model: ShapeModel, corners: Array, weights: Array, cells: Cells, projected: bool
) -> tuple[Region, Cells]:
    if model.cells.names and len(corners):
        present, structures = np.unique(model.cells.structures[corners[:, 0]], return_inverse=True)
        cells = cells.with_structures(structures, [model.cells.names[at] for at in present])
    wholes = np.array([each.points for each in model.members])
    return Region(corners, weights, projected, model.cells, wholes), cells

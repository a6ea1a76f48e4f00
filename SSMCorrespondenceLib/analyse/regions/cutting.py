"""The points and cells of a marked region, as places on the whole model."""

from __future__ import annotations

from dataclasses import replace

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


def own_points_region(model: ShapeModel, whole: Cells, inside: Array) -> tuple[Region, Cells]:
    """Those of the model's cells in `whole` that lie wholly `inside` (N,), on its own points."""
    within = inside[whole.triangles].all(1)
    triangles, lines = whole.triangles[within], whole.lines[inside[whole.lines].all(1)]
    kept = np.union1d(triangles, lines) if len(whole.edges) else np.flatnonzero(inside)
    cells = Cells(kept.searchsorted(triangles), kept.searchsorted(lines))
    if whole.welded:
        cells = cells.with_sides(whole.sides[within], whole.structures[kept])
    elif whole.names:
        cells = replace(cells, structures=whole.structures[kept])
    corners, weights = kept.repeat(3).reshape(-1, 3), np.tile([1.0, 0, 0], (len(kept), 1))
    return _placed(model, corners, weights, cells, projected=False)


def is_one_sheet(marked: MarkedRegion) -> bool:
    """Whether the region can get new points: structures that touch in it need their shared ones."""
    cells = marked.cells
    if not cells.welded:
        return True
    sides = cells.sides[marked.inside[cells.triangles].any(1)]
    return len(np.unique(sides[sides >= 0])) == 1


def resampled_region(model: ShapeModel, marked: MarkedRegion, count: int) -> tuple[Region, Cells]:
    """`count` new points, spread evenly over the region of the mean's surface, up to its edge."""
    mean = marked.canvas.mean
    vertices, triangles = clip(mean.points, mean.cells.triangles, marked.depths)
    # The normals of the whole's flat triangles would make the points crowd along their edges.
    whole = Form(model.mean, marked.cells)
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
    corners, joins = whole.corners[found.triangle], marked.cells
    if joins.welded:
        owners = joins.sides[found.triangle, 0]
    else:
        owners = joins.structures[corners[:, 0]] if joins.names else joins.structures
    return _placed(model, corners, found.weights, Cells(cells, structures=owners), projected=True)


def _placed(
    model: ShapeModel, corners: Array, weights: Array, cells: Cells, projected: bool
) -> tuple[Region, Cells]:
    """The `cells` come with the whole's numbers for their structures, and get their own."""
    if len(present := np.union1d(cells.structures, cells.sides[cells.sides >= 0])):
        sides = np.where(cells.sides < 0, -1, present.searchsorted(cells.sides))
        cells = replace(cells, sides=sides).with_structures(
            present.searchsorted(cells.structures), [model.cells.names[at] for at in present]
        )
        if len(cells.apart(len(corners))[0]) == len(corners):
            # What is left of the structures shares no point.
            cells = replace(cells, sides=sides[:0])
    wholes = np.array([each.points for each in model.members])
    return Region(corners, weights, projected, model.cells, wholes), cells

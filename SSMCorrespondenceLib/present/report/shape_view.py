"""A surface, curve or cloud of points on a page, moved by sliders and tinted by maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.connectivity import boundary_vertices
from ...geometry.measures import outward_normals
from ...shapes import Array, Cells
from ..viewing.display import REACH, Viewpoint
from .charts import plain
from .page import Figure


@dataclass(frozen=True)
class Slider:
    """Moves the shape by `step` (N, 3) mm for each `unit` of its value; None only tints it."""

    name: str
    step: Array | None
    note: str = ""
    unit: str = "SD"
    low: float = -REACH
    high: float = REACH
    start: float = 0.0


@dataclass(frozen=True)
class Colouring:
    """(N,) `values` on the shape; NaN is grey. `signed` runs from blue through white to red.

    `steps` (K, N) are added to the values for each unit of the K sliders. Without a `legend`, no
    colour bar is drawn.
    """

    name: str
    values: Array
    unit: str = ""
    signed: bool = False
    limits: tuple[float, float] | None = None
    steps: Array | None = None
    legend: bool = True


def shape_view(
    title: str,
    points: Array,
    cells: Cells,
    sliders: Sequence[Slider] = (),
    colourings: Sequence[Colouring] = (),
    caption: str = "",
    *,
    wide: bool = True,
    facing: Cells | None = None,
    strokes: Mapping[str, Array] | None = None,
) -> Figure:
    """Show (N, 3) LPS mm `points`: flat if all have z = 0, and otherwise in 3D.

    A menu offers the `colourings` and, with sliders, the displacement along the outward normal.
    The shape starts with the cells in `facing` turned to the viewer. `strokes` are (K, 3) lines by
    name, which NaN breaks, or single dots. A surface is then translucent, so that they show.
    """
    viewpoint, strokes = Viewpoint.facing(points, facing or cells), strokes or {}
    is_patch = len(cells.triangles) and (facing or boundary_vertices(cells.triangles).any())
    if is_patch and not viewpoint.up[2]:
        # In a view along z, Plotly leaves a patch in shadow, so the shape itself is turned.
        turn = np.column_stack([viewpoint.right, -viewpoint.towards_viewer, viewpoint.up])
        sliders = [e if e.step is None else replace(e, step=e.step @ turn) for e in sliders]
        strokes = {name: each @ turn for name, each in strokes.items()}
        points, viewpoint = points @ turn, Viewpoint(viewpoint.right @ turn, viewpoint.up @ turn)
    normals = outward_normals(points, cells)
    reach = [max(abs(s.low), abs(s.high)) * s.step for s in sliders if s.step is not None]
    outward = max((np.abs((each * normals).sum(1)).max() for each in reach), default=0)
    extremes = np.vstack([points, *(points + sign * each for each in reach for sign in (-1, 1))])
    if not reach:
        # Perspective would otherwise push the near end of a still shape out of view.
        extremes = points + 0.1 * (points - points.mean(0))
    extremes = np.vstack([extremes, *(each[~np.isnan(each[:, 0])] for each in strokes.values())])
    centre, size = viewpoint.bounds(extremes)
    spec = {
        # Single precision is plenty once the shape is centred.
        "points": (points - centre).ravel(),
        "normals": normals.ravel(),
        "triangles": cells.triangles.T,
        "path": line_path(cells),
        "flat": not len(cells.triangles) and not extremes[:, 2].any(),
        "bounds": np.array([extremes.min(0) - centre, extremes.max(0) - centre]).T.tolist(),
        "view": {"eye": viewpoint.towards_viewer, "up": viewpoint.up, "size": size},
        "outward": float(outward),
        "sliders": [vars(each) | {"step": _flat(each.step)} for each in sliders],
        "strokes": [
            {"name": plain([name])[0], "points": (each - centre).T}
            for name, each in strokes.items()
        ],
        "colourings": [_colouring(each) for each in colourings],
    }
    hint = "" if spec["flat"] else "Drag the shape to turn it. "
    return Figure("shape", spec, title, hint + caption, wide)


def line_path(cells: Cells) -> Array:
    """Point numbers that trace the lines in as few strokes as their order allows; -1 lifts the pen.

    >>> line_path(Cells(lines=[[0, 1], [1, 2], [3, 4]])).tolist()
    [0, 1, 2, -1, 3, 4]
    """
    path: list[int] = []
    for start, end in cells.lines.tolist():
        path += [end] if path and path[-1] == start else [-1, start, end]
    return np.array(path[1:], int)


def _flat(step: Array | None) -> Array:
    return np.empty(0) if step is None else step.ravel()


def _colouring(colouring: Colouring) -> dict[str, object]:
    values = np.asarray(colouring.values, float)
    known = values[np.isfinite(values)]
    low, high = float(known.min(initial=0)), float(known.max(initial=0))
    if colouring.signed:
        low, high = min(low, -high), max(high, -low)
    return vars(colouring) | {
        "values": values,
        "unit": plain([colouring.unit])[0],
        "limits": colouring.limits or (low, high if high > low else low + 1),
    }

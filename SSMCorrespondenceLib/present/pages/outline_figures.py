"""Figures that only a model of outlines has: mode whiskers and node histories."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.similarity import kabsch
from ...model import ShapeModel
from ...shapes import Array, Cells
from ..report.charts import Series, choice, line_chart, with_layout
from ..report.page import NAMES, Figure
from ..viewing.display import Viewpoint

_WHISKERS = 64
_WHISKER_MODES = 5
_HISTORY_SUBJECTS, _HISTORY_STEPS, _HISTORY_NODES = 30, 60, 32


def outline_figures(model: ShapeModel) -> list[Figure]:
    figures = [_whiskers(model)] if model.rank else []
    if "node_history" in model.attachments and model.members:
        figures.append(_histories(model))
    return figures


def _whiskers(model: ShapeModel) -> Figure:
    mean = _flattened(model, model.mean)
    outline = Series("Mean", *traced(mean, model.cells).T)
    every = max(1, len(mean) // _WHISKERS)
    charts = {}
    for mode in range(min(model.rank, _WHISKER_MODES)):
        series = [outline]
        for name, deviations in (("+3 SD", 3), ("−3 SD", -3)):
            tips = _flattened(model, model.instance(deviations * np.eye(mode + 1)[mode]))
            strokes = np.stack([mean, tips, np.full_like(mean, np.nan)], 1)[::every]
            series.append(Series(name, *strokes.reshape(-1, 2).T))
        chart = line_chart("", series, model.unit, model.unit)
        charts[f"Mode {mode + 1}"] = with_layout(
            chart, yaxis={"scaleanchor": "x", "automargin": False}
        )
    caption = "Where each node of the mean goes along one mode."
    return choice("Mode whiskers", charts, caption)


def _histories(model: ShapeModel) -> Figure:
    history = model.attachments["node_history"]
    steps = np.unique(np.linspace(0, len(history) - 1, _HISTORY_STEPS).round().astype(int))
    history = history[steps][..., :: -(-history.shape[2] // _HISTORY_NODES)]
    # On a closed outline a node may pass the starting point.
    history = np.unwrap(history, period=1, axis=0)
    travel = np.abs(history[-1] - history[0]).mean(1)
    charts = {}
    for subject in np.argsort(-travel, kind="stable")[:_HISTORY_SUBJECTS]:
        places = np.pad(100.0 * history[:, subject].T, ((0, 0), (0, 1)), constant_values=np.nan)
        series = Series("Nodes", np.tile(np.r_[steps, np.nan], len(places)), places.ravel())
        chart = line_chart("", [series], "Iteration", "Position, % of length")
        charts[model.names[subject]] = chart
    caption = (
        "How nodes slid along an outline; lines that run together would mean pile-up. "
        "The menu starts with the subjects whose nodes moved most."
    )
    return replace(choice("Node histories", charts, caption, ["Subject"]), reveals=[NAMES])


def _flattened(model: ShapeModel, shapes: Array) -> Array:
    """(..., N, 2): plane data as it is, and a curve in space on its mean's best-fitting plane."""
    if not model.mean[:, 2].any():
        return shapes[..., :2]
    centre = model.mean.mean(0)
    plane = np.linalg.svd(model.mean - centre, full_matrices=False)[2][:2].T
    # Within its plane, the curve is rotated to match the first 3D view of it.
    viewpoint = Viewpoint.facing(model.mean)
    seen = plane.T @ np.column_stack([viewpoint.right, viewpoint.up])
    return (shapes - centre) @ plane @ kabsch(seen, mirrored=np.linalg.det(seen) < 0)


def traced(points: Array, cells: Cells) -> Array:
    """(P, 2) the (N, 2) points in the order of the lines, with NaN where the pen lifts.

    >>> traced(np.arange(10.0).reshape(5, 2), Cells(lines=[[0, 1], [1, 2], [3, 4]]))[:, 0].tolist()
    [0.0, 2.0, 4.0, nan, 6.0, 8.0]
    """
    path: list[int] = []
    for start, end in cells.lines.tolist():
        path += [end] if path and path[-1] == start else [-1, start, end]
    return np.vstack([points, [np.nan, np.nan]])[path[1:]]

"""The figures of a model, for its own report and for those of the analyses that use it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...analyse.quality.evaluation import MOST_MODES, Curve
from ...model import ShapeModel
from ..folder.tables import keys_of
from ..report.charts import (
    PALETTE,
    Series,
    bar_chart,
    choice,
    line_chart,
    scatter_chart,
    with_layout,
)
from ..report.page import Figure
from ..report.shape_view import Slider, shape_view
from ..viewing.display import screen_subdivision

_MOST_SLIDERS = 50
# Keeps the page of a dense model light.
_MOST_SLIDER_POINTS, _MOST_SMOOTHED = 200_000, 10_000
_MOST_GROUPINGS = 6
_MEANINGS = {
    "generalisation": "How closely each subject is reproduced by a model of the other subjects.",
    "specificity": "How close the model's random shapes come to a real subject.",
    "compactness": "How much variation the first modes hold.",
}


def modes_view(model: ShapeModel) -> Figure:
    """The mean, with a slider for each of the first modes."""
    finer = screen_subdivision(model.cells, len(model.mean), _MOST_SMOOTHED)
    drawn, cells = (finer, finer.cells) if finer else (np.asarray, model.cells)
    mean = drawn(model.mean)
    shown = min(model.rank, _MOST_SLIDERS, max(5, _MOST_SLIDER_POINTS // len(mean)))
    sliders = [
        Slider(f"Mode {mode + 1}", drawn(step), f"{model.variance_shares[mode]:.1%}")
        for mode, step in enumerate(model.scaled_modes(shown))
    ]
    caption = "Red lies outside the mean, and blue inside. Percentages are shares of all variation."
    if len(model.cells.lines):
        caption += " The dotted line is the mean."
    if shown < model.rank:
        caption += f" The first {shown} of {model.rank:,} modes are shown."
    return shape_view("", mean, cells, sliders, caption=caption if shown else "")


def score_chart(model: ShapeModel) -> Figure:
    """The members on pairs of the first modes, coloured by each covariate that forms groups."""
    columns = keys_of(member.covariates for member in model.members)
    groupings = {
        f", by {column}": [member.covariates.get(column) or "unknown" for member in model.members]
        for column in columns
    }
    most = min(len(PALETTE), len(model.members) // 2)
    usable = [(name, each) for name, each in groupings.items() if 1 < len(set(each)) <= most]
    charts = {}
    for by, groups in usable[:_MOST_GROUPINGS] or [("", ["Subjects"] * len(model.members))]:
        if model.rank == 1:
            charts[f"Mode 1{by}"] = _score_pair(model, 0, None, groups)
        for across, up in [(0, 1), (0, 2), (1, 2)]:
            if up < model.rank:
                name = f"Modes {across + 1} and {up + 1}{by}"
                charts[name] = _score_pair(model, across, up, groups)
    return choice("Subjects along the modes", charts, "Point at a dot to see who it is.")


def share_chart(model: ShapeModel) -> Figure:
    shares = 100 * model.variance_shares[:MOST_MODES]
    labels = [f"{total:.1f}% up to this mode" for total in shares.cumsum()]
    series = Series("Share", np.arange(1, len(shares) + 1), shares, labels=labels)
    caption = "The share of the cohort's variation that each mode holds."
    return bar_chart("Variation by mode", [series], "Mode", "% of variance", caption)


def evaluation_chart(measure: str, curves: Mapping[str, Curve]) -> Figure:
    """One of `Evaluation.curves`, with a line and error band for each named model."""
    series = [Series(name, each.modes, each.values, each.errors) for name, each in curves.items()]
    return line_chart(measure.capitalize(), series, "Modes", "mm", _MEANINGS[measure])


def convergence_chart(model: ShapeModel) -> Figure:
    costs = np.array(model.record["convergence"]["cost"], float)
    levels = np.array(model.record["convergence"].get("level") or [0] * len(costs))
    series = [
        Series(f"Level {number}", np.flatnonzero(levels == level) + 1, costs[levels == level])
        for number, level in enumerate(dict.fromkeys(levels.tolist()), 1)
    ]
    caption = (
        "The cost as points slide into correspondence. Each level allows finer moves; compare "
        "costs within a level only."
    )
    return line_chart("Convergence", series, "Iteration", "Cost", caption)


def _score_pair(model: ShapeModel, across: int, up: int | None, groups: Sequence[str]) -> Figure:
    """Two modes against each other, or one against the subjects' order."""
    names, membership = np.array(model.names), np.array(groups)
    x = model.scores[:, across]
    y = np.arange(1, len(x) + 1) if up is None else model.scores[:, up]
    masks = {group: membership == group for group in sorted(set(groups))}
    series = [Series(g, x[mask], y[mask], labels=names[mask].tolist()) for g, mask in masks.items()]
    y_title = "Subject" if up is None else f"Mode {up + 1}, SD"
    chart = scatter_chart("", series, f"Mode {across + 1}, SD", y_title)
    return with_layout(chart, xaxis={"zeroline": True}, yaxis={"zeroline": up is not None})

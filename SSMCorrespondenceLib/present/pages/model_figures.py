"""The figures of a model, for its own report and for those of the analyses that use it."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...analyse.quality.evaluation import MOST_MODES, Curve
from ...model import ShapeModel
from .. import tuning
from ..report.charts import Series, bar_chart, line_chart, with_layout
from ..report.page import Figure
from ..report.shape_view import Slider, shape_view
from ..viewing.display import screen_subdivision

_MEANINGS = {
    "generalisation": "How closely each subject is reproduced by a model of the other subjects.",
    "specificity": "How close the model's random shapes come to a real subject.",
    "compactness": "How much variation the first modes hold.",
}


def modes_view(model: ShapeModel, called: str = "Mode") -> Figure:
    """The mean, with a slider for each of the first modes."""
    finer = screen_subdivision(model.cells, len(model.mean), tuning.SMOOTHED_POINTS)
    drawn, cells = (finer, finer.cells) if finer else (np.asarray, model.cells)
    mean = drawn(model.mean)
    shown = min(model.rank, tuning.MOST_SLIDERS, max(5, tuning.SLIDER_POINTS // len(mean)))
    sliders = [
        Slider(f"{called} {mode + 1}", drawn(step), f"{model.variance_shares[mode]:.1%}")
        for mode, step in enumerate(model.scaled_modes(shown))
    ]
    caption = "Red lies outside the mean, and blue inside. Percentages are shares of all variation."
    if len(model.cells.lines):
        caption += " The grey line is the mean."
    if shown < model.rank:
        caption += f" The first {shown} of {model.rank:,} modes have sliders."
    caption *= bool(shown)
    return shape_view("", mean, cells, sliders, caption=caption, numbered=len(model.mean))


def share_chart(model: ShapeModel) -> Figure:
    shares = 100 * model.variance_shares[:MOST_MODES]
    labels = [f"{total:.1f}% up to this mode" for total in shares.cumsum()]
    series = Series("Share", np.arange(1, len(shares) + 1), shares, labels=labels)
    caption = "The share of the cohort's variation that each mode holds."
    return bar_chart("Variation by mode", [series], "Mode", "% of variance", caption)


def evaluation_chart(measure: str, curves: Mapping[str, Curve], unit: str) -> Figure:
    """One of `Evaluation.curves`, with a line and error band for each named model."""
    series = [Series(name, each.modes, each.values, each.errors) for name, each in curves.items()]
    return line_chart(measure.capitalize(), series, "Modes", unit, _MEANINGS[measure])


def convergence_chart(model: ShapeModel) -> Figure:
    costs = np.array(model.record["convergence"]["cost"], float)
    levels = np.array(model.record["convergence"].get("level") or [0] * len(costs))
    series = [
        Series(f"Level {number}", np.flatnonzero(levels == level) + 1, costs[levels == level])
        for number, level in enumerate(dict.fromkeys(levels.tolist()), 1)
    ]
    caption = (
        "The cost as points slide into correspondence. Each colour is a level, which allows finer "
        "moves; compare costs within a level only."
    )
    chart = line_chart("Convergence", series, "Iteration", "Cost", caption)
    return with_layout(chart, showlegend=False)

"""Line, scatter, bar and heatmap figures for a page, as plain plotly dictionaries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .page import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#4d5866", "#b3a800")


@dataclass(frozen=True)
class Series:
    """Points or a line. NaN breaks a line. `errors` draw a band, and `labels` show on hover."""

    name: str
    x: ArrayLike
    y: ArrayLike
    errors: ArrayLike | None = None
    labels: Sequence[str] | None = None
    dashed: bool = False


def line_chart(
    title: str, series: Sequence[Series], x_title: str, y_title: str, caption: str = ""
) -> Figure:
    traces: list[dict[str, Any]] = []
    for index, each in enumerate(series):
        trace = _trace(each, index)
        x, y, colour = trace["x"], trace["y"], trace["marker"]["color"]
        if each.errors is not None and len(x) == 1:
            trace["error_y"] = {"array": np.asarray(each.errors, float)}
        elif each.errors is not None:
            band = {"x": np.r_[x, x[::-1]], "y": np.r_[y + each.errors, (y - each.errors)[::-1]]}
            look = {"fill": "toself", "fillcolor": colour, "opacity": 0.16, "mode": "none"}
            hidden = {"hoverinfo": "skip", "showlegend": False, "legendgroup": str(index)}
            traces.append({**band, **look, **hidden})
        mode = "lines+markers" if len(x) <= 40 and not each.dashed else "lines"
        line = {"color": colour, "width": 2, "dash": "dash" if each.dashed else "solid"}
        traces.append({**trace, "mode": mode, "line": line})
    return _chart(title, caption, traces, x_title, y_title, len(series) > 1)


def scatter_chart(
    title: str, series: Sequence[Series], x_title: str, y_title: str, caption: str = ""
) -> Figure:
    traces = [_trace(each, index) for index, each in enumerate(series)]
    size = 10 if sum(len(trace["x"]) for trace in traces) < 200 else 6
    for trace in traces:
        trace["mode"] = "markers"
        trace["marker"] |= {"size": size, "opacity": 0.85, "line": {"color": "#fff", "width": 1}}
    return _chart(title, caption, traces, x_title, y_title, len(series) > 1)


def bar_chart(
    title: str, series: Sequence[Series], x_title: str, y_title: str, caption: str = ""
) -> Figure:
    """Bars at numbers or at names."""
    traces = [_trace(each, index) | {"type": "bar"} for index, each in enumerate(series)]
    for trace, each in zip(traces, series, strict=True):
        if each.errors is not None:
            trace["error_y"] = {"array": np.asarray(each.errors, float)}
    return _chart(title, caption, traces, x_title, y_title, len(series) > 1)


def heatmap(
    title: str,
    values: ArrayLike,
    columns: Sequence[str],
    rows: Sequence[str],
    x_title: str,
    y_title: str,
    caption: str = "",
) -> Figure:
    """(rows, columns) values, the first row on top. A small grid shows its numbers."""
    grid = np.asarray(values, float)
    trace = {"type": "heatmap", "z": grid, "x": plain(columns), "y": plain(rows), "xgap": 1}
    trace |= {"ygap": 1, "colorscale": [[0, "#f1f6fb"], [1, "#0b4f86"]], "hoverinfo": "x+y+z"}
    if grid.size <= 150:
        trace |= {"texttemplate": "%{z:.4~g}", "showscale": False}
    chart = _chart(title, caption, [trace], x_title, y_title, False)
    rows_down = {"type": "category", "autorange": "reversed", "showgrid": False}
    return with_layout(chart, xaxis={"type": "category", "showgrid": False}, yaxis=rows_down)


def with_layout(chart: Figure, **changes: Any) -> Figure:
    """The chart with more of plotly's layout, such as `yaxis={"type": "log"}`."""
    layout = dict(chart.spec["layout"])
    for key, value in changes.items():
        layout[key] = {**layout.get(key, {}), **value} if isinstance(value, Mapping) else value
    return replace(chart, spec={**chart.spec, "layout": layout})


def choice(title: str, charts: Mapping[str, Figure], caption: str = "") -> Figure:
    """One of several charts at a time, picked by its name from a menu."""
    options = [{"name": name, **chart.spec} for name, chart in charts.items()]
    return Figure("chart", {"options": options}, title, caption)


def plain(texts: Sequence[str]) -> list[str]:
    """Text that plotly shows as it is, rather than as its markup of links and styles."""
    return [escape(str(text), quote=False) for text in texts]


def _trace(series: Series, index: int) -> dict[str, Any]:
    x = np.asarray(series.x)
    trace = {
        "name": plain([series.name])[0],
        "x": np.array(plain(x.tolist())) if x.dtype.kind in "UO" else x,
        "y": np.asarray(series.y, float),
        "marker": {"color": PALETTE[index % len(PALETTE)], "size": 5},
        "legendgroup": str(index),
        "hoverinfo": "x+y",
    }
    if series.labels is not None:
        trace |= {"hovertext": plain(series.labels), "hoverinfo": "text+x+y"}
    return trace


def _chart(
    title: str, caption: str, traces: list[dict[str, Any]], x_title: str, y_title: str, legend: bool
) -> Figure:
    x_title, y_title = plain([x_title, y_title])
    axes: dict[str, Any] = {
        "xaxis": {"title": {"text": x_title}},
        "yaxis": {"title": {"text": y_title}},
    }
    places = np.concatenate([trace["x"] for trace in traces]) if traces else np.empty(0)
    if places.dtype.kind in "iu" and places.size and np.ptp(places) < 8:
        axes["xaxis"]["dtick"] = 1
    layout = axes | {"showlegend": legend}
    return Figure("chart", {"data": traces, "layout": layout}, title, caption)

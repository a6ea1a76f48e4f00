"""Line, scatter, bar and heatmap figures for a page, as plain plotly dictionaries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .page import NAMES, PALETTE, Figure

_INK, _GREY = "#1c2733", "#aeb6c0"
_SYMBOLS = ("circle", "diamond", "square")
# Pixels for a row of a heatmap, so that it keeps its label.
_ROW_HEIGHT = 17


@dataclass(frozen=True)
class Series:
    """Points or a line. NaN breaks a line. `errors` draw a band, and `labels` show on hover.

    Dots that are `subjects` show their names on hover, and open on a click.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    errors: ArrayLike | None = None
    labels: Sequence[str] | None = None
    dashed: bool = False
    subjects: Sequence[str] | None = None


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
    # Beyond the palette, the colours come round again on other symbols.
    for index, trace in enumerate(traces):
        trace["marker"]["symbol"] = _SYMBOLS[index // len(PALETTE) % len(_SYMBOLS)]
    return _chart(title, caption, traces, x_title, y_title, len(series) > 1)


def with_values(chart: Figure, name: str, values: ArrayLike) -> Figure:
    """A scatter chart whose first series is coloured by (S,) `values`, and any other is grey."""
    first, *others = chart.spec["data"]
    bar = {"title": {"text": plain([name])[0], "side": "right"}, "thickness": 10, "outlinewidth": 0}
    look = {"color": np.asarray(values, float), "colorscale": "Viridis", "colorbar": bar}
    hover = "%{hovertext}<br>%{marker.color:.4~g}<extra></extra>"
    traces = [
        first | {"marker": first["marker"] | look, "hovertemplate": hover, "showlegend": False}
    ]
    traces += [each | {"marker": each["marker"] | {"color": _GREY}} for each in others]
    return replace(chart, spec={**chart.spec, "data": traces})


def with_rings(chart: Figure, series: Series) -> Figure:
    """A scatter chart with a ring round some of its dots."""
    if not np.size(series.x):
        return chart
    size = chart.spec["data"][0]["marker"]["size"] + 7
    ring = {"symbol": "circle-open", "size": size, "color": _INK, "line": {"width": 1.5}}
    return _with_trace(chart, _trace(series, -1) | {"mode": "markers", "marker": ring})


def with_line(chart: Figure, name: str, x: ArrayLike, y: ArrayLike) -> Figure:
    """The chart with a dashed line to compare against."""
    look = {"mode": "lines", "line": {"color": _INK, "width": 1.5, "dash": "dash"}}
    return _with_trace(chart, _trace(Series(name, np.asarray(x, float), y), -1) | look)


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
    across, height = {"type": "category", "showgrid": False}, 80 + _ROW_HEIGHT * len(rows)
    return with_layout(chart, xaxis=across, yaxis=rows_down, height=height)


def with_layout(chart: Figure, **changes: Any) -> Figure:
    """The chart with more of plotly's layout, such as `yaxis={"type": "log"}`.

    A `height` counts only if it is more than the page gives a chart.
    """
    layout = dict(chart.spec["layout"])
    for key, value in changes.items():
        layout[key] = {**layout.get(key, {}), **value} if isinstance(value, Mapping) else value
    return replace(chart, spec={**chart.spec, "layout": layout})


def choice(
    title: str,
    charts: Mapping[Any, Figure],
    caption: str = "",
    menus: Sequence[str] = ("Chart to show",),
) -> Figure:
    """One of several charts at a time. Each has a name, or a tuple of one for each of `menus`."""
    options = [
        {"names": [names] if isinstance(names, str) else names, **chart.spec}
        for names, chart in charts.items()
    ]
    reveals = list({each: None for chart in charts.values() for each in chart.reveals})
    spec, hint = {"menus": menus, "options": options}, next(iter(charts.values())).hint
    return Figure("chart", spec, title, caption, reveals=reveals, hint=hint)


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
        trace |= {"hovertext": np.array(plain(series.labels)), "hoverinfo": "text+x+y"}
    if (names := series.subjects) is not None:
        trace |= {"hovertext": np.array(plain(names)), "hoverinfo": "text+x+y"}
        trace["customdata"] = np.array(names)
    return trace


def _with_trace(chart: Figure, trace: dict[str, Any]) -> Figure:
    longer = replace(chart, spec={**chart.spec, "data": [*chart.spec["data"], trace]})
    return with_layout(longer, showlegend=True)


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
    if places.dtype.kind == "U":
        # Names such as 007 would otherwise be taken for numbers.
        axes["xaxis"]["type"] = "category"
    spec = {"data": traces, "layout": axes | {"showlegend": legend}}
    named = any("customdata" in trace for trace in traces)
    hint = "Point at a subject to see who it is." * named
    return Figure("chart", spec, title, caption, reveals=[NAMES] * named, hint=hint)

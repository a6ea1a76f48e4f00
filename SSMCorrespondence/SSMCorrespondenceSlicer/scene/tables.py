"""A finding's CSV files, as Slicer's own tables and plots."""

import csv
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from slicer.i18n import tr as _

from ..commands import CurvePlot, MethodPlots, ScorePlot
from ..hints import Node
from . import figures, views
from .colouring import REGIONS
from .finding import Finding
from .results import Results

# These tables have a row or a column for every point, and are drawn on the mesh instead.
_LEFT_OUT = ("maps", "values")
# These columns would show temporary paths for subjects that came from the scene.
_PATH_COLUMNS = ("file", "image")


def addAll(finding: Finding) -> list[dict[str, Any]]:
    """Add every table, and plot those that are curves. Returns their views, plots first."""
    finding.remove("chart.", "series.")
    paths = [path for path in sorted(finding.files.glob("*.csv")) if path.stem not in _LEFT_OUT]
    for path in paths:
        figures.addTable(finding, path.stem, _heading(path.stem), columnsOf(path, _PATH_COLUMNS))
    for plot in finding.spec.plots:
        match plot:
            case CurvePlot(table, x, y, yTitle):
                figures.addSeries(finding, table, x, y)
                finding.find(f"chart.{table}").SetYAxisTitle(yTitle)
            case ScorePlot():
                _addScores(finding)
            case MethodPlots():
                _addComparison(finding)
    names = figures.available(finding)
    plots = [(key, _("Plot: {name}"), True) for key in names if finding.find(f"chart.{key}")]
    tables = [(key, _("Table: {name}"), False) for key in names]
    return [
        {"title": title.format(name=names[key]), "figure": key, "plot": plot}
        for key, title, plot in plots + tables
    ]


def show(finding: Finding, key: str, plot: bool) -> Node:
    table, chart = finding.find(f"table.{key}"), plot and finding.find(f"chart.{key}")
    if not table:
        addAll(finding)
        return show(finding, key, plot)
    views.showFigures(table, chart or None)
    return chart or table


def _addScores(finding: Finding) -> None:
    """The fitted subjects among the cohort's, on the first two modes."""
    results = Results.current()
    if not (results and (cohort := results.find("series.scores.0"))):
        return
    series = figures.addSeries(finding, "scores", "mode_1", "mode_2")
    series.SetName(_("Fitted"))
    series.SetColor(*REGIONS[1])
    series.SetLineStyle(series.LineStyleNone)
    series.SetLabelColumnName("subject")
    chart = finding.find("chart.scores")
    chart.AddAndObservePlotSeriesNodeID(cohort.GetID())
    chart.SetXAxisTitle(cohort.GetXColumnName())
    chart.SetYAxisTitle(cohort.GetYColumnName())
    chart.SetLegendVisibility(True)


def _addComparison(finding: Finding) -> None:
    """A plot for each measure, with a line for each method."""
    curves, modes = columnsOf(finding.files / "curves.csv"), _("Modes")
    methods, measures = np.array(curves["method"]), np.array(curves["measure"])
    for measure in dict.fromkeys(curves["measure"]):
        rows = {e: (methods == e) & (measures == measure) for e in dict.fromkeys(curves["method"])}
        # A method whose model has fewer modes has a shorter curve.
        size = min(each.sum() for each in rows.values())
        lines = {method: curves["mm"][own][:size] for method, own in rows.items()}
        counts = curves["modes"][measures == measure][:size]
        figures.addTable(finding, measure, _heading(measure), {modes: counts, **lines})
        for method, colour in zip(lines, cycle(REGIONS)):
            figures.addSeries(finding, measure, modes, method).SetColor(*colour)
        finding.find(f"chart.{measure}").SetYAxisTitle(_("Distance (lower is better)"))


def columnsOf(path: Path, without: Sequence[str] = ()) -> dict[str, Any]:
    """A table that the library wrote: arrays of numbers, or lists of texts."""
    with path.open(newline="", encoding="utf-8-sig") as stream:
        columns = list(zip(*csv.reader(stream), strict=True))
    return {
        name: cells if name == "subject" else _numbers(cells)
        for name, *cells in columns
        if name not in without
    }


def _numbers(cells: list[str]) -> Any:
    try:
        return np.array([float(cell or "nan") for cell in cells]) if any(cells) else cells
    except ValueError:
        return cells


def _heading(stem: str) -> str:
    return stem.replace("_", " ").capitalize()

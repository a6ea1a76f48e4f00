"""The report of `measure`: where the measurements lie, their values, and what the modes do."""

from __future__ import annotations

import numpy as np

from ...analyse.measures.constructions import Construction
from ...analyse.measures.measuring import Measured
from ...analyse.measures.tuning import MODE_REACH
from ...geometry.form import Form
from ...shapes import Array
from ..build_results import MODE_MESHES
from ..report.charts import Series, choice, scatter_chart
from ..report.page import Figure, Page, Section, Table
from ..report.shape_view import Colouring, shape_view
from ..report.words import figure

# A point of the mean is drawn as part of a region if it is within this share of a spacing of it.
_IN_REGION = 0.4
_MOST_CHARTS = 40


def cohort_figures(measured: Measured) -> dict[str, dict[str, float]]:
    """The mean, SD and range of each measure that has values, among the model's own subjects.

    Copies count once, and the user's measurements come first.
    """
    own = tuple(f"{name}_" for name in measured.measurements.formulas)
    figures = {}
    for name in sorted(measured.measures, key=lambda name: not f"{name}_".startswith(own)):
        values = measured.measures[name][measured.model.distinct]
        if len(values := values[np.isfinite(values)]):
            sd = values.std(ddof=min(1, len(values) - 1))
            figures[name] = {
                "mean": values.mean(),
                "sd": sd,
                "min": values.min(),
                "max": values.max(),
            }
    return figures


def region_arrays(measured: Measured) -> dict[str, Array]:
    """(N,) 1 on the mean's points within each region, by the formula that names it."""
    mean = Form(measured.model.mean, measured.model.cells)
    return {
        name: 1.0 * (Form(own.points, own.cells).distances(mean.points) < _IN_REGION * mean.spacing)
        for name, own in measured.measurements.regions.items()
    }


def measure_page(measured: Measured, lead: str) -> Page:
    figures, names = cohort_figures(measured), [each.name for each in measured.subjects]
    spread = Table(
        ["Measure", "Mean", "SD", "Least", "Greatest"],
        [[name, *own.values()] for name, own in figures.items()],
        wide=False,
    )
    places, charts = np.arange(1, len(names) + 1), {}
    for name in list(figures)[:_MOST_CHARTS]:
        series = [Series("Subjects", places, measured.measures[name], labels=names)]
        charts[name] = scatter_chart("", series, "Subject", name)
    dots = choice("Each subject", charts, "Point at a dot to see who it is.")
    sections = [
        *_definitions(measured),
        Section("The cohort", "measures.csv has a row for each subject.", [spread, dots]),
        *_modes(measured, [name for name in figures if name in measured.along_modes]),
    ]
    return Page("Measures", lead, {"Subjects": len(names)}, sections, measured.warnings)


def _definitions(measured: Measured) -> list[Section]:
    if not (built := measured.measurements.at()):
        return []
    rows = [
        [name, str(formula), ", ".join(f"{figure(v)} {k}" for k, v in built[name].values.items())]
        for name, formula in measured.measurements.formulas.items()
    ]
    table = Table(["Name", "Formula", "On the mean"], rows)
    text = " ".join(["Check that each lies where you meant it to.", *measured.notes])
    return [Section("The measurements", text, [_on_mean(measured, built), table])]


def _on_mean(measured: Measured, built: dict[str, Construction]) -> Figure:
    model, regions = measured.model, region_arrays(measured)
    colourings = [
        Colouring(name, own, limits=(0, 2), legend=False) for name, own in regions.items()
    ]
    landmarks = measured.measurements.mean[: len(measured.labels), None]
    strokes = dict(zip(measured.labels, landmarks, strict=True))
    flat = Form(model.mean, model.cells).is_flat
    strokes |= {name: _stroke(e, flat) for name, e in built.items() if e.kind != "region"}
    caption = "Click a name in the legend to hide it."
    return shape_view("", model.mean, model.cells, (), colourings, caption, strokes=strokes)


def _stroke(built: Construction, flat: bool) -> Array:
    """(K, 3) points to join, with NaN between the three great circles of a sphere."""
    if built.kind != "sphere":
        return built.points
    angles = np.append(np.linspace(0, 2 * np.pi, 49), np.nan)
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * built.values["radius_mm"]
    return built.points + np.vstack([np.roll(ring, n, 1) for n in range(1 if flat else 3)])


def _modes(measured: Measured, names: list[str]) -> list[Section]:
    shown, rows = min(measured.model.rank, MODE_MESHES // 2), []
    for name in names:
        mean, *ends = measured.along_modes[name]
        pairs = np.reshape(ends, (-1, 2))[:shown]
        rows.append([name, mean, *(f"{figure(low)} to {figure(high)}" for low, high in pairs)])
    text = f"Each measure from -{MODE_REACH:g} to +{MODE_REACH:g} SD. modes.csv has every mode."
    if measured.model.alignment == "similarity":
        text += " The model's size is removed, so these are for a subject of average size."
    header = ["Measure", "Mean shape", *(f"Mode {mode + 1}" for mode in range(shown))]
    return [Section("Along the modes", text, [Table(header, rows)])] * bool(shown)

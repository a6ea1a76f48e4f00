"""The report of `measure`: where the measurements lie, their values, and what the modes do."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...analyse.measures.constructions import Construction
from ...analyse.measures.measuring import Measured
from ...analyse.measures.tuning import MODE_REACH
from ...geometry.form import Form
from ...shapes import Array
from ...wording import counted, in_unit
from ..build_results import MODE_MESHES
from ..report.charts import Series, choice, scatter_chart
from ..report.page import Figure, Number, Page, Section, Table
from ..report.shape_view import Colouring, shape_view
from ..report.subject_views import subject_figures
from ..report.words import figure
from .frames import frame_of
from .methods import methods_section
from .subjects import subject_view

# A point of the mean is drawn as part of a region if it is within this share of a spacing of it.
_IN_REGION = 0.4
_MOST_CHARTS, _MOST_QUOTED, _MOST_FACTS = 40, 8, 4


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
    model, figures = measured.model, cohort_figures(measured)
    names, count = [each.name for each in measured.subjects], len(model.members)
    spread = Table(
        ["Measure", "Mean", "SD", "Least", "Greatest"],
        [[in_unit(name, model.unit), *own.values()] for name, own in figures.items()],
        wide=False,
    )
    places, charts = np.arange(1, len(names) + 1), {}
    for name in list(figures)[:_MOST_CHARTS]:
        values, title = measured.measures[name], in_unit(name, model.unit)
        series = [
            Series(group, places[own], values[own], subjects=names[own])
            for group, own in {"Members": slice(count), "Fitted": slice(count, None)}.items()
            if names[own]
        ]
        charts[title] = scatter_chart("", series, "Subject", title)
    dots = choice("Each subject", charts, menus=["Measure"])
    dots = replace(dots, reveals=[*dots.reveals, "their measures"])
    text = "measures.csv has a row for each subject."
    text += " The table leaves out the fitted ones." * (len(names) > count)
    sections = [
        *_definitions(measured),
        Section("The cohort", text, [spread, dots]),
        _subjects(measured, list(figures)),
        *_modes(measured, [name for name in figures if name in measured.along_modes]),
        methods_section(model, _methods(measured)),
    ]
    title = f"Measures of {counted(len(names), 'subject')}"
    facts: dict[str, object] = {"Subjects": len(names)}
    for name, row in list(figures.items())[:_MOST_FACTS]:
        label = f"{in_unit(name, model.unit)}, mean ± SD"
        facts[label] = f"{figure(row['mean'])} ± {figure(row['sd'])}"
    return Page(title, lead, facts, sections, measured.warnings, frame_of(model))


def _subjects(measured: Measured, names: list[str]) -> Section:
    """Each subject with any landmarks, the one with the most extreme measure first."""
    model, quoted, views = measured.model, names[:_MOST_QUOTED], []
    values = np.array([measured.measures[name] for name in quoted]).T
    for member, landmarks, own in zip(measured.subjects, measured.landmarks, values, strict=True):
        pairs = zip(quoted, map(figure, own), strict=True)
        text = "; ".join(f"{in_unit(name, model.unit)} {value}" for name, value in pairs if value)
        views.append(
            replace(
                subject_view(model, member, landmarks if measured.labels else None), reasons=[text]
            )
        )
    gaps = np.abs(values - np.nanmedian(values, 0)) / np.maximum(np.nanstd(values, 0), 1e-9)
    ranked = [views[at] for at in np.argsort(-np.nan_to_num(gaps).max(1), kind="stable")]
    figures = subject_figures(ranked, model.mean, model.cells, dot_names=measured.labels)
    text = "The most extreme first."
    text += " Check that their landmarks lie where they should." * bool(measured.labels)
    return Section("Subjects", text, figures)


def _methods(measured: Measured) -> list[str]:
    sentences = ["Sizes were measured in each subject's own coordinates, before any alignment."]
    if estimated := int(measured.estimated.sum()):
        sentences.append(f"Those of {counted(estimated, 'subject')} are from the model's mesh.")
    formulas = [f"{name} = {own}" for name, own in measured.measurements.formulas.items()]
    carried = "The marks were carried to every subject through the correspondence, and gave {}."
    return sentences + [carried.format("; ".join(formulas))] * bool(formulas)


def _definitions(measured: Measured) -> list[Section]:
    if not (built := measured.measurements.at()):
        return []
    rows = [
        [name, str(formula), in_unit(_values_text(built[name]), measured.model.unit)]
        for name, formula in measured.measurements.formulas.items()
    ]
    table = Table(["Name", "Formula", "On the mean"], rows)
    text = " ".join(["Check that each lies where you meant it to.", *measured.notes])
    return [Section("The measurements", text, [_on_mean(measured, built), table])]


def _values_text(built: Construction) -> str:
    """
    >>> _values_text(Construction("sphere", np.zeros((1, 3)), {"radius_mm": 2.0, "degrees": 40}))
    'radius 2.00 mm, 40.0 degrees'
    """
    parts = ((*key.rpartition("_")[::2], value) for key, value in built.values.items())
    return ", ".join(f"{name} {figure(value)} {unit}".strip() for name, unit, value in parts)


def _on_mean(measured: Measured, built: dict[str, Construction]) -> Figure:
    model, regions = measured.model, region_arrays(measured)
    colourings = [Colouring.of_part(name, own > 0, "The rest") for name, own in regions.items()]
    landmarks = measured.measurements.mean[: len(measured.labels), None]
    strokes = dict(zip(measured.labels, landmarks, strict=True))
    flat = Form(model.mean, model.cells).is_flat
    strokes |= {name: _stroke(e, flat) for name, e in built.items() if e.kind != "region"}
    caption = "What lies beneath the surface is paler." * bool(len(model.cells.triangles))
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
        spans = (Number(abs(b - a), text=f"{figure(a)} to {figure(b)}") for a, b in pairs)
        rows.append([in_unit(name, measured.model.unit), mean, *spans])
    text = f"Each measure from -{MODE_REACH:g} to +{MODE_REACH:g} SD. modes.csv has every mode."
    if measured.model.alignment == "similarity":
        text += " The model's size is removed, so these are for a subject of average size."
    header = ["Measure", "Mean shape", *(f"Mode {mode + 1}" for mode in range(shown))]
    return [Section("Along the modes", text, [Table(header, rows)])] * bool(shown)

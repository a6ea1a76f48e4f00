"""The result folder of `measure`: its tables, the points that it used, and a report."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ..analyse.measures.constructions import Construction
from ..analyse.measures.measuring import Measured, mode_coefficients
from ..io.files import PathLike
from ..io.points.markups import Landmarks
from ..io.points.markups_writer import write_markups
from ..io.storage.paths import Paths
from ..io.tables.writer import write_table
from ..shapes import Array
from ..wording import counted, in_unit
from .folder.analysis import Mesh, finish_analysis
from .folder.staging import staged_folder
from .pages.measure import cohort_figures, measure_page, region_arrays
from .report.words import figure

_MOST_QUOTED = 12


def write_measures(
    measured: Measured,
    folder: PathLike,
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/measures.md lists, whole or not at all. Returns the summary."""
    model, table, arrays = measured.model, measured.table, region_arrays(measured)
    views = [(f"Region {name}", name, "") for name in arrays]
    meshes = [Mesh("mean.vtk", model.mean, [("Mean", None, "")])]
    meshes += [Mesh("regions/mean.vtk", model.mean, views, arrays)] * bool(arrays)
    figures = cohort_figures(measured)
    summary = [*_summary(measured, figures), *measured.notes]
    with staged_folder(folder, overwrite=overwrite, inputs=[*inputs, *measured.files]) as draft:
        write_table(draft / "measures.csv", list(table), zip(*table.values(), strict=True))
        _write_modes(draft / "modes.csv", measured)
        if measured.measurements.formulas:
            measured.measurements.save(draft / "measurements.zip")
        values = {
            "subjects": len(measured.subjects),
            "length_unit": model.unit,
            "definitions": {k: str(v) for k, v in measured.measurements.formulas.items()},
            "measures": figures,
            "warnings": measured.warnings,
            "markups": _write_points(draft, measured),
        }
        page = partial(measure_page, measured, summary[0]) if report else None
        sentences = [*summary, *measured.warnings]
        return finish_analysis(draft, values, sentences, meshes, model.cells, page)


def _write_modes(path: Path, measured: Measured) -> None:
    coefficients, columns = mode_coefficients(measured.model), measured.along_modes
    modes = [0, *np.nonzero(coefficients)[1] + 1]
    rows = zip(modes, coefficients.sum(1), *columns.values(), strict=True)
    write_table(path, ["mode", "sd", *columns], rows)


def _write_points(draft: Path, measured: Measured) -> list[dict[str, str]]:
    """Write the points on each subject and the mean. Returns the mean's file with its title."""
    labels, measurements = measured.labels, measured.measurements
    on_mean = _points(labels, measurements.mean[: len(labels)], measurements.at())
    if not on_mean.labels:
        return []
    write_markups(draft / "mean.mrk.json", on_mean)
    rows = []
    for at, each in enumerate(measured.subjects):
        own = _points(labels, measured.landmarks[at], measured.constructions[at])
        write_markups(draft / "markups" / f"{each.name}.mrk.json", own)
        rows += [[each.name, label, *point] for point, label in zip(*own, strict=True)]
    write_table(draft / "points.csv", ["subject", "label", "x", "y", "z"], rows)
    return [{"file": "mean.mrk.json", "title": "Mean"}]


def _points(
    labels: tuple[str, ...], landmarks: Array, built: Mapping[str, Construction]
) -> Landmarks:
    """The landmarks, then the centres and the ends of the axes that were built."""
    points = [landmarks]
    for name, each in built.items():
        if each.kind == "axis" or len(each.points) == 1:
            labels += (f"{name}_start", f"{name}_end") if each.kind == "axis" else (name,)
            points.append(each.points)
    return Landmarks(np.vstack(points), labels)


def _summary(measured: Measured, figures: Mapping[str, Mapping[str, float]]) -> list[str]:
    fitted = len(measured.subjects) - len(measured.model.members)
    who = counted(len(measured.model.members), "subject") + f" and {fitted:,} fitted" * bool(fitted)
    lines = [
        f"{in_unit(name, measured.model.unit)}: mean {figure(own['mean'])}, "
        f"SD {figure(own['sd'])}, from {figure(own['min'])} to {figure(own['max'])}."
        for name, own in figures.items()
    ]
    if len(lines) > _MOST_QUOTED:
        lines[_MOST_QUOTED:] = [f"measures.csv has all {len(lines)} measures."]
    return [f"Measured {who}.", *lines]

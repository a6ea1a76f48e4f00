"""The result folder of `carry`: landmarks or regions on every subject, and a report."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from ..analyse.transfer.carrying import Carried
from ..analyse.transfer.sources import described
from ..geometry.form import Form
from ..geometry.measures import lengths
from ..geometry.similarity import rms_radius
from ..io.names import listing
from ..io.points.markups_writer import write_markups
from ..io.storage.paths import Paths
from ..io.tables.writer import write_table
from ..model import Member
from ..shapes import Array
from ..shapes.arrays import is_label
from ..wording import counted
from .build_results import member_files
from .folder.analysis import Mesh, finish_analysis
from .folder.staging import staged_folder
from .pages.carry import (
    carrying_methods,
    confidence_sections,
    distinct_labels,
    leave_one_out_errors,
    placed_as,
    spreads,
)
from .pages.frames import frame_of
from .pages.methods import methods_section
from .pages.subjects import subject_view
from .report.page import Badge, Page, Section, Table
from .report.shape_view import MOST_CLASSES, Colouring, shape_view
from .report.subject_views import SubjectView, subject_figures
from .report.words import figure

_SIZES = {"area_mm2": "Area, {}²", "length_mm": "Length, {}", "points": "Points"}


def write_carried(
    carried: Carried,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/carrying.md lists, whole or not at all. Returns the summary."""
    arrays = _shown(carried)
    shapes = [("mean.vtk", Member("Mean", carried.mean.points))]
    shapes += [(member_files(each.name)[1], each) for each in carried.subjects]
    meshes = [
        Mesh(file, e.points, [(f"{e.name}: {key}", key, "") for key in arrays], arrays, e.mirrored)
        for file, e in shapes
    ]
    page = partial(_page, carried) if report else None
    read = [*inputs, *carried.sources.values(), *carried.shapes]
    with staged_folder(folder, overwrite=overwrite, inputs=read) as draft:
        values = {
            "source": carried.source,
            "sources": {name: file.name for name, file in carried.sources.items()},
            "leave_one_out_mm": leave_one_out_errors(carried),
            "warnings": carried.warnings,
            "subjects": len(carried.subjects),
            "length_unit": carried.model.unit,
            "arrays": list(carried.arrays),
            "markups": _write_landmarks(draft, carried),
        }
        if (regions := _regions(carried)).rows:
            write_table(draft / "regions.csv", regions.header, regions.rows)
        summary = [*_summary(carried), *carried.warnings]
        return finish_analysis(draft, values, summary, meshes, carried.mean.cells, page)


def _write_landmarks(draft: Path, carried: Carried) -> list[dict[str, str]]:
    """Write the landmark files and their table. Returns each markups file with its title."""
    if carried.on_mean is None:
        return []
    files = {"mean.mrk.json": ("Mean", carried.on_mean)}
    files |= {f"landmarks/{name}.mrk.json": (name, own) for name, own in carried.landmarks.items()}
    for file, (_, landmarks) in files.items():
        write_markups(draft / file, landmarks, descriptions=carried.descriptions)
    labels = carried.on_mean.labels
    rows = (
        [name, label, *point, *rest]
        for name, own in carried.placements.items()
        for label, point, *rest in zip(
            labels, own.points, placed_as(own), own.spread, own.errors, strict=True
        )
    )
    header = ["subject", "label", "x", "y", "z", "placed", "spread_mm", "leave_one_out_mm"]
    write_table(draft / "landmarks.csv", header, rows)
    return [{"file": file, "title": title} for file, (title, _) in files.items()]


def _shown(carried: Carried) -> dict[str, Array]:
    """The (N,) transferred arrays, or else each landmark's number on the points around it."""
    if carried.on_mean is None:
        return dict(carried.arrays)
    mean = carried.mean
    feet = mean.locations(carried.on_mean.points).interpolate(mean.corners, mean.points)
    distances = lengths(mean.points[:, None] - feet)
    near = distances.min(1) < max(mean.spacing, 0.04 * rms_radius(mean.points))
    return {"landmark": near * (1.0 + distances.argmin(1))}


def _regions(carried: Carried) -> Table:
    """The size of each labelled region on each subject."""
    mean = carried.mean
    size = "area_mm2" if mean.is_surface else "length_mm" if len(mean.cells.lines) else "points"
    regions = [
        (name, int(value), values == value)
        for name, values in carried.arrays.items()
        if is_label(values) and len(distinct := np.unique(values)) <= MOST_CLASSES
        for value in distinct[distinct != 0]
    ]
    rows = []
    for each in carried.subjects:
        extents = Form(each.points, mean.cells).extents
        for name, value, inside in regions:
            own, title = extents[inside].sum(), carried.region_names.get((name, value))
            rows.append([each.name, name, value, title, own, 100 * own / extents.sum()])
    return Table(["subject", "array", "value", "name", size, "percent"], rows, "Regions")


def _summary(carried: Carried) -> list[str]:
    source, unit = listing(list(map(described, carried.sources))), carried.model.unit
    route = f"from {source} to {counted(len(carried.subjects), 'subject')}"
    if carried.on_mean is None:
        return [f"Carried {', '.join(carried.arrays)} {route}."]
    sentences = [f"Carried {counted(len(carried.gaps), 'landmark')} {route}."]
    if len(carried.sources) == 1:
        sentences.append(
            f"They lie {figure(carried.gaps.mean())} {unit} from {source} on average, "
            f"and {figure(carried.gaps.max())} {unit} at most."
        )
    if errors := leave_one_out_errors(carried):
        worst = max(errors, key=errors.__getitem__)
        sentences.append(
            "Carried to each marked subject from the others, they miss its own by "
            f"{figure(float(np.mean(list(errors.values()))))} {unit} (RMSE), and most on "
            f"{worst}, by {figure(errors[worst])} {unit}."
        )
    if ranked := spreads(carried):
        worst = next(iter(ranked))
        sentences.append(
            f"The spread between the sources is typically "
            f"{figure(float(np.median(list(ranked.values()))))} {unit}, and largest on {worst}, at "
            f"{figure(ranked[worst])} {unit}."
        )
    return sentences


def _page(carried: Carried) -> Page:
    model, marks, unit = carried.model, carried.on_mean, carried.model.unit
    # The subjects that most need a look come first, and then those that were marked.
    order = {name: at for at, name in enumerate([*spreads(carried), *carried.sources])}
    members = sorted(carried.subjects, key=lambda each: order.get(each.name, len(order)))
    views, colourings, dots = [_view(carried, each) for each in members], [], {}
    if marks:
        labels = distinct_labels(marks.labels)
        dots = dict(zip(labels, marks.points[:, None], strict=True))
        figures = confidence_sections(carried, marks.labels)
    else:
        for name, values in carried.arrays.items():
            titles = {at: own for (array, at), own in carried.region_names.items() if array == name}
            colourings.append(Colouring.of_array(name, values, titles))
        table = _regions(carried)
        header = ["Subject", "Array", "Value", "Name", _SIZES[table.header[4]].format(unit), "%"]
        figures = [Section("Sizes", "", [replace(table, header=header)] * bool(table.rows))]
    on_mean = shape_view("On the mean", model.mean, model.cells, (), colourings, strokes=dots)
    each = subject_figures(views, model.mean, model.cells, colourings, dot_names=list(dots))
    sections = [Section("Where they lie", "", [on_mean, *each]), *figures]
    sections.append(methods_section(model, carrying_methods(carried)))
    facts: dict[str, object] = {"Subjects": len(carried.subjects)}
    if errors := leave_one_out_errors(carried):
        facts["Marked"] = len(errors)
        facts[f"Leave-one-out error, {unit}"] = np.mean(list(errors.values()))
    what = counted(len(dots), "landmark") if marks else "Regions"
    title = f"{what} carried to {counted(len(members), 'subject')}"
    return Page(
        title, " ".join(_summary(carried)), facts, sections, carried.warnings, frame_of(model)
    )


def _view(carried: Carried, member: Member) -> SubjectView:
    badges = [Badge("marked", "doubt")] * (member.name in carried.sources)
    placement = carried.placements.get(member.name)
    view = subject_view(carried.model, member, placement.points if placement else None)
    return replace(view, badges=badges, reasons=())

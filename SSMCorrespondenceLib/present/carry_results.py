"""The result folder of `carry`: landmarks or regions on every subject, and a report."""

from __future__ import annotations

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
from .folder.subjects import MOST_DRAWN, cells_of
from .pages.carry import confidence_sections, leave_one_out_errors, placed_as, spreads
from .report.page import Page, Section, Table
from .report.shape_view import Colouring, shape_view
from .report.words import figure

# An array with more whole numbers than this is a measurement or a numbering, not regions.
_MOST_REGIONS = 256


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
        if is_label(values) and len(distinct := np.unique(values)) <= _MOST_REGIONS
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
    source = listing(list(map(described, carried.sources)))
    route = f"from {source} to {counted(len(carried.subjects), 'subject')}"
    if carried.on_mean is None:
        return [f"Carried {', '.join(carried.arrays)} {route}."]
    sentences = [f"Carried {counted(len(carried.gaps), 'landmark')} {route}."]
    if len(carried.sources) == 1:
        sentences.append(
            f"They lie {figure(carried.gaps.mean())} mm from {source} on average, "
            f"and {figure(carried.gaps.max())} mm at most."
        )
    if errors := leave_one_out_errors(carried):
        worst = max(errors, key=errors.__getitem__)
        sentences.append(
            "Carried to each marked subject from the others, they miss its own by "
            f"{figure(float(np.mean(list(errors.values()))))} mm (RMSE), and most on {worst}, by "
            f"{figure(errors[worst])} mm."
        )
    if ranked := spreads(carried):
        worst = next(iter(ranked))
        sentences.append(
            f"The spread between the sources is typically "
            f"{figure(float(np.median(list(ranked.values()))))} mm, and largest on {worst}, at "
            f"{figure(ranked[worst])} mm."
        )
    return sentences


def _page(carried: Carried) -> Page:
    arrays, marks = _shown(carried), carried.on_mean
    if marks:
        colourings = [Colouring("Landmarks", np.where(arrays["landmark"], 1.0, 0))]
        figures = confidence_sections(carried, marks.labels)
    else:
        colourings = [Colouring(name, values) for name, values in arrays.items()]
        table = _regions(carried)
        figures = [Section("Figures", "", [table])] * bool(table.rows)
    # The first source is followed by the subjects that most need a look.
    order = {name: at for at, name in enumerate([next(iter(carried.sources)), *spreads(carried)])}
    first = sorted(carried.subjects, key=lambda each: order.get(each.name, len(order)))
    views = [
        shape_view(e.name, e.points, cells_of(e, carried.mean.cells), (), colourings, wide=False)
        for e in [Member("Mean", carried.mean.points), *first[: MOST_DRAWN - 1]]
    ]
    shown = ", a source and the least sure" if len(order) > 1 else " and the first"
    sections = [Section(f"On the mean{shown} subjects", "", views), *figures]
    facts: dict[str, object] = {"Subjects": len(carried.subjects)}
    if errors := leave_one_out_errors(carried):
        facts |= {"Marked": len(errors), "Leave-one-out error, mm": np.mean(list(errors.values()))}
    title = "Carried landmarks" if marks else "Carried regions"
    return Page(title, " ".join(_summary(carried)), facts, sections, carried.warnings)

"""The result folder of `carry`: landmarks or regions on every subject, and a report."""

from __future__ import annotations

from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from ..analyse.transfer.carrying import MEAN, Carried
from ..geometry.form import Form
from ..geometry.measures import lengths
from ..geometry.similarity import rms_radius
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
    with staged_folder(folder, overwrite=overwrite, inputs=[*inputs, carried.marks]) as draft:
        values = {
            "source": carried.source,
            "subjects": len(carried.subjects),
            "arrays": list(carried.arrays),
            "markups": _write_landmarks(draft, carried),
        }
        if (regions := _regions(carried)).rows:
            write_table(draft / "regions.csv", regions.header, regions.rows)
        return finish_analysis(draft, values, _summary(carried), meshes, carried.mean.cells, page)


def _write_landmarks(draft: Path, carried: Carried) -> list[dict[str, str]]:
    """Write the landmark files and their table. Returns each markups file with its title."""
    if carried.on_mean is None:
        return []
    files = {"mean.mrk.json": ("Mean", carried.on_mean)}
    files |= {f"landmarks/{name}.mrk.json": (name, own) for name, own in carried.landmarks.items()}
    for file, (_, landmarks) in files.items():
        write_markups(draft / file, landmarks)
    rows = (
        [name, label, *point]
        for name, own in carried.landmarks.items()
        for label, point in zip(own.labels, own.points, strict=True)
    )
    write_table(draft / "landmarks.csv", ["subject", "label", "x", "y", "z"], rows)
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
    source = "the mean" if carried.source == MEAN else carried.source
    route = f"from {source} to {counted(len(carried.subjects), 'subject')}"
    if carried.on_mean is None:
        return [f"Carried {', '.join(carried.arrays)} {route}."]
    return [
        f"Carried {counted(len(carried.gaps), 'landmark')} {route}.",
        f"They lie {figure(carried.gaps.mean())} mm from {source} on average, "
        f"and {figure(carried.gaps.max())} mm at most.",
    ]


def _page(carried: Carried) -> Page:
    arrays, marks = _shown(carried), carried.on_mean
    if marks:
        colourings = [Colouring("Landmarks", np.where(arrays["landmark"], 1.0, 0))]
        rows = list(zip(range(1, len(marks.labels) + 1), marks.labels, carried.gaps, strict=True))
        table = Table(["Number", "Label", "From the source's shape, mm"], rows, "Landmarks")
    else:
        colourings = [Colouring(name, values) for name, values in arrays.items()]
        table = _regions(carried)
    first = sorted(carried.subjects, key=lambda each: each.name != carried.source)
    views = [
        shape_view(e.name, e.points, cells_of(e, carried.mean.cells), (), colourings, wide=False)
        for e in [Member("Mean", carried.mean.points), *first[: MOST_DRAWN - 1]]
    ]
    sections = [Section("On the mean and the first subjects", "", views)]
    sections += [Section("Figures", "", [table])] * bool(table.rows)
    title = "Carried landmarks" if marks else "Carried regions"
    return Page(title, " ".join(_summary(carried)), {"Subjects": len(carried.subjects)}, sections)

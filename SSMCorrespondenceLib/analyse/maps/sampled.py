"""Maps that are read from files: a scan, an array on the input meshes, or a table."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...geometry.measures import outward_normals
from ...io import formats
from ...io.meshes.annotations import ANNOTATED_MESHES, read_annotated_mesh
from ...io.names import listing
from ...io.tables.numbers import parse_numbers
from ...io.tables.reader import read_table
from ...io.volumes.scans import read_scan
from ...preprocess.appearance import Window, voxel_spacing, within
from ...shapes import Array
from ..statistics.covariates import match_rows
from ..transfer.label_transfer import transfer_mesh_values
from . import tuning
from .request import MapRequest

POINT_COLUMN = "point_{}"


def scan_intensity(request: MapRequest) -> Array:
    """(S, N) each scan's own values, as many mm outside the points as the argument says."""
    try:
        height = float(request.argument or 0)
    except ValueError:
        height = np.nan
    if not np.isfinite(height):
        remedy = "Give mm along the outward normal, as in intensity:-1.5 for just inside."
        raise InputError("map", f'"{request.argument}" is not a distance.', remedy)
    rows = []
    problems: list[Problem] = []
    scans = request.scans()
    for form, member, path in zip(request.forms("Sampling"), request.members, scans, strict=True):
        try:
            scan = read_scan(path, request.model.picture_spacing)
        except InputError as error:
            problems += error.problems
            continue
        points = form.points + height * outward_normals(form.points, form.cells)
        inside = within(scan, points)
        if 1 - inside.mean() > tuning.MOST_OUTSIDE:
            cause = f"Its scan {path.name} covers {inside.mean():.0%} of its points."
            remedy = "Check that the scan is this subject's, and that both have the same origin."
            problems.append(Problem(member.name, cause, remedy))
        # A step of the finest voxel leaves the scan unsmoothed.
        step = float(voxel_spacing(scan).min())
        rows.append(np.where(inside, Window.around(scan, points, step, step)(points), np.nan))
    if problems:
        raise InputError.of(problems)
    return np.array(rows)


def mesh_array(request: MapRequest) -> Array:
    """(S, N) the point array that the argument names, from the nearest of a subject's meshes."""
    name, subjects = request.argument, request.subjects()
    if not name:
        raise InputError("map", "It names no array.", "Give its name, as in array:thickness.")
    if subjects is None:
        cause = "The meshes that it was built from were not found."
        raise InputError("The model", cause, "Give them with --shapes.")
    rows = []
    problems: list[Problem] = []
    for form, subject in zip(request.forms("Sampling"), subjects, strict=True):
        files = [each for each in subject.files if formats.extension(each) in ANNOTATED_MESHES]
        if not files:
            remedy = "Give meshes that hold the array with --shapes, named after the subjects."
            problems.append(Problem(subject.name, "It has no .vtk or .vtp mesh.", remedy))
            continue
        try:
            found = [
                transfer_mesh_values(read_annotated_mesh(e, [name]), form.points) for e in files
            ]
        except InputError as error:
            problems += error.problems
            continue
        gaps = np.array([gap for _, gap in found])
        is_near = gaps.min(0) <= tuning.MOST_GAP_SPACINGS * form.spacing
        if 1 - is_near.mean() > tuning.MOST_OUTSIDE:
            cause = f"Its mesh lies about {np.median(gaps.min(0)):.3g} mm from its points."
            problems.append(Problem(subject.name, cause, "Give the mesh where it was modelled."))
        values = np.array([arrays[name] for arrays, _ in found])
        rows.append(np.where(is_near, values[gaps.argmin(0), np.arange(len(is_near))], np.nan))
    if problems:
        raise InputError.of(problems)
    return np.array(rows)


def table_values(request: MapRequest) -> Array:
    """(S, N) from the CSV file that the argument names, which is laid out as `map` writes it."""
    model, path = request.model, Path(request.argument)
    table, absent, _ = match_rows(model.members, read_table(path))
    names = [each.name for each in request.members]
    if missing := [name for name in names if name in absent]:
        raise InputError(path, f"It has no row for {listing(missing)}.", "Add their values.")
    places = {column: at for at, column in enumerate(table.columns)}
    wanted = [POINT_COLUMN.format(number) for number in range(len(model.mean))]
    if not places.keys() >= set(wanted) or POINT_COLUMN.format(len(wanted)) in places:
        cause = f"Its columns are not {wanted[0]} to {wanted[-1]}, one for each point of the model."
        raise InputError(path, cause, "Lay it out as the values.csv that `map` writes.")
    rows = dict(zip(model.names, table.rows, strict=True))
    return np.array(
        [
            parse_numbers([rows[name][places[e]] for e in wanted], f"{path}, {name}", wanted)
            for name in names
        ]
    )

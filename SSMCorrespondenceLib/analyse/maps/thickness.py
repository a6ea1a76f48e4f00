"""The thickness of each structure, and the gap to its neighbours."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...geometry.subdivision import Subdivision
from ...geometry.thickness import signed_distances, wall_thickness
from ...model.regrouping import NEEDS_STRUCTURES
from ...model.structures import find_structure
from ...shapes import Array
from . import tuning
from .request import MapRequest, measuring_normals


def thickness(request: MapRequest) -> Array:
    """(S, N) mm through the structure that the argument names, or else through every one.

    A point on a shared boundary then measures the structure that is the thinner in the mean, which
    is a wall rather than its cavity.
    """
    mean, cells = request.model.mean, request.model.cells
    if measuring_normals(mean, cells) is None:
        cause = "The model is neither a surface nor a flat outline, so it has no thickness."
        raise InputError("map", cause, "Choose another map.")
    parts = list(cells.by_structure(len(mean)).values())
    if request.argument:
        parts = [parts[find_structure(cells, request.argument)]]
    levels = tuning.THICKNESS_LEVELS if len(cells.triangles) else tuning.THICKNESS_CURVE_LEVELS
    walls = [(numbers, Subdivision.of(own, len(numbers), levels)) for numbers, own in parts]

    def measured(wall: tuple[Array, Subdivision], points: Array, mirrored: bool) -> Array:
        numbers, finer = wall
        joins = finer.cells.wound(mirrored)
        return wall_thickness(Form(finer(points[numbers]), joins), len(numbers))

    if cells.welded:
        walls.sort(key=lambda each: -np.median(np.nan_to_num(measured(each, mean, False), nan=1e9)))
    rows = np.full((len(request.members), len(mean)), np.nan)
    for row, form, member in zip(rows, request.forms("Measuring"), request.members, strict=True):
        for wall in walls:
            row[wall[0]] = measured(wall, form.points, member.mirrored)
        row *= request.scale(member)
    return rows


def gap(request: MapRequest) -> Array:
    """(S, N) mm to the structure that the argument names, or else to the nearest other one.

    It is zero on a shared boundary, and negative inside the other structure.
    """
    cells, count = request.model.cells, len(request.model.mean)
    if len(cells.names) < 2:
        raise InputError("map", "The model has only one structure, so no gap.", NEEDS_STRUCTURES)
    parts = [numbers for numbers, _ in cells.by_structure(count).values()]
    shared = np.bincount(np.concatenate(parts)) > 1
    targets = [find_structure(cells, request.argument)] if request.argument else range(len(parts))
    rows = np.full((len(request.members), count), np.nan)
    for row, form, member in zip(rows, request.forms("Measuring"), request.members, strict=True):
        structures = form.structures()
        for target in targets:
            row[parts[target][shared[parts[target]]]] = 0
            others = np.setdiff1d(np.flatnonzero(row != 0), parts[target])
            distances = signed_distances(structures[target], form.points[others])
            row[others] = np.fmin(row[others], distances)
        row *= request.scale(member)
    return rows

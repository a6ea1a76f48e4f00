"""The last moves of points on structures that touch: onto the subject, and clear of each other.

Where a subject lacks a horn or a wall that the template has, both its faces land on one surface.
They are left a thin gap apart, so that no structure passes through another or turns inside out.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...geometry.closest import locate_closest
from ...geometry.crossings import crossing_triangles
from ...geometry.measures import area_vectors, lengths, unit, vertex_normals
from ...geometry.welding import Welding
from ...shapes import Array
from . import tuning


def separated(points: Array, welding: Welding, spacing: float) -> tuple[Array, int]:
    """Distinct (N, 3) points with their faults smoothed away, and how many triangles keep one.

    The `welding`'s triangles must be wound outward on them, and they lie about `spacing` apart.
    """
    triangles, sheets, average = welding.welded[0], welding.sheets, welding.averaging
    points = points.copy()
    moved = np.ones(len(points), bool)
    for done in range(tuning.MOST_LIFTING_ROUNDS + 1):
        for own, belongs in sheets:
            _keep_clear(points, moved, triangles[own], belongs, spacing)
        among = np.asarray(moved[triangles].any(1)) if done else None
        faulty = crossing_triangles(points, triangles, among)
        for own, _ in sheets:
            faulty[own] |= _folded(points, triangles[own])
        moved = np.isin(np.arange(len(points)), triangles[faulty])
        # A fault that lasts needs more room.
        for _ in range(done // tuning.LIFTING_PATIENCE):
            moved = average @ moved > 0
        # An edge so sharp that a structure seems folded there is no fault, but is blunted a little.
        if done < tuning.BLUNTING_ROUNDS:
            corners = welding.ties[welding.cells[_folded(points[welding.ties], welding.cells)]]
            moved[corners] = True
        if not moved.any() or done == tuning.MOST_LIFTING_ROUNDS:
            break
        for _ in range(2):
            points[moved] = average[moved] @ points
    return points, int(faulty.sum())


def _folded(vertices: Array, cells: Array) -> Array:
    """(U,) whether a triangle faces against the surface of these `cells` at its corners."""
    around = vertex_normals(vertices, cells)[cells].sum(1)
    return np.einsum("td,td->t", area_vectors(vertices, cells), around) <= 0


def _keep_clear(points: Array, asked: Array, sheet: Array, belongs: Array, spacing: float) -> None:
    """Move the (N,) `asked` points that are near a `sheet` towards the side where they belong."""
    reach, numbers = tuning.SEPARATING_REACH * spacing, np.flatnonzero(asked & (belongs != 0))
    gaps = KDTree(points[np.unique(sheet)]).query(points[numbers], distance_upper_bound=reach)[0]
    if not len(numbers := numbers[gaps < reach]):
        return
    feet = locate_closest(points, sheet, points[numbers])
    offsets = points[numbers] - feet.interpolate(sheet, points)
    normals = belongs[numbers, None] * unit(area_vectors(points, sheet[feet.triangle]))
    heights, least = np.einsum("kd,kd->k", offsets, normals), tuning.LEAST_GAP * spacing
    # Beyond the sheet's edge, its normal says nothing of the side.
    above = lengths(offsets) < np.maximum(1.2 * np.abs(heights), least / 2)
    points[numbers] += normals * (above * np.maximum(least - heights, 0))[:, None]

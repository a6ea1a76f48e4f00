"""The last moves of one subject's points: out of any fold, and onto the surface as it was given."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.connectivity import neighbour_average
from ...geometry.measures import lengths
from ...geometry.similarity import MIRROR
from ...shapes import Array, Surface
from ...shapes.channels import POSITION
from . import tuning
from .boundary import closest_on_boundary
from .layout import Layout
from .separation import separated


def lift_folds(values: Array, layout: Layout) -> bool:
    """Smooth away, off the surface, the folds that no sliding undid. True if there were any."""
    # With fewer points than were optimised, a fold comes from their coarseness, not from a cleft.
    rounds = tuning.MOST_LIFTING_ROUNDS if len(layout.cells) >= len(layout.working_cells) else 0
    for done in range(rounds):
        corners = np.unique(layout.cells[layout.template.strain.folded(values[None])[0]])
        if not len(corners):
            return done > 0
        values[corners] = neighbour_average(layout.cells)[corners] @ values
    return rounds > 0


def onto_exact_surface(
    values: Array, exact: Sequence[Surface], layout: Layout, reach: float, mirrored: bool
) -> tuple[Array, int]:
    """The (N, 3) points on each structure's `exact` surface, and how many triangles are folded.

    A point stays where it is if the surface is over `reach` mm away, or if it would cause a fold.
    """
    points = values[:, POSITION]
    feet = points.copy()
    for number, surface in enumerate(exact):
        own = layout.point_structures == number
        feet[own] = locate_closest(surface.vertices, surface.triangles, points[own]).interpolate(
            surface.triangles, surface.vertices
        )
    if welding := layout.welding:
        feet = welding.merging @ np.where(lengths(feet - points)[:, None] < reach, feet, points)
        outward = MIRROR if mirrored else np.eye(3)
        feet, folds = separated(feet @ outward, welding, reach)
        return (feet @ outward)[welding.ties], folds
    tolerated = layout.template.strain.folded(values[None])[0]
    folds = _step(values, feet, reach, layout, tolerated)
    if not len(edge := layout.template.on_boundary):
        return points, folds
    feet = points.copy()
    for number, surface in enumerate(exact):
        own = edge[layout.point_structures[edge] == number]
        feet[own] = closest_on_boundary(surface, feet[own])[0]
    return points, _step(values, feet, tuning.OUTLINE_REACH * reach, layout, tolerated)


def _step(values: Array, goals: Array, reach: float, layout: Layout, tolerated: Array) -> int:
    """Move the points that are within `reach` of their (N, 3) `goals`. Returns how many folds.

    A point stays if its move would fold a triangle other than the (T,) `tolerated` ones.
    """
    before = values[:, POSITION].copy()
    stepping = lengths(goals - before) < reach
    while True:
        values[:, POSITION] = np.where(stepping[:, None], goals, before)
        folded = layout.template.strain.folded(values[None])[0]
        if not (folded & ~tolerated).any():
            return int(folded.sum())
        stepping[layout.cells[folded & ~tolerated]] = False

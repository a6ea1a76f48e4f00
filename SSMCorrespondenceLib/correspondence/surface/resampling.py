"""From optimised points to a member: the asked-for points, on the exact surface, measured."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.connectivity import neighbour_average
from ...geometry.measures import lengths, rms_log_stretch
from ...options import BASELINES, Options
from ...preprocess.surface.fidelity import measure_fidelity
from ...shapes import Array, Cells
from ...shapes.channels import POSITION
from ...shapes.member import Member
from ...shapes.member_measures import measures_by_structure
from ..domain import Resampled
from . import tuning
from .boundary import closest_on_boundary, opening_miss
from .layout import Layout
from .preparation import PreparedSurface
from .sliding import SurfacePoints
from .start import InitialCorrespondence, place_points
from .template import REST_SHAPE
from .untangle import untangle

_BRIDGED = (
    "The mesh passes over narrow clefts instead of entering them. Use more points if they matter."
)


def resample(
    task: tuple[PreparedSurface, InitialCorrespondence], layout: Layout, options: Options
) -> Resampled:
    subject, initial = task
    guarded = options.guards and options.method not in BASELINES
    values = _place(layout, initial, guarded).values[0].astype(float)
    lifted = guarded and _lift_folds(values, layout)
    notes = (*subject.notes, _BRIDGED) if lifted or initial.wrapped else subject.notes
    frame = initial.feature_mesh.frame
    values = initial.feature_mesh.in_own_frame(values, layout.point_parts)
    reach = layout.working_template.spacing / frame.scale
    points, folds = _on_exact_surface(values, subject, layout, reach)
    outward = layout.cells[:, ::-1] if frame.mirrored else layout.cells
    by_structure = {}
    for number, (name, original) in enumerate(subject.originals.items()):
        cells = outward[layout.point_structures[outward[:, 0]] == number]
        closed = not np.isin(cells, layout.template.on_boundary).any()
        by_structure[name] = measure_fidelity(
            original, subject.exact[number], points, cells, closed
        )
        if not closed and (miss := opening_miss(subject.exact[number], points, cells)):
            by_structure[name]["opening_miss_mm"] = miss
    measures = {
        **measures_by_structure(by_structure),
        "distortion": rms_log_stretch(points, layout.template.mean, Cells(layout.cells).edges),
        "folds": folds,
        "pose_margin": subject.pose_margin,
    }
    return Resampled(
        Member(
            "", points, frame.mirrored, measures=measures, notes=notes, warnings=subject.warnings
        )
    )


def _place(layout: Layout, initial: InitialCorrespondence, guarded: bool) -> SurfacePoints:
    """The model's points on one subject, untangled if `guarded`."""
    placement = place_points([replace(initial, sphere=None)])
    if guarded:
        rest = layout.atlas.calibration[REST_SHAPE]
        placement = untangle(placement, layout.working_template, rest)
    if layout.locations is None:
        return placement
    placement = placement.carried(layout.working_cells, layout.locations)
    rest = layout.template.strain.rest_shape(layout.mean[None])
    return untangle(placement, layout.template, rest) if guarded else placement


def _lift_folds(values: Array, layout: Layout) -> bool:
    """Smooth away, off the surface, the folds that no sliding undid. True if there were any."""
    # With fewer points than were optimised, a fold comes from their coarseness, not from a cleft.
    rounds = tuning.MOST_LIFTING_ROUNDS if len(layout.cells) >= len(layout.working_cells) else 0
    for done in range(rounds):
        corners = np.unique(layout.cells[layout.template.strain.folded(values[None])[0]])
        if not len(corners):
            return done > 0
        values[corners] = neighbour_average(layout.cells)[corners] @ values
    return rounds > 0


def _on_exact_surface(
    values: Array, subject: PreparedSurface, layout: Layout, reach: float
) -> tuple[Array, int]:
    """Points within `reach` mm step onto the surface as it was given, unless that folds them."""
    strain, slid = layout.template.strain, values[:, POSITION].copy()
    tolerated = strain.folded(values[None])[0]
    feet = slid.copy()
    for number, surface in enumerate(subject.exact):
        own = layout.point_structures == number
        feet[own] = locate_closest(surface.vertices, surface.triangles, slid[own]).interpolate(
            surface.triangles, surface.vertices
        )
    _step(values, feet, reach, layout, tolerated)
    edge, feet = layout.template.on_boundary, values[:, POSITION].copy()
    for number, surface in enumerate(subject.exact):
        own = edge[layout.point_structures[edge] == number]
        feet[own] = closest_on_boundary(surface, feet[own])[0]
    return values[:, POSITION], _step(values, feet, tuning.OUTLINE_REACH * reach, layout, tolerated)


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

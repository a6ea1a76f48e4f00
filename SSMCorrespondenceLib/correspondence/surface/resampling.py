"""From optimised points to a member: the asked-for points, on the exact surface, measured."""

from __future__ import annotations

import numpy as np

from ...geometry.measures import rms_log_stretch
from ...options import BASELINES, Options
from ...preprocess.surface.fidelity import measure_fidelity
from ...shapes import Cells
from ...shapes.member import Member
from ...shapes.member_measures import measures_by_structure
from ..domain import Resampled
from .boundary import opening_miss
from .initial import InitialCorrespondence, place_points
from .layout import Layout
from .preparation import PreparedSurface
from .projection import lift_folds, onto_exact_surface
from .sliding import SurfacePoints
from .template import REST_SHAPE
from .untangle import untangle

_BRIDGED = (
    "The mesh passes over narrow clefts instead of entering them. Use more points if they matter."
)


def resample(
    task: tuple[PreparedSurface, InitialCorrespondence], layout: Layout, options: Options
) -> Resampled:
    subject, initial = task
    guarded = options.guards and options.method not in BASELINES and not layout.welding
    values = _place(layout, initial, guarded).values[0].astype(float)
    lifted = guarded and lift_folds(values, layout)
    bridged = lifted or (initial.wrapped and not layout.welding)
    notes = (*subject.notes, *[_BRIDGED] * bridged)
    frame = initial.feature_mesh.frame
    values = initial.feature_mesh.in_own_frame(values, layout.point_parts)
    reach = layout.working_template.spacing / frame.scale
    points, folds = onto_exact_surface(values, subject.exact, layout, reach, frame.mirrored)
    outward = layout.cells[:, ::-1] if frame.mirrored else layout.cells
    by_structure = {}
    for number, (name, original) in enumerate(subject.originals.items()):
        cells = outward[layout.point_structures[outward[:, 0]] == number]
        closed = not np.isin(cells, layout.template.on_boundary).any()
        by_structure[name] = measure_fidelity(
            original,
            subject.exact[number],
            points,
            cells,
            closed,
            outward if layout.welding else None,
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
            "",
            layout.distinct(points),
            frame.mirrored,
            measures=measures,
            notes=notes,
            warnings=subject.warnings,
        )
    )


def _place(layout: Layout, initial: InitialCorrespondence, guarded: bool) -> SurfacePoints:
    """The model's points on one subject, untangled if `guarded`."""
    placement = place_points([initial])
    if guarded:
        rest = layout.atlas.calibration[REST_SHAPE]
        placement = untangle(placement, layout.working_template, rest)
    if layout.locations is None:
        return placement
    placement = placement.carried(layout.working_cells, layout.locations)
    rest = layout.template.strain.rest_shape(layout.mean[None])
    return untangle(placement, layout.template, rest) if guarded else placement

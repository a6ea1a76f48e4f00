"""What a cohort of outlines needs before and after its optimisation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...options import BASELINES, OUTLINE_POINTS, Options
from ...preprocess.curve.outline import Planes
from ...preprocess.pose.contours import most_typical, orient
from ...preprocess.pose.sides import shown_side
from ...runtime.workers import Workers
from ...shapes.record import BuildRecord
from ..cost import Atlas
from ..descent import Schedule
from ..domain import Resampled
from . import tuning
from .frozen import FrozenOutlines, is_two_faced, searched_reflections
from .layout import Layout
from .nodes import Nodes
from .preparation import PreparedOutline
from .probing import Search
from .start import OutlineStart
from .template import CurveTemplate

_REASONS = {
    "closed": "The outlines are closed.",
    "fixed": "The outlines are open, and their ends correspond.",
    "free": "The outlines are open, and their ends were free to slide.",
}


class OutlineCohort(OutlineStart):
    """Posed outlines with a first correspondence: the curves' `GroupwiseStart`."""

    def __init__(
        self,
        subjects: Sequence[PreparedOutline],
        ends: Sequence[str],
        options: Options,
        master: int | None,
    ) -> None:
        planes = self._planes = Planes.of([each.outline for each in subjects])
        outlines = [planes.laid(each.outline) for each in subjects]
        side = self._side = shown_side([each.side for each in subjects], options)
        ranks = [(each.side == side, each.outline.landmarks is not None) for each in subjects]
        eligible = [each == max(ranks) for each in ranks]
        found = self._orientation = orient(
            outlines,
            [searched_reflections(each.side, side, planes, options) for each in subjects],
            most_typical(outlines, eligible) if master is None else master,
            two_faced=is_two_faced(planes),
            kept=options.orientation == "keep",
        )
        if options.method in BASELINES:
            ends = [end.replace("free", "fixed") for end in ends]
        shares = np.mean([each.shares for each in outlines], 0)
        layout = self._layout = Layout.of(ends, shares, options.points or OUTLINE_POINTS)
        posed = map(PreparedOutline.posed, subjects, outlines, found.contour_poses, found.choices)
        anchors = None if master is None else layout.parameterisation.start
        super().__init__(
            list(posed), found.contour_poses, layout, found.target.exemplar, anchors, options
        )
        self.schedules: Sequence[Schedule] = (
            Search() if options.optimiser == "search" else tuning.DESCENT,
        )

    def refine(self, placement: Nodes, template: CurveTemplate) -> tuple[Nodes, CurveTemplate]:
        return placement, template

    def finish(
        self, placement: Nodes, template: CurveTemplate, atlas: Atlas, workers: Workers
    ) -> tuple[FrozenOutlines, list[Resampled], BuildRecord]:
        layout, orientation = self._layout, self._orientation
        shapes = [
            each.outline.working(layout.on(each.outline, layout.among(places)))
            for each, places in zip(self.subjects, placement.places, strict=True)
        ]
        closest = self.options.method == "closest"
        frozen = FrozenOutlines(
            layout,
            self._planes,
            orientation.mirror_rule,
            orientation.prior,
            self._side,
            orientation.target,
            shapes[orientation.reference] if closest else np.mean(shapes, 0),
            placement.places[orientation.reference],
            atlas,
        )
        reason = " ".join(_REASONS[end] for end in dict.fromkeys(layout.ends))
        return frozen, frozen.resample(self, placement), {"domain": "curve", "reason": reason}

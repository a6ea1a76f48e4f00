"""A cohort of up to a hundred outlines, brought into correspondence all at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...options import BASELINES, OUTLINE_POINTS, Options
from ...preprocess.curve.outline import Planes
from ...preprocess.pose.contours import Orientation, most_typical, orient
from ...preprocess.pose.sides import shown_side
from ...progress import Progress
from ..probing import PASSES
from .curve_atlas import CurveAtlas
from .curve_descent import LEVELS
from .curves import CurveProblem
from .joining import FrozenOutlines, Placed, Trail, first_nodes, reflections_of, turns_over
from .nodes import Nodes
from .preparation import Prepared, guides_of, shared_out
from .resampling import Layout

# More nodes add time but no correspondence. The model's points are placed among them.
_GAPS, _LEAST_GAPS = 128, 16


@dataclass(frozen=True, eq=False)
class Posed:
    """The `subjects` as their `orientation` lays them, and the `side` that they are then on."""

    subjects: list[Prepared]
    planes: Planes
    orientation: Orientation
    side: str | None
    layout: Layout

    @classmethod
    def of(
        cls, subjects: Sequence[Prepared], ends: Sequence[str], options: Options, master: int | None
    ) -> Posed:
        planes = Planes.of([each.outline for each in subjects])
        outlines = [planes.laid(each.outline) for each in subjects]
        sides = [each.side for each in subjects]
        side = shown_side(sides, options)
        standing = [(each.side == side, each.outline.landmarks is not None) for each in subjects]
        eligible = [each == max(standing) for each in standing]
        reference = most_typical(outlines, eligible) if master is None else master
        reflections = [
            (False, True) if turns_over(planes) else reflections_of(s, side, options) for s in sides
        ]
        orientation = orient(
            outlines,
            reflections,
            reference,
            two_faced=turns_over(planes),
            kept=options.orientation == "keep",
        )
        laid = [
            subject.posed(contour_pose.applied(outline), choice)
            for subject, contour_pose, outline, choice in zip(
                subjects, orientation.contour_poses, outlines, orientation.choices, strict=True
            )
        ]
        shares = np.mean([each.shares for each in outlines], 0)
        if options.method in BASELINES:
            ends = [end.replace("free", "fixed") for end in ends]
        layout = Layout(
            tuple(ends),
            shared_out(_GAPS + _LEAST_GAPS * (len(ends) - 1), shares, _LEAST_GAPS),
            shared_out(options.points or OUTLINE_POINTS, shares, 3),
        )
        return cls(laid, planes, orientation, side, layout)


def together(
    posed: Posed, options: Options, master: int | None, progress: Progress
) -> tuple[list[Placed], FrozenOutlines, dict[str, Any]]:
    """The members in order, what a newcomer needs to join them, and the convergence."""
    layout, orientation = posed.layout, posed.orientation
    outlines = [each.outline for each in posed.subjects]
    anchors = None if master is None else layout.parameterisation.start
    nodes = first_nodes(outlines, layout.parameterisation, orientation.target, anchors, options)
    trail, atlas = Trail(nodes), None
    convergence: dict[str, list[float]] = {"cost": [], "level": []}
    searching = options.optimiser == "search"
    total = PASSES if searching else len(LEVELS)

    def watch(level: int, current: Nodes, cost: float) -> None:
        if searching or level not in convergence["level"]:
            progress("Optimising", len(convergence["cost"]) if searching else level, total)
        trail(level, current, cost)
        convergence["cost"].append(cost)
        convergence["level"].append(level)

    if options.method not in BASELINES:
        problem = CurveProblem(layout.parameterisation, options, guides_of(outlines, 2), master)
        nodes = problem.solve(nodes, watch)
        atlas = CurveAtlas.of(nodes, problem)
        progress("Optimising", total, total)
    shapes = [
        outline.working(layout.on(outline, layout.among(places)))
        for outline, places in zip(outlines, nodes.places, strict=True)
    ]
    typical = shapes[orientation.reference]
    template = typical if options.method == "closest" else np.mean(shapes, 0)
    frozen = FrozenOutlines(
        layout,
        posed.planes,
        orientation.mirror_rule,
        orientation.prior,
        posed.side,
        orientation.target,
        template,
        nodes.places[orientation.reference],
        atlas,
    )
    done = zip(
        posed.subjects, orientation.contour_poses, nodes.places, trail.histories, strict=True
    )
    return [frozen.placed(*each, options) for each in done], frozen, convergence

"""A finished cohort of outlines: what its model file keeps, and how new subjects start on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...options import Options
from ...preprocess.curve.outline import Planes
from ...preprocess.pose.contour_search import ContourPose, ContourSamples, search_contour_poses
from ...preprocess.pose.contours import MirrorRule
from ...preprocess.pose.prior import PosePrior
from ...preprocess.pose.sides import allowed_reflections
from ...shapes import Array, Cells
from ...shapes.record import BuildRecord
from ..cost import Atlas
from ..domain import Resampled
from . import tuning
from .layout import Layout
from .nodes import Nodes
from .preparation import PreparedOutline
from .resampling import closest_places, resample
from .start import OutlineStart
from .template import ANATOMY_WEIGHT

_PREFIX = "curve/"
_MISFIT = "It matches the others poorly however it is laid; check the order of its points."


@dataclass(frozen=True, eq=False)
class FrozenOutlines:
    """The curves' `Frozen`.

    Attributes:
        layout: of the nodes and the model's points.
        planes: how the cohort lay in space.
        mirror_rule, prior: what it showed about side and pose.
        side: that all subjects were brought to, if it is known.
        target: what a new subject is posed on.
        usual_shape: (points, 3) in the target's frame.
        exemplar_places: (N,) of the nodes on the target's exemplar.
        atlas: a model of release 0.1.0 has none if its method optimised nothing.
    """

    layout: Layout
    planes: Planes
    mirror_rule: MirrorRule
    prior: PosePrior
    side: str | None
    target: ContourSamples
    usual_shape: Array
    exemplar_places: Array
    atlas: Atlas | None

    @property
    def shared(self) -> tuple[str, ...]:
        return self.layout.ends

    @property
    def structure_count(self) -> int:
        return len(self.layout.ends)

    @property
    def cells(self) -> Cells:
        return self.layout.cells

    def record(self) -> BuildRecord:
        layout, up, rule = self.layout, self.planes.up, self.mirror_rule
        return {
            "outlines": {
                "layout": {
                    "ends": list(layout.ends),
                    "gaps": list(layout.gaps),
                    "points": list(layout.points),
                },
                "planes": {"up": up and list(up), "parallel": self.planes.parallel},
                "customs": {"usual": rule.usual, "toll": rule.mirroring_cost},
            },
            "pose_prior": self.prior.record(),
            "side": self.side,
        }

    def attachments(self) -> dict[str, Array]:
        arrays = {
            "template": self.usual_shape,
            "anchors": self.exemplar_places,
            "keys": self.target.keys,
            "landmarks": self.target.landmarks,
            "exemplar": self.target.exemplar,
            **(self.atlas.arrays("blend") if self.atlas else {}),
        }
        return {_PREFIX + name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def load(cls, record: BuildRecord, attachments: Mapping[str, Array]) -> FrozenOutlines:
        arrays = {name.removeprefix(_PREFIX): array for name, array in attachments.items()}
        layout, planes, rule = (record["outlines"][key] for key in ("layout", "planes", "customs"))
        return cls(
            Layout(tuple(layout["ends"]), tuple(layout["gaps"]), tuple(layout["points"])),
            Planes(planes["up"] and tuple(planes["up"]), planes["parallel"]),
            MirrorRule(rule["usual"], rule["toll"]),
            PosePrior.of(record),
            record["side"],
            ContourSamples(arrays["keys"], arrays.get("landmarks"), arrays["exemplar"]),
            arrays["template"],
            arrays["anchors"],
            Atlas.from_arrays(arrays, "blend", (ANATOMY_WEIGHT,)) if "modes" in arrays else None,
        )

    def precompute(self) -> None:
        """Nothing is slow enough to be worth sending to the workers."""

    def start(self, subjects: Sequence[PreparedOutline], options: Options) -> NewOutlines:
        return NewOutlines(subjects, self, options)

    def pose(
        self, subject: PreparedOutline, options: Options
    ) -> tuple[PreparedOutline, ContourPose]:
        outline, kept = self.planes.laid(subject.outline), options.orientation == "keep"
        candidates = search_contour_poses(
            ContourSamples.of(outline),
            self.target,
            [end == "closed" for end in self.layout.ends],
            searched_reflections(subject.side, self.side, self.planes, options),
            kept,
        )
        poses, rivals = self.mirror_rule.rivals(candidates, kept)
        choice = rivals.choose(self.prior.for_new_subjects(), np.eye(3))
        return subject.posed(outline, poses[choice.number], choice), poses[choice.number]

    def resample(self, start: OutlineStart, nodes: Nodes) -> list[Resampled]:
        """The subjects of that `start`, once their `nodes` have been optimised."""
        layout, options, results = self.layout, start.options, []
        misfit = max(tuning.MISFIT_RATIO * self.mirror_rule.usual, tuning.LEAST_MISFIT)
        for subject, pose, own, history in zip(
            start.subjects, start.poses, nodes.places, start.histories, strict=True
        ):
            places, mirrored = layout.among(own), pose.mirrored
            if options.method == "closest":
                places = closest_places(layout, subject.outline, self.usual_shape)
            if is_two_faced(self.planes):
                may_mirror = options.mirror == "auto"
                mirrored = allowed_reflections(subject.side, self.side, may_mirror) == (True,)
            member = resample(subject, places, mirrored, layout, self.usual_shape)
            if pose.mismatch > misfit:
                member = replace(member, warnings=(*member.warnings, _MISFIT))
            results.append(Resampled(member, history))
        return results


class NewOutlines(OutlineStart):
    """Outlines posed on a frozen cohort and warped onto it: the curves' `FittingStart`."""

    def __init__(
        self, subjects: Sequence[PreparedOutline], frozen: FrozenOutlines, options: Options
    ) -> None:
        posed, poses = zip(*(frozen.pose(each, options) for each in subjects), strict=True)
        exemplar = frozen.target.exemplar
        super().__init__(posed, poses, frozen.layout, exemplar, frozen.exemplar_places, options)
        self._frozen = frozen

    def finish(self, placement: Nodes) -> list[Resampled]:
        return self._frozen.resample(self, placement)


def is_two_faced(planes: Planes) -> bool:
    """Flat curves in unlike planes may be seen from behind, which is not a mirror image."""
    return planes.up is not None and not planes.parallel


def searched_reflections(
    side: str | None, model_side: str | None, planes: Planes, options: Options
) -> tuple[bool, ...]:
    """Whether the pose search tries an outline as it is (False), reflected (True), or both."""
    if is_two_faced(planes):
        return False, True
    return allowed_reflections(side, model_side, options.mirror == "auto")

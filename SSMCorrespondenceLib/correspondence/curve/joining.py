"""More outlines brought into a correspondence that stays as it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import Problem
from ...model import Member, ShapeModel
from ...options import BASELINES, Options
from ...preprocess.curve.outline import Outline, Planes
from ...preprocess.pose.contour_search import ContourPose, ContourSamples, search_contour_poses
from ...preprocess.pose.contours import MirrorRule
from ...preprocess.pose.prior import PosePrior
from ...preprocess.pose.sides import allowed_reflections
from ...preprocess.reading import OpenedSubject
from ...shapes import Array
from .curve_atlas import CurveAtlas
from .nodes import Nodes, Parameterisation
from .preparation import Prepared, guides_of, prepared, tracings
from .resampling import Layout, finished
from .start import warped_start

_PREFIX = "curve/"
_FOLLOWED_NODES = 16
_MISFIT = "It matches the others poorly however it is laid; check the order of its points."


class Placed(NamedTuple):
    """A member, and the (iterations, nodes) places that some of its nodes passed through."""

    member: Member
    history: Array


class Trail:
    """Follows some of every subject's nodes from equal spacing through an optimisation."""

    def __init__(self, nodes: Nodes) -> None:
        self._every = max(1, nodes.places.shape[1] // _FOLLOWED_NODES)
        even = np.broadcast_to(nodes.parameterisation.start, nodes.places.shape)
        self._places = [even[:, :: self._every].astype(np.float32)]
        self(0, nodes, 0)

    def __call__(self, _level: int, nodes: Nodes, _cost: float) -> None:
        self._places.append(nodes.places[:, :: self._every].astype(np.float32))

    @property
    def histories(self) -> Array:
        """(S, iterations, nodes)."""
        return np.stack(self._places, 1)


@dataclass(frozen=True, eq=False)
class FrozenOutlines:
    """All that a newcomer needs of a cohort.

    `target` is what it is laid on, and `template` (points, 3) the usual shape in the same frame.
    `anchors` (N,) are the places of the nodes on the target's exemplar.
    There is no `atlas` for methods that optimise nothing.
    """

    layout: Layout
    planes: Planes
    mirror_rule: MirrorRule
    prior: PosePrior
    side: str | None
    target: ContourSamples
    template: Array
    anchors: Array
    atlas: CurveAtlas | None

    def record(self) -> dict[str, Any]:
        parts = {
            "layout": asdict(self.layout),
            "planes": asdict(self.planes),
            "customs": asdict(self.mirror_rule),
        }
        outlines = {name: _retyped(part, list) for name, part in parts.items()}
        return {"outlines": outlines, "pose_prior": self.prior.record(), "side": self.side}

    def attachments(self) -> dict[str, Array]:
        arrays = {"template": self.template, "anchors": self.anchors, **vars(self.target)}
        arrays |= vars(self.atlas) if self.atlas else {}
        return {_PREFIX + name: array for name, array in arrays.items() if array is not None}

    @classmethod
    def of(cls, model: ShapeModel) -> FrozenOutlines:
        arrays = {name.removeprefix(_PREFIX): array for name, array in model.attachments.items()}
        record = {name: _retyped(part, tuple) for name, part in model.record["outlines"].items()}
        names = [field.name for field in fields(CurveAtlas)]
        return cls(
            Layout(**record["layout"]),
            Planes(**record["planes"]),
            MirrorRule(record["customs"]["usual"], record["customs"]["toll"]),
            PosePrior.of(model.record),
            model.record["side"],
            ContourSamples(arrays["keys"], arrays.get("landmarks"), arrays["exemplar"]),
            arrays["template"],
            arrays["anchors"],
            CurveAtlas(*(arrays[name] for name in names)) if "modes" in arrays else None,
        )

    def placed(
        self,
        subject: Prepared,
        contour_pose: ContourPose,
        nodes: Array,
        history: Array,
        options: Options,
    ) -> Placed:
        """From the (N,) places of the nodes on a subject that is already posed."""
        layout = self.layout
        places = layout.among(nodes)
        if options.method == "closest":
            places = layout.closest(subject.outline, self.template)
        if contour_pose.mismatch > max(25 * self.mirror_rule.usual, 0.25):
            subject = replace(subject, warnings=(*subject.warnings, _MISFIT))
        mirrored = contour_pose.mirrored
        if turns_over(self.planes):
            mirrored = reflections_of(subject.side, self.side, options) == (True,)
        return Placed(finished(subject, places, mirrored, layout, self.template), history)


def _retyped(values: dict[str, Any], kind: type) -> dict[str, Any]:
    return {k: kind(v) if isinstance(v, list | tuple) else v for k, v in values.items()}


def turns_over(planes: Planes) -> bool:
    """Flat curves that lie anyhow in space may be seen from behind, which is no mirroring."""
    return planes.up is not None and not planes.parallel


def reflections_of(side: str | None, model_side: str | None, options: Options) -> tuple[bool, ...]:
    return allowed_reflections(side, model_side, options.mirror == "auto")


def first_nodes(
    outlines: Sequence[Outline],
    parameterisation: Parameterisation,
    target: ContourSamples,
    anchors: Array | None,
    options: Options,
) -> Nodes:
    """The pure objectives and the baselines start from equal spacing, as in the thesis."""
    if options.method in BASELINES or not options.anatomy:
        return Nodes.on(outlines, parameterisation)
    return Nodes.on(
        outlines,
        parameterisation,
        warped_start(outlines, target.exemplar, parameterisation, anchors),
    )


def joined(
    batch: Sequence[OpenedSubject], frozen: FrozenOutlines, options: Options
) -> list[Placed | Problem]:
    """Each subject in correspondence. A batch shares nothing but the optimiser's step sizes."""
    layout, planes = frozen.layout, frozen.planes
    found = [prepared(each, tracings(each, options), layout.ends, options) for each in batch]
    closed = [end == "closed" for end in layout.ends]
    subjects, contour_poses, kept = [], [], options.orientation == "keep"
    for subject in (each for each in found if isinstance(each, Prepared)):
        outline = planes.laid(subject.outline)
        reflections = (
            (False, True)
            if turns_over(planes)
            else reflections_of(subject.side, frozen.side, options)
        )
        searched = search_contour_poses(
            ContourSamples.of(outline), frozen.target, closed, reflections, kept
        )
        rivals, rival_poses = frozen.mirror_rule.rivals(searched, kept)
        choice = rival_poses.choose(frozen.prior.for_newcomers(), np.eye(3))
        contour_poses.append(rivals[choice.number])
        subjects.append(subject.posed(contour_poses[-1].applied(outline), choice))
    if not subjects:
        return [each for each in found if isinstance(each, Problem)]
    outlines = [each.outline for each in subjects]
    nodes = first_nodes(outlines, layout.parameterisation, frozen.target, frozen.anchors, options)
    trail = Trail(nodes)
    if frozen.atlas:
        nodes = frozen.atlas.slide(nodes, guides_of(outlines, 1), options, trail)
    done = zip(subjects, contour_poses, nodes.places, trail.histories, strict=True)
    return [
        each if isinstance(each, Problem) else frozen.placed(*next(done), options) for each in found
    ]

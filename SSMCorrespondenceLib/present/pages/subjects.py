"""Subjects as a report shows them. A flagged one has its input, its faults and what to do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path, PurePosixPath

from ...analyse.quality.fault_places import locate_faults
from ...analyse.quality.given_shapes import GivenShape, read_given
from ...analyse.quality.verdicts import Verdict
from ...analyse.transfer.surface_files import CHANGED, MISSING, UNKNOWN
from ...geometry.similarity import Similarity, rms_radius
from ...model import Member, ShapeModel
from ...options import Options
from ...shapes import Array
from .. import tuning
from ..report.shape_view import Mark
from ..report.subject_views import InputView, SubjectView
from ..report.words import in_words
from .frames import states_frame

# The scale of an input's distances spans at least this share of its radius. A sound mesh misses by
# a tenth of that.
_NOTABLE_MISS = 0.15
_NOT_SHOWN = {
    UNKNOWN: "Its input is not shown, since the model names no file of its shape.",
    MISSING: (
        "Its input is not shown, since the file was not found. To see it, make the report again "
        "with: ssm-correspondence report MODEL --shapes FOLDER"
    ),
    CHANGED: "Its input is not shown, since the file has changed. Build again to use the new one.",
}


def subject_view(model: ShapeModel, member: Member, landmarks: Array | None = None) -> SubjectView:
    """A member or a new subject in the model's frame, with any (K, 3) `landmarks` of its own."""
    pose = model.whole_pose(member)
    notes = ["It is of the other side, and is mirrored to enter the model."] * member.mirrored
    notes += [f"Routine repairs and notes: {' '.join(member.notes)}"] * bool(member.notes)
    # A mesh that is fitted to a model of scans may lie in any pose.
    has_axes = states_frame(member) or not any(map(states_frame, model.members[:1]))
    points, dots = pose(member.points), None if landmarks is None else pose(landmarks)
    return SubjectView(member.name, points, pose, has_axes, (), member.warnings, notes, dots=dots)


def judged_views(
    model: ShapeModel,
    members: Sequence[Member],
    verdicts: Sequence[Verdict],
    remedy: str,
    options: Options,
    shapes: Sequence[Path] = (),
) -> list[SubjectView]:
    """A view of each of the `members`, with its verdict. The first flagged ones get their inputs.

    The `remedy` is for a flagged subject, whose files go in place of {}. They are read with these
    `options`, and are also looked for among the `shapes`.
    """
    flagged = list(compress(members, (each.flagged for each in verdicts)))[: tuning.MOST_INPUTS]
    if not len(model.cells.edges):
        flagged = []
    vertices = min(tuning.INPUT_VERTICES // max(len(flagged), 1), tuning.MOST_INPUT_VERTICES)
    inputs = dict(zip(flagged, read_given(model, flagged, vertices, options, shapes), strict=True))
    views = []
    for member, verdict in zip(members, verdicts, strict=True):
        view = replace(subject_view(model, member), reasons=verdict.reasons)
        if verdict.flagged:
            given = inputs.get(
                member, f"only the first {tuning.MOST_INPUTS} are" if inputs else None
            )
            names = [PurePosixPath(file.replace("\\", "/")).name for file in member.files]
            todo = remedy.format(in_words(list(dict.fromkeys(names))) or "its shape")
            view = _with_faults(
                replace(view, notes=[todo, *view.notes]), model, member, verdict, given
            )
        views.append(view)
    return views


def _with_faults(
    view: SubjectView,
    model: ShapeModel,
    member: Member,
    verdict: Verdict,
    given: GivenShape | str | None,
) -> SubjectView:
    pose = model.whole_pose(member)
    if isinstance(given, str):
        why = _NOT_SHOWN.get(given, f"Its input is not shown: {given}.")
        view, given = replace(view, notes=[*view.notes, why]), None
    marks = [
        Mark(each.label, pose(each.position), each.normal @ pose.rotation)
        for each in locate_faults(model, member, verdict.faults, given)
    ]
    return replace(view, marks=marks, input=_input_view(given, member, pose) if given else None)


def _input_view(given: GivenShape, member: Member, pose: Similarity) -> InputView:
    notable = _NOTABLE_MISS * float(rms_radius(member.points))
    return InputView(pose(given.form.points), given.form.cells, given.distances, notable)

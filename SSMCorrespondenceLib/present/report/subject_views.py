"""A page's subjects: all in a grid, and one at a time with its input and its faults."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...geometry.measures import outward_normals
from ...geometry.similarity import MIRROR, Similarity, angle_between, unmirrored
from ...shapes import Array, Cells
from ...wording import counted
from .. import tuning
from ..viewing.display import Viewpoint, correspondence_colours
from .packing import Rounded
from .page import NAMES, PALETTE, Badge, Figure
from .shape_view import Colouring, Mark, mesh_spec, view_spec
from .simplifying import simplified


@dataclass(frozen=True, eq=False)
class InputView:
    """A subject as it was given: (V, 3) `points` joined by `cells`, in the model's frame.

    `distances` (V,) are from its mesh in its own mm, positive outside, and NaN where the model does
    not reach. Their scale spans at least ± `notable`, so that a faithful mesh looks pale.
    """

    points: Array
    cells: Cells
    distances: Array
    notable: float


@dataclass(frozen=True, eq=False)
class SubjectView:
    """What is shown of one subject. All positions are in the model's frame.

    Attributes:
        points: (N, 3), or None to draw its maps on the mean.
        pose: what took it into the model's frame, if that is known.
        has_axes: whether its file's axes are of the page's kind. If not, it gets the mean's.
        reasons, notes: sentences that stand out, and those that do not.
        dots: (K, 3) its landmarks.
    """

    name: str
    points: Array | None = None
    pose: Similarity | None = None
    has_axes: bool = True
    badges: Sequence[Badge] = ()
    reasons: Sequence[str] = ()
    notes: Sequence[str] = ()
    marks: Sequence[Mark] = ()
    input: InputView | None = None
    dots: Array | None = None


def subject_figures(
    subjects: Sequence[SubjectView],
    mean: Array,
    cells: Cells,
    colourings: Sequence[Colouring] = (),
    *,
    dot_names: Sequence[str] = (),
    alone: str = "",
) -> list[Figure]:
    """The view of one subject, and the grid. The `subjects` that most need a look come first.

    The `colourings` have (S, N) values, or (N,) that hold for all. Subjects that have points can
    also be coloured by correspondence, and by their distance from the (N, 3) `mean`. In a large
    cohort, the later meshes are simplified. The structure `alone` is shown by itself at first.
    """
    total, subjects = len(subjects), subjects[: tuning.MOST_SUBJECTS]
    whole = max(tuning.WHOLE_POINTS // len(mean), tuning.FEWEST_WHOLE)
    whole = max([whole, *(at + 1 for at, each in enumerate(subjects) if each.input)])
    each_gets = max(
        tuning.SIMPLIFIED_POINTS // max(len(subjects) - whole, 1), tuning.FEWEST_SIMPLIFIED
    )
    meshes = [(np.arange(len(mean)), cells)]
    if len(subjects) > whole and each_gets < len(mean):
        meshes.append(simplified(mean, cells, each_gets))
    viewpoint, has_points = Viewpoint.facing(mean, cells), subjects[0].points is not None
    centre = viewpoint.bounds(mean)[0]
    normals, colours = outward_normals(mean, cells), _colours(mean, cells)
    maps = [np.broadcast_to(each.values, (total, len(mean))) for each in colourings]
    listed = []
    for at, subject in enumerate(subjects):
        level = (len(meshes) - 1) * (at >= whole)
        numbers, size = meshes[level][0], 1 if at >= whole else 2
        offsets = np.empty(0) if subject.points is None else (subject.points - mean)[numbers]
        own = {"mesh": level, "offsets": Rounded(offsets, size)}
        own["maps"] = [Rounded(each[at, numbers]) for each in maps]
        listed.append(own | _subject(subject, centre))
    spec = {
        "subjects": listed,
        "meshes": [
            mesh_spec(own, mean[numbers])
            | {"numbers": numbers, "points": (mean - centre)[numbers].ravel()}
            | {"normals": Rounded(normals[numbers]), "colours": colours[numbers].ravel()}
            for numbers, own in meshes
        ],
        "colourings": [each.legend() for each in colourings],
        "has_points": has_points,
        "dot_names": dot_names,
        "alone": alone,
        "flat": not len(cells.triangles) and not mean[:, 2].any(),
        "view": view_spec(viewpoint),
    }
    inputs = sum(each.input is not None for each in subjects)
    reveals = [NAMES, "their shapes" if has_points else "their maps"]
    reveals += [f"the inputs of {counted(inputs, 'flagged subject')}"] * bool(inputs)
    words = [
        *(e.name for e in colourings),
        *(e for own in subjects for e in (*own.reasons, *own.notes)),
    ]
    caption, hint = "", "Click a subject's name, row, dot or picture to see it here." * (total > 1)
    if all(each.pose and each.has_axes for each in subjects) and not spec["flat"]:
        caption = "It is turned to lie like the mean. The letters give directions in its own file."
    one = Figure("subject", spec, "One subject", caption, True, reveals, words, hint)
    return [one, _grid(subjects, total, bool(colourings or dot_names))] if total > 1 else [one]


def lie_alike(rotations: Array) -> bool:
    """Whether subjects that are aligned by (S, 3, 3) rotations had about the same orientation."""
    degrees = angle_between(unmirrored(rotations), np.eye(3))
    return bool(np.median(degrees) <= tuning.ALIKE_DEGREES)


def _grid(subjects: Sequence[SubjectView], total: int, has_maps: bool) -> Figure:
    poses, caption = [], ""
    if subjects[0].points is not None:
        caption = (
            "Under Correspondence, one colour is one point of the model, and should lie on the "
            "same feature of every subject."
        )
    if rotations := [each.pose.rotation for each in subjects if each.pose]:
        poses = [{"name": "Aligned", "own": False}, {"name": "As given", "own": True}]
        if lie_alike(np.array(rotations)) and not has_maps:
            poses.reverse()
            caption += (
                " As given, a subject that is matched the wrong way round has its colours reversed."
            )
        if any(each.pose and each.pose.mirrored for each in subjects):
            caption += " Subjects of the other side are mirrored here."
    if any(badge.tone == "warning" for each in subjects for badge in each.badges):
        caption += " Those that need a look are framed."
    if total > len(subjects):
        caption += f" The first {len(subjects):,} of {total:,} are shown."
    return Figure("grid", {"poses": poses}, "Every subject", caption.strip(), wide=True)


def _subject(subject: SubjectView, centre: Array) -> dict[str, Any]:
    spec: dict[str, Any] = {
        "name": subject.name,
        "badges": [vars(each) for each in subject.badges],
        "reasons": subject.reasons,
        "notes": subject.notes,
        "marks": [each.spec(centre) for each in subject.marks],
    }
    if pose := subject.pose:
        axes = pose.rotation if subject.has_axes else MIRROR if pose.mirrored else np.eye(3)
        spec["axes"], spec["scale"] = axes.round(4).tolist(), pose.scale
        spec["turn"] = unmirrored(pose.rotation).round(4).tolist()
    if subject.dots is not None:
        spec["dots"] = Rounded(subject.dots - centre)
    if given := subject.input:
        points = given.points - centre
        spec["centre"] = ((points.min(0) + points.max(0)) / 2).tolist()
        spec["input"] = {
            "points": Rounded(points),
            "mesh": mesh_spec(given.cells, points) | {"unwound": True},
            "distances": Rounded(given.distances),
            "colouring": {"limits": (-given.notable, given.notable), "blank": "Not modelled"},
        }
    return spec


def _colours(mean: Array, cells: Cells) -> Array:
    """(N, 3) RGB bytes. An outline has stretches of one colour, whose ends show any slide."""
    if not len(cells.lines):
        return correspondence_colours(mean)
    palette = np.array([list(bytes.fromhex(each[1:])) for each in PALETTE], np.uint8)
    return palette[np.arange(len(mean)) * len(palette) // len(mean)]

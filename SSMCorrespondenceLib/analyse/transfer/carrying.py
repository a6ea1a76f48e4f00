"""Transferring landmarks and labelled regions from one shape to the others by correspondence."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...geometry.form import Form
from ...geometry.measures import lengths, outward_normals
from ...geometry.similarity import Similarity, rms_radius
from ...io import formats
from ...io.meshes.annotations import ANNOTATED_MESHES, read_annotated_mesh, read_annotated_volume
from ...io.names import listing, name_key
from ...io.points.markups import Landmarks, read_landmarks
from ...io.storage.fitted import read_fitted
from ...model import Member, ShapeModel
from ...shapes import Array, Cells
from .label_transfer import transfer_mesh_values, transfer_volume_labels

MEAN = "mean"
# Annotations cannot have been made on the source if their median distance from it exceeds these
# fractions of its radius.
_MOST_LANDMARK_GAP, _MOST_MESH_GAP = 0.25, 0.03
# The same limit for any single landmark. It is generous, since the centre of a ball lies a whole
# radius from its surface.
_MOST_SINGLE_GAP = 1.5
_SAME_SHAPE = 0.005
_NAME_THE_SOURCE = (
    "Name the subject that it was made on with --from, and check its coordinate system."
)


@dataclass(frozen=True, eq=False)
class Carried:
    """Annotations on the `mean` and on each of the `subjects`, carried from the `source`.

    Attributes:
        landmarks: by subject, in its own LPS mm; empty if regions were carried.
        on_mean: the landmarks on the mean.
        gaps: (K,) mm from each landmark to the source's corresponding mesh.
        arrays: (N,) transferred values by name. They hold for every subject's points.
        region_names: the names of segments, by their array and value.
    """

    mean: Form
    source: str
    subjects: tuple[Member, ...]
    marks: Path
    landmarks: Mapping[str, Landmarks] = field(default_factory=dict)
    on_mean: Landmarks | None = None
    gaps: Array = field(default_factory=lambda: np.empty(0))
    arrays: Mapping[str, Array] = field(default_factory=dict)
    region_names: Mapping[tuple[str, int], str] = field(default_factory=dict)


def carry(
    model: ShapeModel,
    marks: str | PathLike[str] | Landmarks,
    source: str | None = None,
    fitted: Iterable[Member | str | PathLike[str]] = (),
    arrays: Sequence[str] = (),
) -> Carried:
    """Take landmarks, a mesh's point `arrays` or a label volume to the members and to `fitted`.

    `source` names the subject that they were made on. Without it, that is the subject after whom
    the file is named, or else the mean. `fitted` holds members, or result folders of `fit`.
    """
    subjects, mean = _subjects(model, fitted), Member(MEAN, model.mean)
    path = Path("landmarks" if isinstance(marks, Landmarks) else marks)
    origin = _source(subjects, source, formats.stem(path)) or mean
    form = Form(origin.points, model.cells.mirrored() if origin.mirrored else model.cells)
    common = Form(model.mean, model.cells), origin.name, subjects, path
    ending, radius = formats.extension(path), float(rms_radius(origin.points))
    where = "the mean" if origin is mean else origin.name
    if ending in formats.VOLUMES + formats.PICTURES:
        # Any subject's labels would overlap the mean, so a wrong source could not be detected
        # later.
        if origin is mean and source is None and name_key(formats.stem(path)) != MEAN:
            cause = "It is not named after a subject of the model, or a fitted one."
            raise InputError(path, cause, f"Say --from SUBJECT, or --from {MEAN}.")
        volume, normals = read_annotated_volume(path), outward_normals(form.points, form.cells)
        labels = {
            k: transfer_volume_labels(v, form.points, normals) for k, v in volume.layers.items()
        }
        if not any(each.any() for each in labels.values()):
            raise InputError(path, f"None of its labels touches {where}.", _NAME_THE_SOURCE)
        return Carried(*common, arrays=labels, region_names=volume.names)
    if ending in ANNOTATED_MESHES:
        values, gaps = transfer_mesh_values(read_annotated_mesh(path, arrays), form.points)
        _check_near(path, where, gaps, max(_MOST_MESH_GAP * radius, form.spacing / 2))
        return Carried(*common, arrays=values)
    if not isinstance(marks, Landmarks) and ending not in formats.LANDMARKS:
        remedy = "Give landmarks (.mrk.json, .fcsv), a mesh (.vtk, .vtp) or a label volume."
        raise InputError(path, "Its format holds neither landmarks nor labelled regions.", remedy)
    given = marks if isinstance(marks, Landmarks) else read_landmarks(path)
    gaps = form.distances(given.points)
    _check_near(path, where, gaps, _MOST_LANDMARK_GAP * radius)
    _check_each_near(path, where, given.labels, gaps, _MOST_SINGLE_GAP * radius)
    if origin is mean and source is None:
        _check_not_a_subject(path, given.points, gaps, subjects, model.cells)
    weights = _interpolation_weights(form, given.points, gaps)
    on_mean, *moved = (
        Landmarks(_transfer_landmarks(given.points, weights, origin, each), given.labels)
        for each in (mean, *subjects)
    )
    return Carried(
        *common, dict(zip((e.name for e in subjects), moved, strict=True)), on_mean, gaps
    )


def _subjects(
    model: ShapeModel, fitted: Iterable[Member | str | PathLike[str]]
) -> tuple[Member, ...]:
    subjects = {name_key(each.name): each for each in model.members}
    for each in fitted:
        members = (
            [each]
            if isinstance(each, Member)
            else [Member(*one) for one in read_fitted(Path(each), model.mean)]
        )
        for member in members:
            namesake = subjects.setdefault(name_key(member.name), member)
            # A member that was fitted again is still one subject.
            gaps = Form(namesake.points, model.cells).distances(member.points)
            if gaps.mean() > _SAME_SHAPE * rms_radius(member.points):
                cause = "Two of the model's and the fitted subjects have this name."
                raise InputError(member.name, cause, "Fit it under another name.")
    return tuple(subjects.values())


def _source(subjects: Sequence[Member], name: str | None, stem: str) -> Member | None:
    """The subject of this `name`, or else of the file's `stem`. None stands for the mean."""
    key = name_key(stem if name is None else name)
    found = next((each for each in subjects if name_key(each.name) == key), None)
    if found is None and name is not None and key != MEAN:
        remedy = f"Give {MEAN}, or one of: {listing([each.name for each in subjects])}."
        raise InputError(name, "No subject has this name.", remedy)
    return found


def _check_near(path: Path, where: str, gaps: Array, limit: float) -> None:
    if (gap := np.median(gaps)) > limit:
        raise InputError(path, f"It lies about {gap:.3g} mm from {where}.", _NAME_THE_SOURCE)


def _check_each_near(
    path: Path, where: str, labels: Sequence[str], gaps: Array, limit: float
) -> None:
    remedy = "Correct it, or remove it if it is not a landmark."
    problems = []
    for at in np.flatnonzero(gaps > limit).tolist():
        name = f'"{labels[at]}"' if labels and labels[at] else at + 1
        cause = f"Landmark {name} lies {gaps[at]:.3g} mm from {where}."
        problems.append(Problem(str(path), cause, remedy))
    if problems:
        raise InputError.of(problems)


def _check_not_a_subject(
    path: Path, marks: Array, gaps: Array, subjects: Sequence[Member], cells: Cells
) -> None:
    """Refuse landmarks that lie much closer to one subject than to the mean.

    The mean lies among its subjects, so being near it does not show that they were placed on it.
    """
    for each in subjects if len(marks) > 2 else ():
        form = Form(each.points, cells)
        if gaps.mean() > 0.1 * form.spacing + 4 * form.distances(marks).mean():
            cause = f"Its landmarks lie on {each.name} rather than on the mean."
            raise InputError(path, cause, f"Say --from {each.name}, or --from {MEAN}.")


def _interpolation_weights(form: Form, marks: Array, gaps: Array) -> Array:
    """(K, N) weights of the points that each landmark moves with.

    A landmark on the surface moves with its triangle. One further off, such as the centre of a
    joint, has no single closest point, so it moves with a distance-weighted average of the points.
    """
    locations, under = form.locations(marks), np.zeros((len(marks), len(form.points)))
    np.add.at(
        under, (np.arange(len(marks))[:, None], form.corners[locations.triangle]), locations.weights
    )
    reach = lengths(marks[:, None] - form.points) + 1e-9 * form.spacing
    around = form.extents * (reach.min(1, keepdims=True) / reach) ** 6
    off_surface = (gaps**2 / (gaps**2 + form.spacing**2))[:, None]
    return (1 - off_surface) * under + off_surface * around / around.sum(1, keepdims=True)


def _transfer_landmarks(marks: Array, weights: Array, source: Member, target: Member) -> Array:
    opposite = source.mirrored != target.mirrored
    pose = Similarity.between(source.points, target.points, mirrored=opposite)
    return pose(marks) + weights @ (target.points - pose(source.points))

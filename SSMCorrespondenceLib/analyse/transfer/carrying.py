"""Transferring landmarks and labelled regions from marked shapes to all the others."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...geometry.form import Form
from ...geometry.measures import outward_normals
from ...geometry.similarity import rms_radius
from ...io import formats
from ...io.files import PathLike, as_paths
from ...io.meshes.annotations import ANNOTATED_MESHES, read_annotated_mesh, read_annotated_volume
from ...io.names import listing, name_key
from ...io.points.landmark_files import SubjectNames, find_landmark_files
from ...io.points.markups import Landmarks, read_point_list
from ...io.points.point_lists import PointList
from ...io.storage.fitted import read_fitted
from ...model import Member, ShapeModel
from ...options import Options, as_names
from ...runtime.workers import Workers, running
from ...shapes import Array
from . import tuning
from .label_transfer import transfer_mesh_values, transfer_volume_labels
from .landmark_transfer import Placement, transfer_landmarks
from .sources import (
    MEAN,
    NAME_THE_SOURCE,
    Source,
    check_not_a_subject,
    described,
    form_of,
    match_sources,
)
from .surface_files import find_surface_files

_REGIONS = (*formats.VOLUMES, *formats.PICTURES, *ANNOTATED_MESHES)


@dataclass(frozen=True, eq=False)
class Carried:
    """Annotations on the `model`'s mean and on each of the `subjects`, carried from the `sources`.

    Attributes:
        sources: the file of each marked subject, or of the mean, by its name.
        marks: the file or folder that was given first.
        landmarks: by subject, in its own LPS mm; empty if regions were carried.
        placements: by subject, how sure each landmark is, and how it was placed.
        on_mean: the landmarks on the mean.
        descriptions: of the landmarks. SlicerMorph marks semi-landmarks there.
        gaps: (K,) mm from each landmark to its source's corresponding mesh; the sources' median.
        arrays: (N,) transferred values by name. They hold for every subject's points.
        region_names: the names of segments, by their array and value.
        warnings: what the user should look at, as sentences.
        shapes: the subjects' own files that were read.
    """

    model: ShapeModel = field(repr=False)
    sources: Mapping[str, Path]
    subjects: tuple[Member, ...]
    marks: Path
    landmarks: Mapping[str, Landmarks] = field(default_factory=dict)
    placements: Mapping[str, Placement] = field(default_factory=dict)
    on_mean: Landmarks | None = None
    descriptions: tuple[str, ...] = ()
    gaps: Array = field(default_factory=lambda: np.empty(0))
    arrays: Mapping[str, Array] = field(default_factory=dict)
    region_names: Mapping[tuple[str, int], str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    shapes: tuple[Path, ...] = ()

    @cached_property
    def mean(self) -> Form:
        return Form(self.model.mean, self.model.cells)

    @property
    def source(self) -> str:
        """The name of the source, or those of several with commas between them."""
        return ", ".join(self.sources)


def carry(
    model: ShapeModel,
    marks: PathLike | Iterable[PathLike] | Landmarks,
    source: str | None = None,
    fitted: PathLike | Iterable[Member | PathLike] = (),
    arrays: Sequence[str] = (),
    *,
    shapes: PathLike | Iterable[PathLike] = (),
    workers: Workers | None = None,
    jobs: int | None = None,
) -> Carried:
    """Take landmarks, a mesh's point `arrays` or a label volume to the members and to `fitted`.

    Args:
        marks: one file, or a folder or list of landmark files that are named after their subjects.
            From several subjects, every other one gets their median.
        source: the subject that a single file was made on. Without it, that is the subject after
            whom the file is named, or else the mean.
        fitted: members, or result folders of `fit`.
        shapes: files or folders that hold the subjects' own meshes or labels, if they have moved.
    """
    subjects, mean = with_fitted(model, fitted), Member(MEAN, model.mean)
    paths = [Path("landmarks")] if isinstance(marks, Landmarks) else as_paths(marks)
    warnings: list[str] = []
    if isinstance(marks, Landmarks) or (len(paths) == 1 and not paths[0].is_dir()):
        origin = _source(subjects, source, formats.stem(paths[0])) or mean
        assumed = origin is mean and source is None and name_key(formats.stem(paths[0])) != MEAN
        if formats.extension(paths[0]) in _REGIONS:
            return _carry_regions(model, paths[0], origin, assumed, subjects, as_names(arrays))
        only = Source(origin, model.cells, paths[0], _point_list(marks, paths[0]))
        sources = match_sources([_loosely_named(only, subjects) if assumed else only])
        if sources[0].member is mean and source is None:
            check_not_a_subject(sources[0], subjects)
    else:
        found, warnings = _several_sources(model, paths, source, subjects, mean)
        sources = match_sources(found)
    recorded = model.record.get("options", {})
    options = Options(
        **{key: recorded[key] for key in ("labels", "separate", "spacing") if key in recorded}
    )
    with running(workers, jobs) as workers:
        # An outline has no finer surface to offer.
        solid = subjects if len(model.cells.triangles) else ()
        files = find_surface_files(solid, as_paths(shapes), paths, workers)
        surfaces = {each.name: own for each, own in zip(solid, files, strict=True)}
        transfer = transfer_landmarks(sources, mean, subjects, surfaces, options, workers)
    _, labels, descriptions, _ = sources[0].listed
    return Carried(
        model,
        {each.member.name: each.file for each in sources},
        subjects,
        paths[0],
        {name: Landmarks(each.points, labels) for name, each in transfer.placements.items()},
        transfer.placements,
        Landmarks(transfer.on_mean, labels),
        descriptions,
        np.nanmedian([each.gaps for each in sources], axis=0),
        warnings=(*warnings, *transfer.warnings),
        shapes=tuple(file for each in files for file in each.files),
    )


def with_fitted(
    model: ShapeModel, fitted: PathLike | Iterable[Member | PathLike]
) -> tuple[Member, ...]:
    """The model's members, and then those that are given, or lie in result folders of `fit`."""
    subjects = {name_key(each.name): each for each in model.members}
    for each in [fitted] if isinstance(fitted, str | os.PathLike) else fitted:
        for member in [each] if isinstance(each, Member) else read_fitted(Path(each), model.mean):
            if (namesake := subjects.setdefault(name_key(member.name), member)) is member:
                continue
            # A member that was fitted again is still one subject.
            gaps = Form(namesake.points, model.cells).distances(member.points)
            if gaps.mean() > tuning.SAME_SHAPE * rms_radius(member.points):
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


def _point_list(marks: object, path: Path) -> PointList:
    if isinstance(marks, Landmarks):
        labels = marks.labels or tuple(str(n + 1) for n in range(len(marks.points)))
        return PointList(np.asarray(marks.points, float), tuple(labels), ("",) * len(labels))
    if path.exists() and formats.extension(path) not in formats.LANDMARKS:
        remedy = "Give landmarks (.mrk.json, .fcsv), a mesh (.vtk, .vtp) or a label volume."
        raise InputError(path, "Its format holds neither landmarks nor labelled regions.", remedy)
    return read_point_list(path)


def _loosely_named(on_mean: Source, subjects: Sequence[Member]) -> Source:
    """The subject whose name is part of the file's, if the landmarks lie nearer it than the mean.

    The name alone is not enough: `tips_2` may well be on the mean, though there is a subject `2`.
    """
    names = SubjectNames([each.name for each in subjects]).match(formats.stem(on_mean.file))[1]
    named = [replace(on_mean, member=each) for each in subjects if each.name in names]
    return min([on_mean, *named], key=lambda each: np.nansum(each.gaps))


def _several_sources(
    model: ShapeModel,
    paths: Sequence[Path],
    source: str | None,
    subjects: Sequence[Member],
    mean: Member,
) -> tuple[list[Source], list[str]]:
    """The marked subjects among these files and folders, and sentences on files passed over."""
    if source is not None:
        cause = "It names the subject of a single file, but a folder or several files were given."
        raise InputError("--from", cause, "Leave it out, and name each file after its subject.")
    members = {each.name: each for each in subjects}
    if any(name_key(formats.stem(file)) == MEAN for file in paths):
        members.setdefault(MEAN, mean)
    files, warnings = find_landmark_files(paths, list(members))
    sources: list[Source] = []
    problems: list[Problem] = []
    for name, file in files.items():
        try:
            sources.append(Source(members[name], model.cells, file, read_point_list(file)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    return sources, warnings


def _carry_regions(
    model: ShapeModel,
    path: Path,
    origin: Member,
    assumed: bool,
    subjects: tuple[Member, ...],
    arrays: Sequence[str],
) -> Carried:
    """`assumed` says that the `origin` is the mean only because no subject was named."""
    form, where = form_of(origin, model.cells), described(origin.name)
    carried = Carried(model, {origin.name: path}, subjects, path)
    if formats.extension(path) in ANNOTATED_MESHES:
        values, gaps = transfer_mesh_values(read_annotated_mesh(path, arrays), form.points)
        limit = max(tuning.MOST_MESH_GAP * float(rms_radius(form.points)), form.spacing / 2)
        if (gap := np.median(gaps)) > limit:
            raise InputError(path, f"It lies about {gap:.3g} mm from {where}.", NAME_THE_SOURCE)
        return replace(carried, arrays=values)
    # Any subject's labels would overlap the mean, so a wrong source could not be detected later.
    if assumed:
        cause = "It is not named after a subject of the model, or a fitted one."
        raise InputError(path, cause, f"Say --from SUBJECT, or --from {MEAN}.")
    volume = read_annotated_volume(path, model.picture_spacing)
    normals = outward_normals(form.points, form.cells)
    labels = {k: transfer_volume_labels(v, form.points, normals) for k, v in volume.layers.items()}
    if not any(each.any() for each in labels.values()):
        raise InputError(path, f"None of its labels touches {where}.", NAME_THE_SOURCE)
    return replace(carried, arrays=labels, region_names=volume.names)

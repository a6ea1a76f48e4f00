"""A new model from the points of another: of one region, or aligned in another way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..analyse.regions.cutting import is_one_sheet, own_points_region, resampled_region
from ..analyse.regions.marking import Mark, MarkedRegion, mark_region
from ..analyse.regions.projection import region_member
from ..analyse.regions.subjects import member_subjects
from ..errors import InputError
from ..geometry.similarity import rms_radius
from ..io.cohorts.reader import CohortLike, as_cohort, cohort_files
from ..model import Member, ShapeModel
from ..model.input_paths import located_model
from ..model.region import Region
from ..model.regrouping import regrouped
from ..options import SURFACE_POINTS, Options
from ..preprocess.units import unit_problems
from ..runtime.workers import Workers, running
from ..shapes import Cells, Subject
from ..wording import counted

# A surface with fewer points than this is no use as a model, or as a base to align on.
_FEWEST_ON_SURFACE = 12
# With fewer of the whole's points than this, a region is under five of their spacings across.
_FEWEST_GUIDING = 25
# What only a model of the whole shapes can use.
_OF_THE_WHOLE = ("appearance", "search/", "node_history")


def remodel(
    model: ShapeModel,
    *,
    region: Mark | Sequence[Mark] = (),
    align_on: Mark | Sequence[Mark] = (),
    align_each: bool = False,
    source: str | None = None,
    patch: str | int | None = None,
    other_side: bool = False,
    points: int | None = None,
    alignment: str | None = None,
    cohort: CohortLike | None = None,
    workers: Workers | None = None,
    jobs: int | None = None,
) -> ShapeModel:
    """Model the same subjects again, with the correspondence that the `model` already has.

    A mark is a file with a plane, a closed curve or a painted patch, or a structure's name. Of a
    plane, the side that its normal points to is meant, and of a curve the smaller side.

    Args:
        region: marks of the part to model.
        align_on: marks of the part to align on.
        align_each: align each structure by itself.
        source: the subject that the files were marked on, or "mean".
        patch: the label, segment or point array that holds a painted patch.
        other_side: take what the marks leave out.
        points: how many points a region of a surface gets.
        alignment: "similarity" or "rigid"; the model's own unless given.
        cohort: the subjects' shapes, if their files are no longer where the model was built.
    """
    part, base = ([e] if isinstance(e, str | PathLike) else list(e) for e in (region, align_on))
    options = Options(alignment=alignment or model.alignment, points=points, align_each=align_each)
    of_marks = {"source": source, "patch": patch, "other_side": other_side or None}
    _check_request(model, part, base, of_marks, {"points": points, "cohort": cohort})
    if options.alignment == "rigid":
        radii = np.array([rms_radius(each.points) for each in model.members])
        if odd := unit_problems(model.names, radii):
            raise InputError.of(odd)
    cohort = None if cohort is None else as_cohort(cohort, model.labels)
    model = located_model(model, None, cohort_files(cohort or ()))
    record: Any = {key: value for key, value in model.record.items() if key != "aligned_on"}
    changed = {"alignment": options.alignment, "align_each": align_each}
    record["options"] = record.get("options", {}) | changed
    anchors = None
    if marks := part or base:
        marked = mark_region(
            model, marks, source, None if patch is None else str(patch), other_side
        )
        files = [Path(each).absolute() for each in marks if Path(each).is_file()]
        read = [*map(str, files), *cohort_files(cohort or ())]
        record["inputs"] = [*record.get("inputs", ()), *read]
        if base:
            anchors = marked.inside
            _check_count(model, int(anchors.sum()), "to align on")
            record["aligned_on"] = f"The subjects are aligned on {_described(marked, model)}."
    model = replace(model, alignment=options.alignment, record=record)
    if part:
        with running(workers, jobs) as workers:
            model = _of_region(model, marked, points, cohort, workers)
    return regrouped(model, align_each, anchors)


def region_members(
    region: Region,
    cells: Cells,
    wholes: Sequence[Member],
    subjects: Sequence[Subject | None],
    options: Options,
    workers: Workers,
) -> list[Member]:
    """Each of the `wholes` with the region's points. One `InputError` names all that fail."""
    work = partial(region_member, region=region.bare, cells=cells, options=options)
    results = workers.map("Finding the region", work, list(zip(wholes, subjects, strict=True)))
    if problems := [p for each in results if isinstance(each, InputError) for p in each.problems]:
        raise InputError.of(problems)
    return [each for each in results if isinstance(each, Member)]


def _of_region(
    model: ShapeModel,
    marked: MarkedRegion,
    points: int | None,
    cohort: Sequence[Subject] | None,
    workers: Workers,
) -> ShapeModel:
    is_surface = marked.canvas.mean.is_surface
    if points is not None and not is_surface:
        cause = "A region of outlines or landmarks keeps the points that they have."
        raise InputError("points", cause, "Leave it out, or build the model with more points.")
    subjects, origin = None, "It has the whole model's own points there."
    if points is not None and not is_one_sheet(marked):
        cause = "Structures that touch within a region keep the points that they share."
        raise InputError("points", cause, "Leave it out, or name one structure with --region too.")
    if is_surface and is_one_sheet(marked) and (marked.drawn or points is not None):
        subjects = member_subjects(model, cohort, required=points is not None)
        origin = (
            "Its points were placed anew on each subject's own surface."
            if subjects
            else f"{origin} The subjects' files were not found; give them as INPUT for more."
        )
    if subjects:
        region, cells = resampled_region(model, marked, points or SURFACE_POINTS)
        if marked.inside.sum() < _FEWEST_GUIDING:
            origin += (
                " Few of the whole model's points say where it lies on each subject, so consider "
                "building that with more --points."
            )
    else:
        region, cells = own_points_region(model, marked.cells, marked.inside)
        _check_count(model, len(region.corners), "to model")
    options = Options(**model.record["options"])
    given: Sequence[Subject | None] = subjects or (None,) * len(model.members)
    members = region_members(region, cells, model.members, given, options, workers)
    record: Any = {key: value for key, value in model.record.items() if key not in _OF_THE_WHOLE}
    record["region"] = f"The model is of {_described(marked, model)}. {origin}"
    kept = {k: v for k, v in model.attachments.items() if not k.startswith(_OF_THE_WHOLE)}
    return ShapeModel.from_members(
        members, cells, model.alignment, record=record, attachments=kept, region=region
    )


def _described(marked: MarkedRegion, model: ShapeModel) -> str:
    count = f"{marked.inside.sum():,} of its {counted(len(model.mean), 'point')}"
    return f"{marked.description}: {marked.share:.1%} of the shape, with {count}"


def _check_request(
    model: ShapeModel,
    part: Sequence[Mark],
    base: Sequence[Mark],
    of_marks: Mapping[str, object],
    of_region: Mapping[str, object],
) -> None:
    if len(model.members) < 2:
        raise InputError("The model", "It holds no cohort.", "Use a model that was built from one.")
    if part and base:
        remedy = "Make the region's model first, and then align that on a part of it."
        raise InputError("align_on", "It cannot be given together with region.", remedy)
    if part and model.region:
        remedy = "Mark the smaller region on the model of the whole shapes."
        raise InputError("The model", "It is already of a region.", remedy)
    unused = {**({} if part or base else of_marks), **({} if part else of_region)}
    for name in (name for name, value in unused.items() if value is not None):
        needed = "--region" if name in of_region else "--region or --align-on"
        raise InputError(name, f"It means nothing without {needed}.", "Leave it out.")


def _check_count(model: ShapeModel, count: int, purpose: str) -> None:
    if count < (_FEWEST_ON_SURFACE if len(model.cells.triangles) else 3):
        cause = f"It holds {counted(count, 'point')} of the model, which is too few {purpose}."
        remedy = "Mark a larger region, or build the model with more --points."
        if purpose == "to model" and len(model.cells.triangles):
            remedy += " Or give the subjects' surfaces as INPUT, so that it gets points of its own."
        raise InputError("The region", cause, remedy)

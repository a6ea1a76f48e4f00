"""A model as a folder that another tool opens, or that can be shared."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from ..analyse.choices import check_choice
from ..analyse.statistics.covariates import saved_covariates
from ..errors import InputError
from ..io.exchange.exported import ExportedSubject, write_covariates
from ..io.exchange.landmarks import write_slicermorph, write_tps
from ..io.exchange.shapeworks import write_project
from ..io.exchange.slicersalt import write_slicersalt
from ..io.exchange.statismo import write_statismo
from ..io.names import listing
from ..io.storage.result_list import holds_model
from ..io.tables.variables import Variable, as_groups, as_numbers, holds_groups, missing_cells
from ..model import ShapeModel
from ..model.anonymising import anonymise
from ..model.input_paths import model_inputs
from ..wording import counted
from .folder.analysis import finish_analysis
from .folder.staging import staged_folder

FORMATS = {
    "shapeworks": "Open project.swproj in ShapeWorks Studio.",
    "statismo": "Read model.h5 with Statismo or Scalismo.",
    "slicersalt": "Open population.csv in SlicerSALT. It names the meshes by their full paths.",
    "slicermorph": "Select the .mrk.json files in SlicerMorph's GPA module.",
    "tps": "The landmarks are in landmarks.tps.",
    "anonymous": (
        "Its model.ssm has no names, covariates or paths. It still holds every subject's shape."
    ),
}
_MOST_GROUPS = 12


def export_model(
    model: ShapeModel, format: str, folder: str | PathLike[str], overwrite: bool = False
) -> list[str]:
    """Write one of `FORMATS`, whole or not at all. Returns sentences on what was written."""
    check_choice("format", format, FORMATS)
    if format != "anonymous" and not (model.rank if format == "statismo" else model.members):
        lacking = "modes" if format == "statismo" else "subjects"
        raise InputError("model", f"It has no {lacking} to export.", "Choose another format.")
    if format == "slicersalt" and not len(model.cells.triangles):
        cause = "It has no triangles, and SlicerSALT works on surfaces."
        raise InputError("model", cause, "Choose shapeworks, slicermorph or tps.")
    if format == "anonymous" and holds_model(Path(folder)):
        _check_not_the_original(Path(folder))
    subjects = _subjects(model)
    counts = f"{counted(len(subjects), 'subject')} with {counted(len(model.mean), 'point')}"
    summary = [f"Exported a model of {counts}.", FORMATS[format]]
    summary += _alignment_notes(model, format)
    with staged_folder(folder, overwrite=overwrite, inputs=model_inputs(model)) as draft:
        if format == "anonymous":
            anonymise(model).save(draft / "model.ssm")
        elif format == "statismo":
            write_statismo(
                draft / "model.h5", model.mean, model.modes, model.variances, model.cells
            )
        elif format == "shapeworks":
            grouping = [each.name for each in _variables(model) if each.groups]
            write_project(draft, subjects, model.cells, grouping)
        elif format == "slicersalt":
            summary += _for_slicersalt(draft, Path(folder), model, subjects)
        else:
            summary += _as_landmarks(draft, format, subjects)
        return finish_analysis(draft, {"format": format}, summary)


def _alignment_notes(model: ShapeModel, format: str) -> list[str]:
    notes = []
    if model.aligns_each and format not in ("anonymous", "statismo"):
        notes.append("Each subject's structures were moved into the cohort's mean pose.")
    if model.cells.welded and format in ("statismo", "shapeworks", "slicersalt"):
        notes.append(
            "The mesh holds each boundary between structures once, so it is not one closed surface."
            " For a tool that needs one, export the model that remodel --region STRUCTURE makes."
        )
    is_anchored = model.grouping and not model.grouping.anchors.all()
    if is_anchored and format in ("slicermorph", "tps"):
        notes.append("That tool will align on all the points, and not on the model's region.")
    return notes


def _check_not_the_original(folder: Path) -> None:
    """Refuse to overwrite a build's folder: its model would be lost, and its cache shared."""
    if not (folder / "result.json").exists():
        cause = "It holds a model with its subjects' names, which this one would replace."
        raise InputError(folder, cause, "Choose a new folder.")


def _for_slicersalt(
    draft: Path, home: Path, model: ShapeModel, subjects: Sequence[ExportedSubject]
) -> list[str]:
    variables = _variables(model)
    sentences = write_slicersalt(draft, home, subjects, model.cells, variables)
    used = {each.name for each in variables}
    if unused := [name for name in subjects[0].covariates if name not in used]:
        sentences.append(
            "These covariates were left out, because they have empty cells, or only one group, "
            f"or too many: {listing(unused)}."
        )
    return sentences


def _as_landmarks(draft: Path, format: str, subjects: Sequence[ExportedSubject]) -> list[str]:
    if format == "tps":
        write_tps(draft / "landmarks.tps", subjects)
    else:
        # SlicerMorph pairs rows with files by order, and sorts the files with capitals first.
        subjects = sorted(subjects, key=lambda each: f"{each.name}.mrk.json")
        write_slicermorph(draft, subjects)
    if subjects[0].covariates:
        write_covariates(draft / "subjects.csv", subjects)
    mirrored = [each.name for each in subjects if each.mirrored]
    return [f"Reflected, so that all are of one side: {listing(mirrored)}."] if mirrored else []


def _subjects(model: ShapeModel) -> list[ExportedSubject]:
    table, subjects = saved_covariates(model), []
    for member, row in zip(model.members, table.rows, strict=True):
        if model.aligns_each:
            # These formats have one transform for a subject, so its joint is straightened first.
            member = replace(member, points=model.whole_pose(member).inverse()(model.align(member)))
        pose, rigid = model.whole_pose(member), np.eye(4)
        rigid[:3] = np.column_stack([pose.rotation.T, pose.shift / pose.scale])
        cells = dict(zip(table.columns, row, strict=True))
        subjects.append(
            ExportedSubject(member.name, member.points, rigid, pose.scale, member.mirrored, cells)
        )
    return subjects


def _variables(model: ShapeModel) -> list[Variable]:
    """The complete covariates that are numbers, or a few groups."""
    table, variables = saved_covariates(model), []
    for name, cells in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        if any(missing_cells(cells)):
            continue
        if not holds_groups(name, cells):
            with suppress(InputError):
                variables.append(as_numbers(name, cells, model.names))
        elif 1 < len((variable := as_groups(name, cells)).groups) <= _MOST_GROUPS:
            variables.append(variable)
    return variables

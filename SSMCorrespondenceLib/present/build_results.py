"""The result folder of a model: its file, points, meshes, tables and report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..analyse.joints.variance import JointVariance, joint_variance
from ..analyse.quality.evaluation import Evaluation, evaluate
from ..analyse.quality.verdicts import Verdict, judge
from ..analyse.regions.coverage import region_coverage
from ..errors import MissingPackageError
from ..geometry.measures import outward_normals
from ..io.meshes.writer import write_mesh
from ..io.points.particles import write_particles
from ..io.storage.paths import Paths
from ..io.tables.writer import write_json
from ..model import Member, ShapeModel
from ..model.appearance import appearance_of, has_appearance
from ..model.ica import has_independent_modes, independent_modes
from ..model.input_paths import model_inputs, portable_model
from ..progress import Progress, silent
from ..shapes import Cells
from .folder.analysis import write_report
from .folder.joints import write_point_table, write_poses
from .folder.staging import staged_folder
from .folder.stopwatch import Stopwatch
from .folder.structures import StructureMeshes
from .folder.tables import summary, write_scores, write_subjects
from .folder.transforms import transform_file, write_transforms
from .pages.build import model_page
from .viewing.appearance import appearance_arrays

MODE_MESHES = 10
_KINDS_OF_MODE = ("modes", "ica", "appearance")


@dataclass(frozen=True)
class Results:
    """The model's evaluation and verdicts, whether a `report` was written, and if not, why.

    `joint` splits the variance of several structures into shape and pose.
    """

    evaluation: Evaluation
    verdicts: tuple[Verdict, ...]
    report: bool
    notes: tuple[str, ...]
    joint: JointVariance | None = None


def write_results(
    model: ShapeModel,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
    stopwatch: Stopwatch | None = None,
) -> Results:
    """Write everything that docs/results.md lists, whole or not at all.

    `overwrite` replaces an earlier result, but never the model's input files, other `inputs` or
    the user's own files. A `stopwatch` that was the build's progress callback adds its times.
    """
    with staged_folder(
        folder, overwrite=overwrite, inputs=[*inputs, *model_inputs(model)]
    ) as draft:
        return write_result_files(model, draft, Path(folder), report, stopwatch)


def write_result_files(
    located: ShapeModel,
    draft: Path,
    home: Path,
    report: bool = True,
    stopwatch: Stopwatch | None = None,
) -> Results:
    """Fill the draft of a `staged_folder`, beside a command's own files.

    The paths of the model's inputs are stored as they lead from `home`.
    """
    model, stopwatch = portable_model(located, home), stopwatch or Stopwatch()
    stopwatch("Evaluating", 0, 1)
    evaluation = evaluate(model)
    verdicts, joint = judge(model, evaluation), joint_variance(model)
    stopwatch("Evaluating", 1, 1)
    stopwatch("Writing", 0, len(model.members))
    model.save(draft / "model.ssm")
    write_mesh(draft / "mean.vtk", model.mean, model.cells)
    _write_modes(draft, model, "modes")
    independent = independent_modes(model) if has_independent_modes(model) else None
    if independent:
        _write_modes(draft, independent, "ica")
        write_scores(draft / "ica" / "scores.csv", model.names, independent.scores)
    if has_appearance(model):
        _write_appearance(draft, model)
    write_scores(draft / "scores.csv", model.names, model.scores)
    write_subjects(draft / "subjects.csv", model, verdicts)
    _write_parts(draft, model)
    write_members(draft, model.members, model.cells, stopwatch)
    write_transforms(draft, model, model.members)
    notes = []
    if report:
        stopwatch("Reporting", 0, 1)
        try:
            write_report(model_page(located, evaluation, verdicts, independent=independent), draft)
        except MissingPackageError as error:
            later = "Then make it with: ssm-correspondence report MODEL"
            notes.append(f"The report was not made. {error}\n{later}")
        stopwatch("Reporting", 1, 1)
    write_json(
        draft / "summary.json", summary(model, evaluation, verdicts, stopwatch.seconds, joint)
    )
    return Results(evaluation, verdicts, report and not notes, tuple(notes), joint)


def write_members(
    draft: Path, members: Sequence[Member], cells: Cells, progress: Progress = silent
) -> None:
    """Write `points/`, `meshes/` and `structures/`, in the subjects' own LPS mm, facing outward."""
    mirrored, structures = cells.mirrored(), StructureMeshes(draft, cells)
    for done, member in enumerate(members, 1):
        points, mesh = member_files(member.name)
        write_particles(draft / points, member.points)
        write_mesh(draft / mesh, member.points, mirrored if member.mirrored else cells)
        structures.write(member)
        progress("Writing", done, len(members))


def result_names(subjects: Iterable[str]) -> list[str]:
    """The files that a result for these subjects may hold, for `check_folder`."""
    subjects = list(subjects)
    return [
        *("model.ssm", "mean.vtk", "scores.csv", "subjects.csv", "summary.json", "report.html"),
        *("ica/scores.csv", "appearance/mean.vtk"),
        *("poses.csv", "structures.csv", "region.vtk", "aligned_on.vtk"),
        *(_mode_name(kind, mode) for kind in _KINDS_OF_MODE for mode in range(MODE_MESHES)),
        *(name for subject in subjects for name in member_files(subject)),
        *map(transform_file, subjects),
    ]


def _write_modes(draft: Path, model: ShapeModel, kind: str) -> None:
    """Write a mesh of the mean for each leading mode, with its displacement for one SD."""
    normals = outward_normals(model.mean, model.cells)
    for mode, step in enumerate(model.scaled_modes(MODE_MESHES)):
        arrays = {
            "signed_displacement": (step * normals).sum(1),
            "displacement": step,
            "magnitude": np.linalg.norm(step, axis=1),
        }
        write_mesh(draft / _mode_name(kind, mode), model.mean, model.cells, arrays)


def _write_parts(draft: Path, model: ShapeModel) -> None:
    """Write what there is to say of structures, poses and regions."""
    if model.cells.names:
        write_point_table(draft / "structures.csv", "xyz", model.mean, model.cells)
    StructureMeshes(draft, model.cells).write_mean(model.mean)
    write_poses(draft, model, model.members)
    for name, (mean, covered) in region_coverage(model).items():
        write_mesh(draft / f"{name}.vtk", mean.points, mean.cells, {name: covered})


def _write_appearance(draft: Path, model: ShapeModel) -> None:
    appearance = appearance_of(model)
    modes = {_mode_name("appearance", at): step for at, step in enumerate(appearance.modes)}
    for name, profiles in {"appearance/mean.vtk": appearance.mean, **modes}.items():
        write_mesh(draft / name, model.mean, model.cells, appearance_arrays(profiles, appearance))


def member_files(subject: str) -> tuple[str, str]:
    return f"points/{subject}.particles", f"meshes/{subject}.vtk"


def _mode_name(kind: str, mode: int) -> str:
    return f"{kind}/mode_{mode + 1:02}.vtk"

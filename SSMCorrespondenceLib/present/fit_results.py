"""The result folder of `fit`: points and meshes, scores, percentiles, maps and a report."""

from __future__ import annotations

from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from ..analyse.normative.assessment import Assessment, SubjectAssessment
from ..io.storage.fitted import stored_files
from ..io.storage.paths import Paths
from .build_results import write_members
from .folder.analysis import Mesh, finish_analysis
from .folder.joints import write_poses
from .folder.staging import staged_folder
from .folder.subjects import (
    fitted_values,
    warning_sentences,
    write_figures,
)
from .folder.tables import write_scores
from .folder.transforms import write_transforms
from .pages.fit import assessment_page, assessment_summary, ranked, subject_maps, unusual_names


def write_assessment(
    assessment: Assessment,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/fitting.md lists, whole or not at all. Returns the summary."""
    model, members, standings = assessment.model, assessment.members, assessment.standings
    figures = [
        _figures(each) | {"rotation_degrees": model.rotation_degrees(each.member)}
        for each in standings
    ]
    values = fitted_values(model, members, figures, assessment.skipped)
    values["unusual"] = unusual_names(assessment)
    meshes = [_map_mesh(each, model.unit) for each in ranked(assessment)]
    page = partial(assessment_page, assessment) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=[*inputs, *assessment.inputs]) as draft:
        values["files"] = stored_files(members, draft.parent)
        write_members(draft, members, model.cells)
        write_transforms(draft, model, members)
        scores = np.array([each.scores for each in standings])
        write_scores(draft / "scores.csv", [each.name for each in members], scores)
        write_poses(draft, model, members)
        write_figures(draft, members, figures)
        summary = [*assessment_summary(assessment), *warning_sentences(members, assessment.skipped)]
        return finish_analysis(draft, values, summary, meshes, model.cells, page)


def _figures(subject: SubjectAssessment) -> dict[str, Any]:
    peak = subject.peak
    return {
        "percentile": subject.percentile,
        "cohort_distance_mm": subject.distance,
        "whole_percentile": subject.whole_percentile,
        "local_percentile": subject.local_percentile,
        "size_percentile": subject.size_percentile,
        "peak_point": peak,
        "peak_z": subject.z[peak],
        "peak_mm": subject.unexpected[peak],
        # Only yes or no is written. The result may go into a patient's record, which must not name
        # a member of the cohort.
        "twin": subject.twin is not None,
    }


def _map_mesh(subject: SubjectAssessment, unit: str) -> Mesh:
    member, maps = subject.member, subject_maps(subject, unit)
    views = [(f"{member.name}: {own.name}", array, own.unit) for array, own in maps.items()]
    arrays = {array: np.nan_to_num(own.values) for array, own in maps.items()}
    return Mesh(f"maps/{member.name}.vtk", member.points, views, arrays, member.mirrored)

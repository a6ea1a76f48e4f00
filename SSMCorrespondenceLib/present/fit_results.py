"""The result folder of `fit`: points and meshes, scores, percentiles, maps and a report."""

from __future__ import annotations

from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from ..analyse.normative.assessment import UNUSUAL, Assessment, SubjectAssessment
from ..analyse.quality.outliers import FEWEST_SUBJECTS
from ..io.names import listing
from ..io.storage.fitted import stored_files
from ..io.storage.paths import Paths
from ..shapes import Array
from ..wording import counted
from .build_results import write_members
from .folder.analysis import Mesh, finish_analysis
from .folder.joints import write_poses
from .folder.staging import staged_folder
from .folder.subjects import (
    MOST_DRAWN,
    cells_of,
    fitted_values,
    skipped_tables,
    warning_sentences,
    write_figures,
)
from .folder.tables import write_scores
from .folder.transforms import write_transforms
from .report.charts import Series, scatter_chart
from .report.page import Badge, Figure, Number, Page, Section, Table
from .report.shape_view import Colouring, shape_view

_MAPS = {
    "z": ("z score", "SD"),
    "unusual_mm": ("Unusual", "mm"),
    "unexpected_mm": ("Unexpected", "mm"),
    "from_mean_mm": ("From mean", "mm"),
}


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
    values["unusual"] = _unusual(assessment)
    meshes = [_map_mesh(each) for each in _ranked(assessment)]
    page = partial(_page, assessment) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=[*inputs, *assessment.inputs]) as draft:
        values["files"] = stored_files(members, draft.parent)
        write_members(draft, members, model.cells)
        write_transforms(draft, model, members)
        scores = np.array([each.scores for each in standings])
        write_scores(draft / "scores.csv", [each.name for each in members], scores)
        write_poses(draft, model, members)
        write_figures(draft, members, figures)
        summary = [*_summary(assessment), *warning_sentences(members, assessment.skipped)]
        return finish_analysis(draft, values, summary, meshes, model.cells, page)


def _ranked(assessment: Assessment) -> list[SubjectAssessment]:
    return sorted(assessment.standings, key=lambda e: (-np.nan_to_num(e.percentile), -e.distance))


def _unusual(assessment: Assessment) -> list[str]:
    return [each.member.name for each in _ranked(assessment) if each.percentile > UNUSUAL]


def _figures(subject: SubjectAssessment) -> dict[str, Any]:
    peak = np.abs(subject.z).argmax()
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


def _maps(subject: SubjectAssessment) -> dict[str, Array]:
    unusual = subject.unexpected * (np.abs(subject.z) > subject.z_limit)
    arrays = subject.z, unusual, subject.unexpected, subject.from_mean
    return dict(zip(_MAPS, arrays, strict=True))


def _map_mesh(subject: SubjectAssessment) -> Mesh:
    name = subject.member.name
    views = [(f"{name}: {title}", array, unit) for array, (title, unit) in _MAPS.items()]
    member = subject.member
    return Mesh(f"maps/{name}.vtk", member.points, views, _maps(subject), member.mirrored)


def _summary(assessment: Assessment) -> list[str]:
    standings, size = assessment.standings, len(assessment.model.members)
    sentences = [f"Fitted {counted(len(standings), 'subject')} to a model of {size:,}."]
    if np.isnan([each.percentile for each in standings]).all():
        return [*sentences, f"Percentiles need a model of at least {FEWEST_SUBJECTS} subjects."]
    if len(standings) == 1:
        only = standings[0]
        sentences.append(f"The shape of {only.member.name} is at percentile {only.percentile:.1f}.")
    elif unusual := _unusual(assessment):
        sentences.append(f"Above the {UNUSUAL:.0f}th percentile: {listing(unusual)}.")
    else:
        sentences.append(f"None is above the {UNUSUAL:.0f}th percentile.")
    sentences.append(
        f"Expect {100 - UNUSUAL:.0f} in 100 subjects from the cohort's own population to exceed "
        f"percentile {UNUSUAL:.0f}."
    )
    if twins := [each.member.name for each in standings if each.twin]:
        sentences.append(
            f"Nearly the same as a member, who was left out of the comparison: {listing(twins)}."
        )
    return sentences


def _page(assessment: Assessment) -> Page:
    ranked, model = _ranked(assessment), assessment.model
    header = [
        "Subject",
        "Shape",
        "Percentile",
        "Whole",
        "Local",
        "Size",
        "Distance, mm",
        "Peak, mm",
    ]
    text = (
        "A percentile says how many in 100 new subjects from the cohort's population would be "
        "less unusual. Whole ranks the distance of the whole shape from the cohort, Local ranks "
        "its most unusual place, and Percentile combines the two."
    )
    table = Table([*header, "Mirrored"], [_row(each) for each in ranked])
    about_maps = (
        "Red lies further out than the rest of the shape leads one to expect, and blue further in. "
        "Every subject's maps are in the maps folder."
    )
    maps = [_map_view(assessment, each) for each in ranked[:MOST_DRAWN]]
    facts = {
        "Fitted": len(ranked),
        "Unusual": len(_unusual(assessment)),
        "Subjects in the model": len(model.members),
    }
    sections = [
        Section("Subjects", text, [table, *skipped_tables(assessment.skipped)]),
        Section("Where the most unusual differ", about_maps, maps),
    ]
    if model.rank > 1:
        scores = np.array([each.scores for each in ranked])
        # The scores are sorted, because the members' order would reveal who is who.
        cohort = model.scores[np.argsort(model.scores[:, 0])]
        series = [
            Series("Cohort", cohort[:, 0], cohort[:, 1]),
            Series("Fitted", scores[:, 0], scores[:, 1], labels=[e.member.name for e in ranked]),
        ]
        chart = scatter_chart("First two modes", series, "Mode 1, SD", "Mode 2, SD")
        sections.append(Section("Scores", "", [chart]))
    alerts = warning_sentences(assessment.members, assessment.skipped)
    return Page("Fitted subjects", " ".join(_summary(assessment)), facts, sections, alerts)


def _row(each: SubjectAssessment) -> list[object]:
    verdict = Badge("unusual", "warning") if each.percentile > UNUSUAL else Badge("usual", "good")
    verdict = Badge("check", "warning") if each.member.warnings else verdict
    ranks = each.percentile, each.whole_percentile, each.local_percentile, each.size_percentile
    return [
        *(each.member.name, None if np.isnan(each.percentile) else verdict),
        *(Number(rank, ".1f") for rank in ranks),
        *(each.distance, _figures(each)["peak_mm"], each.member.mirrored),
    ]


def _map_view(assessment: Assessment, subject: SubjectAssessment) -> Figure:
    # One scale for every subject, so that an ordinary one looks pale.
    scale = {"z": (-subject.z_limit, subject.z_limit)}
    colourings = [
        Colouring(_MAPS[name][0], values, _MAPS[name][1], True, scale.get(name))
        for name, values in _maps(subject).items()
    ]
    member = subject.member
    caption = f"A place is unusual if it deviates by more than {subject.z_limit:.1f} SD."
    cells = cells_of(member, assessment.model.cells)
    return shape_view(member.name, member.points, cells, (), colourings, caption, wide=False)

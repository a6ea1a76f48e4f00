"""The result folder of `complete`: whole shapes, their uncertainty, and a report."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np

from ..analyse.completion.completer import Completion, Completions
from ..io.points.particles import write_particles
from ..io.storage.paths import Paths
from ..wording import counted
from .build_results import member_files
from .folder.analysis import Mesh, finish_analysis
from .folder.staging import staged_folder
from .folder.structures import StructureMeshes
from .folder.subjects import (
    fitted_values,
    fitting_alerts,
    unused_tables,
    warning_sentences,
    write_figures,
)
from .pages.frames import frame_of
from .pages.methods import methods_section
from .pages.subjects import subject_view
from .report.page import Badge, Number, Page, Section, Table
from .report.shape_view import Colouring
from .report.subject_views import subject_figures
from .report.words import figure

_METHODS = [
    "Each partial shape was matched to the model by iterative closest points, and completed by the "
    "mean of the posterior shape model.",
    "The uncertainty is the error in predicting the same part of each of the model's subjects from "
    "the others, enlarged to allow for mistakes in matching.",
]


def write_completions(
    completions: Completions,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/completion.md lists, whole or not at all. Returns the summary."""
    model, wholes, skipped = completions.model, completions.wholes, completions.skipped
    members, figures = [each.member for each in wholes], [_figures(each) for each in wholes]
    values = fitted_values(model, members, figures, skipped)
    meshes = [_mesh(each, model.unit) for each in wholes]
    summary = [*_summary(completions), *warning_sentences(members, skipped)]
    page = partial(_page, completions) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=[*inputs, *completions.inputs]) as draft:
        structures = StructureMeshes(draft, model.cells)
        for each, mesh in zip(members, meshes, strict=True):
            write_particles(draft / member_files(each.name)[0], each.points)
            structures.write(each, mesh.arrays)
        write_figures(draft, members, figures)
        return finish_analysis(draft, values, summary, meshes, model.cells, page)


def _figures(whole: Completion) -> dict[str, float]:
    added = whole.deviations[~whole.seen]
    return {
        "seen_percent": 100 * whole.seen_share,
        "added_sd_mm": float(added.mean()) if len(added) else np.nan,
        "largest_sd_mm": float(whole.deviations.max()),
    }


def _mesh(whole: Completion, unit: str) -> Mesh:
    name = whole.member.name
    views = [(f"{name}: Uncertainty", "sd_mm", unit), (f"{name}: Added part", "added", "")]
    arrays = {"sd_mm": whole.deviations, "added": ~whole.seen}
    return Mesh(member_files(name)[1], whole.member.points, views, arrays, whole.member.mirrored)


def _summary(completions: Completions) -> list[str]:
    wholes, unit = completions.wholes, completions.model.unit
    added = np.concatenate([each.deviations[~each.seen] for each in wholes])
    share = np.mean([each.seen_share for each in wholes])
    sentences = [f"Completed {counted(len(wholes), 'subject')}; {share:.0%} of the shape was seen."]
    if len(added):
        sentences.append(
            f"The position of the added part has a standard deviation of {figure(added.mean())} "
            f"{unit} on average, and of {figure(added.max())} {unit} at most."
        )
    return sentences


def _page(completions: Completions) -> Page:
    model, unit = completions.model, completions.model.unit
    wholes = sorted(completions.wholes, key=lambda e: (not e.member.warnings, -e.deviations.max()))
    rows = [
        [
            e.member.name,
            Number(e.seen_share, ".0%"),
            *[*_figures(e).values()][1:],
            e.member.mirrored,
        ]
        for e in wholes
    ]
    header = ["Subject", "Seen", f"SD where added, {unit}", f"Largest SD, {unit}", "Mirrored"]
    table = Table(header, rows, remarks=[" ".join(each.member.warnings) for each in wholes])
    seen, deviations = np.array([e.seen for e in wholes]), np.array([e.deviations for e in wholes])
    colourings = [
        Colouring(
            "Uncertainty of the added part",
            np.where(seen, np.nan, deviations),
            f"SD, {unit}",
            blank="Seen",
        ),
        Colouring("Uncertainty everywhere", deviations, f"SD, {unit}"),
    ]
    check = Badge("check", "warning")
    views = [
        replace(subject_view(model, each.member), badges=[check] * bool(each.member.warnings))
        for each in wholes
    ]
    text = (
        "About 19 points in 20 lie within two standard deviations of the true shape, if the "
        "subject is like the model's cohort. What was added is a prediction, not a measurement."
    )
    unused = unused_tables(completions.skipped, completions.passed_over)
    sections = [
        Section("Subjects", "The least certain first.", [table, *unused]),
        Section(
            "What was added", text, subject_figures(views, model.mean, model.cells, colourings)
        ),
        methods_section(model, _METHODS),
    ]
    facts = {"Completed": len(wholes), "Subjects in the model": len(model.members)}
    members = [each.member for each in wholes]
    alerts = fitting_alerts(members, completions.skipped, completions.passed_over)
    who = wholes[0].member.name if len(wholes) == 1 else counted(len(wholes), "subject")
    lead = " ".join(_summary(completions))
    return Page(f"Completed shape of {who}", lead, facts, sections, alerts, frame_of(model))

"""The report of a model: what it looks like, how good it is, and whom to check."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analyse.joints.variance import joint_variance
from ...analyse.quality.evaluation import Evaluation, evaluate
from ...analyse.quality.verdicts import Verdict, cohort_notes, judge
from ...model import ShapeModel
from ...model.anonymising import anonymise
from ...model.appearance import has_appearance
from ...model.ica import has_independent_modes, independent_modes
from ...wording import counted
from ..report.page import Page, Section, Table
from ..report.words import in_words
from .appearance_figures import appearance_figures
from .build_subjects import subject_alerts, subjects_section
from .extent import extent_section
from .frames import frame_of
from .methods import alignment_sentence, methods_section
from .model_figures import convergence_chart, evaluation_chart, modes_view, share_chart
from .outline_figures import outline_figures
from .parts import matching_reason, pose_alerts, region_section, structures_section
from .scores import score_chart

_MOST_IN_TITLE = 4


def model_page(
    model: ShapeModel,
    evaluation: Evaluation | None = None,
    verdicts: Sequence[Verdict] | None = None,
    shapes: Sequence[Path] = (),
    anonymous: bool = False,
    independent: ShapeModel | None = None,
) -> Page:
    """The inputs of flagged subjects are read where the model says, or else among the `shapes`.

    An `anonymous` page holds no subject's name, covariates, shape or input. The `evaluation`,
    the `verdicts` and the `independent` modes are computed unless they are given.
    """
    frame, evaluation = frame_of(model), evaluation or evaluate(model)
    verdicts = verdicts or judge(model, evaluation)
    flagged = [verdict.name for verdict in verdicts if verdict.flagged]
    if independent is None and has_independent_modes(model):
        independent = independent_modes(model)
    if anonymous:
        model = anonymise(model)
    facts: dict[str, object] = {
        "Subjects": len(model.members),
        "Points each": len(model.mean),
        "Modes": model.rank,
    }
    held = model.variance_shares.cumsum()
    if held.max(initial=0) >= 0.9:
        facts["Modes for 90% of variation"] = int(np.searchsorted(held, 0.9)) + 1
    facts["Subjects to check"] = len(flagged)
    if joint := joint_variance(model):
        label = "Relative pose, left out" if model.aligns_each else "Relative pose"
        facts[label] = f"{joint.pose_share:.0%}"
    sections = [
        _shape(model),
        extent_section(model, anonymous),
        region_section(model),
        structures_section(model, joint),
        _scores(model, flagged, anonymous),
        *([] if anonymous else [subjects_section(model, verdicts, shapes)]),
        _independent(independent),
        _appearance(model),
        _outlines(model),
        _quality(evaluation, model.unit),
        _methods(model),
    ]
    size = "Size is removed" if model.alignment == "similarity" else "Size is kept"
    alerts = [] if anonymous else subject_alerts(model, verdicts)
    return Page(
        _title(model),
        f"The average shape of {counted(len(model.members), 'subject')}, and the main ways in "
        f"which they differ. {size}; position and orientation play no part.",
        facts,
        sections,
        [*alerts, *cohort_notes(model), *pose_alerts(model, joint)],
        frame,
    )


def _title(model: ShapeModel) -> str:
    cells, labels = model.cells, model.record.get("options", {}).get("labels", ())
    kind = "surface" if len(cells.triangles) else "outline" if len(cells.lines) else "point set"
    names = [e for e in cells.names or labels if not re.fullmatch(r"(label |structure )?\d+", e)]
    what = counted(len(model.members), "subject" if len(cells.names) > 1 else kind)
    if 0 < len(names) <= _MOST_IN_TITLE:
        what = f"{in_words(names)} in {counted(len(model.members), 'subject')}"
    elif len(cells.names) > 1:
        what = f"{len(cells.names)} structures in {what}"
    return f"Shape model of {'a region of ' * bool(model.region)}{what}"


def _shape(model: ShapeModel) -> Section:
    text = (
        "Each mode is one separate way in which the shapes differ, the largest first. "
        "About 95% of subjects lie within 2 standard deviations (SD)."
    )
    alike = "The subjects do not differ in shape, so the model has a mean and no modes."
    return Section("Mean and modes", text if model.rank else alike, [modes_view(model)])


def _independent(model: ShapeModel | None) -> Section:
    text = (
        "The leading modes above, remixed by independent component analysis (ICA) so that one "
        "score says as little as possible about another. They are often more local."
    )
    blocks = [modes_view(model, "ICA")] if model else []
    return Section("Independent modes", text, blocks)


def _appearance(model: ShapeModel) -> Section:
    text = (
        "How the scans look at each point, and the main ways in which that differs. Intensity is "
        "in standard deviations of each scan's own values near the structure."
    )
    return Section("Appearance", text, appearance_figures(model) if has_appearance(model) else [])


def _outlines(model: ShapeModel) -> Section:
    text = "The corresponding points on an outline are also called nodes."
    return Section("Outlines", text, outline_figures(model) if len(model.cells.lines) else [])


def _scores(model: ShapeModel, flagged: Sequence[str], anonymous: bool) -> Section:
    blocks = []
    if model.rank and model.members:
        blocks = [score_chart(model, None if anonymous else flagged), share_chart(model)]
    return Section("Scores", "A subject's score says how far along a mode it lies.", blocks)


def _quality(evaluation: Evaluation, unit: str) -> Section:
    text = (
        "Root-mean-square distances between corresponding points, with a band of one standard "
        "error. Lower is better when comparing models of the same cohort."
    )
    curves = {name: curve for name, curve in evaluation.curves.items() if len(curve.modes)}
    return Section("Quality", text, [evaluation_chart(n, {n: c}, unit) for n, c in curves.items()])


def _methods(model: ShapeModel) -> Section:
    record = model.record
    chart = [convergence_chart(model)] if record.get("convergence", {}).get("cost") else []
    rows: list[list[str | bool]] = [["domain used", record["domain"]]] if "domain" in record else []
    for name, value in record.get("options", {}).items():
        shown = ", ".join(value) if isinstance(value, list | tuple) else value
        if shown not in (None, ""):
            rows.append([name.replace("_", " "), shown if isinstance(shown, bool) else str(shown)])
    versions = ", ".join(f"{name} {at}" for name, at in record.get("versions", {}).items())
    table = [Table(["Setting", "Value"], rows, "Settings", versions, wide=False)] if rows else []
    modes = (
        f"Principal component analysis of the aligned points gave {counted(model.rank, 'mode')}."
    )
    analysis, reason = [alignment_sentence(model), modes], matching_reason(model)
    why = reason and f"The way of first matching the shapes was chosen for this cohort. {reason}"
    return methods_section(model, analysis, [*chart, *table], why)

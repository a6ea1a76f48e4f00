"""The report of a model: what it looks like, how good it is, and whom to check."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...analyse.joints.variance import joint_variance
from ...analyse.quality.evaluation import Evaluation, evaluate
from ...analyse.quality.outliers import FEWEST_SUBJECTS, outlier_limit
from ...analyse.quality.verdicts import Verdict, cohort_notes, judge
from ...model import ShapeModel
from ...model.appearance import has_appearance
from ...model.ica import has_independent_modes
from ...wording import counted
from ..folder.tables import keys_of
from ..report.page import Badge, Number, Page, Section, Table
from .appearance_figures import appearance_figures, independent_view
from .extent import extent_section
from .model_figures import convergence_chart, evaluation_chart, modes_view, score_chart, share_chart
from .outline_figures import outline_figures
from .parts import pose_alerts, region_section, structures_section

_MEASURES = {
    "distance_mm": ("Distance, mm", "#.2g"),
    "worst_miss_mm": ("Worst miss, mm", "#.2g"),
    "distortion": ("Distortion", ".2f"),
    "folds": ("Folds", ".0f"),
    "volume_change_percent": ("Volume change, %", "z.1f"),
    "pose_margin": ("Pose margin", "z.1f"),
}
_MOST_NAMED = 5


def model_page(
    model: ShapeModel,
    evaluation: Evaluation | None = None,
    verdicts: Sequence[Verdict] | None = None,
) -> Page:
    evaluation = evaluation or evaluate(model)
    verdicts = verdicts or judge(model, evaluation)
    flagged = [verdict.name for verdict in verdicts if verdict.flagged]
    skipped = [each["subject"] for each in model.record.get("skipped", ())]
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
        extent_section(model),
        region_section(model),
        structures_section(model, joint),
        _independent(model),
        _appearance(model),
        _outlines(model),
        _scores(model),
        _quality(evaluation),
        _subjects(model, verdicts),
        _method(model),
    ]
    size = "Size is removed" if model.alignment == "similarity" else "Size is kept"
    return Page(
        "Shape model",
        f"The average shape of {counted(len(model.members), 'subject')}, and the main ways in "
        f"which they differ. {size}; position and orientation play no part.",
        facts,
        [section for section in sections if section.blocks],
        [
            *_alert(flagged, "to check"),
            *_alert(skipped, "left out as unusable"),
            *cohort_notes(model),
            *pose_alerts(model, joint),
        ],
    )


def _alert(names: Sequence[str], what: str) -> list[str]:
    listed = ", ".join(names[:_MOST_NAMED]) + (" and more" if len(names) > _MOST_NAMED else "")
    return [f"{counted(len(names), 'subject')} {what}: {listed}. See Subjects."] if names else []


def _shape(model: ShapeModel) -> Section:
    text = (
        "Each mode is one separate way in which the shapes differ, the largest first. Move a "
        "slider to see it; about 95% of subjects lie within 2 standard deviations (SD)."
    )
    alike = "The subjects do not differ in shape, so the model has a mean and no modes."
    return Section("Mean and modes", text if model.rank else alike, [modes_view(model)])


def _independent(model: ShapeModel) -> Section:
    text = (
        "The leading modes above, remixed by independent component analysis (ICA) so that one "
        "score says as little as possible about another. They are often more local."
    )
    blocks = [independent_view(model)] if has_independent_modes(model) else []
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


def _scores(model: ShapeModel) -> Section:
    blocks = [score_chart(model), share_chart(model)] if model.rank and model.members else []
    return Section("Scores", "A subject's score says how far along a mode it lies.", blocks)


def _quality(evaluation: Evaluation) -> Section:
    text = (
        "Root-mean-square distances between corresponding points, with a band of one standard "
        "error. Lower is better when comparing models of the same cohort."
    )
    curves = {name: curve for name, curve in evaluation.curves.items() if len(curve.modes)}
    return Section("Quality", text, [evaluation_chart(n, {n: c}) for n, c in curves.items()])


def _subjects(model: ShapeModel, verdicts: Sequence[Verdict]) -> Section:
    members = dict(zip(model.names, model.members, strict=True))
    present = keys_of(member.measures for member in model.members)
    measures = [name for name in _MEASURES if name in present]
    rows = []
    for verdict in verdicts:
        member = members[verdict.name]
        badge = Badge(verdict.label, "warning" if verdict.flagged else "good")
        figures = [
            Number(member.measures.get(name, np.nan), _MEASURES[name][1]) for name in measures
        ]
        score = Number(verdict.outlier_score, "z.1f")
        remarks = [*verdict.reasons, *["Mirrored."] * member.mirrored, *member.notes]
        rows.append([member.name, badge, score, *figures, " ".join(remarks)])
    header = ["Subject", "Verdict", "Outlier score", *(_MEASURES[name][0] for name in measures)]
    caption = (
        "The outlier score compares a subject with a model of the others, in standard deviations; "
        f"above {outlier_limit(len(model.distinct)):.1f} is an outlier."
        if len(model.distinct) >= FEWEST_SUBJECTS
        else f"Outlier scores need at least {FEWEST_SUBJECTS} subjects."
    )
    if measures:
        caption += (
            " Distance, worst miss and volume change compare the subject's mesh with the shape "
            "that was given. Distortion is how unevenly that mesh is stretched against the mean. "
            "A pose margin of 2 means odds of 100 to 1 against the next best pose."
        )
    blocks = [Table([*header, "Remarks"], rows, caption=caption)] if rows else []
    if skipped := model.record.get("skipped"):
        problems = [[each["subject"], each["cause"], each["remedy"]] for each in skipped]
        blocks.append(Table(["Subject", "Cause", "Remedy"], problems, "Left out"))
    text = (
        "Worst first. A subject marked for checking should be inspected, but is still part of "
        "the model."
    )
    return Section("Subjects", text, blocks)


def _method(model: ShapeModel) -> Section:
    record = model.record
    chart = [convergence_chart(model)] if record.get("convergence", {}).get("cost") else []
    rows: list[list[str | bool]] = [["domain used", record["domain"]]] if "domain" in record else []
    for name, value in record.get("options", {}).items():
        shown = ", ".join(value) if isinstance(value, list | tuple) else value
        if shown not in (None, ""):
            rows.append([name.replace("_", " "), shown if isinstance(shown, bool) else str(shown)])
    versions = ", ".join(f"{name} {at}" for name, at in record.get("versions", {}).items())
    table = [Table(["Setting", "Value"], rows, "Settings", versions, wide=False)] if rows else []
    return Section("Method", record.get("reason", ""), [*chart, *table])

"""The subjects in a model's report: their verdicts, their pictures, and those that are left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...analyse.quality.outliers import FEWEST_SUBJECTS, outlier_limit
from ...analyse.quality.verdicts import Verdict
from ...model import Member, ShapeModel
from ...model.input_paths import portable_model
from ...options import Options
from ...wording import in_unit
from ..folder.subjects import passed_over_alert, passed_over_tables
from ..folder.tables import keys_of
from ..report.page import Alert, Badge, Block, Number, Section, Table, alert
from ..report.subject_views import subject_figures
from .subjects import judged_views

_MEASURES = {
    "distance_mm": ("Distance, mm", ""),
    "worst_miss_mm": ("Worst miss, mm", ""),
    "distortion": ("Distortion", ".2f"),
    "folds": ("Folds", ".0f"),
    "volume_change_percent": ("Volume change, %", "z.1f"),
    "pose_margin": ("Pose margin", "z.1f"),
}
_REMEDY = (
    "To correct it, edit {}. To exclude it, delete its row from the table of subjects, or move its "
    "file out of the folder. Then run the same command again with --overwrite. If it is right as "
    "it is, nothing needs doing."
)


def subject_alerts(model: ShapeModel, verdicts: Sequence[Verdict]) -> list[str | Alert]:
    skipped = portable_model(model).record.get("skipped", ())
    return [
        *alert("{} to check:", [each.name for each in verdicts if each.flagged]),
        *alert("{} left out as unusable:", [*{each["subject"]: None for each in skipped}]),
        *passed_over_alert(model.record.get("passed_over", ())),
    ]


def subjects_section(
    model: ShapeModel, verdicts: Sequence[Verdict], shapes: Sequence[Path]
) -> Section:
    by_name = dict(zip(model.names, model.members, strict=True))
    members, blocks = [by_name[each.name] for each in verdicts], list[Block]()
    if members:
        options = Options(**model.record.get("options", {}))
        views = judged_views(model, members, verdicts, _REMEDY, options, shapes)
        views = [replace(e, badges=[_badge(own)]) for e, own in zip(views, verdicts, strict=True)]
        blocks += [
            *subject_figures(views, model.mean, model.cells),
            _table(model, members, verdicts),
        ]
    if skipped := portable_model(model).record.get("skipped"):
        problems = [[each["subject"], each["cause"], each["remedy"]] for each in skipped]
        blocks.append(Table(["Subject", "Cause", "Remedy"], problems, "Left out"))
    blocks += passed_over_tables(model.record.get("passed_over", ()))
    text = (
        "Worst first. A subject marked for checking should be inspected, but is still part of "
        "the model. A verdict of good is no proof, so look over the grid too."
    )
    return Section("Subjects", text, blocks)


def _badge(verdict: Verdict) -> Badge:
    return Badge(verdict.label, "warning" if verdict.flagged else "good")


def _table(model: ShapeModel, members: Sequence[Member], verdicts: Sequence[Verdict]) -> Table:
    columns: dict[str, Sequence[object]] = {
        "Subject": [each.name for each in members],
        "Verdict": list(map(_badge, verdicts)),
        "Outlier score": [Number(each.outlier_score, "z.1f") for each in verdicts],
    }
    present = keys_of(member.measures for member in members)
    for name, (heading, format) in _MEASURES.items():
        if name in present:
            values = (float(each.measures.get(name, np.nan)) for each in members)
            columns[in_unit(heading, model.unit)] = [
                Number(e, format) if format else e for e in values
            ]
    if any(each.mirrored for each in members):
        columns["Mirrored"] = [each.mirrored for each in members]
    caption = (
        f"An outlier score above {outlier_limit(len(model.distinct)):.1f} is flagged."
        if len(model.distinct) >= FEWEST_SUBJECTS
        else f"Outlier scores need at least {FEWEST_SUBJECTS} subjects."
    )
    if "distance_mm" in present:
        caption += " Distance is the average from the input to the shape that its points make."
    if "volume_change_percent" in present:
        caption += " Volume change is that shape's against the input's."
    reasons = [" ".join(each.reasons) for each in verdicts]
    return Table.of_columns(columns, "Verdicts", caption, remarks=reasons)

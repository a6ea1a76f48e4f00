"""What `fit` found, in sentences and as a report."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...analyse.normative.assessment import UNUSUAL, Assessment, SubjectAssessment
from ...analyse.quality.outliers import FEWEST_SUBJECTS
from ...analyse.quality.verdicts import judge_fits
from ...geometry.measures import outward_normals
from ...io.names import listing
from ...model import ShapeModel
from ...options import Options
from ...wording import counted
from ..folder.subjects import (
    fitting_alerts,
    unused_tables,
)
from ..report.charts import Series, scatter_chart, with_rings
from ..report.page import Badge, Frame, Number, Page, Section, Table
from ..report.shape_view import OUTWARDS, Colouring, Mark
from ..report.subject_views import SubjectView, subject_figures
from ..report.words import with_unit
from .frames import frame_of, place_text
from .methods import alignment_sentence, methods_section
from .subjects import judged_views

_REMEDY = "Its percentiles may reflect this fault. To correct it, edit {}, and run fit again."
_TONES = {"unusual": "warning", "borderline": "doubt", "usual": "good"}
_METHODS = [
    "Each new subject was brought into correspondence with the model, which was not changed.",
    "Its displacement from the mean at right angles to the shape was pooled with the members', "
    "and each was predicted from all the others by ridge regression (a leave-one-out normative "
    "model).",
    "Percentiles rank its Mahalanobis distance, and its largest local z score, among those of "
    "the members.",
]


def ranked(assessment: Assessment) -> list[SubjectAssessment]:
    """The most unusual first."""
    return sorted(assessment.standings, key=lambda e: (-np.nan_to_num(e.percentile), -e.distance))


def unusual_names(assessment: Assessment, standing: str = "unusual") -> list[str]:
    return [each.member.name for each in ranked(assessment) if _standing(each) == standing]


def subject_maps(subject: SubjectAssessment, unit: str) -> dict[str, Colouring]:
    """By the name of its array. Each scale spans what is unusual, so an ordinary map is pale."""
    reach = subject.z_limit if np.isfinite(subject.z_limit) else 0
    unusual = np.where(np.abs(subject.z) > subject.z_limit, subject.unexpected, np.nan)
    limits = 0, float(np.abs(subject.unexpected).max() * reach / max(np.abs(subject.z).max(), 1e-9))
    maps = {
        "z": Colouring("z score", subject.z, "SD", limits=(0, reach)),
        "unusual_mm": Colouring("Unusual", unusual, unit, blank="Not unusual"),
        "unexpected_mm": Colouring("Unexpected", subject.unexpected, unit, limits=limits),
        "from_mean_mm": Colouring("From mean", subject.from_mean, unit),
    }
    return {name: replace(each, signed=True, ends=OUTWARDS) for name, each in maps.items()}


def assessment_summary(assessment: Assessment) -> list[str]:
    standings, size = assessment.standings, len(assessment.model.members)
    sentences = [f"Fitted {counted(len(standings), 'subject')} to a model of {size:,}."]
    if np.isnan([each.percentile for each in standings]).all():
        return [*sentences, f"Percentiles need a model of at least {FEWEST_SUBJECTS} subjects."]
    if len(standings) == 1:
        only = standings[0]
        sentences.append(
            f"The shape of {only.member.name} is at percentile {_rank(only.percentile)}."
        )
    elif unusual := unusual_names(assessment):
        sentences.append(f"Above the {UNUSUAL:.0f}th percentile: {listing(unusual)}.")
    else:
        sentences.append(f"None is above the {UNUSUAL:.0f}th percentile.")
    sentences.append(
        f"Expect {100 - UNUSUAL:.0f} in 100 subjects from the cohort's own population to exceed "
        f"percentile {UNUSUAL:.0f}."
    )
    if borderline := unusual_names(assessment, "borderline"):
        sentences.append(
            f"Borderline, as only the whole shape or only one place exceeds it: "
            f"{listing(borderline)}."
        )
    if twins := [each.member.name for each in standings if each.twin]:
        sentences.append(
            f"Nearly the same as a member, who was left out of the comparison: {listing(twins)}."
        )
    return sentences


def assessment_page(assessment: Assessment) -> Page:
    model, frame = assessment.model, frame_of(assessment.model)
    # A faulty fit comes first, since its percentile means little.
    order = sorted(ranked(assessment), key=lambda each: not each.member.warnings)
    text = (
        "Whole ranks the distance of the whole shape from the cohort, and Local its most unusual "
        "place. Overall combines them, and allows for there being two chances to be high. "
        f"A shape is unusual if that is above {UNUSUAL:.0f}, and borderline if only one of the two "
        "is."
    )
    about_maps = (
        "Red lies further out than the rest of the shape leads one to expect, and blue further in. "
        "A ring marks the peak, if it is unusual."
    )
    facts: dict[str, object] = {"Fitted": len(order)}
    if any(map(_standing, order)):
        facts |= {
            e.capitalize(): len(unusual_names(assessment, e)) for e in ("unusual", "borderline")
        }
    facts["Subjects in the model"] = len(model.members)
    figures = subject_figures(
        _views(assessment, order, frame), model.mean, model.cells, _maps(order, frame)
    )
    unused = unused_tables(assessment.skipped, assessment.passed_over)
    sections = [
        Section("Percentiles", text, [_table(model, order, frame), *unused]),
        Section("Where they differ", about_maps, figures),
        _scores(model, order),
        methods_section(model, [alignment_sentence(model), *_METHODS]),
    ]
    members = [each.member for each in order]
    alerts = fitting_alerts(members, assessment.skipped, assessment.passed_over)
    who = order[0].member.name if len(order) == 1 else counted(len(order), "new subject")
    lead = " ".join(assessment_summary(assessment))
    return Page(f"How unusual in shape: {who}", lead, facts, sections, alerts, frame)


def _standing(subject: SubjectAssessment) -> str:
    if np.isnan(subject.percentile):
        return ""
    is_high = max(subject.whole_percentile, subject.local_percentile) > UNUSUAL
    return "unusual" if subject.percentile > UNUSUAL else "borderline" if is_high else "usual"


def _rank(percentile: float) -> Number:
    """One decimal, which never rounds to the threshold or to certainty.

    >>> [str(_rank(each)) for each in (95.01, 99.99, 40.0)]
    ['95.1', '> 99.9', '40.0']
    """
    shown = max(percentile, UNUSUAL + 0.1) if percentile > UNUSUAL else percentile
    return Number(percentile, text="> 99.9" if percentile > 99.9 else f"{shown:.1f}")


def _badges(subject: SubjectAssessment) -> list[Badge | None]:
    """Of its shape, and of its fit."""
    standing = _standing(subject)
    fit = Badge("check", "warning") if subject.member.warnings else Badge("good", "good")
    # A faulty fit must not pass for a clean bill of health.
    tone = "doubt" if standing == "usual" and subject.member.warnings else _TONES.get(standing, "")
    return [Badge(standing, tone) if standing else None, fit]


def _findings(subject: SubjectAssessment, model: ShapeModel, frame: Frame) -> list[str]:
    """Its faults, and what is unusual about it."""
    sentences, peak = list(subject.member.warnings), subject.peak
    if subject.whole_percentile > UNUSUAL:
        sentences.append("Its shape as a whole is far from the cohort.")
    if subject.local_percentile > UNUSUAL:
        way = "outside" if subject.z[peak] > 0 else "inside"
        sentences.append(
            f"It lies {with_unit(abs(subject.unexpected[peak]), frame.unit)} {way} the expected "
            f"shape ({abs(subject.z[peak]):.1f} SD) at "
            f"{place_text(peak, model.mean, model.cells, frame)}"
            f"{', as seen on the mean, which is of the other side' * subject.member.mirrored}."
        )
    if abs(subject.size_percentile - 50) > UNUSUAL / 2 and model.alignment == "similarity":
        size = "large" if subject.size_percentile > 50 else "small"
        sentences.append(f"It is unusually {size}, which does not count towards its shape.")
    return sentences


def _table(model: ShapeModel, order: list[SubjectAssessment], frame: Frame) -> Table:
    header = ["Subject", "Shape", "Fit", "Overall", "Whole", "Local", "Size"]
    header += [f"Distance, {frame.unit}", f"Peak, {frame.unit}", "Mirrored"]
    rows = [
        [
            *(e.member.name, *_badges(e)),
            *map(_rank, (e.percentile, e.whole_percentile, e.local_percentile, e.size_percentile)),
            *(e.distance, e.unexpected[e.peak], e.member.mirrored),
        ]
        for e in order
    ]
    count = len(model.distinct)
    caption = (
        "Distance is from the cohort; a difference that is common there counts for less. With "
        f"{counted(count, 'member')}, percentiles above {100 * count / (count + 1):.1f} are "
        "extrapolated."
    )
    remarks = [" ".join(_findings(each, model, frame)) for each in order]
    return Table(header, rows, caption=caption, remarks=remarks)


def _views(
    assessment: Assessment, order: list[SubjectAssessment], frame: Frame
) -> list[SubjectView]:
    model, members = assessment.model, [each.member for each in order]
    options = Options.of(Options(**model.record.get("options", {})), assessment.changes)
    views = judged_views(model, members, judge_fits(members, model), _REMEDY, options)
    normals, found = outward_normals(model.mean, model.cells), []
    for view, subject in zip(views, order, strict=True):
        marks, peak = list(view.marks), subject.peak
        if subject.local_percentile > UNUSUAL and view.points is not None:
            label = f"Peak, {with_unit(subject.unexpected[peak], frame.unit, signed=True)}"
            marks.append(Mark(label, view.points[peak], normals[peak], int(peak)))
        shape, fit = _badges(subject)
        badges = list(filter(None, [shape, fit if subject.member.warnings else None]))
        notes = list(view.notes)
        if np.isfinite(subject.z_limit):
            notes.append(f"A place is unusual if its z score is beyond {subject.z_limit:.1f} SD.")
        reasons = _findings(subject, model, frame)
        found.append(replace(view, badges=badges, reasons=reasons, notes=notes, marks=marks))
    return found


def _maps(order: list[SubjectAssessment], frame: Frame) -> list[Colouring]:
    """Each kind of map with (S, N) values, on a scale that suits the typical subject."""
    each = [subject_maps(subject, frame.unit) for subject in order]
    # The view of subjects has its own map of the distance from the mean.
    kinds = ["z", *["unusual_mm"] * any(map(_standing, order)), "unexpected_mm"]
    return [
        replace(
            each[0][kind],
            values=np.array([own[kind].values for own in each]),
            limits=(0, float(np.median([(own[kind].limits or (0, 0))[1] for own in each]))),
        )
        for kind in kinds
    ]


def _scores(model: ShapeModel, order: list[SubjectAssessment]) -> Section:
    if model.rank < 2:
        return Section("Scores")

    def dots(name: str, own: list[SubjectAssessment]) -> Series:
        x, y = np.reshape([each.scores[:2] for each in own], (-1, 2)).T
        return Series(name, x, y, subjects=[each.member.name for each in own])

    # The scores are sorted, because the members' order would reveal who is who.
    cohort = model.scores[np.argsort(model.scores[:, 0])]
    series = [Series("Cohort", cohort[:, 0], cohort[:, 1]), dots("Fitted", order)]
    caption = "These are only two of the modes, so an unusual shape may lie among the rest."
    chart = scatter_chart("First two modes", series, "Mode 1, SD", "Mode 2, SD", caption)
    flagged = [each for each in order if each.member.warnings or _standing(each) == "unusual"]
    return Section("Scores", "", [with_rings(chart, dots("Unusual or to check", flagged))])

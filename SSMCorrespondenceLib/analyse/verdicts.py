"""Which subjects deserve a look, and why."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.similarity import rms_radius
from ..model import Member, ShapeModel
from .evaluation import Evaluation, evaluate
from .outliers import outlier_limit, outlier_scores

# A measure is too large when it exceeds both its floor and this multiple of the cohort's median.
_TIMES_USUAL = 2.5
# Distances are shares of the subject's own radius, since subjects may differ in scale.
_DISTANCE_FLOOR, _DISTANCE_CEILING = 0.02, 0.1
_DISTORTION_FLOOR = 0.3
_MOST_VOLUME_CHANGE_PERCENT = 5.0


@dataclass(frozen=True)
class Verdict:
    """One subject's standing.

    Attributes:
        name: the subject's.
        outlier_score: see `outlier_scores`; NaN in a very small cohort.
        reasons: why it should be checked, as sentences, gravest first; none if it is fine.
        severity: its worst figure as a multiple of that figure's limit.
    """

    name: str
    outlier_score: float
    reasons: tuple[str, ...]
    severity: float

    @property
    def flagged(self) -> bool:
        return bool(self.reasons)

    @property
    def label(self) -> str:
        return "check" if self.flagged else "good"


def judge(model: ShapeModel, evaluation: Evaluation | None = None) -> tuple[Verdict, ...]:
    """A verdict on each member, worst first."""
    scores = outlier_scores(evaluation or evaluate(model, samples=2))
    limits = _limits(model)
    verdicts = []
    for member, score in zip(model.members, scores.tolist(), strict=True):
        findings = sorted(_findings(member, score, limits), key=lambda finding: -finding[0])
        reasons = tuple(reason for severity, reason in findings if severity >= 1)
        verdicts.append(Verdict(member.name, score, reasons, findings[0][0]))
    return tuple(sorted(verdicts, key=lambda each: (-each.severity, -each.outlier_score)))


def with_faults(newcomers: Sequence[Member], model: ShapeModel) -> tuple[Member, ...]:
    """Fitted subjects, warned of any fit that would flag a member. Unusual shape is no fault."""
    limits = _limits(model)

    def faults(member: Member) -> tuple[str, ...]:
        return tuple(why for severity, why in _findings(member, np.nan, limits) if severity >= 1)

    return tuple(replace(each, warnings=faults(each)) for each in newcomers)


def _limits(model: ShapeModel) -> dict[str, float]:
    distances = [_relative_distance(each) for each in model.members]
    distortions = [each.measures.get("distortion", 0) for each in model.members]
    return {
        "outlier": outlier_limit(len(model.members)),
        "distance": min(_limit(distances, _DISTANCE_FLOOR), _DISTANCE_CEILING),
        "distortion": _limit(distortions, _DISTORTION_FLOOR),
    }


def _findings(
    member: Member, score: float, limits: Mapping[str, float]
) -> Iterator[tuple[float, str]]:
    """Each figure as a multiple of its limit, with what to say if that reaches 1."""
    measures = member.measures
    if folds := int(measures.get("folds", 0)):
        subject = (
            "1 triangle of its mesh is" if folds == 1 else f"{folds} triangles of its mesh are"
        )
        yield 1 + float(np.log10(folds)), f"{subject} folded over."
    if not np.isnan(score):
        yield (
            score / limits["outlier"],
            f"Its shape is unlike the others (outlier score {score:.1f}); "
            "check its segmentation and side.",
        )
    yield (
        _relative_distance(member) / limits["distance"],
        f"Its corresponding points miss part of its shape, by {measures.get('distance_mm', 0):.2g} "
        "mm on average.",
    )
    yield (
        measures.get("distortion", 0) / limits["distortion"],
        "Its points are spread much less evenly than the others', so they may not match the "
        "same anatomy.",
    )
    change = measures.get("volume_change_percent", 0)
    yield abs(change) / _MOST_VOLUME_CHANGE_PERCENT, f"Repair changed its volume by {change:+.1f}%."
    for warning in member.warnings:
        yield 1.0, warning


def _relative_distance(member: Member) -> float:
    return member.measures.get("distance_mm", 0) / float(rms_radius(member.points))


def _limit(values: Sequence[float], floor: float) -> float:
    return max(_TIMES_USUAL * float(np.median(values or [0])), floor)

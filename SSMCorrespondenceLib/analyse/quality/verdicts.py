"""Which subjects deserve a look, and why; and what holds for the cohort as a whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...geometry.similarity import rms_radius
from ...io.names import listing
from ...model import Member, ShapeModel
from ...preprocess.pose.choice import DOUBTS
from ...preprocess.surface.survey import CUT_BY_BORDER
from ...preprocess.units import CONVERT, other_units, unit_factors
from ...shapes import Array
from ...shapes.member_measures import structures_in
from ...wording import about
from .evaluation import Evaluation, evaluate
from .outliers import outlier_limit, outlier_scores

# A measure is too large when it exceeds both its floor and this multiple of the cohort's median.
_TIMES_USUAL = 2.5
# A warning that at least this fraction and this number of subjects have is reported once, for the
# cohort.
_NEARLY_ALL, _FEWEST_ALIKE = 0.75, 3
# A subject that was rotated by more degrees than this was turned round, and not merely
# straightened.
_TURNED = 90

OUTLIER, WARNING = "outlier_score", "warning"

_IF_UNFAITHFUL = (
    "Compare its mesh with its segmentation: correct any stray part or hole, or build with more "
    "--points if fine detail was lost."
)
_IF_ALL_UNFAITHFUL = (
    "Compare a few meshes with their segmentations, and build with more --points if fine detail "
    "was lost."
)
_IF_STRAINED = (
    "Look for a spike, a thin bridge or a missing part in its segmentation, and correct it."
)
_IF_CUT = "Segment it on an image that shows all of it, or leave it out."
_IF_ALL_CUT = "Do not read differences near the cut as anatomy."


class _Finding(NamedTuple):
    """A `measure` as a multiple of its limit, with what to say if that reaches 1."""

    severity: float
    fault: str
    remedy: str = ""
    measure: str = ""


@dataclass(frozen=True)
class Verdict:
    """Whether one subject should be checked, and why.

    Attributes:
        name: the subject's name.
        outlier_score: see `outlier_scores`; NaN in a very small cohort.
        reasons: why it should be checked, as sentences, gravest first; none if it is fine.
        severity: its worst measure, as a multiple of that measure's limit.
        faults: the names of the measures that are past their limits, and `WARNING` for a warning.
    """

    name: str
    outlier_score: float
    reasons: tuple[str, ...]
    severity: float
    faults: frozenset[str] = frozenset()

    @property
    def flagged(self) -> bool:
        return bool(self.reasons)

    @property
    def label(self) -> str:
        return "check" if self.flagged else "good"


@dataclass(frozen=True)
class _Check:
    """One measure of each structure, whose limit lies between a `floor` and a `ceiling`.

    Lengths are judged as shares of the structure's radius, since subjects may differ in scale.
    Past the ceiling a subject is flagged even if the whole cohort is as bad. `cohort_remedy` is
    for a cohort whose typical subject is past the floor.
    """

    measure: str
    floor: float
    ceiling: float
    fault: Callable[[float, str], str]
    remedy: str = _IF_UNFAITHFUL
    cohort_remedy: str = _IF_ALL_UNFAITHFUL

    def figure(self, measures: Mapping[str, float], member: Member) -> float:
        radius = measures.get("radius_mm") or float(rms_radius(member.points))
        value = abs(np.nan_to_num(measures.get(self.measure, 0)))
        return value / radius if self.measure.endswith("_mm") else value


def _length(value: float, unit: str) -> str:
    """Two significant digits, without an exponent.

    >>> _length(123.4, "mm"), _length(0.987, "px")
    ('120 mm', '0.99 px')
    """
    return f"{float(f'{value:.2g}'):g} {unit}"


_CHECKS = (
    _Check(
        "volume_change_percent",
        7.0,
        12.0,
        lambda change, _: (
            f"Its mesh has {abs(change):.0f}% {'more' if change > 0 else 'less'} volume "
            "than the shape that was given."
        ),
    ),
    _Check(
        "worst_miss_mm",
        0.25,
        0.35,
        lambda miss, unit: (
            f"Part of the shape that was given lies {_length(miss, unit)} outside its mesh."
        ),
    ),
    _Check(
        "distance_mm",
        0.02,
        0.1,
        lambda miss, unit: (
            f"Its corresponding points miss part of its shape, by {_length(miss, unit)} on average."
        ),
    ),
    _Check(
        "opening_miss_mm",
        0.05,
        0.1,
        lambda miss, unit: f"An opening of its mesh lies {_length(miss, unit)} from its own.",
    ),
    # The tip of a label that only touches the border is under 4% of its surface. The cut face of
    # half a ball is a third.
    _Check(
        "cut_percent",
        4.0,
        100 / 3,
        lambda share, _: (
            f"The image border cuts through it: the cut is {share:.0f}% of its surface."
        ),
        _IF_CUT,
        _IF_ALL_CUT,
    ),
)
_CUT, _END = _CHECKS[-1], "end_percent"
_DISTORTION_FLOOR = 0.3


@dataclass(frozen=True)
class _Cohort:
    """What is usual in a model: the `medians` of each check by structure, and shared `warnings`."""

    medians: Mapping[tuple[str, str], float]
    distortion: float
    warnings: Mapping[str, int]
    unit: str

    @classmethod
    def of(cls, model: ShapeModel) -> _Cohort:
        members = model.members
        figures: dict[tuple[str, str], list[float]] = {}
        for member in members:
            for structure, measures in structures_in(member.measures).items():
                for check in _CHECKS:
                    own = figures.setdefault((check.measure, structure), [])
                    own.append(check.figure(measures, member))
                figures.setdefault((_END, structure), []).append(measures.get(_END, 0))
        counts = Counter(warning for each in members for warning in set(each.warnings))
        # An uncertain pose is reported for each subject, however many subjects have one.
        least = max(_NEARLY_ALL * len(members), _FEWEST_ALIKE)
        return cls(
            {key: float(np.median(own)) for key, own in figures.items()},
            float(np.median([each.measures.get("distortion", 0) for each in members] or [0])),
            {text: n for text, n in sorted(counts.items()) if n >= least and text not in DOUBTS},
            model.unit,
        )

    def is_blunt_end(self, structure: str, percent: float) -> bool:
        """In thick slices every label ends bluntly, and a face like the others' is not a cut."""
        return percent < min(_TIMES_USUAL * self.medians.get((_END, structure), 0), _CUT.ceiling)

    def findings(self, member: Member) -> Iterator[_Finding]:
        if folds := int(member.measures.get("folds", 0)):
            subject = (
                "1 triangle of its mesh is" if folds == 1 else f"{folds} triangles of its mesh are"
            )
            yield _Finding(
                1 + float(np.log10(folds)), f"{subject} folded over.", _IF_STRAINED, "folds"
            )
        excused = set(self.warnings)
        for structure, measures in structures_in(member.measures).items():
            checks = [each for each in _CHECKS if each.measure in measures]
            if self.is_blunt_end(structure, measures.get(_CUT.measure, np.inf)):
                excused.add(about(structure, CUT_BY_BORDER))
                checks.remove(_CUT)
            for check in checks:
                usual = _TIMES_USUAL * self.medians.get((check.measure, structure), 0)
                limit = np.clip(usual, check.floor, check.ceiling)
                fault = about(structure, check.fault(measures[check.measure], self.unit))
                severity = float(check.figure(measures, member) / limit)
                yield _Finding(severity, fault, check.remedy, check.measure)
        limit = max(_TIMES_USUAL * self.distortion, _DISTORTION_FLOOR)
        yield _Finding(
            member.measures.get("distortion", 0) / limit,
            "Its points are spread much less evenly than the others', so they may not match the "
            "same anatomy.",
            _IF_STRAINED,
            "distortion",
        )
        for warning in member.warnings:
            if warning not in excused:
                measure = _CUT.measure if warning.endswith(CUT_BY_BORDER) else WARNING
                yield _Finding(1.0 + (warning in DOUBTS), warning, "", measure)


def judge(model: ShapeModel, evaluation: Evaluation | None = None) -> tuple[Verdict, ...]:
    """A verdict on each member, worst first."""
    scores = outlier_scores(evaluation or evaluate(model, samples=2)).tolist()
    cohort, limit = _Cohort.of(model), outlier_limit(len(model.distinct))
    factors, copies, verdicts = unit_factors(_sizes(model.members)), model.copies, []
    for member, score, factor in zip(model.members, scores, factors, strict=True):
        findings = [*cohort.findings(member), *_unit_findings(factor)]
        if original := copies.get(member.name):
            same = f"It has the same shape as {original}, so it is counted only once."
            remedy = "Remove it, or check that the right file was given."
            findings.append(_Finding(2.0, same, remedy))
        if not np.isnan(score):
            unlike = f"Its shape is unlike the others (outlier score {score:.1f})"
            unlike += "; check its segmentation and side."
            findings.append(_Finding(score / limit, unlike, "", OUTLIER))
        findings.sort(key=lambda finding: -finding.severity)
        found = _reasons(findings), findings[0].severity, _faults(findings)
        verdicts.append(Verdict(member.name, score, *found))
    return tuple(sorted(verdicts, key=lambda each: (-each.severity, -each.outlier_score)))


def shared_warnings(model: ShapeModel) -> list[str]:
    """A sentence for each warning that nearly all members have."""
    total = len(model.members)
    return [
        f"{'All' if count == total else f'{count:,} of'} {total:,} subjects: {warning}"
        for warning, count in _Cohort.of(model).warnings.items()
    ]


def cohort_notes(model: ShapeModel) -> tuple[str, ...]:
    """Sentences on the problems that nearly all members share. They flag no single subject."""
    cohort, findings = _Cohort.of(model), []
    for check in _CHECKS:
        for (measure, structure), median in cohort.medians.items():
            is_blunt = check is _CUT and cohort.is_blunt_end(structure, median)
            if measure == check.measure and median > check.floor and not is_blunt:
                own = [structures_in(each.measures).get(structure, {}) for each in model.members]
                typical = float(np.median([each.get(measure, 0) for each in own]))
                fault = f"The typical subject: {about(structure, check.fault(typical, model.unit))}"
                findings.append(_Finding(median / check.floor, fault, check.cohort_remedy))
    return (*shared_warnings(model), *_reasons(findings), *_pose_notes(model))


def _reasons(findings: Iterable[_Finding]) -> tuple[str, ...]:
    """The faults that reach their limits. A remedy follows the last of those that share it."""
    found = [each for each in findings if each.severity >= 1]
    last = {each.remedy: at for at, each in enumerate(found) if each.remedy}
    return tuple(
        f"{each.fault} {each.remedy}" if last.get(each.remedy) == at else each.fault
        for at, each in enumerate(found)
    )


def _faults(findings: Iterable[_Finding]) -> frozenset[str]:
    return frozenset(each.measure for each in findings if each.severity >= 1 and each.measure)


def _pose_notes(model: ShapeModel) -> Iterator[str]:
    record = model.record
    if not (prior := record.get("pose_prior")):
        return
    turned = [each.name for each in model.members if model.rotation_degrees(each) > _TURNED]
    if turned and prior["shares"][3] < 0.5:
        yield (
            f"These subjects were turned round to lie like the others: {listing(turned)}. "
            "That is right for a prone scan, or a file in other coordinates. If they already lay "
            "like the others, use --orientation keep."
        )
    by_shape = record.get("options", {}).get("mirror") == "auto" and not record.get("side")
    if by_shape and not prior["mirrored_share"]:
        yield (
            "No subject was mirrored, because no clear left and right were found in the shapes. "
            "If the cohort holds both sides, give each subject's side in a side column."
        )


def with_faults(new_subjects: Sequence[Member], model: ShapeModel) -> tuple[Member, ...]:
    """The fitted subjects, with a warning for any fault of the fit that would flag a member.

    An unusual shape is not such a fault.
    """
    cohort, sizes = _Cohort.of(model), _sizes(model.members)

    def judged(member: Member) -> Member:
        factor = unit_factors(np.append(sizes, _sizes([member])))[-1]
        findings = [*cohort.findings(member), *_unit_findings(factor)]
        usual = [each for each in member.warnings if each in cohort.warnings]
        return replace(member, notes=(*member.notes, *usual), warnings=_reasons(findings))

    return tuple(map(judged, new_subjects))


def judge_fits(fitted: Sequence[Member], model: ShapeModel) -> tuple[Verdict, ...]:
    """The warnings of subjects that came from `with_faults`, as verdicts on their fits."""
    cohort = _Cohort.of(model)
    return tuple(
        Verdict(each.name, np.nan, each.warnings, np.nan, _faults(cohort.findings(each)))
        for each in fitted
    )


def _sizes(members: Sequence[Member]) -> Array:
    return np.array([rms_radius(each.points) for each in members])


def _unit_findings(factor: float) -> Iterator[_Finding]:
    if factor != 1:
        yield _Finding(1 + abs(float(np.log(factor))), other_units(factor), CONVERT)

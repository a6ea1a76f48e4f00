"""The report of a comparison of methods, and what it concludes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ... import __version__
from ...analyse.quality.comparison import MEASURES, Comparison, Contrast
from ...analyse.quality.method_settings import parse_method
from ...options import BASELINES, METHODS
from ...wording import counted
from ..report.charts import Series, choice, line_chart, with_layout, with_line
from ..report.page import Figure, Frame, Number, Page, Prose, Section, Table
from ..report.words import ALPHA, figure, in_words, p_text
from .methods import alignment_sentence
from .model_figures import evaluation_chart

PERCENT = "Each percentage is the difference divided by the mean of the two values."
_LEAST_P = 1e-16
# A method with more than this share of piled points may owe its curves to them.
_NOTABLE_PILE_UP = 0.01
_CAUTION = (
    "Lower is better. A method that optimises the whole cohort has already seen the subject that "
    "is left out, and one that crowds its points where shapes agree lowers all three curves."
)
_TESTS = (
    "Each method against the baseline. Rely on the paired t-test: the ANOVA follows Su's thesis, "
    "and ignores that both methods saw the same subjects. Specificity's samples are random shapes, "
    "so its p-values depend on how many were drawn. No p-value is corrected for multiple tests."
)
_UNOPTIMISED = {
    "even": "Equal spacing, or on surfaces the first match. Nothing is optimised.",
    "closest": "Closest points to a typical subject. Nothing is optimised.",
    "given": "The inputs' own points, which already correspond.",
}


def conclusion(comparison: Comparison) -> list[str]:
    """Which method did best, and whether that is more than chance."""
    if len(comparison.entries) < 2:
        return []
    generalisation, landmarks = map(comparison.ranking, ("generalisation", "landmarks"))
    sentences = _best("generalisation error", generalisation)
    piled = comparison.entries[generalisation[0].method].pile_up
    if piled > max(_NOTABLE_PILE_UP, min(each.pile_up for each in comparison.entries.values())):
        sentences.append(f"{piled:.1%} of its points have piled up, which flatters that figure.")
    if len(landmarks) < 2:
        return [
            *sentences,
            "A tighter model need not match anatomy better. To test that, give --landmarks.",
        ]
    differs = landmarks[0].method != generalisation[0].method
    advice = ["Prefer landmark error, which tests anatomy that no method saw."] * differs
    return [*_best("landmark error", landmarks), *sentences, *advice]


def _best(measure: str, ranking: Sequence[Contrast]) -> list[str]:
    best, second, *_ = ranking
    # The best was picked after the fact, so the correction is for every pair of methods.
    pairs = len(ranking) * (len(ranking) - 1) // 2
    alike = [each.method for each in ranking[1:] if each.p_paired * pairs > ALPHA]
    test = "paired t-tests at 5%" + ", with Bonferroni's correction" * (pairs > 1)
    # A contrast's percentage is of the mean of the two values, and this one is of the larger.
    below = second.percent / (100 + second.percent / 2)
    return [
        f"The lowest {measure} is that of {best.method}, {below:.1%} below {second.method}.",
        f"It is not shown to be better than {in_words(alike)} ({test})."
        if alike
        else f"It is better than {'each of the others' if pairs > 1 else 'that'} ({test}).",
    ]


def curve_charts(comparison: Comparison) -> list[Figure]:
    entries, unit = comparison.entries, comparison.unit
    return [
        evaluation_chart(measure, {name: e.curves[measure] for name, e in entries.items()}, unit)
        for measure in MEASURES
    ]


def comparison_page(
    comparison: Comparison, rows: Sequence[dict], contrasts: Sequence[Contrast]
) -> Page:
    model = comparison.entries[comparison.baseline].model
    overall = [
        [e.method, e.measure, Number(e.percent, "+.1f"), e.f, _p(e.p_anova), _p(e.p_paired)]
        for e in contrasts
        if e.modes is None
    ]
    header = ["Method", "Measure", "Difference, %", "F", "p, ANOVA", "p, paired"]
    caption = f"{PERCENT} tests.csv gives the tests for each number of modes."
    tests: list[Figure | Table] = [Table(header, overall, "Over all modes", caption)]
    tests += [_p_chart(contrasts, each) for each in MEASURES[:2] if contrasts]
    has_landmarks = rows[0]["landmark_error_mm"] is not None
    caution = f"{_CAUTION} Read them together with pile-up{' and landmark error' * has_landmarks}."
    sections = [
        Section("Results", caution, [_overview(comparison, rows)]),
        Section("Curves", "Bands are one standard error.", curve_charts(comparison)),
        Section("Tests", _TESTS, tests * bool(contrasts)),
        Section("Methods", "", [Prose([" ".join(_methods(comparison))], "For a paper")]),
    ]
    facts = {"Subjects": len(model.members), "Methods": len(rows), "Baseline": comparison.baseline}
    title = (
        f"Comparison of {counted(len(rows), 'method')} on {counted(len(model.members), 'subject')}"
    )
    lead = " ".join(conclusion(comparison))
    return Page(title, lead, facts, sections, comparison.notes, Frame(comparison.unit))


def _methods(comparison: Comparison) -> list[str]:
    base = comparison.entries[comparison.baseline]
    sentences = [
        f"{counted(len(comparison.entries), 'method')} of finding correspondence were compared on "
        f"{counted(len(base.model.members), 'subject')} with SSMCorrespondence {__version__}.",
        alignment_sentence(base.model),
        "Leave-one-out generalisation, specificity and compactness were measured as "
        "root-mean-square distances between corresponding points, and summed over the first "
        f"{counted(len(base.curves['generalisation'].modes), 'mode')}.",
        f"Each method was compared with {comparison.baseline} by two-sided paired t-tests.",
    ]
    unseen = "Landmark error was measured on landmarks that no method was given."
    return sentences + [unseen] * (base.landmark_errors is not None)


def _overview(comparison: Comparison, rows: Sequence[dict]) -> Table:
    def column(key: str, format: str = "") -> list:
        return [Number(row[key], format) if format else row[key] for row in rows]

    columns = [("Method", column("method")), ("Points", column("points"))]
    if rows[0]["landmark_error_mm"] is not None:
        columns.append((f"Landmark error, {comparison.unit}", column("landmark_error_mm")))
    for measure in MEASURES:
        pairs = zip(column(f"{measure}_area"), column(f"{measure}_error"), strict=True)
        areas = [Number(area, text=f"{figure(area)} ± {figure(error)}") for area, error in pairs]
        percents = [None, *column(f"{measure}_percent", "+.1f")[1:]]
        columns += [(measure.capitalize(), areas), ("Δ, %", percents)]
    columns += [("Pile-up, %", column("pile_up_percent", ".1f")), ("Seconds", column("seconds"))]
    header, cells = zip(*columns, strict=True)
    caption = (
        f"Areas under the curves in {comparison.unit} × modes; Δ is the difference from "
        f"{comparison.baseline}. {PERCENT}"
    )
    remarks = [_explained(comparison, name) for name in comparison.entries]
    return Table(header, list(zip(*cells, strict=True)), "", caption, remarks=remarks)


def _explained(comparison: Comparison, name: str) -> str:
    entry = comparison.entries[name]
    if entry.seconds is None:
        return "Points that were supplied."
    options = entry.model.record.get("options", {})
    if (method := options["method"]) in BASELINES:
        return _UNOPTIMISED[method]
    anatomy = "with the term that keeps points on like anatomy"
    anatomy = anatomy if options["anatomy"] else "without the anatomy term"
    guards = " Nothing guards against pile-up or folding." * (not options["guards"])
    own = {k: v for k, v in parse_method(name).items() if k not in ("method", "anatomy", "guards")}
    settings = in_words([f"{key.replace('_', ' ')} is {value}" for key, value in own.items()])
    settings = f" Its {settings}." * bool(own)
    return (
        f"Group-wise optimisation. The objective is {METHODS[method]}, {anatomy}.{guards}{settings}"
    )


def _p(value: float) -> Number:
    return Number(value, text=p_text(value) if value >= _LEAST_P else f"< {_LEAST_P:g}")


def _p_chart(contrasts: Sequence[Contrast], measure: str) -> Figure:
    charts = {}
    for method in dict.fromkeys(each.method for each in contrasts):
        own = [e for e in contrasts if (e.method, e.measure) == (method, measure) and e.modes]
        modes = np.array([each.modes for each in own])
        series = [
            Series("ANOVA", modes, [max(each.p_anova, _LEAST_P) for each in own]),
            Series("Paired", modes, [max(each.p_paired, _LEAST_P) for each in own]),
        ]
        chart = line_chart("", series, "Modes", "p")
        chart = with_line(chart, f"{ALPHA}", modes, np.full(len(own), ALPHA))
        charts[method] = with_layout(chart, yaxis={"type": "log", "exponentformat": "power"})
    caption = "Smaller p-values are drawn at 10⁻¹⁶. A small p may favour either method."
    return choice(f"{measure.capitalize()}, by mode", charts, caption, ["Method"])

"""The folder and the report of a comparison of methods."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..analyse.quality.comparison import MEASURES, Comparison, Contrast
from ..io.names import safe_name
from ..io.tables.writer import write_table
from ..model.input_paths import portable_model
from .build_results import write_members
from .folder.analysis import finish_analysis, p_text
from .pages.model_figures import evaluation_chart
from .report.charts import Series, choice, line_chart, with_layout
from .report.page import Figure, Number, Page, Section, Table
from .report.words import figure

_LEAST_P = 1e-16
_CAUTION = (
    "A method that optimises the whole cohort has already seen the subject that is left out, and "
    "one that crowds its points where shapes agree lowers all three curves. Read them together "
    "with pile-up and landmark error."
)
_PERCENT = "Each percentage is the difference divided by the mean of the two values."
_TESTS = (
    "Each method against the baseline. The ANOVA is the thesis's, and ignores that both methods "
    "saw the same subjects; the paired t-test does not. Specificity's samples are random shapes, "
    "so its p-values depend on how many were drawn. No p-value is corrected for multiple tests."
)


def write_comparison(draft: Path, comparison: Comparison, report: bool = True) -> list[str]:
    """Fill the draft of a `staged_folder`, and return the summary."""
    rows, contrasts = _method_rows(comparison), comparison.contrasts()
    write_table(draft / "methods.csv", list(rows[0]), [list(row.values()) for row in rows])
    write_table(draft / "tests.csv", Contrast._fields, contrasts)
    curves = [
        (name, measure, *row)
        for name, entry in comparison.entries.items()
        for measure, curve in entry.curves.items()
        for row in zip(curve.modes, curve.values, curve.errors, strict=True)
    ]
    write_table(draft / "curves.csv", ["method", "measure", "modes", "mm", "error_mm"], curves)
    for name, entry in comparison.entries.items():
        folder = draft / "methods" / safe_name(name)
        write_members(folder, entry.model.members, entry.model.cells)
        home = draft.parent / folder.relative_to(draft)
        portable_model(entry.model, home).save(folder / "model.ssm")
    page = partial(_page, comparison, rows, contrasts) if report else None
    values = {"baseline": comparison.baseline, "methods": rows}
    return finish_analysis(draft, values, _summary(comparison, rows), page=page)


def curve_charts(comparison: Comparison) -> list[Figure]:
    entries = comparison.entries
    return [
        evaluation_chart(measure, {name: each.curves[measure] for name, each in entries.items()})
        for measure in MEASURES
    ]


def _method_rows(comparison: Comparison) -> list[dict]:
    rows = []
    for name, entry in comparison.entries.items():
        row: dict = {"method": name, "points": len(entry.model.mean)}
        for measure in MEASURES:
            row[f"{measure}_area"], row[f"{measure}_error"] = entry.area(measure)
            row[f"{measure}_percent"] = comparison.percent(name, measure)
        errors = entry.landmark_errors
        row["landmark_error_mm"] = None if errors is None else float(errors.mean())
        rows.append(row | {"pile_up_percent": 100 * entry.pile_up, "seconds": entry.seconds})
    return rows


def _summary(comparison: Comparison, rows: Sequence[dict]) -> list[str]:
    sentences = [f"Against {comparison.baseline}; lower is better. {_PERCENT}"]
    for row in rows:
        parts = [f"{each} {row[f'{each}_percent']:+.1f}%" for each in MEASURES] * (
            row is not rows[0]
        )
        parts.append(f"pile-up {row['pile_up_percent']:.1f}%")
        if row["landmark_error_mm"] is not None:
            parts.append(f"landmark error {figure(row['landmark_error_mm'])} mm")
        if row["seconds"] is not None:
            parts.append(f"{row['seconds']:.1f} s")
        sentences.append(f"{row['method']}: {', '.join(parts)}.")
    return [*sentences, *comparison.notes]


def _page(comparison: Comparison, rows: Sequence[dict], contrasts: Sequence[Contrast]) -> Page:
    model = comparison.entries[comparison.baseline].model
    overall = [
        [
            each.method,
            each.measure,
            Number(each.percent, "+.1f"),
            each.f,
            _shown(each.p_anova),
            _shown(each.p_paired),
        ]
        for each in contrasts
        if each.modes is None
    ]
    header = ["Method", "Measure", "Difference, %", "F", "p, ANOVA", "p, paired"]
    tests = Table(
        header,
        overall,
        "Over all modes",
        f"{_PERCENT} tests.csv gives the tests for each number of modes.",
    )
    sections = [
        Section("Methods", f"Lower is better. {_CAUTION}", [_overview(rows)]),
        Section("Curves", "Bands are one standard error.", curve_charts(comparison)),
        Section("Tests", _TESTS, [tests, *(_p_chart(contrasts, each) for each in MEASURES[:2])]),
    ]
    facts = {"Subjects": len(model.members), "Methods": len(rows), "Baseline": comparison.baseline}
    return Page("Comparison of methods", "", facts, sections, comparison.notes)


def _overview(rows: Sequence[dict]) -> Table:
    def column(key: str, format: str = "") -> list:
        return [Number(row[key], format) if format else row[key] for row in rows]

    columns = [("Method", column("method")), ("Points", column("points"))]
    for measure in MEASURES:
        pairs = zip(column(f"{measure}_area"), column(f"{measure}_error"), strict=True)
        areas = [f"{figure(area)} ± {error:.2g}" for area, error in pairs]
        percents = [None, *column(f"{measure}_percent", "+.1f")[1:]]
        columns += [(measure.capitalize(), areas), ("Δ, %", percents)]
    if rows[0]["landmark_error_mm"] is not None:
        columns.append(("Landmarks, mm", column("landmark_error_mm")))
    columns += [("Pile-up, %", column("pile_up_percent", ".1f")), ("Seconds", column("seconds"))]
    header, cells = zip(*columns, strict=True)
    caption = "Areas under the curves in mm × modes; Δ is the difference from the first method's."
    return Table(header, list(zip(*cells, strict=True)), "", f"{caption} {_PERCENT}")


def _shown(p_value: float) -> str:
    return p_text(p_value) if p_value >= _LEAST_P else f"< {_LEAST_P:g}"


def _p_chart(contrasts: Sequence[Contrast], measure: str) -> Figure:
    charts = {}
    for method in dict.fromkeys(each.method for each in contrasts):
        own = [e for e in contrasts if (e.method, e.measure) == (method, measure) and e.modes]
        modes = np.array([each.modes for each in own])
        series = [
            Series("ANOVA", modes, [max(each.p_anova, _LEAST_P) for each in own]),
            Series("Paired", modes, [max(each.p_paired, _LEAST_P) for each in own]),
            Series("0.05", modes, np.full(len(own), 0.05), dashed=True),
        ]
        chart = line_chart("", series, "Modes", "p")
        charts[method] = with_layout(chart, yaxis={"type": "log", "exponentformat": "power"})
    return choice(
        f"{measure.capitalize()}, by mode", charts, "Smaller p-values are drawn at 10⁻¹⁶."
    )

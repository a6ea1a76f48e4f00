"""The folder and the report of a comparison of methods."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..analyse.quality.comparison import MEASURES, Comparison, Contrast
from ..io.names import safe_name
from ..io.tables.writer import write_table
from ..model.input_paths import portable_model
from .build_results import write_members
from .folder.analysis import finish_analysis
from .pages.compare import PERCENT, comparison_page, conclusion
from .report.words import figure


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
    page = partial(comparison_page, comparison, rows, contrasts) if report else None
    values = {"baseline": comparison.baseline, "methods": rows, "length_unit": comparison.unit}
    return finish_analysis(draft, values, _summary(comparison, rows), page=page)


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
    sentences = [f"Against {comparison.baseline}; lower is better. {PERCENT}"]
    for row in rows:
        parts = [f"{each} {row[f'{each}_percent']:+.1f}%" for each in MEASURES] * (
            row is not rows[0]
        )
        parts.append(f"pile-up {row['pile_up_percent']:.1f}%")
        if row["landmark_error_mm"] is not None:
            parts.append(f"landmark error {figure(row['landmark_error_mm'])} {comparison.unit}")
        if row["seconds"] is not None:
            parts.append(f"{row['seconds']:.1f} s")
        sentences.append(f"{row['method']}: {', '.join(parts)}.")
    return [*sentences, *conclusion(comparison), *comparison.notes]

"""The table of a test's terms, laid out as a Procrustes ANOVA."""

from __future__ import annotations

from typing import Any

from ...analyse.statistics.effects import Effect
from ...wording import capitalised
from ..report.page import Number, Prose, Section, Table
from .point_maps import effect_colourings, map_view
from .test_summary import headline, step_titles, term_title

TERM_COLUMNS = ("term", "compared", "df", "ss", "ms", "r2", "f", "z", "p_procrustes", "p_global")


def term_rows(effect: Effect) -> list[list[Any]]:
    """A row for each term, and after each stratum's terms one for its residuals."""
    rows: list[list[Any]] = []
    total = effect.squares.total

    def start(name: str, stratum: str, degrees: int, squares: float) -> list[Any]:
        return [name, stratum, degrees, squares, squares / max(degrees, 1), squares / total]

    for stratum in sorted({each.design.stratum for each in effect.terms}):
        for each in (each for each in effect.terms if each.design.stratum == stratum):
            row = start(each.study.variable.name, stratum, each.degrees[0], each.squares.term)
            rows.append([*row, each.f, each.z, each.p_procrustes, each.p_global])
        rows.append(
            start("Residuals", stratum, each.degrees[1], each.squares.residual) + [None] * 4
        )
    return rows


def terms_section(effect: Effect) -> Section:
    """The table, and the maps of the other terms. It is for an effect that has `others`."""
    header = ["Term", "Compared", "Df", "SS", "MS", "R²", "F", "Z", "p, whole", "p, global"]
    rows = [
        [*row[:-2], *(each and Number.p(each) for each in row[-2:])] for row in term_rows(effect)
    ]
    colourings = []
    for each in effect.others:
        test, response = each.maps["main"], effect.response
        how = term_title(each, effect).removeprefix(each.study.variable.name)
        how = how and f",{how}"
        titles = [f"{capitalised(test.title)}{how}; {title}" for title in step_titles(each)]
        colourings += effect_colourings(response, titles, test)
        titles = [f"{title}, where significant" for title in titles]
        colourings += effect_colourings(response, titles, test, test.step_fwe)
    text = (
        "Each term is adjusted for the others, except for those that contain it (type II sums of "
        "squares). The p-values are not corrected for the number of terms. The other sections are "
        f"for {term_title(effect, effect)}."
    )
    caption = "Significance is after family-wise correction."
    view = map_view("The other terms", response, colourings, caption)
    about = (
        "Df is the degrees of freedom, SS the sum of squares and MS their mean. F is Goodall's. "
        "The effect size Z and the p-values come from permuting an F ratio that allows for unequal "
        "variances."
    )
    found = Prose([" ".join(headline(term, effect)) for term in effect.others], "In words")
    return Section("Terms", text, [Table(header, rows, caption=about), view, found])

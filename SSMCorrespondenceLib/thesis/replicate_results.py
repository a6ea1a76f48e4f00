"""The folder and the report of the replication: each claim of the thesis beside what was found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ..io.names import safe_name
from ..io.tables.writer import write_table
from ..present.compare_results import write_comparison
from ..present.folder.analysis import finish_analysis
from ..present.pages.compare import curve_charts
from ..present.report.charts import Series, choice, line_chart, with_layout
from ..present.report.page import Badge, Page, Section, Table
from ..present.report.words import figure
from .claims import CLAIMS, UNITS, Experiment, Finding

_SETTING = (
    "MEM is the minimum entropy model, and MDL is minimum description length. Both are the pure "
    "objectives, from the same start and by the same optimiser. Guards resist pile-up. "
    "The first three figures are MEM's area against MDL's, so a negative one favours MEM."
)


def write_replication(
    draft: Path, experiments: Mapping[str, Experiment], report: bool = True
) -> list[str]:
    """Fill the draft of a `staged_folder`, and return the summary."""
    findings = [each for name, own in experiments.items() for each in own.findings(name)]
    write_table(draft / "claims.csv", Finding._fields, findings)
    for name, experiment in experiments.items():
        (folder := draft / "cohorts" / safe_name(name)).mkdir(parents=True)
        write_comparison(folder, experiment.comparison, report=False)
    summary = _summary(findings)
    page = partial(_page, experiments, findings) if report else None
    return finish_analysis(draft, {"findings": [e._asdict() for e in findings]}, summary, page=page)


def _summary(findings: Sequence[Finding]) -> list[str]:
    summary = []
    for key, claim in CLAIMS.items():
        own = [each for each in findings if each.claim == key]
        summary.append(f"{claim}: holds in {sum(each.holds for each in own)} of {len(own)} trials.")
    return summary


def _claims_table(findings: Sequence[Finding]) -> Table:
    """A row for each cohort, with the guards on and off, and a column for each claim."""
    cells = {
        (each.cohort, each.guards, each.claim): Badge(
            f"{figure(each.value) or 'never'}: {'yes' if each.holds else 'no'}",
            "good" if each.holds else "warning",
        )
        for each in findings
    }
    trials = dict.fromkeys((each.cohort, each.guards) for each in findings)
    rows = [[*trial, *(cells.get((*trial, claim)) for claim in CLAIMS)] for trial in trials]
    header = ["Cohort", "Guards", *(f"{key.capitalize()}, {UNITS[key]}" for key in CLAIMS)]
    return Table(header, rows, "What was measured, and whether the claim holds")


def _page(experiments: Mapping[str, Experiment], findings: Sequence[Finding]) -> Page:
    sections = [Section("Claims", _SETTING, [_claims_table(findings)])]
    for name, experiment in experiments.items():
        charts = [
            choice("Curves", {each.title: each for each in curve_charts(experiment.comparison)})
        ]
        if race := experiment.race:
            runs = {"Local search": race.search, "Gradient, same nodes": race.coarse_gradient}
            series = [Series(label, *run[1:].T) for label, run in runs.items()]
            chart = line_chart("Optimisers", series, "CPU seconds", "Cost", "MEM, guards on.")
            charts.append(with_layout(chart, xaxis={"type": "log", "dtick": 1}))
        sections.append(Section(name, "", charts))
    lead = " ".join(_summary(findings))
    return Page("Replication of the thesis", lead, {"Cohorts": len(experiments)}, sections)

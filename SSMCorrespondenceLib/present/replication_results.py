"""The folder and the report of the replication: each claim of the thesis beside what was found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ..analyse.replication import CLAIMS, Experiment, Finding
from ..io.names import safe_name
from ..io.table_writer import write_table
from .analysis import finish_analysis
from .charts import Series, line_chart, with_layout
from .comparison_results import curve_charts, write_comparison
from .page import Badge, Page, Section, Table

_SETTING = (
    "MEM and MDL are the pure objectives, from the same start and by the same optimiser. "
    "Percentages are MEM's area under the curve against MDL's, so a negative one favours MEM."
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
    summary = []
    for key, claim in CLAIMS.items():
        own = [each for each in findings if each.claim == key]
        summary.append(f"{claim}: holds in {sum(each.holds for each in own)} of {len(own)} trials.")
    page = partial(_page, experiments, findings) if report else None
    return finish_analysis(draft, {"findings": [e._asdict() for e in findings]}, summary, page=page)


def _page(experiments: Mapping[str, Experiment], findings: Sequence[Finding]) -> Page:
    tables = []
    for key, claim in CLAIMS.items():
        own = [each for each in findings if each.claim == key]
        rows = [
            [
                e.cohort,
                e.guards,
                e.value,
                Badge("holds", "good") if e.holds else Badge("does not hold", "warning"),
            ]
            for e in own
        ]
        tables.append(Table(["Cohort", "Guards", own[0].unit, "Claim"], rows, claim, wide=False))
    sections = [Section("Claims", _SETTING, tables)]
    for name, experiment in experiments.items():
        charts = curve_charts(experiment.comparison)
        if race := experiment.race:
            runs = {"Local search": race.search, "Gradient, same nodes": race.coarse_gradient}
            series = [Series(label, *run[1:].T) for label, run in runs.items()]
            chart = line_chart("Optimisers", series, "CPU seconds", "Cost", "MEM, guards on.")
            charts.append(with_layout(chart, xaxis={"type": "log", "dtick": 1}))
        sections.append(Section(name, "", charts))
    return Page("Replication of the thesis", "", {"Cohorts": len(experiments)}, sections)

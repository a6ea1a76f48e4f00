"""The few lines that a person reads when a model has been written."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..analyse.quality.verdicts import cohort_notes
from ..io.names import listing
from ..model import ShapeModel
from ..present.build_results import Results
from ..present.pages.parts import matching_reason, part_sentences
from ..wording import counted
from .console import Console

_MOST_LISTED = 8


def print_model_summary(
    console: Console, model: ShapeModel, results: Results, folder: Path
) -> None:
    subjects, points = counted(len(model.members), "subject"), counted(len(model.mean), "point")
    console.message(f"Built a model of {subjects} with {points} and {counted(model.rank, 'mode')}.")
    if reason := matching_reason(model):
        console.message(reason)
    for sentence in part_sentences(model, results.joint):
        console.message(sentence)
    if flagged := [each for each in results.verdicts if each.flagged]:
        by_reasons: dict[str, list[str]] = {}
        for each in flagged:
            by_reasons.setdefault(" ".join(each.reasons), []).append(each.name)
        lines = [f"{listing(names)}: {reasons}" for reasons, names in by_reasons.items()]
        _list(console, f"{counted(len(flagged), 'subject')} to check:", lines, "subjects.csv")
    else:
        console.message("No subject is flagged.")
    for note in cohort_notes(model):
        console.message(note)
    if skipped := model.record.get("skipped"):
        lines = [f"{each['subject']}: {each['cause']}" for each in skipped]
        _list(console, f"{counted(len(skipped), 'subject')} skipped:", lines, "summary.json")
    console.message(f"Results: {folder}")
    if results.report:
        console.message(f"Report: {folder / 'report.html'}")
    for note in results.notes:
        console.message(note)


def _list(console: Console, heading: str, lines: Sequence[str], where: str) -> None:
    shown = list(lines[:_MOST_LISTED])
    if len(lines) > len(shown):
        shown.append(f"and more, listed in {where}")
    console.message("\n  ".join([heading, *shown]))

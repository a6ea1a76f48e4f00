"""What the folders of `fit`, `complete`, `carry` and `validate` have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import Problem
from ...io.names import listing
from ...io.storage.fitted import fingerprint
from ...io.storage.paths import portable_names, portable_problems
from ...io.tables.writer import write_table
from ...model import Member, ShapeModel
from ...shapes.record import PassedOver
from ...wording import counted
from ..report.page import Alert, Table, alert
from .tables import header_with_covariates, keys_of

_MOST_QUOTED = 6


def fitted_values(
    model: ShapeModel,
    members: Sequence[Member],
    figures: Sequence[Mapping[str, Any]],
    skipped: Sequence[Problem],
) -> dict[str, Any]:
    """For result.json, from which `io.storage.fitted` reads the subjects again."""
    fitted = [
        {"subject": each.name, **own, "mirrored": each.mirrored, "warnings": each.warnings}
        for each, own in zip(members, figures, strict=True)
    ]
    return {
        "model": fingerprint(model.mean),
        "subjects": len(members),
        "length_unit": model.unit,
        "fitted": fitted,
        "skipped": [each._asdict() for each in portable_problems(skipped)],
    }


def write_figures(
    draft: Path, members: Sequence[Member], figures: Sequence[Mapping[str, Any]]
) -> None:
    """Write subjects.csv: each subject's figures, warnings, notes and covariates."""
    names = portable_names((file for each in members for file in each.files), draft.parent)
    rows = [
        {
            "subject": each.name,
            **own,
            **each.measures,
            "mirrored": each.mirrored,
            "warnings": " ".join(each.warnings),
            "notes": " ".join(each.notes),
            "file": " | ".join(names[file] for file in each.files),
        }
        for each, own in zip(members, figures, strict=True)
    ]
    ours, theirs = keys_of(rows), keys_of(each.covariates for each in members)
    header = header_with_covariates(ours, theirs)
    pairs = zip(rows, members, strict=True)
    cells = ([*map(row.get, ours), *map(each.covariates.get, theirs)] for row, each in pairs)
    write_table(draft / "subjects.csv", header, cells)


def warning_sentences(members: Iterable[Member], skipped: Sequence[Problem]) -> list[str]:
    """Sentences on who was skipped, and who needs a look."""
    by_warning: dict[str, list[str]] = {}
    for each in members:
        for warning in each.warnings:
            by_warning.setdefault(warning, []).append(each.name)
    sentences = [f"{listing(names)}: {warning}" for warning, names in by_warning.items()]
    sentences += [f"Skipped {each}" for each in portable_problems(skipped)[:_MOST_QUOTED]]
    if len(skipped) > _MOST_QUOTED:
        sentences.append(f"result.json lists all {counted(len(skipped), 'problem')}.")
    return sentences


def fitting_alerts(
    members: Iterable[Member], skipped: Sequence[Problem], passed_over: Sequence[PassedOver]
) -> list[str | Alert]:
    """For the head of a report on new subjects: whose fit is in doubt, and what was not used."""
    return [
        *alert("Check the fit of {}:", [each.name for each in members if each.warnings]),
        *warning_sentences((), skipped),
        *passed_over_alert(passed_over),
    ]


def unused_tables(skipped: Sequence[Problem], passed_over: Sequence[PassedOver]) -> list[Table]:
    rows = portable_problems(skipped)
    tables = [Table(["Subject", "Cause", "Remedy"], rows, "Skipped")] if rows else []
    return tables + passed_over_tables(passed_over)


def passed_over_alert(passed_over: Sequence[PassedOver]) -> list[str | Alert]:
    return alert("{} passed over:", [each["name"] for each in passed_over], "input")


def passed_over_tables(passed_over: Sequence[PassedOver]) -> list[Table]:
    rows = [[each["name"], each["reason"]] for each in passed_over]
    caption = "These were found among the inputs, and not used."
    return [Table(["Name", "Reason"], rows, "Passed over", caption)] if rows else []

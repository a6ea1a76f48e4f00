"""The tables of a result folder: scores.csv, subjects.csv and summary.json."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...analyse.joints.variance import JointVariance
from ...analyse.quality.evaluation import Evaluation
from ...analyse.quality.verdicts import Verdict, cohort_notes
from ...io.tables.writer import write_table
from ...model import ShapeModel
from ...shapes import Array
from .joints import joint_values


def write_scores(path: Path, names: Sequence[str], scores: Array) -> None:
    """A row for each subject of (S, M) coefficients, in standard deviations."""
    header = ["subject", *(f"mode_{mode + 1}" for mode in range(scores.shape[1]))]
    write_table(path, header, ([n, *row] for n, row in zip(names, scores.tolist(), strict=True)))


def write_subjects(path: Path, model: ShapeModel, verdicts: Sequence[Verdict]) -> None:
    """A row for each member, worst first, ending with its covariates."""
    members = dict(zip(model.names, model.members, strict=True))
    measures = keys_of(member.measures for member in model.members)
    covariates = keys_of(member.covariates for member in model.members)
    own = ["subject", "verdict", "reasons", "outlier_score", *measures]
    own += ["rotation_degrees", "mirrored", "notes", "file"]
    rows = []
    for verdict in verdicts:
        member = members[verdict.name]
        rows.append(
            [
                *(member.name, verdict.label, " ".join(verdict.reasons), verdict.outlier_score),
                *map(member.measures.get, measures),
                model.rotation_degrees(member),
                *(member.mirrored, " ".join(member.notes), " | ".join(member.files)),
                *map(member.covariates.get, covariates),
            ]
        )
    write_table(path, header_with_covariates(own, covariates), rows)


def summary(
    model: ShapeModel,
    evaluation: Evaluation,
    verdicts: Sequence[Verdict],
    seconds: Mapping[str, float],
    variance: JointVariance | None = None,
) -> dict[str, Any]:
    """The model's size and record, its evaluation, and the time per stage."""
    return {
        "subjects": len(model.members),
        "points": len(model.mean),
        "modes": model.rank,
        "alignment": model.alignment,
        "flagged": [verdict.name for verdict in verdicts if verdict.flagged],
        "cohort_notes": cohort_notes(model),
        "mirrored": [member.name for member in model.members if member.mirrored],
        "seconds": {stage: round(time, 3) for stage, time in seconds.items()},
        **model.record,
        **joint_values(model, variance),
        "variances_mm2": model.variances,
        "variance_shares": model.variance_shares,
        "evaluation": {
            name: {"modes": curve.modes, "mm": curve.values, "standard_error_mm": curve.errors}
            for name, curve in evaluation.curves.items()
        },
    }


def header_with_covariates(own: Sequence[str], covariates: Iterable[str]) -> list[str]:
    """A table's `own` columns, then the covariates, marked where their name is already taken."""
    return [*own, *(f"{e} (covariate)" if e.casefold() in own else e for e in covariates)]


def keys_of(mappings: Iterable[Mapping[str, object]]) -> list[str]:
    """Every key of any of the mappings, in order of first appearance."""
    return list(dict.fromkeys(key for mapping in mappings for key in mapping))

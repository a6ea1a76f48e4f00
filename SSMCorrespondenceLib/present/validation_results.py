"""The result folder of `validate`: surface distance against the number of modes."""

from __future__ import annotations

from functools import partial
from os import PathLike

import numpy as np

from .. import __version__
from ..analyse.quality.reconstruction import Validation
from ..io.names import listing
from ..io.storage.paths import Paths, portable_problems
from ..io.tables.writer import write_table
from ..wording import counted
from .folder.analysis import finish_analysis
from .folder.staging import staged_folder
from .folder.subjects import (
    passed_over_alert,
    unused_tables,
    warning_sentences,
)
from .pages.methods import alignment_sentence, placing_sentences
from .report.charts import Series, line_chart, with_layout
from .report.page import Figure, Frame, Page, Prose, Section, Table
from .report.words import figure


def write_validation(
    validation: Validation,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/fitting.md lists, whole or not at all. Returns the summary."""
    curve = validation.curve
    columns = {"modes": curve.modes, "mm": curve.values, "standard_error_mm": curve.errors}
    values = {
        "subjects": len(validation.names),
        "length_unit": validation.unit,
        "folds": len(validation.built_from),
        "built_from": validation.built_from,
        **columns,
        "floor_mm": validation.mean_floor,
        "copies": validation.copies,
        "skipped": [each._asdict() for each in portable_problems(validation.skipped)],
    }
    header = ["subject", "fold", *(f"modes_{count}_mm" for count in curve.modes), "floor_mm"]
    each = zip(validation.names, validation.folds, curve.samples, validation.floors, strict=True)
    summary = [*_summary(validation), *warning_sentences((), validation.skipped)]
    page = partial(_page, validation) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=inputs) as draft:
        write_table(draft / "generalisation.csv", [*columns], zip(*columns.values(), strict=True))
        write_table(draft / "subjects.csv", header, ([n, f, *mm, low] for n, f, mm, low in each))
        return finish_analysis(draft, values, summary, page=page)


def _summary(validation: Validation) -> list[str]:
    curve, sizes = validation.curve, validation.built_from
    floor, unit = validation.mean_floor, validation.unit
    return [
        f"Each of {counted(len(validation.names), 'subject')} was fitted to one of {len(sizes)} "
        f"models, built without it from at least {min(sizes):,} others.",
        f"They lie {figure(curve.values[0])} {unit} from the mean, and "
        f"{figure(curve.values[-1])} {unit} from their reconstruction with "
        f"{counted(int(curve.modes[-1]), 'mode')}.",
        f"Their own corresponding points lie {figure(floor)} {unit} from them, which is the error "
        "of sampling alone.",
        *[f"Counted once, as copies of other subjects: {listing(list(validation.copies))}."]
        * bool(validation.copies),
    ]


def _methods(validation: Validation) -> Section:
    sentences = [
        f"Generalisation was estimated with SSMCorrespondence {__version__} by "
        f"{len(validation.built_from)}-fold cross-validation, in which the correspondence and the "
        "modes were found anew for each fold."
    ]
    if model := validation.last_model:
        sentences.append(f"Each subject had {counted(len(model.mean), 'corresponding point')}.")
        sentences += [*placing_sentences(model), alignment_sentence(model)]
    sentences.append(
        "Each held-out subject was fitted to the model and reconstructed from its leading modes, "
        "and the symmetric mean distance to its input was measured."
    )
    return Section("Methods", "", [Prose([" ".join(sentences)], "For a paper")])


def _page(validation: Validation) -> Page:
    curve, unit = validation.curve, validation.unit
    floor = np.full(len(curve.modes), validation.mean_floor)
    series = [
        Series("Unseen subjects", curve.modes, curve.values, curve.errors),
        Series("Their own points", curve.modes, floor, dashed=True),
    ]
    caption = "The band is one standard error."
    chart = line_chart("Symmetric surface distance", series, "Modes", unit, caption)
    last = f"{counted(int(curve.modes[-1]), 'mode')}, {unit}"
    rows = zip(validation.names, validation.folds, *curve.samples.T[[0, -1]], strict=True)
    worst_first = sorted(rows, key=lambda row: -row[-1])
    table = Table(["Subject", "Fold", f"Mean alone, {unit}", last], worst_first, wide=False)
    text = (
        "Neither the correspondence nor the modes have seen these subjects. The distance is the "
        "mean from the given shape to its reconstruction, averaged with the mean in the "
        "opposite direction."
    )
    blocks: list[Figure | Table] = [with_layout(chart, yaxis={"rangemode": "tozero"}), table]
    blocks += unused_tables(validation.skipped, validation.passed_over)
    section = Section("Generalisation", text, blocks)
    facts = {
        "Subjects": len(validation.names),
        "Models built": len(validation.built_from),
        f"Distance with {last}": curve.values[-1],
    }
    alerts = passed_over_alert(validation.passed_over)
    alerts += warning_sentences((), validation.skipped)
    title = f"How well a model describes {counted(len(validation.names), 'unseen subject')}"
    return Page(
        title,
        " ".join(_summary(validation)),
        facts,
        [section, _methods(validation)],
        alerts,
        Frame(unit),
    )

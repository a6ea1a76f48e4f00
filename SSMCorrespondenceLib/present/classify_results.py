"""The result folder of `classify`."""

from __future__ import annotations

from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from ..analyse.classification.classifier import FILE_NAME
from ..analyse.classification.cross_validation import Classification
from ..analyse.classification.regression import CrossValidation, Regression
from ..io.storage.paths import Paths
from ..io.tables.writer import write_table
from .folder.analysis import Mesh, finish_analysis, study_values
from .folder.staging import staged_folder
from .pages.classify import (
    SHOWN_DEVIATIONS,
    classification_page,
    classification_summary,
    has_shapes,
    pattern_maps,
    pattern_titles,
    regression_page,
    regression_summary,
)
from .pages.classify_methods import validation
from .predict_results import class_columns, displaced_mesh


def write_classification(
    result: Classification | Regression,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/classification.md lists, whole or not at all. Returns the summary."""
    study, response = result.study, result.response
    classes, true = study.variable.groups, study.variable.values
    figures: dict[str, object]
    names: tuple[str, ...]
    columns: dict[str, Any] = {"subject": study.names}
    if isinstance(result, Regression):
        names = ("r2", "mean_absolute_error", "rms_error", "error_of_guessing")
        names += ("mean_absolute_error_interval",)
        figures = {name: getattr(result, name) for name in names}
        columns |= {"true": true, "predicted": result.predicted, "fold": result.folds + 1}
        summary, page = regression_summary(result), partial(regression_page, result)
    else:
        names = ("accuracy", "balanced_accuracy", "confusion", "by_class")
        names += ("accuracy_interval", "balanced_accuracy_interval")
        figures = {name: getattr(result, name) for name in names} | result.headline
        labels = np.array(classes)
        columns |= {"true": labels[true], "predicted": labels[result.scores.argmax(1)]}
        columns |= {"fold": result.folds + 1} | class_columns(result.method, classes, result.scores)
        summary, page = classification_summary(result), partial(classification_page, result)
    values = {
        "target": study.variable.name,
        "classes": classes,
        **figures,
        "p_value": result.p_value,
        "from": response.title,
        "size": "kept" if response.request.keeps_size else "removed",
        "method": result.method,
        "validation": validation(result),
        "modes": result.modes,
        "fold_modes": result.fold_modes,
        "permutations": len(result.null),
        "seed": result.seed,
        **study_values(response),
    }
    with staged_folder(folder, overwrite=overwrite, inputs=inputs) as draft:
        if result.classifier:
            result.classifier.save(draft / FILE_NAME)
        write_table(draft / "predictions.csv", list(columns), zip(*columns.values(), strict=True))
        meshes, cells = _pattern_meshes(result), response.model.cells
        return finish_analysis(draft, values, summary, meshes, cells, page if report else None)


def _pattern_meshes(result: CrossValidation) -> list[Mesh]:
    variable, response = result.study.variable, result.response
    if has_shapes(result):
        steps = SHOWN_DEVIATIONS * result.patterns
        named = zip(variable.groups or [variable.name], pattern_titles(result), steps, strict=True)
        return [
            displaced_mesh(response.model, f"{at}_{name}", f"{title}, {SHOWN_DEVIATIONS} SD", step)
            for at, (name, title, step) in enumerate(named, 1)
        ]
    maps = pattern_maps(result)
    arrays = {f"pattern_{number}": each for number, each in enumerate(maps.values(), 1)}
    views = [
        (f"{title}, {SHOWN_DEVIATIONS} SD", name, response.unit)
        for title, name in zip(maps, arrays, strict=True)
    ]
    return [Mesh("maps.vtk", response.model.mean, views, arrays)]

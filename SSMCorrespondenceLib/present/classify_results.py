"""The result folders of `classify` and `predict`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from ..analyse.classification.classifier import FILE_NAME, Classifier, Prediction, probabilities
from ..analyse.classification.cross_validation import Classification
from ..analyse.classification.prediction import Predictions
from ..analyse.classification.regression import CrossValidation, Regression
from ..errors import Problem
from ..geometry.measures import outward_normals
from ..io.names import listing, safe_name
from ..io.storage.paths import Paths, portable_problems
from ..io.tables.writer import write_table
from ..model import ShapeModel
from ..shapes import Array
from ..wording import counted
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
    validation,
)
from .report.page import Page, Section, Table
from .report.shape_view import Colouring, shape_view

_MOST_SHOWN, _MOST_EXPLAINED = 50, 20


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
    columns: dict[str, Any] = {"subject": study.names}
    if isinstance(result, Regression):
        names = ("r2", "mean_absolute_error", "rms_error", "error_of_guessing")
        figures = {name: getattr(result, name) for name in names}
        columns |= {"true": true, "predicted": result.predicted, "fold": result.folds + 1}
        summary, page = regression_summary(result), partial(regression_page, result)
    else:
        names = ("accuracy", "balanced_accuracy", "confusion", "by_class")
        figures = {name: getattr(result, name) for name in names} | result.headline
        labels = np.array(classes)
        columns |= {"true": labels[true], "predicted": labels[result.scores.argmax(1)]}
        columns |= {"fold": result.folds + 1} | _class_columns(
            result.method, classes, result.scores
        )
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
        **study_values(study),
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
            _displaced(response.model, f"{at}_{name}", f"{title}, {SHOWN_DEVIATIONS} SD", step)
            for at, (name, title, step) in enumerate(named, 1)
        ]
    maps = pattern_maps(result)
    arrays = {f"pattern_{number}": each for number, each in enumerate(maps.values(), 1)}
    views = [
        (f"{title}, {SHOWN_DEVIATIONS} SD", name, response.unit)
        for title, name in zip(maps, arrays, strict=True)
    ]
    return [Mesh("maps.vtk", response.model.mean, views, arrays)]


def write_predictions(
    classifier: Classifier,
    predictions: Mapping[str, Prediction],
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
) -> list[str]:
    """Write the `predictions` by subject name, whole or not at all. Returns the summary."""
    tally = Counter(each.label for each in predictions.values())
    counts = ", ".join(f"{name}: {tally[name]:,}" for name in classifier.classes)
    counts = counts and f" ({counts})"
    summary = [f"Predicted {classifier.target} for {counted(len(predictions), 'subject')}{counts}."]
    if unusual := [name for name, each in predictions.items() if each.unusual]:
        summary.append(f"Unlike any training subject, so less reliable: {listing(unusual)}.")
    skipped = predictions.skipped if isinstance(predictions, Predictions) else ()
    skipped = tuple(portable_problems(skipped))
    if names := list(dict.fromkeys(each.subject for each in skipped)):
        summary.append(f"Not predicted: {listing(names)}.")
        summary += map(str, skipped[:_MOST_EXPLAINED])
    if len(skipped) > _MOST_EXPLAINED:
        summary.append("The other causes are in skipped.csv.")
    scores = np.array([each.scores for each in predictions.values()])
    labels = [each.label for each in predictions.values()] if classifier.classes else scores[:, 0]
    columns = {
        "subject": list(predictions),
        "predicted": labels,
        **_class_columns(classifier.method, classifier.classes, scores),
        "distance_mm": [each.distance_mm for each in predictions.values()],
        "unusual": [each.unusual for each in predictions.values()],
    }
    header, rows = list(columns), list(zip(*columns.values(), strict=True))
    meshes = [
        _displaced(classifier, name, f"{name}: {each.label}", each.aligned - classifier.mean)
        for name, each in predictions.items()
    ]
    values = {
        "target": classifier.target,
        "classes": classifier.classes,
        "predictions": dict(zip(predictions, labels, strict=True)),
        "unusual": unusual,
        "skipped": [each._asdict() for each in skipped],
    }
    page = partial(_prediction_page, classifier, summary, Table(header, rows), meshes)
    with staged_folder(folder, overwrite=overwrite) as draft:
        write_table(draft / "predictions.csv", header, rows)
        if skipped:
            write_table(draft / "skipped.csv", Problem._fields, skipped)
        return finish_analysis(
            draft, values, summary, meshes, classifier.cells, page if report else None
        )


def _class_columns(method: str, classes: Sequence[str], scores: Array) -> dict[str, Array]:
    """Probabilities for (S, K) scores or, as an SVM has none, the scores themselves."""
    kind = "score" if method == "svm" else "probability"
    figures = scores if kind == "score" else probabilities(method, scores)
    return {f"{kind}_{name}": figures[:, at] for at, name in enumerate(classes)}


def _displaced(source: Classifier | ShapeModel, name: str, title: str, step: Array) -> Mesh:
    outward = (step * outward_normals(source.mean, source.cells)).sum(1)
    arrays = {"signed_displacement": outward, "displacement": step}
    views = [(title, "signed_displacement", "mm")]
    return Mesh(f"shapes/{safe_name(name)}.vtk", source.mean + step, views, arrays)


def _prediction_page(
    classifier: Classifier, summary: Sequence[str], table: Table, meshes: Sequence[Mesh]
) -> Page:
    colourings = [
        Colouring(mesh.views[0][0], mesh.arrays["signed_displacement"], "mm", signed=True)
        for mesh in meshes[:_MOST_SHOWN]
    ]
    caption = "Red lies outside the mean, and blue inside."
    if len(meshes) > _MOST_SHOWN:
        caption += f" The menu has the first {_MOST_SHOWN} subjects."
    view = shape_view("", classifier.mean, classifier.cells, (), colourings, caption)
    text = "The classes were weighted equally, whatever their prevalence. " * bool(
        classifier.classes
    )
    text += (
        "The distance is the root-mean-square distance of a subject's points from the mean shape."
    )
    sections = [
        Section("Predictions", text, [table]),
        Section("Difference from the mean", "", [view]),
    ]
    facts = {"Subjects": len(meshes)}
    return Page(f"Predicting {classifier.target}", summary[0], facts, sections, summary[1:])

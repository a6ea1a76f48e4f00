"""The result folders of `classify` and `predict`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike

import numpy as np

from ..analyse.classification.classifier import FILE_NAME, Classifier, Prediction, probabilities
from ..analyse.classification.cross_validation import Classification
from ..analyse.classification.prediction import Predictions
from ..errors import Problem
from ..geometry.measures import outward_normals
from ..io.names import listing, safe_name
from ..io.storage.paths import Paths, portable_problems
from ..io.tables.writer import write_table
from ..shapes import Array
from ..wording import counted
from .folder.analysis import Mesh, finish_analysis, study_values
from .folder.staging import staged_folder
from .pages.classify import (
    SHOWN_DEVIATIONS,
    classification_page,
    classification_summary,
    validation,
)
from .report.page import Page, Section, Table
from .report.shape_view import Colouring, shape_view

_MOST_SHOWN, _MOST_EXPLAINED = 50, 20


def write_classification(
    result: Classification,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/classification.md lists, whole or not at all. Returns the summary."""
    classifier, study = result.classifier, result.study
    classes = classifier.classes
    values = {
        "target": classifier.target,
        "classes": classes,
        "accuracy": result.accuracy,
        "balanced_accuracy": result.balanced_accuracy,
        **result.headline,
        "p_value": result.p_value,
        "confusion": result.confusion,
        "by_class": result.by_class,
        "method": classifier.method,
        "validation": validation(result),
        "modes": result.modes,
        "fold_modes": result.fold_modes,
        "permutations": len(result.null),
        "seed": result.seed,
        **study_values(study),
    }
    meshes = [
        _displaced(classifier, f"{number}_{name}", f"Towards {name}, {SHOWN_DEVIATIONS} SD", step)
        for number, (name, step) in enumerate(
            zip(classes, SHOWN_DEVIATIONS * result.patterns, strict=True), 1
        )
    ]
    header, figures = _class_columns(classifier, result.scores)
    columns = (study.names, study.variable.values, result.scores.argmax(1), result.folds, figures)
    rows = [
        [name, classes[true], classes[guess], fold + 1, *own]
        for name, true, guess, fold, own in zip(*columns, strict=True)
    ]
    page = partial(classification_page, result) if report else None
    summary = classification_summary(result)
    with staged_folder(folder, overwrite=overwrite, inputs=inputs) as draft:
        classifier.save(draft / FILE_NAME)
        write_table(
            draft / "predictions.csv", ["subject", "true", "predicted", "fold", *header], rows
        )
        return finish_analysis(draft, values, summary, meshes, classifier.cells, page)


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
    summary = [
        f"Predicted {classifier.target} for {counted(len(predictions), 'subject')} ({counts})."
    ]
    if unusual := [name for name, each in predictions.items() if each.unusual]:
        summary.append(f"Unlike any training subject, so less reliable: {listing(unusual)}.")
    skipped = predictions.skipped if isinstance(predictions, Predictions) else ()
    skipped = tuple(portable_problems(skipped))
    if names := list(dict.fromkeys(each.subject for each in skipped)):
        summary.append(f"Not predicted: {listing(names)}.")
        summary += map(str, skipped[:_MOST_EXPLAINED])
    if len(skipped) > _MOST_EXPLAINED:
        summary.append("The other causes are in skipped.csv.")
    columns, figures = _class_columns(
        classifier, np.array([p.scores for p in predictions.values()])
    )
    header = ["subject", "predicted", *columns, "distance_mm", "unusual"]
    rows = [
        [name, each.label, *own, each.distance_mm, each.unusual]
        for (name, each), own in zip(predictions.items(), figures, strict=True)
    ]
    meshes = [
        _displaced(classifier, name, f"{name}: {each.label}", each.aligned - classifier.mean)
        for name, each in predictions.items()
    ]
    values = {
        "target": classifier.target,
        "classes": classifier.classes,
        "predictions": {name: each.label for name, each in predictions.items()},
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


def _class_columns(classifier: Classifier, scores: Array) -> tuple[list[str], list[list[float]]]:
    """Probabilities for (S, K) scores or, as an SVM has none, the scores themselves."""
    kind = "score" if classifier.method == "svm" else "probability"
    figures = scores if kind == "score" else probabilities(classifier.method, scores)
    return [f"{kind}_{name}" for name in classifier.classes], figures.tolist()


def _displaced(classifier: Classifier, name: str, title: str, step: Array) -> Mesh:
    outward = (step * outward_normals(classifier.mean, classifier.cells)).sum(1)
    arrays = {"signed_displacement": outward, "displacement": step}
    views = [(title, "signed_displacement", "mm")]
    return Mesh(f"shapes/{safe_name(name)}.vtk", classifier.mean + step, views, arrays)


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
    text = (
        "The classes were weighted equally, whatever their prevalence. The distance is the "
        "root-mean-square distance of a subject's points from the mean shape."
    )
    sections = [
        Section("Predictions", text, [table]),
        Section("Difference from the mean", "", [view]),
    ]
    facts = {"Subjects": len(meshes)}
    return Page(f"Predicting {classifier.target}", summary[0], facts, sections, summary[1:])

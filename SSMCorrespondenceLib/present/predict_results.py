"""The result folder of `predict`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike

import numpy as np

from ..analyse.classification.classifier import Classifier, Prediction, probabilities
from ..analyse.classification.prediction import Predictions
from ..errors import Problem
from ..geometry.measures import outward_normals
from ..io.names import listing, safe_name
from ..io.storage.paths import portable_problems
from ..io.tables.writer import write_table
from ..model import ShapeModel
from ..shapes import Array
from ..wording import counted
from .folder.analysis import Mesh, finish_analysis
from .folder.staging import staged_folder
from .report.page import Page, Section, Table

_MOST_SHOWN, _MOST_EXPLAINED = 50, 20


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
        **class_columns(classifier.method, classifier.classes, scores),
        "distance_mm": [each.distance_mm for each in predictions.values()],
        "unusual": [each.unusual for each in predictions.values()],
    }
    header, rows = list(columns), list(zip(*columns.values(), strict=True))
    meshes = [
        displaced_mesh(classifier, name, f"{name}: {each.label}", each.aligned - classifier.mean)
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


def class_columns(method: str, classes: Sequence[str], scores: Array) -> dict[str, Array]:
    """Probabilities for (S, K) scores or, as an SVM has none, the scores themselves."""
    kind = "score" if method == "svm" else "probability"
    figures = scores if kind == "score" else probabilities(method, scores)
    return {f"{kind}_{name}": figures[:, at] for at, name in enumerate(classes)}


def displaced_mesh(source: Classifier | ShapeModel, name: str, title: str, step: Array) -> Mesh:
    outward = (step * outward_normals(source.mean, source.cells)).sum(1)
    arrays = {"signed_displacement": outward, "displacement": step}
    views = [(title, "signed_displacement", "mm")]
    return Mesh(f"shapes/{safe_name(name)}.vtk", source.mean + step, views, arrays)


def _prediction_page(
    classifier: Classifier, summary: Sequence[str], table: Table, meshes: Sequence[Mesh]
) -> Page:
    # Imported here because it needs scipy, which a prediction without a report does not.
    from .report.shape_view import Colouring, shape_view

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

"""The result folder of `predict`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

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
from .report.page import Badge, Frame, Number, Page, Section, Table
from .report.words import ALPHA, figure, p_text

_MOST_EXPLAINED = 20
_UNUSUAL = "It is unlike any training subject, so its prediction is less reliable."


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
    performance = _performance(classifier)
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
        "length_unit": classifier.unit,
        "predictions": dict(zip(predictions, labels, strict=True)),
        "unusual": unusual,
        "skipped": [each._asdict() for each in skipped],
    }
    page = partial(_page, classifier, predictions, [summary[0], *performance], summary[1:])
    summary += performance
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
    views = [(title, "signed_displacement", source.unit)]
    return Mesh(f"shapes/{safe_name(name)}.vtk", source.mean + step, views, arrays)


def _performance(classifier: Classifier) -> list[str]:
    """How far to trust the classifier, if its file says."""
    if not (own := classifier.performance):
        return []
    shown = "{:.1%}".format if classifier.classes else figure
    measure = "balanced accuracy" if classifier.classes else "mean error"
    sentences = [
        f"In cross-validation, this classifier's {measure} was {shown(own.value)} (95% interval "
        f"{shown(own.low)} to {shown(own.high)}), where guessing gives {shown(own.chance)}."
    ]
    if own.p_value is not None and own.p_value > ALPHA:
        sentences.append(
            f"That is not shown to be better than chance (p = {p_text(own.p_value)}), so do not "
            "rely on these predictions."
        )
    return sentences


def _page(
    classifier: Classifier,
    predictions: Mapping[str, Prediction],
    lead: Sequence[str],
    alerts: Sequence[str],
) -> Page:
    # Imported here because it needs scipy, which a prediction without a report does not.
    from .report.subject_views import SubjectView, subject_figures

    ranked = sorted(predictions.items(), key=lambda pair: not pair[1].unusual)
    names, own = zip(*ranked, strict=True)
    scores = np.array([each.scores for each in own])
    labels = [each.label for each in own] if classifier.classes else scores[:, 0]
    columns: dict[str, Any] = {"Subject": names, "Predicted": labels}
    for key, values in class_columns(classifier.method, classifier.classes, scores).items():
        kind, _, name = key.partition("_")
        columns[f"{kind.capitalize()} of {name}"] = [Number(value, "z.3f") for value in values]
    columns[f"From the mean, {classifier.unit}"] = [each.distance_mm for each in own]
    remarks = [_UNUSUAL * each.unusual for each in own]
    views = [
        SubjectView(
            name,
            each.aligned,
            badges=[Badge(each.label, "warning" if each.unusual else "doubt")],
            reasons=[_UNUSUAL] * each.unusual,
        )
        for name, each in ranked
    ]
    text = "The distance from the mean shape is the root mean square over a subject's points."
    if classifier.classes:
        text = f"The classes were weighted equally, whatever their prevalence. {text}"
        text += " The probabilities are not calibrated." * (classifier.method != "svm")
    sections = [
        Section("Predictions", text, [Table.of_columns(columns, remarks=remarks)]),
        Section("Shapes", "", subject_figures(views, classifier.mean, classifier.cells)),
    ]
    title, facts = f"Predicting {classifier.target}", {"Subjects": len(names)}
    return Page(title, " ".join(lead), facts, sections, alerts, Frame(classifier.unit))

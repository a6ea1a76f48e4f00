"""How well shape tells groups apart, judged on subjects that the classifier has not seen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...io.tables.memory import TableLike
from ...model import ShapeModel
from ...model.procrustes import rms_distance
from ...progress import Progress, silent
from ...shapes import Array
from ..choices import check_choice
from ..statistics.folds import assign_folds
from ..statistics.permutation import check_permutations, tail_probabilities
from ..statistics.study import Study, plan_study
from .classifier import Classifier, align_to_mean
from .linear_classifiers import METHODS
from .training import TrainingPCA, memberships, permute_labels

MOST_CLASSES = 20
_BATCH = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """The result of `classify`. Every figure comes from subjects that were held out.

    Attributes:
        classifier: trained on all subjects, with `modes` modes.
        folds: (S,) the fold in which each subject was held out.
        scores: (S, K) its decision values there.
        fold_modes: the number of modes that each fold chose.
        null: (permutations,) balanced accuracy under shuffled labels.
        patterns: (K, N, 3) mm that the shape changes for each SD of a class's score.
    """

    study: Study
    classifier: Classifier
    modes: int
    seed: int
    folds: Array
    scores: Array
    fold_modes: tuple[int, ...]
    null: Array
    patterns: Array

    def __repr__(self) -> str:
        return f"<Classification: balanced accuracy {self.balanced_accuracy:.3f}>"

    @property
    def confusion(self) -> Array:
        """(K, K) subjects by true class (rows) and predicted class (columns)."""
        classes = len(self.classifier.classes)
        pairs = self.study.variable.values * classes + self.scores.argmax(1)
        return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / len(self.scores))

    @property
    def balanced_accuracy(self) -> float:
        return float(self.by_class["sensitivity"].mean())

    @property
    def by_class(self) -> dict[str, Array]:
        """(K,) sensitivity, specificity and ROC area of each class against the rest."""
        hits, true, called = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        return {
            "sensitivity": hits / true,
            "specificity": 1 - (called - hits) / (true.sum() - true),
            "roc_area": np.array([np.trapezoid(*self.roc(k)[::-1]) for k in range(len(hits))]),
        }

    @property
    def headline(self) -> dict[str, float]:
        """`by_class` for the second of two classes, or else averaged over the classes."""
        return {
            name: float(values[1] if len(values) == 2 else values.mean())
            for name, values in self.by_class.items()
        }

    @property
    def p_value(self) -> float | None:
        """How often shuffled labels do as well; None without permutations."""
        if not len(self.null):
            return None
        observed = np.array(self.balanced_accuracy)
        return float(tail_probabilities(np.append(self.null, observed), observed))

    def margins(self, place: int) -> Array:
        """(S,) how far the score of class number `place` exceeds the rest.

        Except for an SVM, this is the log odds of that class.
        """
        return self.scores[:, place] - np.logaddexp.reduce(np.delete(self.scores, place, 1), 1)

    def roc(self, place: int) -> tuple[Array, Array]:
        """False and true positive rates of a class against the rest, from 0 to 1."""
        _, ranks = np.unique(-self.margins(place), return_inverse=True)
        own = self.study.variable.values == place
        false, true = (np.append(0, np.bincount(ranks, each).cumsum()) for each in (~own, own))
        return false / false[-1], true / true[-1]


def classify(
    model: ShapeModel,
    target: str,
    table: TableLike | None = None,
    *,
    method: str = "lda",
    folds: int | str | None = None,
    permutations: int = 1000,
    seed: int = 0,
    progress: Progress = silent,
    **choices: Any,
) -> Classification:
    """Predict the column `target` from shape. `choices` are those of `plan_study`, as `block`.

    `method` is "lda", "logistic" or "svm". `folds` is a count or "loo"; without it, up to 100
    subjects or blocks are left out one at a time, and more in 10 folds.
    """
    check_choice("method", method, METHODS)
    check_permutations(permutations, seed, fewest=0)
    study = _planned(model, target, table, choices)
    labels, units, classes = study.variable.values, study.units, len(study.variable.groups)
    members = [model.members[index] for index in study.chosen]
    shapes = np.array(
        [
            align_to_mean(model.mean, m.points, model.alignment, m.mirrored, model.grouping)
            for m in members
        ]
    )
    offsets = shapes - model.mean
    # This basis spans every subject exactly. It only shortens the rows, and passes nothing from
    # held-out subjects to a fold's training.
    basis, rows = (each.T for each in np.linalg.qr(offsets.reshape(len(shapes), -1).T))

    random = np.random.default_rng(seed)
    fold_of = assign_folds(units, folds, random)
    shuffled = permute_labels(labels, units, permutations, random).astype(np.int8)
    scores, predicted, fold_modes = np.empty((len(rows), classes)), np.empty_like(shuffled), []
    fold_count = int(fold_of.max()) + 1
    for fold in range(fold_count):
        progress("Cross-validating", fold, fold_count)
        held = fold_of == fold
        for place in set(range(classes)) - set(labels[~held]):
            cause = f"All of {study.variable.groups[place]} fall in one fold."
            raise InputError(
                "folds", cause, "Use more folds, or loo to leave out one subject at a time."
            )
        training = TrainingPCA.of(rows[~held], units[~held])
        weights, intercepts, modes = training.fit(method, labels[~held], classes)
        scores[held] = rows[held] @ weights.T + intercepts
        fold_modes.append(modes)
        for start in range(0, permutations, _BATCH):
            part = slice(start, start + _BATCH)
            predicted[part, held] = training.predict_each(
                method, shuffled[part, ~held], classes, rows[held]
            )
    progress("Cross-validating", fold_count, fold_count)

    weights, intercepts, modes = TrainingPCA.of(rows, units).fit(method, labels, classes)
    classifier = Classifier(
        study.variable.name,
        study.variable.groups,
        method,
        model.alignment,
        float(rms_distance(offsets).max()),
        model.mean,
        (weights @ basis).reshape(classes, *model.mean.shape),
        intercepts,
        model.cells,
        model.grouping,
    )
    null = np.array(
        [_balanced_accuracy(*pair, classes) for pair in zip(shuffled, predicted, strict=True)]
    )
    patterns = _patterns(offsets, rows @ weights.T)
    return Classification(
        study, classifier, modes, seed, fold_of, scores, tuple(fold_modes), null, patterns
    )


def _planned(
    model: ShapeModel, target: str, table: TableLike | None, choices: dict[str, Any]
) -> Study:
    if choices.get("adjust"):
        raise InputError(
            "adjust",
            "A classifier uses shape alone, and cannot adjust for covariates.",
            "Use `test` to adjust for them.",
        )
    study = plan_study(model, target, table, **choices)
    column, count = f'Column "{study.variable.name}"', len(study.variable.groups)
    if not count:
        remedy = "Use `test` for a continuous variable, or --categorical if the numbers are codes."
        raise InputError(column, "It holds numbers on a scale, not classes.", remedy)
    if count > MOST_CLASSES:
        cause = f"It has {count} classes, and the limit is {MOST_CLASSES}."
        raise InputError(column, cause, "Merge some, or choose some with --group.")
    return study


def _balanced_accuracy(labels: Array, predicted: Array, classes: int) -> float:
    members = memberships(labels[None], classes)[0]
    return float(np.mean(members @ (labels == predicted) / members.sum(1)))


def _patterns(offsets: Array, scores: Array) -> Array:
    """(K, N, 3) the regression of shape on each class's standardised score.

    The classifier's weights also serve to cancel noise, so they would not show how the classes
    differ.
    """
    relative = scores - scores.mean(1, keepdims=True)
    relative -= relative.mean(0)
    standard = relative / np.maximum(relative.std(0), np.finfo(float).tiny)
    return np.tensordot(standard.T, offsets, 1) / len(offsets)

"""How well shape tells groups apart, judged on subjects that the classifier has not seen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...io.tables.memory import TableLike
from ...model import ShapeModel
from ...progress import Progress, silent
from ...shapes import Array
from ..choices import check_choice
from ..maps.named import is_named
from ..statistics.folds import assign_folds
from ..statistics.permutation import check_permutations
from ..statistics.response import Response, plan_response
from .classifier import Performance
from .features import Features
from .intervals import mean_rate_interval
from .linear_classifiers import METHODS
from .regression import CrossValidation, Regression, regress
from .training import TrainingPCA, memberships, permute_labels

MOST_CLASSES = 20
_BATCH = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Classification(CrossValidation):
    """The result of `classify`. `scores` (S, K) are the held-out decision values."""

    scores: Array

    def __repr__(self) -> str:
        return f"<Classification: balanced accuracy {self.balanced_accuracy:.3f}>"

    @property
    def confusion(self) -> Array:
        """(K, K) subjects by true class (rows) and predicted class (columns)."""
        classes = len(self.study.variable.groups)
        pairs = self.study.variable.values * classes + self.scores.argmax(1)
        return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / len(self.scores))

    @property
    def balanced_accuracy(self) -> float:
        return float(self.by_class["sensitivity"].mean())

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Its 95% interval."""
        return mean_rate_interval(
            np.array([self.accuracy]), self.study.units.max(keepdims=True) + 1
        )

    @property
    def balanced_accuracy_interval(self) -> tuple[float, float]:
        """Its 95% interval. The shapes of one block count as a single trial."""
        labels, units = self.study.variable.values, self.study.units
        trials = np.bincount(np.unique(np.column_stack([labels, units]), axis=0)[:, 0])
        return mean_rate_interval(self.by_class["sensitivity"], trials)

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
    def merit(self) -> float:
        return self.balanced_accuracy

    @property
    def performance(self) -> Performance:
        (low, high), chance = self.balanced_accuracy_interval, 1 / len(self.study.variable.groups)
        return Performance(self.balanced_accuracy, low, high, chance, self.p_value)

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
) -> Classification | Regression:
    """Predict the column `target` from shape: its class or, if it is continuous, its value.

    `choices` are those of `plan_study`, as `block` and `together`, and of `plan_response`.

    For classes, `method` is "lda", "logistic" or "svm". `folds` is a count or "loo"; without it, up
    to 100 subjects or blocks are left out one at a time, and more in 10 folds.
    """
    check_choice("method", method, METHODS)
    check_permutations(permutations, seed, fewest=0)
    features = Features.of(_planned(model, target, table, progress, choices))
    study, rows = features.response.study, features.rows
    labels, units, classes = study.variable.values, study.units, len(study.variable.groups)
    random = np.random.default_rng(seed)
    fold_of = assign_folds(units, folds, random)
    shuffled = permute_labels(labels, units, permutations, random)
    if not classes:
        if method != "lda":
            cause = (
                f'"{study.variable.name}" holds numbers on a scale, and {method} is for classes.'
            )
            raise InputError("method", cause, "Leave it out, or use --categorical for codes.")
        return regress(features, fold_of, shuffled, seed, progress)
    shuffled = shuffled.astype(np.int8)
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
    null = np.array(
        [_balanced_accuracy(*pair, classes) for pair in zip(shuffled, predicted, strict=True)]
    )
    fitted = rows @ weights.T
    return Classification(
        features.response,
        features.classifier(method, weights, intercepts),
        method,
        modes,
        seed,
        fold_of,
        tuple(fold_modes),
        null,
        features.patterns(fitted - fitted.mean(1, keepdims=True)),
        scores,
    ).with_rated_classifier()


def _planned(
    model: ShapeModel,
    target: str,
    table: TableLike | None,
    progress: Progress,
    choices: dict[str, Any],
) -> Response:
    if choices.get("adjust"):
        raise InputError(
            "adjust",
            "A classifier uses shape alone, and cannot adjust for covariates.",
            "Use `test` to adjust for them.",
        )
    is_plain = is_named(choices.get("map", "shape"), "shape")
    is_plain &= not (choices.get("change") or choices.get("together"))
    if is_plain and choices.get("size", "auto") == "auto":
        choices["size"] = "keep" if model.alignment == "rigid" else "remove"
    response = plan_response(
        model, [target], table, progress=progress, takes_several=True, **choices
    )
    variable = response.study.variable
    if len(variable.groups) > MOST_CLASSES:
        cause = f"It has {len(variable.groups)} classes, and the limit is {MOST_CLASSES}."
        raise InputError(
            f'Column "{variable.name}"', cause, "Merge some, or choose some with --group."
        )
    return response


def _balanced_accuracy(labels: Array, predicted: Array, classes: int) -> float:
    members = memberships(labels[None], classes)[0]
    return float(np.mean(members @ (labels == predicted) / members.sum(1)))

"""How well shape predicts a number, judged on subjects that were held out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...progress import Progress
from ...shapes import Array
from ..statistics.permutation import tail_probabilities
from ..statistics.response import Response
from ..statistics.study import Study
from .classifier import REGRESSION, Classifier, Performance
from .features import Features
from .intervals import mean_interval
from .training import TrainingPCA


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """What the predictions of a class and of a number share.

    Attributes:
        classifier: trained on all subjects, with `modes` modes. It is None for a map, or for a rate
            of change.
        folds: (S,) the fold in which each subject was held out.
        fold_modes: the number of modes that each fold chose.
        null: (permutations,) the `merit` under shuffled labels.
        patterns: (K, V × N, D) how shape or the map changes for each SD of a score.
    """

    response: Response
    classifier: Classifier | None
    method: str
    modes: int
    seed: int
    folds: Array
    fold_modes: tuple[int, ...]
    null: Array
    patterns: Array

    @property
    def study(self) -> Study:
        return self.response.study

    @property
    def merit(self) -> float:
        """The figure that is compared with chance."""
        raise NotImplementedError

    @property
    def performance(self) -> Performance:
        raise NotImplementedError

    def with_rated_classifier(self) -> Self:
        """The same result, whose classifier tells those who use it how well it did."""
        rated = self.classifier and replace(self.classifier, performance=self.performance)
        return replace(self, classifier=rated)

    @property
    def p_value(self) -> float | None:
        """How often shuffled labels do as well; None without permutations."""
        if not len(self.null):
            return None
        # Only the order matters, and ties are found among positive numbers.
        merits = np.exp(np.append(self.null, self.merit))
        return float(tail_probabilities(merits, merits[-1]))


@dataclass(frozen=True, eq=False, repr=False)
class Regression(CrossValidation):
    """The result of `classify` for a number. `predicted` (S,) are the held-out predictions.

    `guessed` (S,) are those of using no shape: the mean of each fold's training subjects.
    """

    predicted: Array
    guessed: Array

    def __repr__(self) -> str:
        return f"<Regression: held-out R² {self.r2:.3f}>"

    @property
    def errors(self) -> Array:
        return self.predicted - self.study.variable.values

    @property
    def r2(self) -> float:
        """The share of the variance that is predicted. It is negative if the mean does better."""
        return float(_r2(self.study.variable.values, self.predicted))

    @property
    def merit(self) -> float:
        return self.r2

    @property
    def performance(self) -> Performance:
        low, high = self.mean_absolute_error_interval
        return Performance(
            self.mean_absolute_error, low, high, self.error_of_guessing, self.p_value
        )

    @property
    def mean_absolute_error(self) -> float:
        return float(np.abs(self.errors).mean())

    @property
    def mean_absolute_error_interval(self) -> tuple[float, float]:
        """Its 95% interval."""
        return mean_interval(np.abs(self.errors), self.study.units)

    @property
    def rms_error(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))

    @property
    def error_of_guessing(self) -> float:
        """The mean absolute error of `guessed`."""
        return float(np.abs(self.guessed - self.study.variable.values).mean())


def regress(
    features: Features, folds: Array, shuffled: Array, seed: int, progress: Progress
) -> Regression:
    """Cross-validate principal component regression, also for (P, S) `shuffled` values."""
    study, rows = features.response.study, features.rows
    targets = np.vstack([study.variable.values, shuffled])
    predicted, guessed, fold_modes = np.empty_like(targets), np.empty(len(rows)), []
    count = int(folds.max()) + 1
    for fold in range(count):
        progress("Cross-validating", fold, count)
        held = folds == fold
        training, known = TrainingPCA.of(rows[~held], study.units[~held]), targets[:, ~held]
        slopes, modes = training.regress(known)
        unseen = (rows[held] - training.centre) @ training.axes
        predicted[:, held] = known.mean(1, keepdims=True) + slopes @ unseen.T
        guessed[held] = known[0].mean()
        fold_modes.append(int(modes[0]))
    progress("Cross-validating", count, count)
    training = TrainingPCA.of(rows, study.units)
    slopes, modes = training.regress(targets[:1])
    weights = slopes @ training.axes.T
    return Regression(
        features.response,
        features.classifier(REGRESSION, weights, targets[0].mean() - weights @ training.centre),
        REGRESSION,
        int(modes[0]),
        seed,
        folds,
        tuple(fold_modes),
        _r2(shuffled, predicted[1:]),
        features.patterns(rows @ weights.T),
        predicted[0],
        guessed,
    ).with_rated_classifier()


def _r2(values: Array, predicted: Array) -> Array:
    return 1 - np.mean((values - predicted) ** 2, -1) / values.var(-1)

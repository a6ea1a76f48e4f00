"""Training within one fold: the modes, their number and the classifier use no held-out subject."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...model.pca import principal_components
from ...shapes import Array
from ..statistics.design import permute_within
from .linear_classifiers import fit_classifiers, with_intercept

MODE_COUNTS = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64)


@dataclass(frozen=True, eq=False)
class TrainingPCA:
    """The PCA of some subjects: `(rows - centre) @ axes` are scores in standard deviations.

    It does not depend on the labels, so shuffled labellings share it.
    """

    centre: Array
    axes: Array
    scores: Array
    units: int

    @classmethod
    def of(cls, rows: Array, units: Array) -> TrainingPCA:
        """From (S, C) rows. `units` (S,) numbers the independent unit that each belongs to."""
        centre, modes, variances = principal_components(rows)
        if not len(variances):
            cause = "The subjects left for training do not differ in shape."
            raise InputError("model", cause, "Check the inputs for copies.")
        count = len(set(units))
        most = min(MODE_COUNTS[-1], max(1, count // 2))
        axes = (modes[:most] / np.sqrt(variances[:most, None])).T
        return cls(centre, axes, (rows - centre) @ axes, count)

    def mode_counts(self, members: Array) -> Array:
        """(B,) how many modes to use for each of (B, K, S) labellings.

        The count minimises the generalised cross-validation error of predicting the classes by
        least squares. The scores are uncorrelated, so each mode's part in that is a dot product.
        """
        count, width = self.scores.shape
        sizes = np.maximum(members.sum(2), 1)
        sums = (members.reshape(-1, count) @ self.scores).reshape(*sizes.shape, width)
        explained = (sums**2 / sizes[..., None]).sum(1).cumsum(1) / (count - 1)
        return self._best_counts(members.shape[1] - 1 - explained)

    def regress(self, targets: Array) -> tuple[Array, Array]:
        """Least squares for (B, S) numbers: (B, M) slopes on the scores, and (B,) modes used."""
        slopes = targets @ self.scores / (len(self.scores) - 1)
        counts = self._best_counts(targets.var(1, ddof=1)[:, None] - (slopes**2).cumsum(1))
        return slopes * (np.arange(slopes.shape[1]) < counts[:, None]), counts

    def _best_counts(self, errors: Array) -> Array:
        """(B,) from the (B, M) squared errors that are left by the first 1 to M modes."""
        choices = np.unique(np.minimum(MODE_COUNTS, errors.shape[1]))
        freedom = np.maximum(1 - (choices + 1) / self.units, 1e-3)
        return choices[(errors[:, choices - 1] / freedom**2).argmin(1)]

    def fit(self, method: str, labels: Array, classes: int) -> tuple[Array, Array, int]:
        """Fit the (S,) `labels`: (K, C) weights on rows, (K,) intercepts and the modes used."""
        members = memberships(labels[None], classes)
        modes = int(self.mode_counts(members)[0])
        fitted = fit_classifiers(method, self.scores[:, :modes], members)[0]
        weights = fitted[:, :-1] @ self.axes[:, :modes].T
        return weights, fitted[:, -1] - weights @ self.centre, modes

    def predict_each(self, method: str, labellings: Array, classes: int, rows: Array) -> Array:
        """(B, T) the classes of (T, C) new rows, under each of (B, S) training labellings."""
        members = memberships(labellings, classes)
        counts, unseen = self.mode_counts(members), (rows - self.centre) @ self.axes
        predicted = np.empty((len(labellings), len(rows)), int)
        for modes in np.unique(counts):
            weights = fit_classifiers(method, self.scores[:, :modes], members[counts == modes])
            predicted[counts == modes] = (weights @ with_intercept(unseen[:, :modes]).T).argmax(1)
        return predicted


def memberships(labellings: Array, classes: int) -> Array:
    """(B, K, S) indicators of class membership, from (B, S) class numbers."""
    return (labellings[:, None] == np.arange(classes)[:, None]).astype(float)


def permute_labels(labels: Array, units: Array, count: int, random: np.random.Generator) -> Array:
    """(count, S) permutations of the (S,) `labels` that respect the (S,) `units`.

    If every unit has a single label, labels are permuted between whole units.
    """
    sizes = np.bincount(units)
    order = np.argsort(units, kind="stable")
    starts = np.cumsum(sizes) - sizes
    of_unit = labels[order[starts]]
    if (of_unit[units] == labels).all():
        return of_unit[permute_within(np.zeros(len(sizes), int), count, random)][:, units]
    # Otherwise, units of equal size exchange their sets of labels, which are then permuted within
    # each unit.
    places = np.argsort(order) - starts[units]
    traded = labels[order[starts[permute_within(sizes, count, random)][:, units] + places]]
    return np.take_along_axis(traded, permute_within(units, count, random), axis=1)

"""Cross-validation in which the modes, and how many to use, come from the training subjects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...model.pca import principal_components
from ...shapes import Array
from ..statistics.design import shuffles
from .linear_rules import fit_rule, fit_rules, with_intercept

MODE_COUNTS = (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64)
_MOST_LEFT_OUT_SINGLY = 100
_USUAL_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Training:
    """The PCA of some subjects: `(rows - centre) @ axes` are scores in standard deviations.

    It does not depend on the labels, so shuffled labellings share it.
    """

    centre: Array
    axes: Array
    scores: Array
    units: int

    @classmethod
    def of(cls, rows: Array, units: Array) -> Training:
        """From (S, C) rows, which come from the independent `units` (S,)."""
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
        choices = np.unique(np.minimum(MODE_COUNTS, width))
        errors = members.shape[1] - 1 - explained[:, choices - 1]
        freedom = np.maximum(1 - (choices + 1) / self.units, 1e-3)
        return choices[(errors / freedom**2).argmin(1)]

    def rule(self, method: str, labels: Array, classes: int) -> tuple[Array, Array, int]:
        """(K, C) weights and (K,) intercepts that act on rows, and the number of modes used."""
        modes = int(self.mode_counts(memberships(labels[None], classes))[0])
        fitted = fit_rule(method, self.scores[:, :modes], labels, classes)
        weights = fitted[:, :-1] @ self.axes[:, :modes].T
        return weights, fitted[:, -1] - weights @ self.centre, modes

    def guesses(self, method: str, labellings: Array, classes: int, rows: Array) -> Array:
        """(B, T) the classes of (T, C) other rows, by the rule of each of (B, S) labellings."""
        members = memberships(labellings, classes)
        counts, unseen = self.mode_counts(members), (rows - self.centre) @ self.axes
        guesses = np.empty((len(labellings), len(rows)), int)
        for modes in np.unique(counts):
            rules = fit_rules(method, self.scores[:, :modes], members[counts == modes])
            guesses[counts == modes] = (rules @ with_intercept(unseen[:, :modes]).T).argmax(1)
        return guesses


def memberships(labellings: Array, classes: int) -> Array:
    """(B, K, S) zeros and ones from (B, S) class numbers."""
    return (labellings[:, None] == np.arange(classes)[:, None]).astype(float)


def assign_folds(units: Array, folds: int | str | None, random: np.random.Generator) -> Array:
    """(S,) each subject's fold, the same throughout a unit. `folds` is a count, "loo" or None.

    Labels play no part: folds stratified by the true labels would favour those over shuffled ones.
    """
    count = int(units.max()) + 1
    if folds is None:
        folds = "loo" if count <= _MOST_LEFT_OUT_SINGLY else _USUAL_FOLDS
    if folds == "loo":
        return units
    if not isinstance(folds, int) or not 2 <= folds <= count:
        remedy = f"Give a number from 2 to {count:,}, or loo to leave one out."
        raise InputError("folds", f"{folds} is out of range.", remedy)
    return random.permutation(count)[units] % folds


def shuffled_labels(labels: Array, units: Array, count: int, random: np.random.Generator) -> Array:
    """(count, S) labellings that keep the way in which labels and units go together."""
    sizes = np.bincount(units)
    order = np.argsort(units, kind="stable")
    starts = np.cumsum(sizes) - sizes
    of_unit = labels[order[starts]]
    if (of_unit[units] == labels).all():
        return of_unit[shuffles(np.zeros(len(sizes), int), count, random)][:, units]
    # Units of equal size trade their labels whole, and each then shuffles those that it got.
    places = np.argsort(order) - starts[units]
    traded = labels[order[starts[shuffles(sizes, count, random)][:, units] + places]]
    return np.take_along_axis(traded, shuffles(units, count, random), axis=1)

"""The prior on the mode coefficients during a search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...model import ShapeModel
from ...model.ica import independent_modes, leading_modes
from ...shapes import Array

_MOST_MODES = 100
_ROUNDS = 50
# Keeps a Gaussian of the mixture from closing in on one subject.
_LEAST_VARIANCE = 0.1


@dataclass(frozen=True, eq=False)
class ModePrior:
    """(M, N, 3) `scaled_modes` in mm, whose coefficients each follow a mixture of G Gaussians.

    `weights`, `centres` and `variances` are (M, G).
    """

    scaled_modes: Array
    weights: Array
    centres: Array
    variances: Array

    @classmethod
    def of(cls, model: ShapeModel, modes: str) -> ModePrior:
        """Gaussian for "pca". For "ica", the independent modes replace the first principal ones.

        With a Gaussian prior, independent modes would give the same search as principal ones. Each
        therefore has a mixture of two Gaussians, fitted by expectation maximisation.
        """
        leading = model.truncate(min(leading_modes(model), _MOST_MODES))
        scaled_modes = leading.scaled_modes()
        halves = np.full((leading.rank, 2), 0.5)
        weights, centres, variances = halves, 0 * halves, 2 * halves
        if modes == "ica":
            independent = independent_modes(model)
            count = independent.rank
            scaled_modes[:count] = independent.scaled_modes()
            weights[:count], centres[:count], variances[:count] = fit_mixtures(
                independent.scores[model.distinct]
            )
        return cls(scaled_modes, weights, centres, variances)

    def local_gaussian(self, coefficients: Array) -> tuple[Array, Array]:
        """The (M,) precisions and centres of the prior's Gaussian approximation at these values."""
        shares = (
            _responsibilities(coefficients, self.weights, self.centres, self.variances)
            / self.variances
        )
        return shares.sum(1), (shares * self.centres).sum(1) / shares.sum(1)


def fit_mixtures(scores: Array) -> tuple[Array, Array, Array]:
    """The (M, 2) weights, centres and variances of two Gaussians for each column of scores."""
    weights = np.full((scores.shape[1], 2), 0.5)
    centres, variances = weights * [-1, 1], weights * [1, 2]
    for _ in range(_ROUNDS):
        shares = _responsibilities(scores, weights, centres, variances)
        # Each Gaussian is given one extra standard normal subject, so that neither can vanish.
        counts = shares.sum(0) + 1
        weights = counts / counts.sum(1, keepdims=True)
        centres = (shares * scores[..., None]).sum(0) / counts
        squares = (shares * (scores[..., None] - centres) ** 2).sum(0) + 1
        variances = np.maximum(squares / counts, _LEAST_VARIANCE)
    return weights, centres, variances


def _responsibilities(values: Array, weights: Array, centres: Array, variances: Array) -> Array:
    """(..., M, G) the probability that each of the (..., M) values came from each Gaussian."""
    logs = np.log(weights / np.sqrt(variances)) - (values[..., None] - centres) ** 2 / variances / 2
    return softmax(logs, axis=-1)

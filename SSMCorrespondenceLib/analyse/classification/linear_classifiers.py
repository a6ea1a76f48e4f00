"""Linear classifiers that weigh their classes equally, fitted to many labellings at once.

A permutation test repeats the whole cross-validation for hundreds of shuffled labellings, so each
solver takes a batch of them. The true labelling is a batch of one. The problems are those of
scikit-learn's `LinearDiscriminantAnalysis`, `LogisticRegression` and `LinearSVC`, with C = 1.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...shapes import Array

METHODS = {
    "logistic": "logistic regression",
    "lda": "linear discriminant analysis",
    "svm": "a linear support vector machine",
}
# Keeps the pooled covariance invertible when a mode separates the classes perfectly.
_SHRINKAGE = 1e-3
_MOST_STEPS = 40
# Newton's method stops after a step that changes no weight by more than this.
_TOLERANCE = 1e-3
_BATCH_VALUES = 400_000


def fit_classifiers(method: str, features: Array, members: Array) -> Array:
    """(B, K, M + 1) weights of K classes, the intercept last, for each of B labellings.

    `features` (S, M) describe the subjects. `members` (B, K, S) is 1 where a labelling puts a
    subject in a class, and 0 elsewhere. The predicted class is the one with the highest score.
    """
    _, classes, count = members.shape
    batch = max(1, _BATCH_VALUES // (classes**2 * max(count, features.shape[1] ** 2)))
    solve = {"lda": _discriminants, "logistic": _logistic, "svm": _support_vectors}[method]
    classifiers = []
    for part in np.split(members, range(batch, len(members), batch)):
        balance = (part / np.maximum(part.sum(2, keepdims=True), 1)).sum(1) * count / classes
        classifiers.append(_for_each_class(solve(features, part, balance)))
    return np.concatenate(classifiers)


def with_intercept(features: Array) -> Array:
    """(S, M + 1) the (S, M) features, followed by a column of ones."""
    return np.pad(features, ((0, 0), (0, 1)), constant_values=1)


def _for_each_class(weights: Array) -> Array:
    """Two classes are fitted as one row, the second against the first."""
    return weights if weights.shape[-2] > 1 else np.concatenate([-weights, weights], -2) / 2


def _discriminants(features: Array, members: Array, balance: Array) -> Array:
    classes, width = members.shape[1], features.shape[1]
    means = members @ features / np.maximum(members.sum(2, keepdims=True), 1)
    scatter = (balance @ _products(features) / len(features)).reshape(-1, width, width)
    pooled = scatter - means.mT @ means / classes
    average = np.trace(pooled, axis1=1, axis2=2)[:, None, None] / width
    shrunk = (1 - _SHRINKAGE) * pooled + (_SHRINKAGE * average + 1e-12) * np.eye(width)
    weights = np.linalg.solve(shrunk, means.mT).mT
    return np.concatenate([weights, -(weights * means).sum(2, keepdims=True) / 2], 2)


def _logistic(features: Array, members: Array, balance: Array) -> Array:
    targets = members[:, 1:] if members.shape[1] == 2 else members
    rows = targets.shape[1]

    def derivatives(scores: Array, active: Array) -> tuple[Array, Array]:
        odds = np.exp(np.clip(scores, -200, 200))
        probabilities = odds / (odds.sum(1, keepdims=True) + (rows == 1))
        weighted = probabilities * balance[active, None]
        curvature = weighted[:, :, None] * (np.eye(rows)[..., None] - probabilities[:, None])
        return weighted - targets[active] * balance[active, None], curvature

    # The intercepts are free, apart from a tiny penalty that makes the solution unique.
    return _newton(features, targets.shape[:2], derivatives, intercept_penalty=1e-6)


def _support_vectors(features: Array, members: Array, balance: Array) -> Array:
    """The squared hinge loss, with each class against the rest as a problem of its own."""
    targets = members[:, 1:] if members.shape[1] == 2 else members
    signs = 2 * targets.reshape(-1, 1, len(features)) - 1
    costs = 2 * np.repeat(balance, targets.shape[1], axis=0)[:, None]

    def derivatives(scores: Array, active: Array) -> tuple[Array, Array]:
        curvature = costs[active] * (scores * signs[active] < 1)
        return curvature * (scores - signs[active]), curvature[:, None]

    weights = _newton(features, signs.shape[:2], derivatives, intercept_penalty=1)
    return weights.reshape(*targets.shape[:2], -1)


def _newton(
    features: Array,
    shape: tuple[int, ...],
    derivatives: Callable[[Array, Array], tuple[Array, Array]],
    intercept_penalty: float,
) -> Array:
    """(B, R, M + 1) weights that minimise B losses, each plus half its weights' squares.

    `derivatives` takes the (A, R, S) scores of the problems numbered by (A,), and gives the
    losses' (A, R, S) slopes and (A, R, R, S) curvatures in those scores.
    """
    inputs = with_intercept(features)
    products, (count, width), rows = _products(inputs), inputs.shape, shape[1]
    penalty = np.append(np.ones(width - 1), intercept_penalty)
    weights, active = np.zeros((*shape, width)), np.arange(shape[0])
    for _ in range(_MOST_STEPS):
        own = weights[active]
        scores = (own.reshape(-1, width) @ inputs.T).reshape(-1, rows, count)
        slopes, curvatures = derivatives(scores, active)
        gradient = (slopes.reshape(-1, count) @ inputs).reshape(own.shape) + own * penalty
        blocks = (curvatures.reshape(-1, count) @ products).reshape(-1, rows, rows, width, width)
        hessian = blocks.swapaxes(2, 3).reshape(len(own), rows * width, -1)
        hessian += np.diag(np.tile(penalty, rows))
        step = np.linalg.solve(hessian, gradient.reshape(len(own), -1, 1)).reshape(own.shape)
        weights[active] = own - step
        if not len(active := active[np.abs(step).max((1, 2)) > _TOLERANCE]):
            break
    return weights


def _products(features: Array) -> Array:
    """(S, M × M) each row's outer product with itself."""
    return (features[:, :, None] * features[:, None]).reshape(len(features), -1)

"""Linear classifiers that weigh their classes equally.

`fit_rule` asks scikit-learn for one. `fit_rules` solves the same problems for hundreds of
shuffled labellings at once, which is what makes a permutation test of the whole
cross-validation affordable; tests hold the two to the same answers.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...errors import require
from ...shapes import Array

METHODS = {
    "logistic": "logistic regression",
    "lda": "linear discriminant analysis",
    "svm": "a linear support vector machine",
}
# Keeps the pooled covariance invertible when a mode separates the classes perfectly.
_SHRINKAGE = 1e-3
_MOST_STEPS = 40
_SETTLED = 1e-3
_BATCH_VALUES = 400_000


def fit_rule(method: str, features: Array, labels: Array, classes: int) -> Array:
    """(classes, M + 1) weights, the intercept last, from (S, M) features and (S,) class numbers.

    A subject belongs to the class whose weights give it the highest score.
    """
    balance = len(labels) / (classes * np.bincount(labels))[labels]
    if method == "lda":
        module = require("sklearn.discriminant_analysis", "Classifying", "scikit-learn")
        priors = np.full(classes, 1 / classes)
        fitted = module.LinearDiscriminantAnalysis("lsqr", _SHRINKAGE, priors).fit(features, labels)
    elif method == "logistic":
        module = require("sklearn.linear_model", "Classifying", "scikit-learn")
        estimator = module.LogisticRegression(solver="newton-cg", tol=1e-7, max_iter=200)
        fitted = estimator.fit(features, labels, sample_weight=balance)
    else:
        module = require("sklearn.svm", "Classifying", "scikit-learn")
        estimator = module.LinearSVC(dual=False, tol=1e-7)
        fitted = estimator.fit(features, labels, sample_weight=balance)
    return _for_each_class(np.column_stack([fitted.coef_, fitted.intercept_]))


def fit_rules(method: str, features: Array, members: Array) -> Array:
    """(B, K, M + 1) as `fit_rule`, for B labellings given as (B, K, S) zeros and ones."""
    _, classes, count = members.shape
    batch = max(1, _BATCH_VALUES // (classes**2 * max(count, features.shape[1] ** 2)))
    solve = {"lda": _discriminants, "logistic": _logistic, "svm": _support_vectors}[method]
    rules = []
    for part in np.split(members, range(batch, len(members), batch)):
        balance = (part / np.maximum(part.sum(2, keepdims=True), 1)).sum(1) * count / classes
        rules.append(_for_each_class(solve(features, part, balance)))
    return np.concatenate(rules)


def with_intercept(features: Array) -> Array:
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
        chances = odds / (odds.sum(1, keepdims=True) + (rows == 1))
        weighted = chances * balance[active, None]
        curvature = weighted[:, :, None] * (np.eye(rows)[..., None] - chances[:, None])
        return weighted - targets[active] * balance[active, None], curvature

    # scikit-learn does not penalise the intercepts; a trace of penalty fixes their common level.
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
        if not len(active := active[np.abs(step).max((1, 2)) > _SETTLED]):
            break
    return weights


def _products(features: Array) -> Array:
    """(S, M × M) each row's outer product with itself."""
    return (features[:, :, None] * features[:, None]).reshape(len(features), -1)

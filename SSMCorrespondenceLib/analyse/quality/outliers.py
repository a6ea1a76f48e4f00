"""How unusual each subject's shape is, judged by models that have not seen it."""

from __future__ import annotations

import numpy as np

from ...shapes import Array
from .evaluation import Evaluation

FEWEST_SUBJECTS = 5
# The chance that a healthy cohort of any size has a subject called an outlier.
_FALSE_ALARMS = 0.002
# Distances within about a tenth of each other are alike, however uniform the cohort.
_LEAST_LOG_SPREAD = 0.1
_MODES = 5
_ROUNDING_MM = 1e-9


def outlier_scores(evaluation: Evaluation) -> Array:
    """(S,) in standard deviations of a normal distribution; NaN if the cohort is too small.

    A subject may lie far from the others' mean, or vary in a way that their first modes do not
    describe. Its score is the larger of the two. A copy has the score of its original.
    """
    return _distinct_scores(evaluation)[evaluation.rows]


def _distinct_scores(evaluation: Evaluation) -> Array:
    distances = evaluation.from_mean
    if len(distances) < FEWEST_SUBJECTS:
        return np.full(len(distances), np.nan)
    scores = _studentised(np.log(distances + _ROUNDING_MM))
    # With many modes for few subjects, the error says more about chance than about the subject.
    modes = min(_MODES, len(distances) // 4, len(evaluation.generalisation.modes))
    if not modes:
        return scores
    left_over = evaluation.generalisation.samples[:, modes - 1]
    # If a few modes describe every subject well, the small residuals must not make anyone an
    # outlier.
    matters = left_over > np.median(distances) / 2
    unexplained = _studentised(np.log(left_over + _ROUNDING_MM))
    return np.where(matters, np.maximum(scores, unexplained), scores)


def outlier_limit(count: int) -> float:
    """The score above which one of `count` subjects is an outlier."""
    from scipy.special import ndtri

    return float(-ndtri(_FALSE_ALARMS / (2 * max(count, 1))))


def _studentised(values: Array) -> Array:
    """(S,) the normal score of each value against the others, leaving out any outliers.

    Outliers would hide each other, so they are set aside first, as in Rosner's test: the k
    largest values are outliers if the least of them is one among the rest.
    """
    count, order = len(values), np.argsort(values, kind="stable")
    rising = values[order] - np.median(values)
    sums, squares = rising.cumsum(), (rising**2).cumsum()
    tested = np.arange(count - max(1, count // 5), count)
    against_lesser = _normal_score(rising[tested], tested, sums[tested - 1], squares[tested - 1])
    ordinary = min(tested[against_lesser > outlier_limit(count)], default=count)
    inside = np.arange(count) < ordinary
    scores = np.empty(count)
    scores[order] = _normal_score(
        rising,
        ordinary - inside,
        sums[ordinary - 1] - inside * rising,
        squares[ordinary - 1] - inside * rising**2,
    )
    return scores


def _normal_score(values: Array, counts: Array, sums: Array, squares: Array) -> Array:
    """Each value's Student's t against a sample, converted to a normal score.

    Each sample is given by its count, its sum and its sum of squares.
    """
    from scipy.special import ndtri, stdtr

    means = sums / counts
    variances = np.maximum((squares - sums * means) / (counts - 1), _LEAST_LOG_SPREAD**2)
    student = (values - means) / np.sqrt(variances * (1 + 1 / counts))
    tails = np.maximum(stdtr(counts - 1, -np.abs(student)), np.finfo(float).tiny)
    return -np.sign(student) * ndtri(tails)

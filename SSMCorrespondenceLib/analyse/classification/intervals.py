"""95% intervals for figures that are averages over held-out subjects.

They treat the predictions as independent trials. Those of a cross-validation share most of their
training subjects, so the intervals are somewhat too narrow.
"""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri, stdtrit

from ...shapes import Array
from ..statistics.amounts import LEVEL


def mean_rate_interval(rates: Array, trials: Array) -> tuple[float, float]:
    """For the mean of (K,) independent `rates` of success, each in so many (K,) `trials`.

    It is Wilson's score interval, for the number of trials that would give so precise a mean.

    >>> np.round(mean_rate_interval(np.array([0.5]), np.array([10])), 3).tolist()
    [0.237, 0.763]
    """
    rate, share = rates.mean(), ndtri((1 + LEVEL) / 2) ** 2 * np.mean(1 / trials) / len(rates)
    middle, half = rate + share / 2, np.sqrt(share * rate * (1 - rate) + share**2 / 4)
    return float((middle - half) / (1 + share)), float((middle + half) / (1 + share))


def mean_interval(values: Array, units: Array) -> tuple[float, float]:
    """Student's interval for the mean of (S,) `values` of at least 0, in (S,) independent `units`.

    >>> np.round(mean_interval(np.array([4.0, 5, 6]), np.arange(3)), 2).tolist()
    [2.52, 7.48]
    """
    sums = np.bincount(units, values - values.mean())
    error = np.sqrt(len(sums) * sums.var(ddof=1)) / len(values)
    margin = stdtrit(len(sums) - 1, (1 + LEVEL) / 2) * error
    return float(max(values.mean() - margin, 0)), float(values.mean() + margin)

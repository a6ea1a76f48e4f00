"""How unusual each of several shapes is, judged by all the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import lengths
from ...model.regression import leverages
from ...shapes import Array
from ..quality.outliers import FEWEST_SUBJECTS

# Of the average variance, so that a place where subjects happen to agree does not decide alone.
_LEAST_VARIANCE = 0.2
# The ridge over the unexplained variance, and its least share of the total.
_RIDGE, _LEAST_RIDGE, _RIDGE_ROUNDS = 1.5, 0.02, 5
# Maps are blurred once for so many points, which keeps stray voxels from drowning a real bump.
_POINTS_PER_BLUR = 1024
_ROUNDING_MM = 1e-6


@dataclass(frozen=True, eq=False)
class NormativeModel:
    """Each of S fields of displacement, as a ridge regression on the others fails to explain it.

    Attributes:
        distances: (S,) Mahalanobis distances, scaled to be the RMS mm of an unheard-of offset.
        unexplained: (S, N, D) mm, smoothed.
        z: (S, N) its length over the others' root mean square around that point.
        residual_deviation: the root-mean-square mm that are left unexplained, before smoothing.
    """

    distances: Array
    unexplained: Array
    z: Array
    residual_deviation: float

    @classmethod
    def of(cls, fields: Array, form: Form) -> NormativeModel:
        """From (S, N, D) mm at the points of `form`."""
        count, points, depth = fields.shape
        rows = (fields - fields.mean(0)).reshape(count, -1)
        residuals = _leave_one_out_residuals(rows)
        squares = np.maximum((rows * residuals).sum(1), 0) * count / (count - 1) / points
        columns = residuals.reshape(fields.shape).transpose(1, 0, 2).reshape(points, -1)
        times = max(1, round(points / _POINTS_PER_BLUR))
        smooth = form.blurred(columns, times).reshape(points, count, depth)
        sizes = lengths(smooth)
        variances = form.blurred(sizes**2) + _LEAST_VARIANCE * (sizes**2).mean(0) + _ROUNDING_MM**2
        others = (variances.sum(1, keepdims=True) - variances) / (count - 1)
        z = sizes / np.sqrt(np.maximum(others, _ROUNDING_MM**2))
        residual_deviation = float(np.sqrt((residuals**2).sum() / count / points))
        return cls(np.sqrt(squares), smooth.transpose(1, 0, 2), z.T, residual_deviation)

    def percentiles_of_last(self) -> tuple[float, float, float]:
        """By the more extreme of its distance and its largest z, then by each of them."""
        logs = np.log(np.array([self.distances, self.z.max(1)]) + _ROUNDING_MM)
        low, middle, high = np.percentile(logs, [25, 50, 75], axis=1, keepdims=True)
        scaled = (logs - middle) / (high - low + _ROUNDING_MM)
        either, whole, local = (percentile_among(a[-1], a[:-1]) for a in (scaled.max(0), *logs))
        return either, whole, local


def _leave_one_out_residuals(rows: Array) -> Array:
    """(S, F) residuals of centred rows, each left out of its own fit, in closed form."""
    values, left = np.linalg.eigh(rows @ rows.T)
    values = np.maximum(values, 0)
    total = ridge = values.sum() / (len(rows) - 1) + _ROUNDING_MM**2
    # The ridge follows the variance that is left over, so a tight family is trusted more.
    for _ in range(_RIDGE_ROUNDS):
        shares = values / (values + ridge)
        remaining = left * (1 - shares) / (1 - leverages(left, shares))[:, None]
        ridge = np.clip(_RIDGE * (remaining**2 @ values).mean(), _LEAST_RIDGE * total, total)
    return remaining @ left.T @ rows


def percentile_among(value: float, sample: Array) -> float:
    """The k-th of S values stands at k / (S + 1), and exponential tails lie beyond the ends.

    >>> [round(percentile_among(value, np.arange(1.0, 10))) for value in (1, 5, 8.5, 9, 20)]
    [10, 50, 85, 90, 100]
    """
    count, rising = len(sample), np.sort(sample)
    if count < FEWEST_SUBJECTS:
        return np.nan
    if value < rising[0]:
        return 100 - percentile_among(-value, -sample)
    if value <= rising[-1]:
        return float(100 * np.interp(value, rising, np.arange(1, count + 1)) / (count + 1))
    tail = rising[-max(3, count // 4) :]
    decay = (tail[1:] - tail[0]).mean() + _ROUNDING_MM
    return float(100 - 100 * np.exp((rising[-1] - value) / decay) / (count + 1))

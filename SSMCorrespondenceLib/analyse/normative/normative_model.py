"""A normative model of shape: how unusual each subject is, given all the others."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import lengths
from ...model.regression import leverages
from ...shapes import Array
from ..quality.outliers import FEWEST_SUBJECTS

# This fraction of the average variance is added at every point, so that a place where the subjects
# happen to agree cannot dominate.
_LEAST_VARIANCE = 0.2
# The ridge penalty as a multiple of the unexplained variance, its least fraction of the total
# variance, and the iterations that estimate it.
_RIDGE, _LEAST_RIDGE, _RIDGE_ROUNDS = 1.5, 0.02, 5
# Maps are blurred once for every so many points, so that stray voxels do not hide a real local
# change.
_POINTS_PER_BLUR = 1024
_ROUNDING_MM = 1e-6


@dataclass(frozen=True, eq=False)
class NormativeModel:
    """The leave-one-out residuals of S displacement fields, under ridge regression on the others.

    Attributes:
        distances: (S,) Mahalanobis distances in mm. A displacement that no other subject shows
            counts at its full root-mean-square length.
        unexplained: (S, N, D) mm, smoothed.
        z: (S, N) the length of `unexplained`, divided by the other subjects' root mean square
            around that point.
        residual_deviation: the root-mean-square mm that are left unexplained, before smoothing.
    """

    distances: Array
    unexplained: Array
    z: Array
    residual_deviation: float

    @classmethod
    def of(cls, fields: Array, form: Form) -> NormativeModel:
        """From (S, N, D) displacements in mm, along D directions at each point of `form`."""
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
        """The last subject's percentiles: overall, by its distance, and by its largest z.

        The overall percentile ranks each subject by the more extreme of the other two measures.
        """
        logs = np.log(np.array([self.distances, self.z.max(1)]) + _ROUNDING_MM)
        low, middle, high = np.percentile(logs, [25, 50, 75], axis=1, keepdims=True)
        scaled = (logs - middle) / (high - low + _ROUNDING_MM)
        either, whole, local = (percentile_among(a[-1], a[:-1]) for a in (scaled.max(0), *logs))
        return either, whole, local

    def z_at(self, percentile: float) -> float:
        """The largest z at which the last subject would have this local `percentile`."""
        logs = np.log(self.z[:-1].max(1) + _ROUNDING_MM)
        return float(np.exp(value_at_percentile(percentile, logs)) - _ROUNDING_MM)


def _leave_one_out_residuals(rows: Array) -> Array:
    """(S, F) residuals of centred rows, each left out of its own fit, in closed form."""
    values, left = np.linalg.eigh(rows @ rows.T)
    values = np.maximum(values, 0)
    total = ridge = values.sum() / (len(rows) - 1) + _ROUNDING_MM**2
    # The ridge follows the unexplained variance, so a cohort that its modes describe well is
    # regularised less.
    for _ in range(_RIDGE_ROUNDS):
        shares = values / (values + ridge)
        remaining = left * (1 - shares) / (1 - leverages(left, shares))[:, None]
        ridge = np.clip(_RIDGE * (remaining**2 @ values).mean(), _LEAST_RIDGE * total, total)
    return remaining @ left.T @ rows


def percentile_among(value: float, sample: Array) -> float:
    """The percentile of `value` in an (S,) `sample`, or NaN if the sample is too small.

    The k-th smallest value stands at k / (S + 1). Beyond the ends, the tails are exponential.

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
    return float(100 - 100 * np.exp((rising[-1] - value) / _decay(rising)) / (count + 1))


def value_at_percentile(percentile: float, sample: Array) -> float:
    """The inverse of `percentile_among`, from the median up. It is infinite for a tiny sample.

    >>> sample = np.arange(1.0, 10)
    >>> [round(percentile_among(value_at_percentile(p, sample), sample), 6) for p in (85, 95)]
    [85.0, 95.0]
    """
    count, rising = len(sample), np.sort(sample)
    if count < FEWEST_SUBJECTS:
        return np.inf
    if (beyond := (count + 1) * (1 - percentile / 100)) < 1:
        return float(rising[-1] - _decay(rising) * np.log(beyond))
    return float(np.percentile(rising, percentile, method="weibull"))


def _decay(rising: Array) -> float:
    """The scale of an exponential tail through the largest of some sorted values."""
    tail = rising[-max(3, len(rising) // 4) :]
    return float((tail[1:] - tail[0]).mean() + _ROUNDING_MM)

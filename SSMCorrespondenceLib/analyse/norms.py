"""How far a new subject lies from a cohort, and where, beside members that were held out.

An optimiser that has seen a subject slides its points along its surface to suit the cohort, so
members look closer than newcomers even when they are left out of the PCA. It cannot move the
surface itself. Only displacement across the surface is therefore compared.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.form import Form
from ..geometry.measures import lengths, outward_normals
from ..geometry.similarity import rms_radius
from ..model import Member, ShapeModel
from ..model.regression import leverages
from ..shapes import Array
from .outliers import FEWEST_SUBJECTS

UNUSUAL = 95.0
"""The percentile from which a subject or a place is called unusual."""
# Within this share of the usual distance between nearest members, two shapes are one subject's.
_TWIN = 0.35
# Of the average variance, so that a place where members happen to agree does not decide alone.
_LEAST_VARIANCE = 0.1
_ROUNDING_MM = 1e-6


@dataclass(frozen=True, eq=False)
class Standing:
    """One subject beside a cohort. Percentiles run from 0 to 100, or are NaN for a tiny cohort.

    Attributes:
        member: its corresponding points.
        scores: (M,) standard deviations along the model's modes.
        percentile: the share of new subjects like the cohort's that are less unusual, be it as a
            whole or in one place.
        distance: from the cohort, in mm; variation that the cohort shows counts for less.
        whole_percentile: of `distance` alone.
        local_percentile: of the largest of `z` alone.
        size_percentile: of its root-mean-square radius.
        from_mean: (N,) mm outside the mean.
        unexpected: (N,) mm outside what the rest of its shape leads one to expect.
        z: (N,) `unexpected` in the standard deviations of held-out members at that point.
        z_limit: the largest `z` that is not unusual, given that every point is looked at.
        twin: the member with nearly the same shape, which was left out of the comparison.
    """

    member: Member
    scores: Array
    percentile: float
    distance: float
    whole_percentile: float
    local_percentile: float
    size_percentile: float
    from_mean: Array
    unexpected: Array
    z: Array
    z_limit: float
    twin: str | None


def compare(model: ShapeModel, fitted: Sequence[Member]) -> tuple[Standing, ...]:
    """Each of the subjects that `fit` returned, beside the model's members and nobody else."""
    form = Form(model.mean, model.cells)
    across, outward = form.across(), outward_normals(model.mean, model.cells)
    fields = np.einsum("snc,ndc->snd", model.aligned - model.mean, across)
    sizes = np.array([rms_radius(each.points) for each in model.members])
    everyone = Norms(fields, form)
    standings = []
    for member in fitted:
        aligned = model.pose(member.points, member.mirrored)(member.points)
        field = np.einsum("nc,ndc->nd", aligned - model.mean, across)
        twin = everyone.twin(field)
        norms = everyone if twin is None else Norms(np.delete(fields, twin, 0), form)
        distance, residual = norms.measure(field)
        unexpected = _signed(residual, across, outward)
        z = unexpected / norms.deviations
        percentile, whole, local = norms.percentiles(distance, np.abs(z).max())
        standings.append(
            Standing(
                member,
                model.coefficients(aligned),
                percentile,
                distance,
                whole,
                local,
                percentile_among(float(rms_radius(member.points)), sizes),
                _signed(field, across, outward),
                unexpected,
                z,
                float(np.percentile(norms.peaks, UNUSUAL, method="weibull")),
                None if twin is None else model.names[twin],
            )
        )
    return tuple(standings)


class Norms:
    """What is usual among (S, N, D) `fields` of displacement in mm, each judged without itself.

    A field is explained by ridge regression on the others, whose leave-one-out has a closed form.

    Attributes:
        distances, peaks: (S,) each member's distance and largest z.
        deviations: (N,) mm that are usually left unexplained at each point.
    """

    def __init__(self, fields: Array, form: Form) -> None:
        count, points, _ = fields.shape
        self._mean = fields.mean(0)
        self._rows = rows = (fields - self._mean).reshape(count, -1)
        left, singular, self._right = np.linalg.svd(rows, full_matrices=False)
        # With the total variance as the ridge, modes that rest on one subject are half trusted.
        ridge = (singular**2).sum() / (count - 1) + points * _ROUNDING_MM**2
        self._shares = singular**2 / (singular**2 + ridge)
        residuals = self._unexplained(rows) / (1 - leverages(left, self._shares))[:, None]
        self.distances = _distance(rows * count / (count - 1), residuals, points)
        squares = (residuals.reshape(fields.shape) ** 2).sum(2)
        blurred = form.blurred(squares.T).T
        blurred = blurred + _LEAST_VARIANCE * squares.mean(1, keepdims=True) + _ROUNDING_MM**2
        self.deviations = np.sqrt(blurred.mean(0))
        self.peaks = np.sqrt((squares * (count - 1) / (blurred.sum(0) - blurred)).max(1))
        places = left * singular
        norms = (places**2).sum(1)
        nearest = [np.partition(norms + own @ own - 2 * places @ own, 1)[1] for own in places[:200]]
        self._nearest_square = float(np.median(nearest))

    def measure(self, field: Array) -> tuple[float, Array]:
        """A newcomer's distance, and the (N, D) part of its field that is left unexplained."""
        row = (field - self._mean).ravel()
        residual = self._unexplained(row)
        return float(_distance(row, residual, len(field))), residual.reshape(field.shape)

    def percentiles(self, distance: float, peak: float) -> tuple[float, float, float]:
        """Of the more extreme of the two, of the distance, and of the peak."""
        logs = np.log(np.array([[*self.distances, distance], [*self.peaks, peak]]) + _ROUNDING_MM)
        # The newcomer is among those that set the scale, so that all are treated alike.
        low, middle, high = np.percentile(logs, [25, 50, 75], axis=1, keepdims=True)
        scaled = (logs - middle) / (high - low + _ROUNDING_MM)
        either, whole, local = (percentile_among(a[-1], a[:-1]) for a in (scaled.max(0), *logs))
        return either, whole, local

    def twin(self, field: Array) -> int | None:
        squares = ((self._rows - (field - self._mean).ravel()) ** 2).sum(1)
        alike = len(squares) > 2 and squares.min() < _TWIN**2 * self._nearest_square
        return int(squares.argmin()) if alike else None

    def _unexplained(self, rows: Array) -> Array:
        return rows - (rows @ self._right.T * self._shares) @ self._right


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


def _distance(offsets: Array, residuals: Array, points: int) -> Array:
    """The Mahalanobis distance under the ridge, scaled to be the RMS of an unheard-of offset."""
    return np.sqrt(np.maximum((offsets * residuals).sum(-1), 0) / points)


def _signed(field: Array, across: Array, outward: Array) -> Array:
    """(N,) lengths of an (N, D) field, negative where it points inward."""
    return np.copysign(lengths(field), np.einsum("nd,ndc,nc->n", field, across, outward))

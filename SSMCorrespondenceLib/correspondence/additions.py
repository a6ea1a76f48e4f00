"""Optional additions to the cost: Thodberg's node and curvature costs, and appearance."""

from __future__ import annotations

import numpy as np

from ..shapes import Array
from ..shapes.channels import POSITION
from .terms import Residuals, Term

# Thodberg's T: a drift of the average points by this share of the size costs one unit.
DRIFT = 0.05
# One standard deviation of intensity counts as a displacement by this share of the size.
_INTENSITY = 0.02


def drift_term(start: Array, weight: float) -> Term:
    """The node cost (thesis 5.5), on the drift of the mean from its centred (N, 3) `start`."""
    scale = weight / (DRIFT**2 * len(start))

    def term(values: Array, gradient: Array) -> float:
        mean = values[..., POSITION].mean(0)
        drift = mean - mean.mean(0) - start
        gradient[..., POSITION] += 2 * scale / len(values) * drift
        return scale * float((drift**2).sum())

    return term


def variance_term(channel: int, weight: float) -> Term:
    """The curvature cost (thesis 5.7): one channel's variance across the subjects."""

    def term(values: Array, gradient: Array) -> float:
        offsets = values[..., channel] - values[..., channel].mean(0)
        gradient[..., channel] += 2 * weight / offsets.size * offsets
        return weight * float((offsets**2).mean())

    return term


def residuals_of(mean: Array, shares: Array, channels: slice, appearance: float) -> Residuals:
    """About (N, C) `mean` values, with that weight on the intensities in their `channels`."""
    if appearance:
        return _WithAppearance(mean, shares, channels, appearance)
    return Residuals(mean[:, POSITION], shares)


class _WithAppearance(Residuals):
    """Rows that hold intensities after the coordinates (thesis 9.1), so that they share modes."""

    def __init__(self, mean: Array, shares: Array, channels: slice, weight: float) -> None:
        super().__init__(mean[:, POSITION], shares)
        self._channels, self._usual = channels, mean[:, channels]
        roots = np.sqrt(weight * shares / self._usual.shape[1])
        self._scales = (_INTENSITY * roots[:, None]).astype(mean.dtype)

    def __call__(self, values: Array, centre: Array | None = None) -> Array:
        own = values[..., self._channels]
        offsets = (own - (own.mean(0) if centre is None else self._usual)) * self._scales
        return np.hstack([super().__call__(values, centre), offsets.reshape(len(values), -1)])

    def add_gradient(self, gradient: Array, by_rows: Array) -> None:
        by_shape, by_intensity = np.hsplit(by_rows, [len(self.roots)])
        super().add_gradient(gradient, by_shape)
        by_intensity = by_intensity.reshape(len(gradient), *self._usual.shape)
        gradient[..., self._channels] += by_intensity * self._scales

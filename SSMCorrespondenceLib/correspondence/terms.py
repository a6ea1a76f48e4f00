"""The alignment under which costs are measured, and the terms that compare subjects' features.

A term takes aligned (S, N, C) values, laid out as in `shapes.channels`, adds its gradient to an
array of the same shape, and returns its cost. Shapes have unit root-mean-square radius.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..geometry.measures import unit
from ..geometry.similarity import kabsch, rms_radius
from ..shapes import Array
from ..shapes.channels import DETAIL, DIRECTION, POSITION, VECTORS
from . import tuning

Term = Callable[[Array, Array], float]
Cost = Callable[[Array], tuple[float, Array]]
"""From unaligned values to the whole cost and its gradient."""


class Alignment:
    """Similarities that lay the subjects on their mean, or on a given centred (N, 3) `target`.

    They stay fixed during a level, since `Residuals` ignores small changes of pose.
    """

    def __init__(self, values: Array, target: Array | None = None) -> None:
        points = values[..., POSITION].astype(float)
        self._centres = points.mean(1, keepdims=True)
        scales = 1 / rms_radius(points)[:, None, None]
        points = (points - self._centres) * scales
        mean = points.mean(0) if target is None else target
        for _ in range(2 if target is None else 1):
            rotations = kabsch(points.mT @ mean)
            mean = (points @ rotations).mean(0)
        self._matrices = np.tile(np.eye(values.shape[2], dtype=values.dtype), (len(values), 1, 1))
        for vector in VECTORS:
            self._matrices[:, vector, vector] = rotations
        self._matrices[:, POSITION] *= scales

    def __call__(self, values: Array) -> Array:
        """Aligned values, with the positions centred."""
        aligned = values @ self._matrices
        aligned[..., POSITION] = self.centred(values[..., POSITION])
        return aligned

    def centred(self, points: Array) -> Array:
        """(S, K, 3) points of the subjects, where they lie among the aligned values."""
        return self.uncentred(points - self._centres)

    def uncentred(self, points: Array) -> Array:
        """(S, K, 3) points of the subjects, rotated and scaled as the terms see the values."""
        return points @ self._matrices[:, POSITION, POSITION]

    def cost(self, terms: Sequence[Term]) -> Cost:
        """The sum of the terms, as a function of unaligned values."""
        backward = np.ascontiguousarray(self._matrices.mT)

        def total(values: Array) -> tuple[float, Array]:
            aligned = values @ self._matrices
            gradient = np.zeros_like(aligned)
            return sum(term(aligned, gradient) for term in terms), gradient @ backward

        return total


def reliability(values: Array) -> float:
    """How far directions can be trusted: the share of their detail that the subjects share.

    It is about 0.8 for bones, with their sharp ridges, and 0.2 for a soft structure whose small
    bumps are mostly the segmentation's.
    """
    directions = values[..., DIRECTION]
    detail = unit(directions) - unit(directions - values[..., DETAIL])
    shared, own = (detail.mean(0) ** 2).sum(1).mean(), detail.var(0, ddof=1).sum(1).mean()
    return float(shared / (shared + own + 0.01 * tuning.DIRECTION_NOISE))


def variance_term(channel: int, weight: float) -> Term:
    """The curvature cost (thesis 5.7): one channel's variance across the subjects."""

    def term(values: Array, gradient: Array) -> float:
        offsets = values[..., channel] - values[..., channel].mean(0)
        gradient[..., channel] += 2 * weight / offsets.size * offsets
        return weight * float((offsets**2).mean())

    return term


class FeatureVariance:
    """For each group of channels, a weight times the log of their variance across the subjects.

    The logarithm makes a weight mean the same in tight and loose cohorts. `emphasis` (N,) weighs
    the points.
    """

    def __init__(self, groups: list[tuple[slice, float]], emphasis: Array) -> None:
        self._groups, self._emphasis = groups, emphasis / len(emphasis)

    def _measure(self, offsets: Array) -> tuple[float, Array]:
        flat = offsets.reshape(len(offsets), -1)
        squares = np.einsum("sk,sk->k", flat, flat).reshape(offsets.shape[1:])
        variances = self._emphasis @ squares / len(offsets)
        total, slopes = 0.0, np.zeros(len(variances))
        for group, weight in self._groups:
            variance = variances[group].sum() + tuning.DIRECTION_NOISE
            total += weight * float(np.log(variance / tuning.DIRECTION_NOISE))
            slopes[group] = weight / variance
        return total, np.outer(self._emphasis, slopes)

    def precisions(self, values: Array) -> Array:
        """(N, C) what a squared difference from the mean costs one of these subjects, times S."""
        return self._measure(values - values.mean(0))[1]

    def __call__(self, values: Array, gradient: Array) -> float:
        offsets = values - values.mean(0)
        total, precisions = self._measure(offsets)
        offsets *= (2 * precisions / len(values)).astype(values.dtype)
        gradient += offsets
        return total


def frozen_variance_term(mean: Array, precisions: Array) -> Term:
    """`FeatureVariance` for a new subject, about a cohort's frozen (N, C) mean and precisions."""

    def term(values: Array, gradient: Array) -> float:
        offsets = values - mean
        weighted = precisions * offsets
        gradient += 2 * weighted
        return float(np.vdot(offsets, weighted))

    return term

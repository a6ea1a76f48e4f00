"""The term that keeps corresponding landmarks on like anatomy, and the weight that it deserves."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from ..geometry.measures import unit
from ..shapes import Array
from ..shapes.channels import DETAIL, DIRECTION
from .terms import Term

# Variances of unit directions below this are the meshes' own noise.
_NOISE = 1e-3
# One set of weights for every cohort; `reliability` adapts them. See docs/method.md.
_DIRECTION_WEIGHT, _MOST_DIRECTION_WEIGHT, _DETAIL_WEIGHT = 4.4, 0.8, 1.7
_SALIENCE_POWER = 1.3


def reliability(values: Array) -> float:
    """How far directions can be trusted: the share of their detail that the subjects share.

    It is about 0.8 for bones, with their sharp ridges, and 0.2 for a soft structure whose small
    bumps are mostly the segmentation's.
    """
    directions = values[..., DIRECTION]
    detail = unit(directions) - unit(directions - values[..., DETAIL])
    shared, own = (detail.mean(0) ** 2).sum(1).mean(), detail.var(0, ddof=1).sum(1).mean()
    return float(shared / (shared + own + 0.01 * _NOISE))


def salience(mean: Array, edges: Array) -> Array:
    """(N,) weights of mean one that grow with the curvature of the (N, C) mean values."""
    starts, ends = np.concatenate([edges, edges[:, ::-1]]).T
    steps = mean[starts] - mean[ends]
    bends = (steps[:, DIRECTION] ** 2).sum(1) / ((steps[:, :3] ** 2).sum(1) + 1e-12)
    average = sparse.csr_array((1 / np.bincount(starts)[starts], (starts, ends)))
    squared = average @ (np.bincount(starts, bends) / np.bincount(starts))
    weights = (squared + 0.02 * squared.mean() + 1e-12) ** _SALIENCE_POWER
    return weights / weights.mean()


class FeatureVariance:
    """For each group of channels, a weight times the log of their variance across the subjects.

    The logarithm makes a weight mean the same in tight and loose cohorts. `emphasis` (N,) weighs
    the landmarks.
    """

    def __init__(self, groups: list[tuple[slice, float]], emphasis: Array) -> None:
        self._groups, self._emphasis = groups, emphasis / len(emphasis)

    @classmethod
    def of_directions(cls, values: Array, edges: Array, weight: float) -> FeatureVariance:
        """The anatomy term for aligned values, whose landmarks are joined by (E, 2) `edges`."""
        trust = reliability(values) ** 2
        groups = [
            (DIRECTION, weight * min(_DIRECTION_WEIGHT * trust, _MOST_DIRECTION_WEIGHT)),
            (DETAIL, weight * _DETAIL_WEIGHT * trust),
        ]
        return cls(groups, salience(values.mean(0), edges))

    def _measure(self, offsets: Array) -> tuple[float, Array]:
        flat = offsets.reshape(len(offsets), -1)
        squares = np.einsum("sk,sk->k", flat, flat).reshape(offsets.shape[1:])
        variances = self._emphasis @ squares / len(offsets)
        total, slopes = 0.0, np.zeros(len(variances))
        for group, weight in self._groups:
            variance = variances[group].sum() + _NOISE
            total += weight * float(np.log(variance / _NOISE))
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


def likeness_term(mean: Array, precisions: Array) -> Term:
    """`FeatureVariance` for a newcomer, about a cohort's frozen (N, C) mean and precisions."""

    def term(values: Array, gradient: Array) -> float:
        offsets = values - mean
        weighed = precisions * offsets
        gradient += 2 * weighed
        return float(np.vdot(offsets, weighed))

    return term

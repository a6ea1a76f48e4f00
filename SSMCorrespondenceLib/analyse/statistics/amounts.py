"""The effect on one number for each subject, such as its volume, with a confidence interval."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ...shapes import Array
from .design import Design

LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Quantity:
    """(R,) `values` in a `unit`. If that is "%", they are logarithms."""

    values: Array
    unit: str = "%"


@dataclass(frozen=True, eq=False)
class Amount:
    """The (K,) `changes` of a quantity for each step of a variable, and (K, 2) 95% `intervals`.

    A change in "%" compares geometric means. `p_value` is for any of the steps, by permutation.
    """

    unit: str
    changes: Array
    intervals: Array
    p_value: float

    @classmethod
    def of(cls, quantity: Quantity, design: Design, p_value: float) -> Amount:
        changes, margins = estimate(design, quantity.values)
        ends = design.step * (changes[:, None] + np.outer(margins, [0, -1, 1]))
        if quantity.unit == "%":
            ends = 100 * np.expm1(ends)
        return cls(quantity.unit, ends[:, 0], ends[:, 1:], p_value)


def estimate(design: Design, values: Array) -> tuple[Array, Array]:
    """(K,) slopes of the subjects' (S,) `values`, and the (K,) half-widths of their intervals.

    The variance is Bell and McCaffrey's, with their degrees of freedom. Like the permutation test,
    it allows for unequal variances, and for any correlation in blocks whose signs are flipped.
    For independent rows it is HC2, and for pairs it gives the paired t interval.
    """
    rows, basis = design.residuals(values[:, None])[:, 0], design.basis
    contrasts = np.linalg.pinv(design.effect)
    clusters = design.blocks if design.flips_blocks else np.arange(len(rows))
    if design.stratum == "within" and not design.flips_blocks:
        means = np.eye(design.blocks.max() + 1)[design.blocks]
        basis = np.hstack([basis, means / np.sqrt(means.sum(0))])
    residuals = rows - basis @ (basis.T @ rows)
    scores, squares, overlaps = [], [], []
    for own in np.split(np.argsort(clusters), np.cumsum(np.bincount(clusters))[:-1]):
        shares, axes = np.linalg.eigh(np.eye(len(own)) - basis[own] @ basis[own].T)
        roots = np.where(shares > 1e-9, shares, np.inf) ** -0.5
        adjusted = contrasts[:, own] @ (axes * roots) @ axes.T
        scores.append(adjusted @ residuals[own])
        squares.append((adjusted**2).sum(1))
        overlaps.append(adjusted @ basis[own])
    # Satterthwaite's formula needs two traces of diag(d) - U Uᵀ, which is never formed.
    d, u = np.array(squares).T, np.swapaxes(overlaps, 0, 1)
    lengths = (u**2).sum(2)
    second = (d**2 - 2 * d * lengths).sum(1) + ((u.mT @ u) ** 2).sum((1, 2))
    degrees = (d - lengths).sum(1) ** 2 / second
    errors = np.linalg.norm(scores, axis=0)
    return contrasts @ rows, errors * stdtrit(degrees, (1 + LEVEL) / 2)

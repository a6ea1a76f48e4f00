"""Freedman-Lane permutation of F statistics, for the whole shape and for each point."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..progress import Progress
from ..shapes import Array
from .design import Design

MOST_PERMUTATIONS = 1_000_000
_BATCH_VALUES = 1_000_000
# A rearrangement that only relabels the data gives the same statistic, to within rounding.
TIE = 1 - 1e-9


def check_draws(permutations: Any, seed: Any, fewest: int) -> None:
    limits = {"permutations": (fewest, MOST_PERMUTATIONS), "seed": (0, 2**32 - 1)}
    for (name, (low, high)), value in zip(limits.items(), (permutations, seed), strict=True):
        if not (isinstance(value, int | np.integer) and low <= value <= high):
            remedy = f"Give a whole number from {low:,} to {high:,}."
            raise InputError(name, f"{value} is out of range.", remedy)


def f_statistics(
    design: Design, responses: list[Array], permutations: int, seed: int, progress: Progress
) -> Iterator[list[Array]]:
    """Batches of (B, T) statistics for each (S, T, D) response; the first is the data as it is.

    Each of the T statistics pools its sums of squares over D columns. Rearranging the residuals
    of the nuisance model and fitting again is the same as rearranging an orthonormal basis of
    the design, so a batch is one matrix product.
    """
    rows = design.residuals(np.hstack([each.reshape(len(each), -1) for each in responses]))
    ends = np.cumsum([each[0].size for each in responses])[:-1]

    def pooled(squares: Array) -> list[Array]:
        parts = zip(np.split(squares, ends, axis=1), responses, strict=True)
        return [part.reshape(len(part), *each.shape[1:]).sum(2) for part, each in parts]

    totals = pooled((rows**2).sum(0, keepdims=True))
    # What varies only by rounding, as size does among shapes of equal size, shows no effect.
    floors = [1e-16 * (each**2).sum((0, 2)).max() + np.finfo(float).tiny for each in responses]
    count = design.effect.shape[1]
    basis = np.hstack([np.linalg.qr(design.effect)[0], design.nuisance])

    def statistics(bases: Array) -> list[Array]:
        fitted = bases.transpose(2, 0, 1).reshape(-1, len(rows)) @ rows
        squares = np.square(fitted, out=fitted).reshape(basis.shape[1], len(bases), -1)
        sums = zip(
            pooled(squares[:count].sum(0)), pooled(squares.sum(0)), totals, floors, strict=True
        )
        return [
            (total > floor)
            * effect
            / np.maximum(total - model, 1e-12 * total + floor)
            * (design.degrees / count)
            for effect, model, total, floor in sums
        ]

    yield statistics(basis[None])
    random = np.random.default_rng(seed)
    batch = max(16, _BATCH_VALUES // (basis.shape[1] * max(rows.shape)))
    for done in range(0, permutations, batch):
        progress("Permuting", done, permutations)
        yield statistics(design.rearranged(basis, min(batch, permutations - done), random))
    progress("Permuting", permutations, permutations)


def tail_shares(null: Array, values: Array) -> Array:
    """The share of (P,) `null` statistics that are at least each of the `values`."""
    return (len(null) - np.searchsorted(np.sort(null), values * TIE)) / len(null)


def false_discovery_rates(p_values: Array) -> Array:
    """(N,) Benjamini-Hochberg adjusted p-values.

    >>> false_discovery_rates(np.array([0.04, 0.01, 0.9])).round(2).tolist()
    [0.06, 0.03, 0.9]
    """
    falling = np.argsort(-p_values)
    scaled = p_values[falling] * len(falling) / np.arange(len(falling), 0, -1)
    return np.minimum.accumulate(scaled)[np.argsort(falling)]

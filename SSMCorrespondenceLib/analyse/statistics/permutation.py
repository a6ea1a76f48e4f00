"""Freedman-Lane permutation of F statistics, for the whole shape and for each point."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ...shapes import Array
from .design import Design

MOST_PERMUTATIONS = 1_000_000
_BATCH_VALUES = 500_000
# A variance that rests on fewer rows than this is often far too small, which would cost the test
# most of its power. The pooled variance is then used as a lower bound.
_FEWEST_DECISIVE_ROWS = 12
# A rearrangement that only relabels the data gives the same statistic, to within rounding.
TIE = 1 - 1e-9


def check_permutations(permutations: Any, seed: Any, fewest: int) -> None:
    """Refuse a number of permutations, or a seed, that is not a whole number in range."""
    limits = {"permutations": (fewest, MOST_PERMUTATIONS), "seed": (0, 2**32 - 1)}
    for (name, (low, high)), value in zip(limits.items(), (permutations, seed), strict=True):
        if not (isinstance(value, int | np.integer) and low <= value <= high):
            remedy = f"Give a whole number from {low:,} to {high:,}."
            raise InputError(name, f"{value} is out of range.", remedy)


def f_ratios(
    design: Design, responses: list[Array], permutations: int, seed: int, progress: Progress
) -> Iterator[list[Array]]:
    """Batches of (B, T) statistics for each (S, T, D) response. The first batch is unpermuted.

    Each of the T statistics is an F ratio whose sums of squares are pooled over D columns. Its
    denominator is the variance of the rows that decide the effect, as in Welch's test: with the
    pooled variance, a small group would seem shifted whenever it is more varied.

    Rearranging the residuals of the nuisance model and fitting again is the same as rearranging
    an orthonormal basis of the design, so a batch is a few matrix products. Their cost is in step
    with the columns of that basis, so it has no more than it needs.
    """
    rows = design.residuals(np.hstack([each.reshape(len(each), -1) for each in responses]))
    ends = np.cumsum([each[0].size for each in responses])[:-1]

    def pooled(squares: Array) -> Array:
        parts = zip(np.split(squares, ends, axis=1), responses, strict=True)
        grouped = (part.reshape(len(part), *each.shape[1:]) for part, each in parts)
        return np.hstack([e.sum(2) if e.shape[2] > 1 else e[..., 0] for e in grouped])

    squares = pooled(rows**2)
    totals = squares.sum(0)
    # A response that varies only by rounding, such as size among shapes of equal size, shows no
    # effect.
    scales = [np.full(each.shape[1], (each**2).sum((0, 2)).max()) for each in responses]
    floors = 1e-16 * np.concatenate(scales) + np.finfo(float).tiny
    least = design.least_error**2 * (design.effect**2).sum()
    count, basis, influence = design.effect.shape[1], design.basis, design.influence[:, None]
    rests_on_few = influence.sum() ** 2 < _FEWEST_DECISIVE_ROWS * (influence**2).sum()
    fitted = design.extended(basis[:, :count], basis)
    span = design.extended(fitted, influence * basis / influence.mean())
    # The weighted squares of (rows - basis @ basis.T @ rows), multiplied out, are those of the rows
    # plus this quadratic form in their coordinates on the span.
    plain, weighted = span.T @ basis, span.T @ (influence * basis)
    form = (plain @ basis.T @ (influence * basis) - 2 * weighted) @ plain.T
    columns, lowest = np.hstack([span, influence]), 1e-9 * totals + floors + least
    size = max(32, _BATCH_VALUES // (columns.shape[1] * max(rows.shape)))
    # Asking the system for this memory anew in every batch would take a quarter of the time.
    work = np.empty((2, len(form) * size, rows.shape[1]))

    def inner(first: Array, second: Array) -> Array:
        return pooled(np.einsum("jbc,jbc->bc", first, second))

    def statistics(batch: Array) -> list[Array]:
        own = work[:, : len(form) * len(batch)]
        np.matmul(batch[..., :-1].transpose(2, 0, 1).reshape(-1, len(rows)), rows, out=own[0])
        np.matmul(form, own[0].reshape(len(form), -1), out=own[1].reshape(len(form), -1))
        coordinates, mixed = own.reshape(2, len(form), len(batch), -1)
        variance = np.abs(batch[..., -1]) @ squares
        variance += inner(coordinates, mixed)
        if rests_on_few:
            fits = coordinates[: fitted.shape[1]]
            np.maximum(variance, (totals - inner(fits, fits)) / design.degrees, out=variance)
        ratios = inner(coordinates[:count], coordinates[:count])
        ratios *= (totals > floors) / count
        ratios /= np.maximum(variance, lowest, out=variance)
        return np.split(ratios, np.cumsum([each.shape[1] for each in responses])[:-1], axis=1)

    yield statistics(columns[None])
    random = np.random.default_rng(seed)
    for done in range(0, permutations, size):
        progress("Permuting", done, permutations)
        yield statistics(design.rearranged(columns, min(size, permutations - done), random))
    progress("Permuting", permutations, permutations)


def tail_probabilities(null: Array, values: Array) -> Array:
    """The share of (P,) `null` statistics that are at least each of the `values`."""
    return (len(null) - np.searchsorted(np.sort(null), values * TIE)) / len(null)

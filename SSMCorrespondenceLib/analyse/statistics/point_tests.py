"""One run of permutations, which tests a whole shape or map, its every point, and some numbers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...progress import Progress
from ...shapes import Array
from ..maps.named import Sampled
from .design import Design
from .permutation import TIE, f_ratios, tail_probabilities


@dataclass(frozen=True, eq=False)
class PointTest:
    """The test of one map at each of N points.

    Attributes:
        title: what was tested, and whether it keeps size.
        effects: (K, N) in the `unit`, for each step of the variable; NaN where the map has none.
        is_signed: False if the `effects` are the lengths of vectors.
        r2, p_uncorrected, p_fwe, p_fdr: (N,) for any of the steps.
        step_fwe, step_fdr: (K, N) with three or more groups, those of each pair by itself.
        null_peak: (permutations + 1,) the largest statistic of any point, the observed one first.
    """

    title: str
    unit: str
    effects: Array
    is_signed: bool
    r2: Array
    p_uncorrected: Array
    p_fwe: Array
    p_fdr: Array
    step_fwe: Array
    step_fdr: Array
    null_peak: Array


@dataclass(frozen=True)
class Permutations:
    count: int
    seed: int
    progress: Progress


def permute(
    design: Design, maps: Mapping[str, Sampled], others: list[Array], permutations: Permutations
) -> tuple[dict[str, PointTest], list[Array]]:
    """The test of each map, and the (P + 1,) statistics of the `others`, which are (S, D) each."""
    responses = [*(each[:, None] for each in others), *(each.values for each in maps.values())]
    count = len(others)
    batches = f_ratios(
        design, responses, permutations.count, permutations.seed, permutations.progress
    )
    first = next(batches)
    observed = [each[0] for each in first[count:]]
    peaks, exceeded = [[each.max(1) for each in first]], [np.ones(len(e)) for e in observed]
    for batch in batches:
        peaks.append([each.max(1) for each in batch])
        for tally, ratios, own in zip(exceeded, batch[count:], observed, strict=True):
            tally += (ratios >= own * TIE).sum(0)
    nulls = list(np.hstack(peaks))
    tests = {}
    for at, (name, sampled) in enumerate(maps.items()):
        p_values, null = exceeded[at] / (permutations.count + 1), nulls[count + at]
        p_fwe, p_fdr = tail_probabilities(null, observed[at]), np.ones(len(p_values))
        p_fdr[sampled.known] = benjamini_hochberg(p_values[sampled.known])
        steps = design.slopes(sampled.values) * design.step
        tests[name] = PointTest(
            sampled.kind.title,
            sampled.kind.unit,
            sampled.shown(steps),
            steps.shape[2] == 1,
            explained(design, sampled.values),
            p_values,
            p_fwe,
            p_fdr,
            np.broadcast_to(p_fwe, steps.shape[:2]),
            np.broadcast_to(p_fdr, steps.shape[:2]),
            null,
        )
    return tests, nulls[:count]


def benjamini_hochberg(p_values: Array) -> Array:
    """(N,) adjusted for the false discovery rate. scipy.stats would take half a second to import.

    >>> benjamini_hochberg(np.array([0.04, 0.01, 0.03, 0.8])).round(3).tolist()
    [0.053, 0.04, 0.053, 0.8]
    """
    falling, adjusted = np.argsort(-p_values), np.empty(len(p_values))
    shares = np.arange(len(p_values), 0, -1) / len(p_values)
    adjusted[falling] = np.minimum.accumulate(p_values[falling] / shares)
    return adjusted


def combined_p(null_whole: Array, null_peak: Array) -> float:
    """The p-value for any effect, from the (P + 1,) statistics of the whole and of the peak.

    A broad change shows in the one, and a small patch in the other. The smaller of the two p-values
    is itself compared with the permutations, which corrects for making two tests.
    """
    better = np.minimum(*(tail_probabilities(each, each) for each in (null_whole, null_peak)))
    return float(np.mean(better <= better[0]))


def explained(design: Design, response: Array) -> Array:
    """(T,) partial R² of an (S, T, D) response, pooled over D."""
    rows = design.residuals(response.reshape(len(response), -1))
    fits = design.basis[:, : design.effect.shape[1]].T @ rows
    part, total = ((each**2).sum(0).reshape(response.shape[1:]).sum(1) for each in (fits, rows))
    return part / np.maximum(total, np.finfo(float).tiny)

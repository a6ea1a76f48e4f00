"""Points that have changed places in a subject whose other points are in order."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.spatial.distance import cdist

from ..geometry.measures import lengths
from ..geometry.neighbourhoods import Neighbourhoods
from ..shapes import Array
from .procrustes import orthogonal_procrustes

# With this few points, two swapped ones spoil the alignment that should reveal them.
_FEW_POINTS = 30
_ROUNDS = 4
# The fewest subjects whose median can show where a point belongs.
_FEWEST_JUDGES = 3
# Errors are multiples of the cohort's median error at that point. A point with a larger error than
# this is a suspect.
_SUSPECT = 1.5
_MOST_SUSPECTS = 100
# Each pair gives the least drop in mean squared error that putting the points back must bring, and
# the largest fraction of that error that may remain. The limits are strictest for unconnected
# particles on a surface, which trade places with their neighbours even in a correct model. Points
# on a mesh or an outline do not.
_LANDMARKS, _JOINED, _PARTICLES = (6.0, 0.3), (20.0, 0.12), (100.0, 0.1)
# A doubtful subject is wholly misnumbered, rather than having a few swaps, if more than _MOST_SHARE
# or _MOST_NAMED of its points are misplaced, or if a fifth of its other points have an error above
# _MOST_ELSEWHERE.
_MOST_SHARE, _MOST_NAMED, _MOST_ELSEWHERE = 0.34, 8, 4.0
# As a fraction of the radius. It keeps rounding from counting as an error among identical subjects.
_LEAST_ERROR = 1e-3


def find_swaps(shapes: Array, doubtful: Array, around: Neighbourhoods) -> dict[int, Array]:
    """The numbers of the misplaced points, by the number of each subject that has some.

    `shapes` (S, N, 3) are aligned, with unit radius. Those that are `doubtful` (S,) are examined,
    but are not used to estimate where each point belongs.
    """
    found = _find_against(shapes, doubtful, around)
    # A swap that half of the subjects or more share spoils the median. So each of the two camps at
    # the most disputed point is also judged by the other, and must then show one and the same swap.
    camps = _camps(shapes, np.flatnonzero(~doubtful), around)
    if any(found.keys() >= set(camp) for camp in camps):
        return found
    for camp in camps:
        aside = doubtful.copy()
        aside[camp] = True
        for numbers, subjects in subjects_by_swap(_find_against(shapes, aside, around)).items():
            if set(camp) <= set(subjects):
                return found | dict.fromkeys(camp, np.array(numbers))
    return found


def _camps(shapes: Array, subjects: Array, around: Neighbourhoods) -> list[list[int]]:
    """The `subjects` in two groups, by the point that varies most apart from its neighbours.

    The smaller group is first. There are none if one would be too small to judge by.
    """
    if len(subjects) < 2 * _FEWEST_JUDGES:
        return []
    offsets = shapes[subjects] - shapes[subjects].mean(0)
    if not around.are_landmarks:
        offsets = offsets - np.array([around.average @ each for each in offsets])
    disputed = offsets[:, (offsets**2).sum((0, 2)).argmax()]
    beyond = disputed @ np.linalg.svd(disputed, full_matrices=False)[2][0] > 0
    camps = [subjects[beyond].tolist(), subjects[~beyond].tolist()]
    camps.sort(key=lambda each: (len(each), each))
    return camps if len(camps[0]) >= _FEWEST_JUDGES else []


def subjects_by_swap(swaps: dict[int, Array]) -> dict[tuple[int, ...], list[int]]:
    """The subjects that have each set of misplaced points, from the result of `find_swaps`."""
    subjects: dict[tuple[int, ...], list[int]] = {}
    for at, numbers in swaps.items():
        subjects.setdefault(tuple(numbers.tolist()), []).append(at)
    return subjects


def _find_against(shapes: Array, doubtful: Array, around: Neighbourhoods) -> dict[int, Array]:
    """The misplaced points, judged by the median of the subjects that are not `doubtful`."""
    if (~doubtful).sum() < _FEWEST_JUDGES:
        return {}
    usual = np.median(shapes[~doubtful], 0)
    shapes = np.array([_aligned_resistantly(each, usual) for each in shapes])
    usual = np.median(shapes[~doubtful], 0)
    links = around.average.sign() - eye_array(len(usual))

    def expected(points: Array) -> Array:
        # A real difference in shape moves a point together with its neighbours.
        return usual if around.are_landmarks else usual + _from_neighbours(points - usual, links)

    errors = np.array([lengths(each - expected(each)) for each in shapes])
    # Medians of a few subjects are often too small, so none is taken to be below the typical one.
    scales = np.median(errors[~doubtful], 0)
    scales = np.maximum(scales, max(np.median(scales), _LEAST_ERROR))
    limits = _LANDMARKS if around.are_landmarks else _JOINED
    if around.nearest is not None and usual[:, 2].any():
        limits = _PARTICLES
    found = (_misplaced(each, expected, scales, *limits) for each in shapes)
    most = np.clip(_MOST_SHARE * len(usual), 2, _MOST_NAMED)

    def explains(at: int, numbers: Array) -> bool:
        rest = np.delete(errors[at] / scales, numbers)
        return len(numbers) <= most and np.quantile(rest, 0.8) < _MOST_ELSEWHERE

    return {
        at: numbers
        for at, numbers in enumerate(found)
        if len(numbers) and (not doubtful[at] or explains(at, numbers))
    }


def _from_neighbours(offsets: Array, links: csr_array) -> Array:
    """(N, 3) the mean of the offsets of each point's neighbours, discounting any that stray."""
    weights = np.ones((len(offsets), 1))
    for _ in range(_ROUNDS):
        means = links @ (weights * offsets) / np.maximum(links @ weights, np.finfo(float).tiny)
        squares = lengths(offsets - means)[:, None] ** 2
        weights = 1 / (1 + squares / (9 * np.median(squares) + _LEAST_ERROR**2)) ** 2
    return means


def _misplaced(
    points: Array,
    expected: Callable[[Array], Array],
    scales: Array,
    least_gain: float,
    most_left: float,
) -> Array:
    """The numbers of those (N, 3) points that clearly belong in each other's places."""
    places = expected(points)
    # A subject that is irregular all over is allowed more at each point.
    scales = scales * max(1, np.median(lengths(points - places) / scales))
    errors = lengths(points - places) / scales
    from scipy.optimize import linear_sum_assignment

    suspects = np.argsort(-errors)[: min(int((errors > _SUSPECT).sum()), _MOST_SUSPECTS)]
    costs = (cdist(points[suspects], places[suspects]) / scales[suspects]) ** 2
    misplaced: list[int] = []
    for cycle in (suspects[each] for each in _cycles(linear_sum_assignment(costs)[1])):
        if errors[cycle].min() ** 2 > least_gain / 2:
            mended = points.copy()
            mended[np.roll(cycle, -1)] = points[cycle]
            before = np.mean(errors[cycle] ** 2)
            after = np.mean((lengths(mended - expected(mended)) / scales)[cycle] ** 2)
            if before - after > least_gain and after < most_left * before:
                misplaced += cycle.tolist()
    return np.sort(misplaced)


def _cycles(permutation: Array) -> Iterator[list[int]]:
    """
    >>> list(_cycles(np.array([2, 1, 3, 0, 5, 4])))
    [[0, 2, 3], [4, 5]]
    """
    unseen = {at: to for at, to in enumerate(permutation.tolist()) if to != at}
    while unseen:
        cycle = [min(unseen)]
        while (following := unseen.pop(cycle[-1])) != cycle[0]:
            cycle.append(following)
        yield cycle


def _aligned_resistantly(shape: Array, target: Array) -> Array:
    """(N, 3) points aligned to a target by a robust fit, which discounts outlying points."""
    order = _best_swap(shape, target) if len(shape) <= _FEW_POINTS else np.arange(len(shape))
    weights = np.ones(len(shape))
    for _ in range(_ROUNDS):
        shape = shape - weights @ shape[order] / weights.sum()
        centre = weights @ target / weights.sum()
        shape = (
            shape @ orthogonal_procrustes(shape[order] * weights[:, None], target - centre) + centre
        )
        squares = lengths(shape[order] - target) ** 2
        weights = 1 / (1 + squares / (4 * np.median(squares) + _LEAST_ERROR**2))
    return shape


def _best_swap(shape: Array, target: Array) -> Array:
    """(N,) the order, with at most two points swapped, in which a centred shape fits best."""
    firsts, seconds = np.triu_indices(len(shape))
    own, wanted = shape[firsts] - shape[seconds], target[firsts] - target[seconds]
    changes = own[:, :, None] * wanted[:, None]
    best = np.linalg.svd(shape.T @ target - changes, compute_uv=False).sum(1).argmax()
    order = np.arange(len(shape))
    order[[firsts[best], seconds[best]]] = seconds[best], firsts[best]
    return order

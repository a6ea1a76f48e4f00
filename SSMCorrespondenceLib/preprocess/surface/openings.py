"""The boundary loops of posed surfaces, matched by where they are. Lengths are at unit size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ...geometry.connectivity import boundary_loop_numbers
from ...geometry.measures import lengths
from ...geometry.similarity import rms_radius
from ...shapes import Array
from . import tuning


def opening_vertices(triangles: Array) -> list[Array]:
    """The vertex numbers of each boundary loop, in the order of `boundary_loop_numbers`."""
    numbers = boundary_loop_numbers(triangles)
    return [np.flatnonzero(numbers == each) for each in range(numbers.max() + 1)]


def places_of(openings: Sequence[Array]) -> Array:
    """(R, 4) the centre and the radius of each opening, given the (K, 3) points round it."""
    return np.array([[*each.mean(0), rms_radius(each)] for each in openings]).reshape(-1, 4)


def match_openings(first: Array, second: Array) -> list[tuple[int, int]]:
    """Pairs of rows of two `places_of` that are the same opening."""
    if not len(first) or not len(second):
        return []
    gaps = lengths(first[:, None] - second)
    reach = tuning.OPENING_REACH + np.minimum(first[:, 3:], second[:, 3])
    # A pair that is too far apart costs the same however far, so it cannot displace a good one.
    costs = 1 + np.where(gaps < reach, gaps, reach.max()) ** 2
    pairs = zip(*min_weight_full_bipartite_matching(csr_array(costs)), strict=True)
    return [(int(a), int(b)) for a, b in pairs if gaps[a, b] < reach[a, b]]


def shared_openings(cohort: Sequence[Array]) -> Array:
    """(R, 4) the usual places of the openings that are anatomy, from each subject's `places_of`."""
    found = []
    for places in cohort[: tuning.MOST_OPENING_EXEMPLARS]:
        # One subject's openings may lie at the edge of their range, so their medians vote again.
        for _ in range(2):
            alike: list[list[Array]] = [[] for _ in places]
            for own in cohort:
                for usual, number in match_openings(places, own):
                    alike[usual].append(own[number])
            places = np.array([np.median(each, 0) for each in alike if each]).reshape(-1, 4)
        shares = np.array([len(each) for each in alike if each]) / len(cohort)
        found.append(places[shares >= tuning.ANATOMY_SHARE])
    return max(found, key=len)

"""Which subjects are one shape filed more than once, judged by their corresponding points.

A copy that was smoothed or decimated on its way through another format is not identical. It is
known by lying far closer to its original than any other subject does, and by differing from it
only in fine detail, all over. A follow-up differs in one place, and a close relative differs
smoothly, in a way that the rest of the cohort varies too.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..geometry.form import Form
from ..geometry.measures import lengths, unit
from ..geometry.neighbourhoods import Neighbourhoods, without_sliding
from ..shapes import Array, Cells
from .procrustes import rms_distance, standardise

# Distances are root-mean-square shares of the radius. This one is single-precision rounding.
_IDENTICAL = 2e-6
# Heavy smoothing moves the surface of a small or thickly sliced label by up to 2%.
_MOST_DIFFERENCE = 0.03
# A pair is examined if it is this much closer than the next subject. Few pairs are.
_CANDIDATE = 0.5
# A copy's blurred difference is at most this share of that from the nearest other subject.
# Unrelated subjects seldom come below 0.5.
_OF_NEAREST = 0.35
# They do by chance if two modes hold this share of the variance. The limit is then a share of what
# is left unexplained when so many of the nearest subjects are mixed to imitate the shape.
_FEW_PARAMETERS, _OF_UNEXPLAINED, _MIXED = 0.9, 0.12, 4
# It is no chance if smoothing one shape leaves less than this of its difference from the other.
_LEFT_BY_SMOOTHING = 0.85
# A blur leaves up to 0.6 of the difference between two meshings, and more of a change of shape.
# At a coarse density of points it reaches further, and leaves less of both.
_AFTER_BLUR, _COARSE, _AFTER_COARSE_BLUR = 0.62, 0.45, 0.45
# A difference is a step along the cohort's own variation if that leaves less than this of it.
_LEAST_RESIDUAL = 0.6
# A change is local if its blurred peak exceeds both this multiple of its root mean square, and
# this share of the difference from the nearest other subject.
_LOCAL_PEAK, _LEAST_LOCAL = 2.5, 0.2
# Below this share of the unexplained, a difference is rounding, which is all that landmarks suffer.
# The share is lower if they are so few that a likeness would have more than this chance.
_ROUNDED, _CHANCE = 0.03, 1e-5
# However far the other subjects lie, a larger difference than this is no rounding.
_MOST_ROUNDING = 0.005
# Rounding is white noise, of which a blur leaves less than this even on a coarse outline.
_AFTER_BLUR_OF_NOISE = 0.7
# The most copies of one shape that differ from each other; identical ones have no limit.
_MOST_VARIANTS = 12
# Random projections keep distances to within about 6%, at a cost that ignores the point count.
_PROJECTIONS = 128
_BATCH = 512
_INCH_MM = 25.4


def find_originals(aligned: Array, sizes: Array, cells: Cells, *, scaling: bool) -> Array:
    """(S,) the number of the subject that each one is a copy of, or else its own.

    `aligned` (S, N, 3) are in one frame, and `sizes` (S,) are their radii as they were given.
    A copy has its original's size in some unit. With `scaling`, an exact one may have any size.
    """
    count = len(aligned)
    if count < 2:
        return np.arange(count)
    shapes = standardise(aligned)
    compared = np.ones(count) if scaling else sizes
    sets = _identical(shapes, compared)
    if scaling and not sets.any():
        # Where all have one shape, size is what tells the subjects apart.
        return find_originals(aligned, sizes, cells, scaling=False)
    firsts = np.unique(sets)
    if len(firsts) > 2:
        sets = _variants(shapes[firsts], sizes[firsts], cells)[firsts.searchsorted(sets)]
    # The first of a set stands for it, unless that one is in other units than most subjects.
    usual = np.sort(sizes)[(count - 1) // 2]
    order = np.argsort((sizes > 3 * usual) | (3 * sizes < usual), kind="stable")
    labels, places = np.unique(sets[order], return_index=True)
    return order[places][labels.searchsorted(sets)]


def merge_blocks_by_copies(blocks: Array, originals: Array) -> Array:
    """(S,) the lowest of the (S,) block numbers that shared shapes link each subject's block to.

    >>> merge_blocks_by_copies(np.array([0, 0, 1, 2, 2]), np.array([0, 1, 2, 1, 4])).tolist()
    [0, 0, 1, 0, 0]
    """
    labels = _linked(int(blocks.max()) + 1, blocks, blocks[originals])
    return np.unique(labels, return_index=True)[1][labels[blocks]]


def _linked(count: int, firsts: Array, seconds: Array) -> Array:
    """(count,) labels from zero, equal where a chain of pairs links two items."""
    links = coo_array((np.ones(len(firsts)), (firsts, seconds)), (count, count))
    return connected_components(links, directed=False)[1]


def _identical(shapes: Array, sizes: Array) -> Array:
    """(S,) the first of the (S, N, 3) shapes that each one equals, to within rounding."""
    rows = shapes.reshape(len(shapes), -1)
    keys = rows @ np.random.default_rng(0).standard_normal((rows.shape[1], 8))
    tree, reach = KDTree(keys), 10 * _IDENTICAL * np.sqrt(rows.shape[1])
    firsts = np.arange(len(rows))
    for at in np.flatnonzero(tree.query(keys, 2)[0][:, 1] <= reach):
        if firsts[at] == at:
            near = np.array(tree.query_ball_point(keys[at], reach))
            near = near[(near > at) & (firsts[near] == near)]
            same = rms_distance(shapes[near] - shapes[at]) <= _IDENTICAL
            firsts[near[same & (_size_gap(sizes[near] / sizes[at]) <= 10 * _IDENTICAL)]] = at
    return firsts


def _variants(shapes: Array, sizes: Array, cells: Cells) -> Array:
    """(S,) a label for each of (S, N, 3) shapes, which those share that differ only in meshing."""
    mean = shapes.mean(0)
    around = Neighbourhoods.of(mean, cells)
    probes = around.blurred(np.random.default_rng(0).standard_normal((_PROJECTIONS, *mean.shape)))
    probes = _across(probes, mean, around.across(mean))
    keys = np.tensordot(shapes - mean, probes, ((1, 2), (1, 2)))
    # As directions, so that a single odd subject cannot make up a mode.
    directions = unit(keys - np.median(keys, 0))
    variances = np.linalg.eigvalsh(directions.T @ directions)
    few_parameters = variances[-2:].sum() > _FEW_PARAMETERS * variances.sum()
    pairs = [
        (at, other)
        for at, other, rest in _candidates(keys)
        if _is_copy(
            shapes[at], shapes[[other, *rest]], sizes[other] / sizes[at], around, few_parameters
        )
    ]
    labels = _linked(len(shapes), *np.array(pairs, int).reshape(-1, 2).T)
    members = np.bincount(labels)
    # A few tight groups of many subjects are a cohort that varies little within its groups.
    is_group = members[labels] > max(2, len(members))
    return np.where(is_group, len(members) + np.arange(len(shapes)), labels)


def _candidates(keys: Array) -> Iterator[tuple[int, int, Array]]:
    """Pairs among (S, P) rows that a gap parts from the rest, and the nearest beyond that gap."""
    nearest, distances = _nearest(keys, min(len(keys) - 1, _MOST_VARIANTS + _MIXED))
    gaps = (distances[:, :-1] < _CANDIDATE * distances[:, 1:])[:, :_MOST_VARIANTS]
    beyond = (gaps * np.arange(1, gaps.shape[1] + 1)).max(1)
    # Measured beyond each subject's own copies, this holds even if every subject has some.
    usual = np.median(distances[np.arange(len(keys)), beyond])
    for at, last in np.argwhere(gaps).tolist():
        for other in nearest[at, : last + 1][distances[at, : last + 1] < _CANDIDATE * usual]:
            yield at, int(other), nearest[at, last + 1 :][:_MIXED]


def _nearest(keys: Array, count: int) -> tuple[Array, Array]:
    """(S, count) the numbers of the nearest others to each of (S, P) rows, and their distances."""
    squares = (keys**2).sum(1)
    nearest, distances = np.empty((len(keys), count), int), np.empty((len(keys), count))
    for start in range(0, len(keys), _BATCH):
        own = np.arange(start, min(start + _BATCH, len(keys)))
        ranks = squares - 2 * keys[own] @ keys.T
        ranks[own - start, own] = np.inf
        found = ranks.argpartition(count - 1, axis=1)[:, :count]
        gaps = lengths(keys[found] - keys[own, None])
        nearest[own], distances[own] = np.take_along_axis(found, gaps.argsort(1), 1), np.sort(gaps)
    return nearest, distances


def _is_copy(
    shape: Array, others: Array, size_ratio: float, around: Neighbourhoods, few_parameters: bool
) -> bool:
    """Whether the first of (K, N, 3) `others` is a copy of `shape`. The rest are its neighbours."""
    # Half way between two shapes, sliding along the surface cancels in spite of its curvature.
    halfway = (shape + others) / 2
    across = [around.across(each) for each in halfway]
    fields = np.array(list(map(_across, others - shape, halfway, across)))
    difference = float(rms_distance(fields[0]))
    if difference > _MOST_DIFFERENCE or _size_gap(np.array(size_ratio)) > 2 * difference:
        return False
    nearest = rms_distance(fields[1])
    fields[0] = _across(fields[0], halfway[0], across[0], _smoothings(halfway[0], around))
    peak = lengths(around.blurred(fields[0], 3)).max()
    if peak > max(_LOCAL_PEAK * difference, _LEAST_LOCAL * nearest):
        return False

    freedom = max(2 * len(shape) - 4 if not shape[:, 2].any() else 3 * len(shape) - 7, 1)
    own, *rest = around.blurred(fields[: 1 + max(1, freedom // 4)])
    broad, steps = rms_distance(own), np.array(rest)
    unexplained = rms_distance(_without(steps[0], steps[1:] - steps[0]))
    if rms_distance(_without(own, steps)) < _LEAST_RESIDUAL * broad:
        return False
    is_rounded = broad < min(_ROUNDED, _CHANCE ** (1 / freedom)) * unexplained
    is_rounded &= difference < _MOST_ROUNDING
    if around.are_landmarks or (is_rounded and broad < _AFTER_BLUR_OF_NOISE * difference):
        return bool(is_rounded)
    is_smoothed = rms_distance(fields[0]) < _LEFT_BY_SMOOTHING * difference
    by_chance = few_parameters and not is_smoothed
    limit = _OF_UNEXPLAINED * unexplained if by_chance else _OF_NEAREST * rms_distance(steps[0])
    after_blur = _AFTER_BLUR if around.density > _COARSE else _AFTER_COARSE_BLUR
    return bool(broad < min(limit, after_blur * difference))


def _across(fields: Array, shape: Array, across: Array, harmless: Array | None = None) -> Array:
    """What is left of (..., N, 3) displacements of a shape without sliding, pose and size.

    Sliding also sways an alignment, which is why pose is taken out again. So are any (K, N, 3)
    `harmless` displacements.
    """
    motions = Form(shape, Cells()).motions(scaling=True)
    motions = motions if harmless is None else np.concatenate([motions, harmless])
    return _without(without_sliding(fields, across), without_sliding(motions, across))


def _smoothings(shape: Array, around: Neighbourhoods) -> Array:
    """(3, N, 3) displacements, a mixture of which is about what a mesh smoother does."""
    shrinking = around.blurred(shape) - shape
    rippling = around.blurred(shrinking) - shrinking
    return np.array([around.average @ shape - shape, shrinking, rippling])


def _without(fields: Array, others: Array) -> Array:
    """(..., N, 3) fields, less their best imitation by a mixture of (K, N, 3) others."""
    if not len(others):
        return fields
    rows = others.reshape(len(others), -1)
    flat = fields.reshape(-1, rows.shape[1])
    weights = flat @ rows.T @ np.linalg.pinv(rows @ rows.T, 1e-8, hermitian=True)
    return fields - (weights @ rows).reshape(fields.shape)


def _size_gap(ratios: Array) -> Array:
    """How far ratios of sizes are, as shares, from one or from any that a change of unit gives."""
    decades = np.log10(ratios)[..., None] + np.log10(_INCH_MM) * np.array([0, 1, -1])
    # Between inches and centimetres lies a factor that two subjects may also differ by.
    gaps = np.abs(decades - decades.round()).min(-1)
    return np.log(10) * np.where((ratios > 1 / 9) & (ratios < 9), np.abs(decades[..., 0]), gaps)

"""Finding subjects that are copies of one another, from their corresponding points.

A copy that was smoothed or decimated on its way through another format is not identical to its
original. It is recognised by two signs: it lies far closer to the original than any other subject
does, and it differs only in fine detail, spread over the whole shape. A follow-up scan differs in
one place instead. A close relative differs smoothly, in a way in which the rest of the cohort also
varies.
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

# Distances in this module are root-mean-square, as fractions of the shape's radius. This one is the
# rounding error of single precision.
_IDENTICAL = 2e-6
# Heavy smoothing moves the surface of a small or thickly sliced label by up to 2%.
_MOST_DIFFERENCE = 0.03
# What may remain of that once smoothing is allowed for, however far off the other subjects lie.
# Resampling a small label to voxels half as large again leaves 2.1%.
_MOST_RESAMPLING = 0.023
# A pair is examined only if its distance is under this fraction of the distance to the next
# subject, which is rare.
_CANDIDATE = 0.5
# After blurring, a copy differs from its original by at most this fraction of the difference from
# the nearest other subject. Unrelated subjects seldom come below 0.5.
_OF_NEAREST = 0.35
# In a cohort where two modes hold 90% of the variance, unrelated subjects can be that close by
# chance. The limit is then 12% of the residual that remains when the shape is approximated from its
# 4 nearest subjects.
_FEW_PARAMETERS, _OF_UNEXPLAINED, _MIXED = 0.9, 0.12, 4
# Closeness is not put down to chance if smoothing one shape reduces its difference from the other
# to less than this fraction.
_LEFT_BY_SMOOTHING = 0.85
# Blurring keeps up to 0.6 of the difference between two meshes of one shape, and more of a real
# change of shape. Where points are sparse (a density of at most _COARSE), the blur reaches further
# and keeps less of both.
_AFTER_BLUR, _COARSE, _AFTER_COARSE_BLUR = 0.62, 0.45, 0.45
# A difference counts as ordinary variation if the differences from other subjects explain all but
# this fraction of it.
_LEAST_RESIDUAL = 0.6
# The same before smoothing is allowed for, since on a plain shape such as an ellipse a change of
# proportions looks like smoothing. It is lower, because real smoothing is partly ordinary too.
_LEAST_WHOLE_RESIDUAL = 0.4
# A change is local if its peak, after blurring, exceeds both 2.5 times its own root mean square and
# 0.2 times the difference from the nearest other subject.
_LOCAL_PEAK, _LEAST_LOCAL = 2.5, 0.2
# A difference below 3% of the residual is rounding error, the only way in which copied landmarks
# can differ. The limit is lowered where the landmarks are so few that two subjects would come this
# close with a probability above _CHANCE.
_ROUNDED, _CHANCE = 0.03, 1e-5
# A larger difference than this is never rounding error, however far away the other subjects lie.
_MOST_ROUNDING = 0.005
# Rounding error is white noise. Blurring keeps less than this fraction of it, even on a coarse
# outline.
_AFTER_BLUR_OF_NOISE = 0.7
# One shape may have this many copies that differ from each other, and any number of identical ones.
_MOST_VARIANTS = 12
# Random projections keep distances to within about 6%, at a cost that ignores the point count.
_PROJECTIONS = 128
_BATCH = 512
_INCH_MM = 25.4


def find_originals(aligned: Array, sizes: Array, cells: Cells, *, scaling: bool) -> Array:
    """(S,) the number of the subject that each one is a copy of, or else its own.

    `aligned` (S, N, 3) are the subjects in one frame, and `sizes` (S,) are their radii before
    alignment. A copy must have its original's size, allowing for a change of unit. With `scaling`,
    an exact copy may have any size.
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
    # The first subject of each set is its original, unless that subject is in other units than
    # most.
    usual = np.sort(sizes)[(count - 1) // 2]
    order = np.argsort((sizes > 3 * usual) | (3 * sizes < usual), kind="stable")
    labels, places = np.unique(sets[order], return_index=True)
    return order[places][labels.searchsorted(sets)]


def merge_blocks_by_copies(blocks: Array, originals: Array) -> Array:
    """(S,) block numbers, after merging any of the (S,) `blocks` that hold copies of one shape.

    A merged block takes the lowest of its numbers. `originals` are from `find_originals`.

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
    """(S,) a label for each of (S, N, 3) shapes. Those that differ only in meshing share one."""
    mean = shapes.mean(0)
    around = Neighbourhoods.of(mean, cells)
    probes = around.blurred(np.random.default_rng(0).standard_normal((_PROJECTIONS, *mean.shape)))
    probes = _across(probes, mean, around.across(mean))
    keys = np.tensordot(shapes - mean, probes, ((1, 2), (1, 2)))
    # Each subject is reduced to a direction, so that one outlier cannot create a mode.
    directions = unit(keys - np.median(keys, 0))
    variances = np.linalg.eigvalsh(directions.T @ directions)
    few_parameters = variances[-2:].sum() > _FEW_PARAMETERS * variances.sum()

    def is_copy(at: int, other: int, rest: Array) -> bool:
        others, ratio = shapes[[other, *rest]], sizes[other] / sizes[at]
        return _is_copy(shapes[at], others, ratio, around, few_parameters)

    # If one of the close subjects is no copy, then distinct subjects can lie that close, and the
    # distance to the rest proves nothing about the others.
    pairs = [
        (at, other)
        for at, close, rest in _candidates(keys)
        if all(is_copy(at, other, rest) for other in close)
        for other in close
    ]
    labels = _linked(len(shapes), *np.array(pairs, int).reshape(-1, 2).T)
    members = np.bincount(labels)
    # A few large, tight clusters are not copies. They are groups within which the shape varies
    # little.
    is_group = members[labels] > max(2, len(members))
    return np.where(is_group, len(members) + np.arange(len(shapes)), labels)


def _candidates(keys: Array) -> Iterator[tuple[int, list[int], Array]]:
    """Each of (S, P) rows that has others unusually close, with those and the next nearest."""
    nearest, distances = _nearest(keys, min(len(keys) - 1, _MOST_VARIANTS + _MIXED))
    gaps = (distances[:, :-1] < _CANDIDATE * distances[:, 1:])[:, :_MOST_VARIANTS]
    beyond = (gaps * np.arange(1, gaps.shape[1] + 1)).max(1)
    # Each subject's own copies are skipped, so this is the usual distance even if every subject has
    # copies.
    usual = np.median(distances[np.arange(len(keys)), beyond])
    for at, last in np.argwhere(gaps).tolist():
        close = nearest[at, : last + 1][distances[at, : last + 1] < _CANDIDATE * usual]
        yield at, close.tolist(), nearest[at, last + 1 :][:_MIXED]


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
    # Normals are taken half way between the two shapes, where sliding cancels even on a curved
    # surface.
    halfway = (shape + others) / 2
    across = [around.across(each) for each in halfway]
    fields = np.array(list(map(_across, others - shape, halfway, across)))
    difference = float(rms_distance(fields[0]))
    if difference > _MOST_DIFFERENCE or _size_gap(np.array(size_ratio)) > 2 * difference:
        return False
    freedom = max(2 * len(shape) - 4 if not shape[:, 2].any() else 3 * len(shape) - 7, 1)
    fields = fields[: 1 + max(1, freedom // 4)]
    if rms_distance(_without(fields[0], fields[1:])) < _LEAST_WHOLE_RESIDUAL * difference:
        return False
    nearest = rms_distance(fields[1])
    fields[0] = _across(fields[0], halfway[0], across[0], _smoothings(halfway[0], around))
    if rms_distance(fields[0]) > _MOST_RESAMPLING:
        return False
    peak = lengths(around.blurred(fields[0], 3)).max()
    if peak > max(_LOCAL_PEAK * difference, _LEAST_LOCAL * nearest):
        return False

    own, *rest = around.blurred(fields)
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
    """(..., N, 3) displacements of a shape, with sliding, pose and size removed.

    Sliding also biases an alignment, which is why pose is removed again here. Any (K, N, 3)
    `harmless` displacements are removed too.
    """
    motions = Form(shape, Cells()).motions(scaling=True)
    motions = motions if harmless is None else np.concatenate([motions, harmless])
    return _without(without_sliding(fields, across), without_sliding(motions, across))


def _smoothings(shape: Array, around: Neighbourhoods) -> Array:
    """(3, N, 3) displacements whose combinations approximate the effect of a mesh smoother."""
    shrinking = around.blurred(shape) - shape
    rippling = around.blurred(shrinking) - shrinking
    return np.array([around.average @ shape - shape, shrinking, rippling])


def _without(fields: Array, others: Array) -> Array:
    """The residual of (..., N, 3) fields after a least-squares fit by (K, N, 3) others."""
    if not len(others):
        return fields
    rows = others.reshape(len(others), -1)
    flat = fields.reshape(-1, rows.shape[1])
    weights = flat @ rows.T @ np.linalg.pinv(rows @ rows.T, 1e-8, hermitian=True)
    return fields - (weights @ rows).reshape(fields.shape)


def _size_gap(ratios: Array) -> Array:
    """The relative distance of each ratio of sizes from 1, or from a change of unit."""
    decades = np.log10(ratios)[..., None] + np.log10(_INCH_MM) * np.array([0, 1, -1])
    # Two subjects may differ in size as much as inches and centimetres do, so ratios under 9 are
    # never taken for a change of unit.
    gaps = np.abs(decades - decades.round()).min(-1)
    return np.log(10) * np.where((ratios > 1 / 9) & (ratios < 9), np.abs(decades[..., 0]), gaps)

"""Checking that points which are said to correspond are numbered alike in every subject.

An unusual subject differs from the others however its points are numbered. A misnumbered subject
lies far from them point by point, but is an ordinary shape once the numbers are ignored.
Reflections are allowed throughout, so a subject of the other side of the body passes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, permutations, product

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..geometry.neighbourhoods import Neighbourhoods
from ..geometry.similarity import kabsch
from ..io.names import listing
from ..shapes import Array, Cells
from ..shapes.member import Member
from .procrustes import find_medoid, orthogonal_procrustes, rms_distance, standardise
from .swaps import find_swaps, subjects_by_swap

# With fewer points than this, any order gives a plausible shape.
_FEWEST_POINTS = 5
# Distances in this module are root-mean-square, as fractions of the radius. Shuffled points lie 0.8
# to 1.4 apart, and hands in different poses 0.3. Below _HARMLESS, an error of numbering does not
# matter.
_UNRELATED, _HARMLESS = 0.6, 0.02
# A subject is examined if it lies this many times the usual distance from the mean.
_SUSPECT = 1.8
# It is accepted if a correctly numbered subject lies within this fraction of that distance from it,
# as happens in a continuous range of shapes.
_LINKED = 0.7
# A subject was numbered in another pose if that pose reduces its surface distance to this fraction.
_BETTER_POSE = 0.65
# A nearly symmetric shape may fit slightly better in another pose by chance. A slight gain counts
# only if the subject then fits within _ORDINARY times the usual surface distance, or if its points
# lie _EXTREME times the usual distance away.
_SLIGHTLY_BETTER_POSE, _ORDINARY, _EXTREME = 0.75, 1.25, 5.0
# A subject's points have slid along its surface if their distance is this many times both the usual
# one and what its shape would explain.
_SLID = 2.0
# Two subjects more than _FAR apart are numbered differently if ignoring the numbers leaves under
# _LEAST_OF_SHAPE of their distance, or if another pose leaves under _FAR_BETTER_POSE of their
# surface distance.
_FAR, _LEAST_OF_SHAPE, _FAR_BETTER_POSE = 0.15, 0.25, 0.5
# If more than this fraction of the subjects are numbered unlike the most typical one, the cohort
# has no common order.
_MOST_DIFFERING = 0.6
# The subjects were scanned in one orientation if half of them lie within _ALIKE_DEGREES of their
# mean orientation. A subject is then suspect if aligning it by its numbers rotates it by over
# _REVERSED_DEGREES, although it fits within _AS_WELL times the distance without that rotation.
_ALIKE_DEGREES, _REVERSED_DEGREES, _AS_WELL = 40.0, 60.0, 1.1
_PROBES, _ROUNDS, _OTHER_STARTS = 128, 8, 3
_MOST_SAMPLED, _MOST_LINKS = 15, 200

_SAME_ORDER = "Give every subject the same points in the same order, or let `build` find them."
_PUT_BACK = "Put them back in order in its file."
_WHICH_ORDER = "Both orders are common: find which is right, and give it to every subject."
_RENUMBERED = (
    "Its points are not numbered like the other subjects': the same number lies on another part "
    "of the shape. They may start at another place, or come from another build. Put them in the "
    "others' order, or let `build` find points on all subjects together."
)


def check_numbering(members: Sequence[Member], cells: Cells) -> list[Member]:
    """The members, with a warning on each whose points are out of order.

    An `InputError` is raised if there is no order that most of them share.
    """
    shapes = standardise(np.array([each.points for each in members]))
    if len(shapes) < 2 or shapes.shape[1] < _FEWEST_POINTS:
        return list(members)
    typical = shapes[find_medoid(shapes)]
    rotations = orthogonal_procrustes(shapes, typical)
    shapes = shapes @ rotations
    around = Neighbourhoods.of(typical, cells)
    from_typical = _distances(shapes, typical)
    rising = from_typical.argsort(kind="stable")
    core = rising[: max(2, (len(shapes) + 1) // 2)]
    refusal = "Its points do not correspond: the same number lies on different parts of the shape"
    if _share_no_order(shapes[rising], around):
        raise InputError("The cohort", f"{refusal} in different subjects.", _SAME_ORDER)

    odd = _find_renumbered(shapes, core, around) | _find_reversed(shapes, core, rotations, around)
    swaps = find_swaps(shapes, odd, around)
    odd[list(swaps)] = False
    if 2 * odd.sum() >= len(members):
        names = [each.name for each in members]
        some, others = (listing(list(compress(names, each))) for each in (odd, ~odd))
        cause = f"{refusal} in {some} than in {others or 'each other'}."
        raise InputError("The cohort", cause, f"Do not mix separate builds. {_SAME_ORDER}")
    warnings = dict.fromkeys(np.flatnonzero(odd).tolist(), _RENUMBERED)
    for numbers, subjects in subjects_by_swap(swaps).items():
        points = [each + 1 for each in numbers]
        named = " and ".join(map(str, points)) if len(points) == 2 else listing(points)
        remedy = _WHICH_ORDER if 2 * len(subjects) >= (~odd).sum() else _PUT_BACK
        warning = (
            f"Its points {named} (counting from 1) seem to have changed places, compared with the "
            f"other subjects. {remedy}"
        )
        warnings |= dict.fromkeys(subjects, warning)
    return [
        replace(each, warnings=(*each.warnings, warnings[at])) if at in warnings else each
        for at, each in enumerate(members)
    ]


def _share_no_order(shapes: Array, around: Neighbourhoods) -> bool:
    """Whether most of (S, N, 3) shapes are numbered unlike the first. A mean would hide that."""
    sample = shapes[1:][:: 1 + len(shapes) // (2 * _MOST_SAMPLED)]
    distances = _distances(sample, shapes[0])
    differs = distances > _UNRELATED
    for at in np.flatnonzero(~differs & (distances > _FAR)):
        here, best = _surface_distances(sample[at], shapes[0], around)
        differs[at] = best < max(_LEAST_OF_SHAPE * distances[at], _FAR_BETTER_POSE * here)
    return bool(differs.mean() > _MOST_DIFFERING)


def _find_renumbered(shapes: Array, core: Array, around: Neighbourhoods) -> Array:
    """(S,) which of the aligned (S, N, 3) shapes are not numbered like those at `core`."""
    count, total = len(shapes), shapes[core].sum(0)

    def others(at: int) -> Array:
        return standardise(total - shapes[at] * (at in core))

    distances = np.array([_distances(shape, others(at)) for at, shape in enumerate(shapes)])
    rising = distances.argsort(kind="stable")
    ordinary = rising[count // 4 : (count + 1) // 2][:: 1 + count // (4 * _MOST_SAMPLED)]
    usual = np.median(distances[ordinary])
    of_shape = [_surface_distances(shapes[at], others(at), around)[1] for at in ordinary]
    usual_share = np.median(of_shape / np.maximum(distances[ordinary], np.finfo(float).tiny))
    odd = distances > _UNRELATED
    for place, at in enumerate(rising.tolist()):
        if odd[at] or distances[at] <= max(_SUSPECT * usual, _HARMLESS):
            continue
        here, best = _surface_distances(shapes[at], others(at), around)
        has_slid = distances[at] > _SLID * max(usual, best / max(usual_share, _LEAST_OF_SHAPE))
        is_conclusive = best < _ORDINARY * np.median(of_shape) or distances[at] > _EXTREME * usual
        if has_slid or best < (_SLIGHTLY_BETTER_POSE if is_conclusive else _BETTER_POSE) * here:
            sound = rising[:place][~odd[rising[:place]]][-_MOST_LINKS:]
            odd[at] = not (_distances(shapes[sound], shapes[at]) < _LINKED * distances[at]).any()
    return odd


def _find_reversed(shapes: Array, core: Array, rotations: Array, around: Neighbourhoods) -> Array:
    """(S,) which shapes the (S, 3, 3) aligning `rotations` rotated away from the usual pose.

    On a symmetric shape, nothing else shows that the numbers start at the other end.
    """
    odd, depth = np.zeros(len(shapes), bool), 3 if shapes[..., 2].any() else 2
    same_side = np.flatnonzero(np.linalg.det(rotations[:, :depth, :depth]) > 0)
    if len(same_side) < 3:
        return odd
    undoing = rotations[same_side].swapaxes(1, 2) @ kabsch(rotations[same_side].sum(0))
    angles = _degrees(undoing, depth)
    if np.median(angles) > _ALIKE_DEGREES:
        return odd
    mean = standardise(shapes[core].mean(0))
    is_reversed = angles > max(_REVERSED_DEGREES, 3 * np.median(angles))
    for at, back in compress(zip(same_side, undoing, strict=True), is_reversed):
        (here, as_given), ends = _iterate_closest_points(
            shapes[at], mean, around, np.array([np.eye(3), back])
        )
        odd[at] = as_given < _AS_WELL * here and _degrees(ends[1], depth) > _REVERSED_DEGREES
    return odd


def _surface_distances(shape: Array, target: Array, around: Neighbourhoods) -> tuple[float, float]:
    """The distance of (N, 3) points from the target's surface, near this pose and in the best."""
    depth = 3 if shape[:, 2].any() or target[:, 2].any() else 2
    own, wanted = (_principal_axes(each, depth) for each in (shape, target))
    starts = np.concatenate([[np.eye(3)], own @ _axis_exchanges(depth) @ wanted.T])
    distances, _ = _iterate_closest_points(shape, target, around, starts)
    return float(distances[0]), float(distances.min())


def _iterate_closest_points(
    shape: Array, target: Array, around: Neighbourhoods, starts: Array
) -> tuple[Array, Array]:
    """ICP from the first of the (P, 3, 3) rotations, and from the best few of the others.

    Returns the remaining distance of each from the target's surface, and its final rotation.
    """
    tree, across = KDTree(target), around.across(target)
    probes = shape[np.random.default_rng(0).permutation(len(shape))[:_PROBES]]
    rotations, moved, probes = starts, probes @ starts, probes - probes.mean(0)
    for done in range(_ROUNDS + 1):
        nearest = tree.query(moved)[1]
        gaps = np.einsum("pnc,pndc->pnd", target[nearest] - moved, across[nearest])
        distances = np.sqrt((gaps**2).sum(2).mean(1))
        if done < _ROUNDS:
            kept = [0, *(1 + distances[1:].argsort()[:_OTHER_STARTS])]
            goals = (moved + np.einsum("pnd,pndc->pnc", gaps, across[nearest]))[kept]
            rotations = orthogonal_procrustes(probes, goals)
            moved = probes @ rotations + goals.mean(1, keepdims=True)
    return distances, rotations


def _principal_axes(points: Array, depth: int) -> Array:
    """(3, 3) columns, of which z stays the last if `depth` is 2."""
    axes = np.eye(3)
    axes[:depth, :depth] = np.linalg.eigh(points[:, :depth].T @ points[:, :depth])[1]
    return axes


def _axis_exchanges(depth: int) -> Array:
    """(P, 3, 3) every way to reorder and reverse the first `depth` axes."""
    ways = product(permutations(range(depth)), product((1, -1), repeat=depth))
    return np.array([np.eye(3)[[*order, 2][:3]] * [*signs, 1][:3] for order, signs in ways])


def _degrees(rotations: Array, depth: int) -> Array:
    """(...,) the angles of (..., 3, 3) rotations, which are in the plane if `depth` is 2."""
    traces = np.trace(rotations[..., :depth, :depth], axis1=-2, axis2=-1)
    return np.degrees(np.arccos(np.clip((traces - depth + 2) / 2, -1, 1)))


def _distances(shapes: Array, target: Array) -> Array:
    return rms_distance(shapes - target)

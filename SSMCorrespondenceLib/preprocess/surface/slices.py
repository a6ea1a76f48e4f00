"""Thin slices between thick ones, with all labels in view.

In-plane distances to the boundary are interpolated. That would tear a thin wall, whose sections
hardly overlap, so a label is taken as the gap between two solids: what it wraps, and that together
with itself. Arrays are (K, I, J), with K across the slices.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...geometry.volumes import dilated
from ...shapes import Array
from . import tuning
from .hollows import Hollow, convex_hull


class _Layer(NamedTuple):
    """The `sections` of a label with its `hollow` filled. Label 0 is the next layer's hollow."""

    label: int
    sections: Array
    hollow: Hollow | None = None


def interpolate_slices(
    owners: Array, count: int, spacing: Array, between: int
) -> tuple[list[Array], set[int]]:
    """The filled fractions of labels 1 to `count`, with each slice split into `between` thin ones.

    `owners` holds label numbers, and 0 all round its border. `spacing` is (3,) in mm. The result
    runs from the first slice up to the last, which it leaves out. It comes with the labels that
    were given a bottom, as cups whose last slice is still open.
    """
    layers = list(_layers(owners, count, spacing))
    taken = np.zeros(((len(owners) - 1) * between, *owners.shape[1:]), np.float32)
    fractions = [np.zeros(taken.shape, np.float32) for _ in range(count)]
    for number, layer in enumerate(layers):
        intervals = dict(_solid(layers[: number + 1], spacing, between))
        if not intervals:
            continue
        used = range(min(intervals), max(intervals) + 1)
        span = slice(used.start * between, used.stop * between)
        solid = np.concatenate([intervals.get(at, np.zeros_like(taken[:between])) for at in used])
        own = np.maximum(solid - taken[span], 0)
        if layer.hollow:
            gain = np.maximum(_least_wall(layer.hollow, solid, used) - own, 0)
            left = 1 - gain / np.maximum(taken[span], gain + np.float32(1e-6))
            for inner in (each.label for each in layers[:number] if each.label):
                fractions[inner - 1][span] *= left
            own += gain
        np.maximum(taken[span], solid, out=taken[span])
        if layer.label:
            fractions[layer.label - 1][span] = own
    return fractions, {e.label for e in layers if e.hollow and e.hollow.tip is not None}


def _layers(owners: Array, count: int, spacing: Array) -> Iterator[_Layer]:
    """From the inside out, by how much of each label lies within the convex hulls of the others."""
    wrapped = np.zeros(count + 1)
    for label in range(1, count + 1) if count > 1 else ():
        hulls = np.array([convex_hull(section) for section in owners == label])
        wrapped += np.bincount(owners[hulls & (owners != label)], minlength=count + 1)
    sizes = np.bincount(owners.ravel(), minlength=count + 1)
    outer = owners > 0
    for label in 1 + np.lexsort([-sizes[1:], -(wrapped / np.maximum(sizes, 1))[1:]]):
        sections = owners == label
        outer &= ~sections
        if hollow := Hollow.of(sections, spacing):
            yield _Layer(0, hollow.sections & ~outer)
            sections = sections | hollow.sections & ~outer
        yield _Layer(label, sections, hollow)


def _solid(layers: Sequence[_Layer], spacing: Array, between: int) -> Iterator[tuple[int, Array]]:
    """The last layer, with those inside it, in each interval between slices that it reaches.

    Yields the interval's number and (between, I, J) filled fractions. A layer ends half a slice
    beyond its last section, as its voxels do. Layers that end in an interval take no part in it.
    """
    present = np.array([each.sections.any((1, 2)) for each in layers])
    own, hollow = len(layers) - 1, layers[-1].hollow
    shares = (np.arange(between, dtype=np.float32) / between)[:, None, None]

    @lru_cache(4)
    def depth(members: tuple[int, ...], at: int) -> Array:
        return _signed_distance(np.any([layers[n].sections[at] for n in members], 0), spacing[1:])

    def taper(number: int, last: int, before: int) -> float:
        """mm by which a layer narrows in one slice, towards its `last`."""
        deepest = depth((number,), last).max()
        deeper = depth((number,), before).max() if present[number, before] else 0
        return float(np.clip(deeper - deepest, 0, deepest))

    for at in np.flatnonzero(present[-1, :-1] | present[-1, 1:]).tolist():
        if present[-1, at : at + 2].all():
            members = tuple(np.flatnonzero(present[:, at : at + 2].all(1)))
            yield at, _blend(depth(members, at), depth(members, at + 1), shares, spacing)
            continue
        last, before, beyond = (
            (at, at - 1, shares) if present[-1, at] else (at + 1, at + 2, 1 - shares)
        )
        section, shrink, length = depth((own,), last), taper(own, last, before), 0.5
        if hollow and hollow.tip == at:
            # The bottom of a cup must still cover its hollow.
            shrink = min(shrink, taper(own - 1, last, before))
            length += _bottom_thickness(between) / 2
        within = np.clip(0.5 + (length - beyond) * between, 0, 1)
        yield at, _blend(section, section - shrink, beyond, spacing) * within


def _least_wall(hollow: Hollow, solid: Array, used: range) -> Array:
    """What must be wall for a hollow to stay shut in, of a `solid` that spans these intervals."""
    between = len(solid) // len(used)
    sealed = hollow.sealed[used.start : used.stop].repeat(between, 0)
    # Where a hollow opens, the solid is taken to go on, so that no wall is drawn across the mouth.
    mouths = dilated(hollow.sections[:-1] | hollow.sections[1:], (0, 1, 1)) & ~hollow.sealed
    going_on = np.maximum(solid, mouths[used.start : used.stop].repeat(between, 0))
    inner = -dilated(-going_on, np.minimum(tuning.LEAST_WALL, between // 2).tolist())
    wall = (solid - inner) * sealed
    if hollow.tip is not None:
        slices = used.start + np.arange(len(solid), dtype=np.float32)[:, None, None] / between
        beyond = (slices - hollow.tip - 0.5) * (-1 if hollow.tip == used.start else 1)
        bottom = np.clip(0.5 + (beyond + _bottom_thickness(between) / 2) * between, 0, 1)
        wall = np.maximum(wall, solid * bottom)
    return wall


def _bottom_thickness(between: int) -> float:
    """In slices, of the bottom that closes a cup. It is centred on the end of the voxels."""
    return float(np.clip(tuning.TIP_CELLS / between, *tuning.TIP_THICKNESS))


def _signed_distance(inside: Array, spacing: Array) -> Array:
    """(I, J) mm from the boundary of a section, positive inside it."""
    from_edge = ndimage.distance_transform_edt(~inside | ndimage.binary_erosion(inside), spacing)
    return (np.where(inside, from_edge, -from_edge) + spacing.min() / 2).astype(np.float32)


def _blend(first: Array, second: Array, shares: Array, spacing: Array) -> Array:
    """Filled fractions at (N, 1, 1) `shares` of the way between two (I, J) signed distances.

    Part-filled voxels keep where the boundary lies between grid points.
    """
    reach = float(tuning.SLICE_DISTANCE_REACH * spacing[0])
    first, second = first.clip(-reach, reach), second.clip(-reach, reach)
    depths = first + shares * (second - first)
    down, along = np.gradient(depths, axis=(1, 2))
    slopes = np.sqrt(down**2 + along**2 + ((second - first) / len(shares)) ** 2)
    least = float(tuning.MIN_DISTANCE_SLOPE * spacing[1:].min())
    return np.clip(0.5 + depths / np.maximum(slopes, least), 0, 1)

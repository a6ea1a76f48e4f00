"""Thin slices between thick ones, with all labels in view.

In-plane distances to the boundary are interpolated. That would tear a thin wall, whose sections
hardly overlap, so a label is taken as the gap between two solids: what it wraps, and that together
with itself. Arrays are (K, I, J), with K across the slices.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ...shapes import Array
from . import tuning

_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], [(1, 1), (0, 0), (0, 0)])


class _Layer(NamedTuple):
    """The `sections` of a label, or with `label` 0 of the hollow in the next layer's label.

    A label's sections include its hollow. `sealed` is where its wall is whole between a slice and
    the next.
    """

    label: int
    sections: Array
    sealed: Array | None = None


def interpolate_slices(owners: Array, count: int, spacing: Array, between: int) -> list[Array]:
    """The filled fractions of labels 1 to `count`, with each slice split into `between` thin ones.

    `owners` holds label numbers, and 0 all round its border. `spacing` is (3,) in mm. The result
    runs from the first slice up to the last, which it leaves out.
    """
    layers = list(_layers(owners, count, spacing))
    present = np.array([each.sections.any((1, 2)) for each in layers])
    reach = tuning.SLICE_DISTANCE_REACH * spacing[0]
    shares = (np.arange(between, dtype=np.float32) / between)[:, None, None]
    shape = (len(owners) - 1, between, *owners.shape[1:])

    @cache
    def depth(members: tuple[int, ...], at: int) -> Array:
        return _signed_distance(np.any([layers[n].sections[at] for n in members], 0), spacing[1:])

    def end(number: int, at: int, step: int) -> Array:
        """The section after a layer's last, `step` slices from `at`, if it went on narrowing."""
        last = depth((number,), at)
        before = depth((number,), at - step).max() if present[number, at - step] else 0
        return last - np.clip(before - last.max(), 0, last.max())

    fractions = [np.zeros((shape[0] * between, *shape[2:]), np.float32) for _ in range(count)]
    taken = np.zeros_like(fractions[0])
    for number, layer in enumerate(layers):
        used = np.flatnonzero(present[number, :-1] | present[number, 1:])
        if not len(used):
            continue
        depths = np.full((used[-1] + 1 - used[0], *shape[1:]), -reach, np.float32)
        within = np.ones((*depths.shape[:2], 1, 1), np.float32)
        for at in used:
            if present[number, at : at + 2].all():
                members = tuple(np.flatnonzero(present[: number + 1, at : at + 2].all(1)))
                pair = depth(members, at), depth(members, at + 1)
            elif present[number, at]:
                pair = depth((number,), at), end(number, at, 1)
                within[at - used[0]] = np.clip(0.5 + (0.5 - shares) * between, 0, 1)
            else:
                pair = end(number, at + 1, -1), depth((number,), at + 1)
                within[at - used[0]] = np.clip(0.5 + (shares - 0.5) * between, 0, 1)
            first, second = np.clip(pair, -reach, reach).astype(np.float32)
            depths[at - used[0]] = first + shares * (second - first)
        solid = _fractions(depths, spacing[1:].min()) * within
        solid = solid.reshape(-1, *shape[2:])
        span = slice(used[0] * between, (used[-1] + 1) * between)
        own = np.maximum(solid - taken[span], 0)
        if layer.sealed is not None and layer.sealed.any():
            skin = solid - ndimage.minimum_filter(solid, 3, mode="constant")
            skin *= layer.sealed[used[0] : used[-1] + 1].repeat(between, 0)
            gain = np.maximum(skin - own, 0)
            for inner in fractions:
                inner[span] *= 1 - gain / np.maximum(taken[span], gain + np.float32(1e-6))
            own += gain
        np.maximum(taken[span], solid, out=taken[span])
        if layer.label:
            fractions[layer.label - 1][span] = own
    return fractions


def _layers(owners: Array, count: int, spacing: Array) -> Iterator[_Layer]:
    """From the inside out: the labels that border least on the background come first."""
    pairs = np.hstack(
        [
            np.stack([a[a != b], b[a != b]])
            for a, b in ((owners[:, 1:], owners[:, :-1]), (owners[..., 1:], owners[..., :-1]))
        ]
    )
    borders = np.bincount(pairs.ravel(), minlength=count + 1)
    exposed = np.bincount(pairs[::-1][pairs == 0], minlength=count + 1)
    for label in 1 + np.argsort((exposed / np.maximum(borders, 1))[1:], kind="stable"):
        sections = owners == label
        spaces = ndimage.label(~sections, _IN_PLANE)[0]
        holes = (spaces != spaces[:, :1, :1]) & ~sections
        if not holes.any():
            yield _Layer(label, sections)
            continue
        bays = _bays(sections, holes)
        yield _Layer(0, holes | bays)
        yield _Layer(label, sections | holes | bays, _sealed(sections, holes, bays, spacing))


def _bays(sections: Array, holes: Array) -> Array:
    """Where a hole goes on in slices in which the ring round it is open, like the letter C."""
    bays = np.zeros_like(holes)
    numbers = np.arange(len(sections))
    for order in (numbers, numbers[::-1]):
        for before, at in zip(order, order[1:], strict=False):
            hollow = holes[before] | bays[before]
            if not sections[at].any() or not (hollow & ~sections[at] & ~holes[at]).any():
                continue
            spaces = ndimage.label(_convex_hull(sections[at]) & ~sections[at] & ~holes[at])[0]
            sizes = np.bincount(spaces.ravel())
            goes_on = np.bincount(spaces[hollow], minlength=len(sizes)) > sizes / 2
            bays[at] |= goes_on[spaces] & (spaces > 0)
    return bays


def _convex_hull(section: Array) -> Array:
    """(I, J) the pixels whose centres lie within the convex hull of a section's."""
    rows = np.flatnonzero(section.any(1))
    ends = section[rows].argmax(1), section.shape[1] - 1 - section[rows, ::-1].argmax(1)
    # The small steps give even a single row of pixels an area.
    corners = [
        np.column_stack([rows + step, end + side])
        for end, side in zip(ends, (-0.01, 0.01), strict=True)
        for step in (-0.01, 0.01)
    ]
    sides = ConvexHull(np.vstack(corners)).equations[:, :, None, None]
    i, j = np.ogrid[: section.shape[0], : section.shape[1]]
    return (sides[:, 0] * i + sides[:, 1] * j + sides[:, 2] < 0).all(0)


def _sealed(sections: Array, holes: Array, bays: Array, spacing: Array) -> Array:
    """(K - 1, I, J) the holes that have no way out between a slice and the next."""
    sealed = np.zeros_like(holes[1:])
    numbers = ndimage.label(holes, _IN_PLANE)[0]
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        at, window = box[0].start, box[1:]
        hole = numbers[at][window] == number
        for other in (at - 1, at + 1):
            covered = (sections[other][window] | holes[other][window])[hole].sum()
            extent = np.count_nonzero(sections[other] | holes[other])
            if bays[other][window][hole].sum() > covered / 2:
                continue
            if covered > min(hole.sum(), extent) / 2:
                sealed[min(at, other)][window] |= hole
    if (tip := _open_tip(sections, holes, bays, spacing)) is not None:
        sealed[tip - (not sections[tip - 1].any())] |= holes[tip]
    return ndimage.maximum_filter(sealed, (1, 3, 3))


def _open_tip(sections: Array, holes: Array, bays: Array, spacing: Array) -> int | None:
    """The last slice of a cup whose bottom fell between two slices, as a heart's apex often does.

    Its hollow narrows to about the thickness of a slice, and is wider at the other end.
    """
    used = np.flatnonzero(sections.any((1, 2)))
    radii = np.sqrt((holes | bays).sum((1, 2)) * spacing[1:].prod() / np.pi)
    hollow = np.flatnonzero(radii)
    tip, mouth = sorted((hollow[0], hollow[-1]), key=lambda at: radii[at])
    narrow = min(tuning.TIP_SHARE * radii.max(), tuning.TIP_RADIUS * spacing[0])
    is_tip = tip in used[[0, -1]] and radii[tip] < min(narrow, radii[mouth])
    return int(tip) if is_tip else None


def _signed_distance(inside: Array, spacing: Array) -> Array:
    """(I, J) mm from the boundary of a section, positive inside it."""
    inward, outward = (ndimage.distance_transform_edt(x, spacing) for x in (inside, ~inside))
    return np.where(inside, inward - spacing.min() / 2, spacing.min() / 2 - outward)


def _fractions(depths: Array, pixel: float) -> Array:
    """Part-filled voxels, which keep where the boundary lies between grid points.

    `depths` are (K, thin slices, I, J) in mm.
    """
    squares = sum(np.gradient(depths, axis=axis) ** 2 for axis in (1, 2, 3))
    slopes = np.maximum(np.sqrt(squares), np.float32(tuning.MIN_DISTANCE_SLOPE * pixel))
    return np.clip(0.5 + depths / slopes, 0, 1)

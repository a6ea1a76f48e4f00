"""Structures given as sections in parallel planes, and their voxels on one regular grid.

Planes may be unevenly spaced, and empty ones are left out, so a gap may be a thick slice or empty
space. Heights are in mm along the planes' normal.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...shapes import Array
from ..volumes.volume import check_size
from . import tuning


class Patch(NamedTuple):
    """(I, J) bool `pixels` that start at the (2,) index `corner` of their plane."""

    corner: Array
    pixels: Array

    @classmethod
    def cropped(cls, corner: Array, pixels: Array) -> "Patch":
        """Of pixels that are not all empty."""
        low, last = np.transpose([np.flatnonzero(pixels.any(axis))[[0, -1]] for axis in (1, 0)])
        return cls(corner + low, pixels[tuple(map(slice, low, last + 1))].copy())

    def box(self, low: Array) -> tuple[slice, ...]:
        """Where it lies in an array that starts at `low`."""
        return tuple(map(slice, self.corner - low, self.corner - low + self.pixels.shape))

    def within(self, low: Array, high: Array) -> Array:
        """Its pixels in the larger box from `low` up to `high`."""
        after = high - self.corner - self.pixels.shape
        return np.pad(self.pixels, np.column_stack([self.corner - low, after]))


class Section(NamedTuple):
    """A structure's `patch` at one `height`, which stands for the slab from `bottom` to `top`."""

    patch: Patch
    bottom: float
    height: float
    top: float


class Stack(NamedTuple):
    """Structures in planes.

    Attributes:
        sections: for each structure, from the lowest up.
        frame: (4, 4) takes (i, j, height, 1) to LPS mm.
        size: (2,) the pixels of the image that they were drawn on, if that is known.
    """

    sections: Sequence[Sequence[Section]]
    frame: Array
    size: Array | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def bounds(patches: Sequence[Patch]) -> tuple[Array, Array]:
    """The first (i, j) of some patches, and the one past their last."""
    ends = [each.corner + each.pixels.shape for each in patches]
    return np.min([each.corner for each in patches], 0), np.max(ends, 0)


def distinct_planes(heights: Array, tolerance: float) -> tuple[Array, Array]:
    """The (P,) ascending planes among (N,) heights, and the (N,) plane that each lies in."""
    order = np.argsort(heights)
    numbers = np.empty(len(heights), int)
    numbers[order] = np.cumsum(np.diff(heights[order], prepend=heights[order[0]]) > tolerance)
    return np.bincount(numbers, heights) / np.bincount(numbers), numbers


def relative_gaps(planes: Array, step: float) -> Array:
    """(P - 1,) each gap as a multiple of those around it, or of `step` if there are too few."""
    gaps, near = np.diff(planes), tuning.NEIGHBOUR_GAPS
    ratios = gaps / step
    for at, gap in enumerate(gaps if len(gaps) >= near else ()):
        sides = gaps[max(at - near, 0) : at], gaps[at + 1 : at + 1 + near]
        # The lower median, so that one empty gap does not vouch for the next.
        usual = [np.sort(side)[(len(side) - 1) // 2] for side in sides if len(side) > 1]
        ratios[at] = gap / max(usual or [np.delete(gaps, at).min()])
    return ratios


def is_multiple(ratios: Array) -> Array:
    """Whether gaps are two or more whole steps."""
    return (ratios > 1.5) & (np.abs(ratios - np.rint(ratios)) < 2 * tuning.EVEN_STEP)


def slabs(planes: Array, empty: Array, step: float) -> Array:
    """(P, 3) the bottom, height and top of each plane's slab, given the (P - 1,) `empty` gaps.

    Slabs meet halfway. Towards empty space one is as thick as on its other side, or else a `step`.
    """
    gaps = np.pad(np.where(empty, np.nan, np.diff(planes)), 1, constant_values=np.nan)
    below, above = gaps[:-1], gaps[1:]
    below, above = np.where(np.isnan(below), above, below), np.where(np.isnan(above), below, above)
    below, above = np.nan_to_num([below, above], nan=step)
    return np.column_stack([planes - below / 2, planes, planes + above / 2])


def draw(path: Path, stack: Stack, values: Sequence[int]) -> tuple[Array, Array, list[int]]:
    """(I, J, K, L) voxels with each structure's value, their (4, 4) matrix, and each one's layer.

    Structures share a layer unless they overlap. The grid has an empty margin, except where the
    image that they were drawn on ends.
    """
    every = [each for own in stack.sections for each in own]
    first, step, count = _slice_heights(every)
    low, high = bounds([each.patch for each in every])
    low, high = low - 1, high + 1
    if stack.size is not None:
        low, high = np.maximum(low, 0), np.minimum(high, stack.size)
    layers: list[Array] = []
    numbers = []
    for sections, value in zip(stack.sections, values, strict=True):
        parts = list(_resampled(sections, first + step * np.arange(count)))
        clear = (
            not any(layer[:, :, k + 1][own.box(low)][own.pixels].any() for k, own in parts)
            for layer in layers
        )
        numbers.append(next((at for at, free in enumerate(clear) if free), len(layers)))
        if numbers[-1] == len(layers):
            check_size(path, size := (*(high - low).tolist(), count + 2), len(layers) + 1)
            layers.append(np.zeros(size, np.result_type(*map(np.min_scalar_type, values)), "F"))
        for k, own in parts:
            layers[numbers[-1]][:, :, k + 1][own.box(low)][own.pixels] = value
    to_plane = np.diag([1, 1, step, 1.0])
    to_plane[:3, 3] = *low, first - step
    voxels = np.stack([each.T for each in layers]) if len(layers) > 1 else layers[0].T[None]
    return voxels.T, stack.frame @ to_plane, numbers


def _slice_heights(sections: Sequence[Section]) -> tuple[float, float, int]:
    """The first height, step and count of even slices: the planes' own, if they are even."""
    bottoms, heights, tops = np.array([each[1:] for each in sections]).T
    thickness = np.concatenate([heights - bottoms, tops - heights]) * 2
    step = max(thickness.min(), tuning.FINEST_STEP * np.median(thickness))
    # Rounded positions make single gaps a little short or long.
    step = float(thickness[thickness < (1 + 2 * tuning.EVEN_STEP) * step].mean())
    span = np.ptp(heights)
    even = span / round(span / step) if round(span / step) else step
    places = (heights - heights.min()) / even
    beyond = np.array([heights.min() - bottoms.min(), tops.max() - heights.max()]) / even
    if max(np.abs(places - np.rint(places)).max(), *np.abs(beyond - 0.5)) < tuning.EVEN_STEP:
        return heights.min(), even, round(places.max()) + 1
    count = int(np.ceil((tops.max() - bottoms.min()) / step - tuning.EVEN_STEP))
    step = (tops.max() - bottoms.min()) / count
    return bottoms.min() + step / 2, step, count


def _resampled(sections: Sequence[Section], heights: Array) -> Iterator[tuple[int, Patch]]:
    """A structure's patch at each of the `heights` that it reaches, with that height's number."""
    for at, own in enumerate(sections):
        for k in range(*np.searchsorted(heights, [own.bottom, own.top])):
            offset = heights[k] - own.height
            other = sections[np.clip(at + (1 if offset > 0 else -1), 0, len(sections) - 1)]
            meets = np.isclose(other.bottom, own.top) or np.isclose(other.top, own.bottom)
            share = offset / (other.height - own.height) if meets else 0
            is_own = share < tuning.EVEN_STEP
            yield k, own.patch if is_own else _between(own.patch, other.patch, share)


def _between(near: Patch, far: Patch, share: float) -> Patch:
    """The shape that lies a `share` of the way between two, by their signed distances.

    A piece that overlaps nothing in the other plane would vanish at once, so it is kept as it is.
    """
    from scipy import ndimage

    low, high = bounds([near, far])
    low, high = low - 1, high + 1
    first, second = near.within(low, high), far.within(low, high)
    depths = [
        np.where(each, ndimage.distance_transform_edt(each) - 0.5, 0.5)
        - ndimage.distance_transform_edt(~each)
        for each in (first, second)
    ]
    pieces = ndimage.label(first)[0]
    alone = first & ~np.isin(pieces, pieces[second])
    return Patch(low, alone | ((1 - share) * depths[0] + share * depths[1] > 0))

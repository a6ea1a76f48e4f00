"""What a label wraps in its slices, and so what lies inside it between them.

Arrays are (K, I, J), with K across the slices, and are empty all round their border.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ...geometry.volumes import dilated
from ...shapes import Array
from . import tuning

_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], [(1, 1), (0, 0), (0, 0)])


@dataclass(frozen=True, eq=False)
class Hollow:
    """The space inside a label whose sections are rings.

    Attributes:
        sections: the holes in those rings, and their continuation where a ring is open like a C.
        sealed: (K - 1, I, J) the holes that have no way out between a slice and the next.
        tip: the interval between slices that must hold the bottom of a cup, if there is one.
    """

    sections: Array
    sealed: Array
    tip: int | None

    @classmethod
    def of(cls, label: Array, spacing: Array) -> Hollow | None:
        """None if the holes in its sections are few and small. `spacing` is (3,) in mm."""
        spaces = ndimage.label(~label, _IN_PLANE)[0]
        holes = (spaces != spaces[:, :1, :1]) & ~label
        if holes.sum() <= tuning.LEAST_HOLLOW * label.sum():
            return None
        bays = _bays(label, holes)
        tip = _open_tip(label, holes | bays, spacing)
        sealed = _sealed(label | holes, holes, bays)
        if tip is not None:
            sealed[tip] = holes[tip] | holes[tip + 1]
        return cls(holes | bays, dilated(sealed, (0, 1, 1)), tip)


def convex_hull(section: Array) -> Array:
    """(I, J) the pixels whose centres lie within the convex hull of a section's."""
    rows = np.flatnonzero(section.any(1))
    hull = np.zeros_like(section)
    if not len(rows):
        return hull
    ends = section[rows].argmax(1), section.shape[1] - 1 - section[rows, ::-1].argmax(1)
    # The small steps give even a single row of pixels an area.
    corners = [
        np.column_stack([rows + step, end + side])
        for end, side in zip(ends, (-0.01, 0.01), strict=True)
        for step in (-0.01, 0.01)
    ]
    a, b, c = ConvexHull(np.vstack(corners)).equations.T
    span, columns = np.arange(rows[0], rows[-1] + 1), np.arange(section.shape[1])
    first, last = (-(span[:, None] * a[on] + c[on]) / b[on] for on in (b < 0, b > 0))
    hull[span] = (columns > first.max(1)[:, None]) & (columns < last.min(1)[:, None])
    return hull


def _bays(label: Array, holes: Array) -> Array:
    """The concavities that lie mostly over a hole, or over such a bay, in the next slice."""
    bays, free = np.zeros_like(holes), ~(label | holes)
    for order in (range(len(label)), reversed(range(len(label)))):
        for before, at in pairwise(order):
            hollow = holes[before] | bays[before]
            if (hollow & free[at]).any():
                spaces = ndimage.label(convex_hull(label[at]) & free[at])[0]
                sizes, over = np.bincount(spaces.ravel()), spaces[hollow]
                numbers = ndimage.label(hollow)[0][hollow]
                covered = np.bincount(over, 1 / np.bincount(numbers)[numbers], len(sizes))
                mostly_over = np.bincount(over, minlength=len(sizes)) > sizes / 2
                bays[at] |= (mostly_over & (covered > tuning.BAY_SHARE))[spaces] & (spaces > 0)
    return bays


def _sealed(solid: Array, holes: Array, bays: Array) -> Array:
    """Holes that face the `solid`, which is the label with its holes, rather than open space."""
    sealed = np.zeros_like(holes[1:])
    extents = solid.sum((1, 2))
    numbers = ndimage.label(holes, _IN_PLANE)[0]
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        at, window = box[0].start, box[1:]
        hole = numbers[at][window] == number
        for other in (at - 1, at + 1):
            covered, opened = (each[other][window][hole].sum() for each in (solid, bays))
            if covered > max(min(hole.sum(), extents[other]) * tuning.SEALING_SHARE, 2 * opened):
                sealed[min(at, other)][window] |= hole
    return sealed


def _open_tip(label: Array, hollow: Array, spacing: Array) -> int | None:
    """Where the bottom of a cup fell beyond its last slice, as the apex of a heart often does.

    The hollow has then narrowed to about the thickness of a slice, and is wider at its other end.
    """
    radii = np.sqrt(hollow.sum((1, 2)) * spacing[1:].prod() / np.pi)
    first, last = np.flatnonzero(radii)[[0, -1]]
    tip, mouth, step = (first, last, -1) if radii[first] < radii[last] else (last, first, 1)
    widest = min(tuning.TIP_SHARE * radii.max(), tuning.TIP_RADIUS * spacing[0], radii[mouth])
    is_open = not label[tip + step].any()
    return int(min(tip, tip + step)) if is_open and radii[tip] < widest else None

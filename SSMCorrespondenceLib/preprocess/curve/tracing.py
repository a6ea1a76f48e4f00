"""From a contour as it was saved, or the pixels of a 2D label image, to one clean line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...geometry.measures import lengths
from ...shapes import Array, Contour, Mask
from ...shapes.structures import remarks_on
from ...wording import counted
from . import tuning


class Tracing(NamedTuple):
    """A contour without repeated points, with `notes` on its repairs and any `warnings`."""

    contour: Contour
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def trace_contour(structure: Contour | Mask) -> Tracing:
    """One clean line in LPS mm, from a saved contour or from the boundary of a 2D mask."""
    if isinstance(structure, Mask):
        return _trace_boundary(structure)
    vertices, closed = structure.vertices, structure.closed
    steps = lengths(np.diff(vertices, axis=0))
    tiny = tuning.SAME_POINT_SHARE * steps.sum()
    vertices = vertices[np.concatenate([[True], steps > tiny])]
    if lengths(vertices[-1] - vertices[0]) <= tiny:
        vertices, closed = vertices[:-1], True
    return Tracing(Contour(vertices, closed))


def end_gap_share(contour: Contour) -> float:
    """The distance between the ends, as a share of the length."""
    vertices = contour.vertices
    return float(lengths(vertices[-1] - vertices[0]) / lengths(np.diff(vertices, axis=0)).sum())


def looks_closed(contour: Contour) -> bool:
    """Whether a contour is closed: as its file says, or else if its ends are about a step apart."""
    if contour.closed is not None:
        return contour.closed
    steps = lengths(np.diff(contour.vertices, axis=0))
    shares = steps / steps.sum()
    one_step = tuning.CLOSING_LONGEST_STEPS * shares.max()
    missing_point = min(tuning.CLOSING_MEDIAN_STEPS * np.median(shares), tuning.CLOSING_MAX_SHARE)
    return end_gap_share(contour) <= max(one_step, missing_point, tuning.CLOSING_ALWAYS_SHARE)


def _trace_boundary(mask: Mask) -> Tracing:
    """The outer boundary of the largest piece."""
    # A structure one pixel wide has two axes of length 1; the image's own is the last.
    flat = 2 - mask.voxels.shape[::-1].index(1)
    pieces, count = ndimage.label(np.pad(mask.voxels.squeeze(flat), 1), np.ones((3, 3)))
    areas = np.bincount(pieces.ravel())[1:]
    largest = pieces == areas.argmax() + 1
    notes, warnings = map(list, remarks_on(mask))
    warnings += ["It touches the border of its image, and may be cut off."] * mask.cut
    if count > 1:
        share = 1 - areas.max() / areas.sum()
        sentence = f"Left out {counted(count - 1, 'separate piece')}, {share:.1%} of its area."
        (warnings if share > tuning.MAX_SPECK_SHARE else notes).append(sentence)
    if holes := ndimage.label(~largest)[1] - 1:
        notes.append(f"Filled {counted(holes, 'hole')}.")
    pixels = (
        ndimage.gaussian_filter1d(
            _follow_pixel_sides(largest), tuning.PIXEL_BLUR, axis=0, mode="wrap"
        )
        - 1
    )
    indices = np.insert(pixels, flat, 0, axis=1)
    vertices = indices @ mask.to_physical[:3, :3].T + mask.to_physical[:3, 3]
    return Tracing(Contour(vertices, True), tuple(notes), tuple(warnings))


def _follow_pixel_sides(inside: Array) -> Array:
    """(V, 2) midpoints of the pixels' sides, in order round one piece with an empty margin."""
    i, j = (int(index) for index in np.unravel_index(inside.argmax(), inside.shape))
    start = state = (i, j, -1, 0)
    sides = []
    while True:
        # A pixel of the piece, and the step across its side to the outside.
        i, j, out_i, out_j = state
        sides.append((i + out_i / 2, j + out_j / 2))
        on_i, on_j = -out_j, out_i
        if inside[i + on_i + out_i, j + on_j + out_j]:
            state = (i + on_i + out_i, j + on_j + out_j, -on_i, -on_j)
        elif inside[i + on_i, j + on_j]:
            state = (i + on_i, j + on_j, out_i, out_j)
        else:
            state = (i, j, on_i, on_j)
        if state == start:
            return np.array(sides)

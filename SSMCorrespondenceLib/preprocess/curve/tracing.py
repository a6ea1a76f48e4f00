"""From a contour as it was saved, or the pixels of a 2D label image, to one clean line."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...geometry.measures import lengths
from ...shapes import Array, Contour, Mask
from ...wording import counted

# In pixels: enough to hide the pixel steps, too little to move the boundary.
_BLUR = 1.0
# A piece that is left out is a speck up to this share of the area, and worth a warning beyond it.
_SPECK = 0.1


class Tracing(NamedTuple):
    """A contour without repeated points, with what was done to it and what deserves a look."""

    contour: Contour
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def traced(structure: Contour | Mask) -> Tracing:
    if isinstance(structure, Mask):
        return _boundary(structure)
    vertices, closed = structure.vertices, structure.closed
    steps = lengths(np.diff(vertices, axis=0))
    tiny = 1e-9 * steps.sum()
    vertices = vertices[np.concatenate([[True], steps > tiny])]
    if lengths(vertices[-1] - vertices[0]) <= tiny:
        vertices, closed = vertices[:-1], True
    return Tracing(Contour(vertices, closed))


def opening(contour: Contour) -> float:
    """The distance between the ends, as a share of the length."""
    vertices = contour.vertices
    return float(lengths(vertices[-1] - vertices[0]) / lengths(np.diff(vertices, axis=0)).sum())


def looks_closed(contour: Contour) -> bool:
    """What the source says, or else whether the ends are no further apart than neighbours are."""
    if contour.closed is not None:
        return contour.closed
    steps = lengths(np.diff(contour.vertices, axis=0))
    shares = steps / steps.sum()
    return opening(contour) <= max(1.05 * shares.max(), min(2 * np.median(shares), 0.1), 0.02)


def _boundary(mask: Mask) -> Tracing:
    """The outer boundary of the largest piece."""
    # A structure one pixel wide has two axes of length 1; the image's own is the last.
    flat = 2 - mask.voxels.shape[::-1].index(1)
    pieces, count = ndimage.label(np.pad(mask.voxels.squeeze(flat), 1), np.ones((3, 3)))
    areas = np.bincount(pieces.ravel())[1:]
    largest = pieces == areas.argmax() + 1
    notes: list[str] = []
    warnings = ["It touches the border of its image, and may be cut off."] * mask.cut
    if count > 1:
        share = 1 - areas.max() / areas.sum()
        sentence = f"Left out {counted(count - 1, 'separate piece')}, {share:.1%} of its area."
        (warnings if share > _SPECK else notes).append(sentence)
    if holes := ndimage.label(~largest)[1] - 1:
        notes.append(f"Filled {counted(holes, 'hole')}.")
    pixels = ndimage.gaussian_filter1d(_pixel_sides(largest), _BLUR, axis=0, mode="wrap") - 1
    indices = np.insert(pixels, flat, 0, axis=1)
    vertices = indices @ mask.to_physical[:3, :3].T + mask.to_physical[:3, 3]
    return Tracing(Contour(vertices, True), tuple(notes), tuple(warnings))


def _pixel_sides(inside: Array) -> Array:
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

"""Stray voxels far from a label, which would stretch its box over a whole scan."""

import numpy as np

from ...geometry.volumes import pasted, separate_parts
from ...shapes import Array

# A box with fewer voxels costs little, and its specks are left to be sorted out with the surfaces.
_LARGE_BOX = 2_000_000
# A speck has too few voxels for a shape, or too small a share of the largest part's to be kept even
# if a whole cohort has it. That share is a thousandth of the area, raised to the power 1.5.
_SPECK_VOXELS, _SPECK_SHARE = 8, 3e-5


def without_remote_specks(inside: Array) -> tuple[Array, Array, int]:
    """An (I, J, K) mask without the specks that lie apart from the rest of it.

    Returns the (3,) index at which its new box starts, its voxels there, and the number of specks.
    """
    if inside.size < _LARGE_BOX or 1 in inside.shape:
        return np.zeros(3, int), inside, 0
    from scipy import ndimage

    # Volumes are stored with i running fastest.
    parts = [(corner[::-1], part.T) for corner, part in separate_parts(inside.T)]
    sizes = [int(np.count_nonzero(part)) for _, part in parts]
    least = min(max(_SPECK_VOXELS, _SPECK_SHARE * max(sizes)), max(sizes) - 1)
    specks = [part for (_, part), size in zip(parts, sizes, strict=True) if size <= least]
    if not specks:
        return np.zeros(3, int), inside, 0
    corner, voxels = pasted([each for each, size in zip(parts, sizes, strict=True) if size > least])
    return corner, voxels > 0, sum(ndimage.label(each, np.ones((3, 3, 3)))[1] for each in specks)

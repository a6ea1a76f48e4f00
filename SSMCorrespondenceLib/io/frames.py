"""LPS, the frame of the library and of files, and RAS, the frame of Slicer's scene and nibabel."""

import numpy as np
from numpy.typing import ArrayLike

from ..shapes import Array


def lps_to_ras(points: ArrayLike) -> Array:
    """(..., 3) points or directions, rotated by 180° about the superior axis.

    >>> lps_to_ras([1, 2, 3]).tolist()
    [-1.0, -2.0, 3.0]
    """
    return np.multiply(points, [-1.0, -1.0, 1.0])


ras_to_lps = lps_to_ras
"""A rotation by 180° is its own inverse."""

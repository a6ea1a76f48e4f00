"""Grey-level scans, and label volumes written on their grids."""

import os
from pathlib import Path

import numpy as np

from . import formats
from .volumes import Volume, read_volume

_LUMINANCE = {16: 0.299, 8: 0.587, 0: 0.114}


def read_scan(path: str | os.PathLike[str]) -> Volume:
    """A scan in the type of its stored values. A colour picture becomes grey."""
    scan = read_volume(path)
    # Only colours that were packed as 0xRRGGBB give a picture this type.
    if formats.extension(Path(path)) in formats.PICTURES and scan.voxels.dtype == np.int64:
        grey = sum(share * (scan.voxels >> shift & 255) for shift, share in _LUMINANCE.items())
        return Volume(np.asarray(grey), scan.to_physical)
    return scan

"""Telling a folder with the slices of one volume from a cohort of 2D pictures."""

from functools import cache
from pathlib import Path

import numpy as np

from ...shapes import Array
from .. import formats
from . import tuning
from .pictures import background_value
from .reader import read_volume
from .slice_files import numbered_series


def holds_slices(folder: Path) -> bool:
    """Whether the folder's pictures are numbered, of one size, and show one solid in sections."""
    series, *others = numbered_series(folder) or [{}]
    if len(series) < tuning.FEWEST_SLICES or any(len(each) > 1 for each in others):
        return False
    files = [series[number] for number in sorted(series)]

    @cache
    def section(at: int) -> Array:
        pixels = read_volume(files[at]).voxels
        return np.packbits(pixels != background_value(pixels), axis=0)

    def difference(first: int, second: int) -> int:
        return _count(section(first) ^ section(second))

    middles = np.unique(np.linspace(1, len(files) - 2, tuning.SLICE_SAMPLES).astype(int)).tolist()
    try:
        for at in (0, *middles, len(files) - 1):
            if section(at).shape != (*section(0).shape[:2], 1):
                return False
        steps = sum(difference(at - 1, at) + difference(at, at + 1) for at in middles)
        across = sum(difference(at - 1, at + 1) for at in middles)
    except ValueError:
        # A picture is of another size, or cannot be read.
        return False
    ends = max(_count(section(0)), _count(section(len(files) - 1)))
    largest = max(_count(section(at)) for at in middles)
    is_tiff = formats.extension(files[0]) != ".png"
    is_steady = across >= tuning.STEADY_CHANGE * steps
    return not ends or (is_steady and (is_tiff or ends < tuning.END_SECTION * largest))


def _count(packed: Array) -> int:
    return int(np.bitwise_count(packed).sum())

"""Telling a folder with the slices of one volume from a cohort of 2D pictures."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from ...errors import InputError
from .. import formats
from ..files import folder_contents
from . import tuning
from .pictures import background_value, read_pages
from .slice_files import numbered_series


def has_series(folder: Path) -> bool:
    """Whether a folder has one long series of numbered pictures, and no volume or mesh."""
    solids = formats.VOLUMES + formats.MESHES
    if not folder.is_dir() or any(
        formats.extension(e) in solids for e in folder_contents(folder)[0]
    ):
        return False
    series, *others = numbered_series(folder) or [{}]
    return len(series) >= tuning.FEWEST_SLICES and all(len(each) == 1 for each in others)


def holds_slices(folder: Path) -> bool:
    """Whether a folder's numbered pictures are of one size, and show one solid in sections."""
    try:
        if not has_series(folder):
            return False
        files = tuple(path for _, path in sorted(numbered_series(folder)[0].items()))
        return _are_sections(files, max(each.stat().st_mtime_ns for each in files))
    except (InputError, OSError):
        return False


# Listing a cohort asks about each folder several times.
@lru_cache(maxsize=1024)
def _are_sections(files: tuple[Path, ...], _changed: int) -> bool:
    middles = np.unique(np.linspace(1, len(files) - 2, tuning.SLICE_SAMPLES).astype(int)).tolist()
    sections, size = {}, None
    for at in {at + step for at in middles for step in (-1, 0, 1)}:
        values = read_pages(files[at]).values
        if len(values) > 1 or values.shape != (size := size or values.shape):
            return False
        stride = max(values.shape) // tuning.COMPARED_PIXELS + 1
        pixels = values[0, ::stride, ::stride].sum(2, np.float32)
        sections[at] = pixels - background_value(pixels)

    def change(first: int, second: int) -> float:
        return float(np.abs(sections[first] - sections[second]).sum())

    steps = sum(change(at - 1, at) + change(at, at + 1) for at in middles)
    is_steady = sum(change(at - 1, at + 1) for at in middles) >= tuning.STEADY_CHANGE * steps
    areas = {at: np.count_nonzero(each) for at, each in sections.items()}
    ends = max(areas[0], areas[len(files) - 1])
    narrows = bool(ends < tuning.END_SECTION * max(areas.values()))
    return not ends or (is_steady and (narrows or formats.extension(files[0]) != ".png"))

"""The numbered pictures in a folder, as scanners and microscopes export a volume."""

import re
from collections import defaultdict
from pathlib import Path

from ...errors import InputError
from .. import formats
from ..files import folder_contents
from ..names import listing


def numbered_series(folder: Path) -> list[dict[int, Path]]:
    """Each set of pictures whose names differ only in their last number, largest first."""
    series: dict[tuple[str, ...], dict[int, Path]] = defaultdict(dict)
    for path in folder_contents(folder)[0]:
        ending = formats.extension(path)
        parts = re.fullmatch(r"(.*?)(\d+)(\D*)", formats.stem(path))
        if ending in formats.PICTURES and parts:
            series[parts[1], parts[3], ending][int(parts[2])] = path
    return sorted(series.values(), key=len, reverse=True)


def slice_files(folder: Path) -> list[Path]:
    """The slices in order. Single other pictures, such as a scanner's preview, are left out."""
    found = [each for each in numbered_series(folder) if len(each) > 1]
    if len(found) != 1:
        cause = "It is a folder, but not of one series of numbered PNG or TIFF slices."
        raise InputError(folder, cause, "Give a file, or a folder with the slices of one volume.")
    (series,) = found
    if (lost := max(series) - min(series) + 1 - len(series)) > 0:
        after = [number for number in sorted(series)[:-1] if number + 1 not in series]
        cause = f"It lacks {lost} of its slices, after number {listing(after)}."
        raise InputError(folder, cause, "Add them, or number the slices without gaps.")
    return [series[number] for number in sorted(series)]

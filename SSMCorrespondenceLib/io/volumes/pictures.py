"""PNG and TIFF pictures, stacks of them, and folders of slices."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError, require
from ...shapes import Array
from .. import formats
from ..files import check_file, damaged, first_bytes, report_reader_errors, silence_native_errors
from .itk_formats import read_with_itk
from .slice_files import slice_files
from .volume import Image, check_size
from .voxel_sizes import Calibration, tiff_calibration, voxel_size

_SUBFILE_TYPE, _THUMBNAIL, _PHOTOMETRIC, _WHITE_IS_ZERO = 254, 1, 262, 0
_PNG_COLOUR_TYPE, _PNG_PALETTE = slice(25, 26), b"\x03"
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class Pages(NamedTuple):
    """(K, J, I, C) `values` with C channels, what the file says of their size, and its palette."""

    values: Array
    calibration: Calibration
    palette: Array | None = None


def is_picture(path: Path) -> bool:
    """Whether it is read as a picture. A folder can only be one of slices."""
    return formats.extension(path) in formats.PICTURES or path.is_dir()


def read_picture(path: Path, spacing: str) -> Image:
    """One layer of stored values: greys, palette indices, or colours as 0xRRGGBB."""
    values, stated, palette = _read_slices(path) if path.is_dir() else read_pages(path)
    sides, unit, notes, doubts = voxel_size(path, stated, 2 if len(values) == 1 else 3, spacing)
    voxels = values.transpose(2, 1, 0, 3)
    voxels = _merge_channels(voxels) if voxels.shape[3] > 1 else voxels
    to_physical = np.diag([*sides, 1.0, 1.0][:4])
    return Image(voxels, to_physical, palette=palette, notes=notes, warnings=doubts, unit=unit)


def read_pages(path: Path) -> Pages:
    check_file(path)
    start = first_bytes(path, 32)
    if start.startswith(b"\x89PNG") and start[_PNG_COLOUR_TYPE] != _PNG_PALETTE:
        # Unlike Pillow, ITK knows a PNG's pixel size. But it turns palette indices into colours.
        image = read_with_itk(path)
        sides = tuple(image.to_physical.diagonal()[:2])
        stated = Calibration() if sides == (1, 1) else Calibration(sides, True)
        return Pages(image.voxels.transpose(2, 1, 0, 3), stated)
    pillow = require("PIL.Image", "Reading TIFF and palette pictures", "pillow")
    with silence_native_errors(), report_reader_errors(path):
        # Where the list of pages is cut short, Pillow only warns, and gives those before.
        warnings.filterwarnings("error", "(?i).*(corrupt|truncated)", module="PIL")
        try:
            opened = pillow.open(path, formats=["PNG", "TIFF"])
        except pillow.UnidentifiedImageError as error:
            detail = "a TIFF file must be whole, with values of 1, 8, 16 or 32 bits"
            raise damaged(path, detail * start.startswith(_TIFF_STARTS)) from error
        with opened:
            count = sum(1 for _ in _pages(opened))
            first = next(_pages(opened))
            check_size(path, (*first.size, count))
            stated = tiff_calibration(path, getattr(first, "tag_v2", {}), count)
            palette = np.reshape(first.getpalette(), (-1, 3)) if first.mode == "P" else None
            values = _stacked(path, map(_stored_values, _pages(opened)), count)
            return Pages(values, stated, palette)


def _pages(opened: Any) -> Iterator[Any]:
    """The picture, turned to each of its pages that is not a thumbnail of another."""
    for number in range(opened.n_frames):
        opened.seek(number)
        if not number or not getattr(opened, "tag_v2", {}).get(_SUBFILE_TYPE, 0) & _THUMBNAIL:
            yield opened


def _stored_values(page: Any) -> Array:
    """(J, I, C). ImageJ shows a mask as black on white, and Pillow would invert its values."""
    values = np.asarray(page)
    is_inverted = getattr(page, "tag_v2", {}).get(_PHOTOMETRIC) == _WHITE_IS_ZERO
    values = ~values if is_inverted and page.mode in ("1", "L") else values
    return np.atleast_3d(values * np.uint8(255) if values.dtype == bool else values)


def _read_slices(folder: Path) -> Pages:
    files = slice_files(folder)
    first = read_pages(files[0])
    check_size(folder, (*first.values.shape[2:0:-1], len(files)))

    def only_page(file: Path) -> Array:
        if len(values := read_pages(file).values) > 1:
            raise InputError(file, "It is a stack, among single slices.", "Move it elsewhere.")
        return values[0]

    return first._replace(values=_stacked(folder, map(only_page, files), len(files)))


def _stacked(path: Path, slices: Iterator[Array], count: int) -> Array:
    """(count, J, I, C), filled one slice at a time so that the volume is held once."""
    for number, values in enumerate(slices):
        if not number:
            stack = np.empty((count, *values.shape), values.dtype.newbyteorder("="))
        if values.shape != stack.shape[1:] or not np.can_cast(values.dtype, stack.dtype):
            cause = f"Its slice {number + 1} differs from the first in size or type."
            raise InputError(path, cause, "Export all slices in the same way.")
        stack[number] = values
    return stack


def _merge_channels(channels: Array) -> Array:
    """(I, J, K, 1) a value per pixel: its grey, or its colour as 0xRRGGBB; 0 if transparent."""
    has_alpha = channels.shape[3] in (2, 4)
    colour = channels[..., :-1] if has_alpha else channels
    values = colour[..., :1]
    if (colour != values).any():
        values = colour.astype(np.int64) @ 256 ** np.arange(colour.shape[3])[::-1, None]
    if has_alpha and not (opaque := channels[..., -1:] > channels[..., -1].max() // 2).all():
        values = np.where(opaque, np.maximum(values, 1), 0)
    return values


def background_value(pixels: Array) -> float:
    """The background of (I, J, K) pixels: the value on nine tenths of their border, or else 0."""
    border = np.concatenate([pixels[[0, -1]].ravel(), pixels[:, [0, -1]].ravel()])
    values, counts = np.unique(border, return_counts=True)
    return float(np.nan_to_num(values[counts.argmax()])) if counts.max() >= 0.9 * len(border) else 0

"""Formats that ITK reads: NRRD, MetaImage, GIPL and PNG, and the header of NIfTI."""

import math
import re
import struct
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ...shapes.length_units import PIXELS
from .. import formats
from ..files import damaged
from ..native import native_access
from .segments import as_text
from .volume import Image, check_size
from .voxel_sizes import PIXEL_SPELLINGS, millimetres
from .voxel_streams import open_voxels, read_values, text_header, verify_checksum

_READERS = {
    **dict.fromkeys(formats.NIFTI, "NiftiImageIO"),
    **dict.fromkeys(formats.NRRD, "NrrdImageIO"),
    **dict.fromkeys(formats.METAIMAGE, "MetaImageIO"),
    **dict.fromkeys(formats.GIPL, "GiplImageIO"),
    ".png": "PNGImageIO",
}
_GIPL_HEADER_BYTES = 256
_GIPL_TYPES = {7: "i1", 8: "u1", 15: "i2", 16: "u2", 31: "u4", 32: "i4", 64: "f4", 65: "f8"}
_META_COMMAS = re.compile(
    rb"(?m)^(Element(Spacing|Size)|Offset|Position|Origin|TransformMatrix)\s*=.*,"
)


class Grid(NamedTuple):
    """A file's `size` along each of its axes, its (4, 4) matrix to LPS, and ITK's reader of it."""

    size: tuple[int, ...]
    to_physical: Array
    reader: Any


def read_grid(path: Path) -> Grid:
    """The header as ITK, and so Slicer, reads it. Raises RuntimeError if ITK refuses it."""
    import SimpleITK

    reader = SimpleITK.ImageFileReader()
    with native_access(path):
        reader.SetFileName(str(path))
        reader.SetImageIO(_READERS.get(formats.extension(path), ""))
        reader.ReadImageInformation()
    stored = reader.GetDimension()
    used = min(stored, 3)
    axes = np.reshape(reader.GetDirection(), (stored, stored)) * reader.GetSpacing()
    matrix = np.eye(4)
    matrix[:used, :used] = axes[:used, :used]
    matrix[:used, 3] = reader.GetOrigin()[:used]
    return Grid(reader.GetSize(), matrix, reader)


def on_grid(values: Array, size: tuple[int, ...]) -> Array:
    """(I, J, K, L) voxels, from values in which the layer runs fastest, and then i."""
    return values.reshape(*(*size, 1, 1)[2::-1], -1).transpose(2, 1, 0, 3)


def read_with_itk(path: Path) -> Image:
    import SimpleITK

    size, to_physical, reader = read_grid(path)
    check_size(path, size, reader.GetNumberOfComponents())
    if formats.extension(path) not in formats.PICTURES:
        verify_checksum(path)
    header = {key: as_text(reader.GetMetaData(key)) for key in _keys(reader)}
    with native_access(path):
        image = reader.Execute()
    # SimpleITK's view does not keep its image alive; this array's base does.
    interface = SimpleITK.GetArrayViewFromImage(image).__array_interface__
    voxels = np.asarray(SimpleNamespace(__array_interface__=interface, image=image))
    return Image(on_grid(voxels, size), to_physical, header)


def _keys(reader: Any) -> list[str]:
    """SimpleITK aborts the process if it is handed back a key that is not in UTF-8."""
    return [key for key in reader.GetMetaDataKeys() if key.isascii()]


def read_with_header(path: Path) -> Image:
    """An NRRD or MetaImage file, in mm or pixels. ITK ignores the units in their headers."""
    text = text_header(path)
    if _META_COMMAS.search(text):
        cause = "Its header has decimal commas, which no reader understands."
        raise InputError(path, cause, "Replace them with points, or export it again.")
    image = read_with_itk(path)
    if not (found := re.search(rb"(?mi)^(space ?units:|units:|DistanceUnits\s*=)(.*)", text)):
        return image
    # Units are given for each axis of space, or of the array. That of the layers has none.
    units = re.findall(r'[^\s"]+', as_text(found[2]))
    if units and all(re.fullmatch(PIXEL_SPELLINGS, unit, re.I) for unit in units):
        return replace(image, unit=PIXELS)
    lengths = list(filter(None, (millimetres(unit, path) for unit in units))) or [1.0]
    scales = np.diag([*(lengths + lengths[-1:] * 2)[:3], 1])
    by_array = found[1].lower() == b"units:" and len(set(lengths)) > 1
    matrix = image.to_physical @ scales if by_array else scales @ image.to_physical
    return replace(image, to_physical=matrix)


def read_gipl(path: Path) -> Image:
    """ITK would fill a truncated file up with zeros."""
    size, to_physical, _ = read_grid(path)
    check_size(path, size)
    with open_voxels(path) as stream:
        header = stream.read(_GIPL_HEADER_BYTES).ljust(_GIPL_HEADER_BYTES, b"\0")
        if not (code := _GIPL_TYPES.get(struct.unpack_from(">H", header, 8)[0])):
            raise damaged(path, "its voxels are not real numbers")
        voxels, _ = read_values(stream, f">{code}", math.prod(size))
    return Image(on_grid(voxels, size), to_physical)

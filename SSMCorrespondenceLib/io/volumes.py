"""Label volumes, scans and 2D images, with their place in the patient."""

import math
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..errors import InputError, require
from ..shapes import Array
from ..shapes.arrays import freeze
from . import formats
from .files import check_file, companions, damaged, foreign_reader, native_complaints
from .frames import ras_to_lps
from .voxel_streams import open_voxels, read_values, stream_voxels

MOST_VOXELS = 1024 * 1024 * 2048
_ITK_READERS = {
    formats.NIFTI: "NiftiImageIO",
    formats.NRRD: "NrrdImageIO",
    formats.METAIMAGE: "MetaImageIO",
    formats.GIPL: "GiplImageIO",
    (".png",): "PNGImageIO",
    (".tif", ".tiff"): "TIFFImageIO",
}


@dataclass(frozen=True, eq=False)
class Volume:
    """`voxels` (I, J, K), and `to_physical` (4, 4), which takes (i, j, k, 1) to LPS mm.

    A 2D image has K = 1. The voxels are a read-only view, not a copy, with i running fastest.
    """

    voxels: Array
    to_physical: Array

    def __post_init__(self) -> None:
        freeze(self, to_physical=float)
        object.__setattr__(self, "voxels", self.voxels.view())
        self.voxels.flags.writeable = False


def read_volume(path: str | os.PathLike[str]) -> Volume:
    """Read a label volume or a grey-level scan, in the type of its stored values."""
    layers, _ = read_layers(Path(path))
    if len(layers) > 1:
        cause = f"It holds {len(layers)} values per voxel."
        raise InputError(path, cause, "Save the one that you need as a volume of its own.")
    return layers[0]


def read_layers(path: Path) -> tuple[tuple[Volume, ...], Mapping[str, str]]:
    """A volume for each value that a voxel holds, and the fields of the file's header."""
    check_file(path)
    try:
        read = _read_mgh if formats.extension(path) in formats.MGH else _read_itk
        voxels, to_physical, header = read(path)
    except MemoryError as error:
        cause = "There is not enough memory to read it."
        raise InputError(path, cause, "Crop it, or run fewer jobs at once.") from error
    if not np.isfinite(to_physical).all() or np.linalg.matrix_rank(to_physical[:3, :3]) < 3:
        cause = "Its origin, spacing or directions are zero or not finite."
        raise InputError(path, cause, "Correct the header, or export it again.")
    if 1 in voxels.shape[:2] and voxels.shape[2] > 1:
        # A single coronal or sagittal slice is a 2D image too.
        axes = [*np.roll(range(3), 2 - voxels.shape.index(1)), 3]
        voxels, to_physical = voxels.transpose(axes), to_physical[:, axes]
    if formats.extension(path) in formats.PICTURES and voxels.shape[3] > 1:
        voxels = _merge_channels(voxels)
    return tuple(Volume(layer, to_physical) for layer in np.moveaxis(voxels, 3, 0)), header


def _check_size(path: Path, size: Sequence[int], layers: int = 1) -> None:
    sides = " × ".join(map(str, size))
    if math.prod(size[3:]) > 1:
        cause = f"It is a series of volumes ({sides})."
        raise InputError(path, cause, "Save the one that you need as a volume of its own.")
    if min(size) < 1:
        raise damaged(path, f"its size is {sides}")
    if math.prod(size) * layers > MOST_VOXELS:
        cause = f"It has {sides} voxels, and the limit is {MOST_VOXELS:,} in all layers together."
        raise InputError(path, cause, "Crop it to the structure, or resample it.")


def _read_itk(path: Path) -> tuple[Array, Array, dict[str, str]]:
    """(I, J, K, layers) voxels, their matrix and the header."""
    import SimpleITK

    ending = formats.extension(path)
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(next((name for key, name in _ITK_READERS.items() if ending in key), ""))
    for companion in companions(path):
        if not companion.is_file():
            cause = f"Its voxels are in {companion.name}, which is missing."
            raise InputError(path, cause, "Keep the two files together, under their own names.")
    try:
        with native_complaints() as complaints:
            reader.ReadImageInformation()
            _check_size(path, reader.GetSize(), reader.GetNumberOfComponents())
            size = (*reader.GetSize(), 1, 1)[:3]
            if ending in formats.NIFTI + formats.GIPL and reader.GetNumberOfComponents() == 1:
                voxels = stream_voxels(path, math.prod(size))
            else:
                image = reader.Execute()
                # SimpleITK's view does not keep its image alive; this array's base does.
                interface = SimpleITK.GetArrayViewFromImage(image).__array_interface__
                voxels = np.asarray(SimpleNamespace(__array_interface__=interface, image=image))
    except RuntimeError as error:
        if "orthonormal" in str(error):
            cause = "Its voxel axes are not at right angles."
            raise InputError(path, cause, "Resample it on a rectangular grid.") from error
        raise (MemoryError() if "allocate" in str(error) else damaged(path)) from error
    except (EOFError, OSError, zlib.error) as error:
        raise damaged(path, "its voxels cannot all be read") from error
    # MetaIO reports data that it cannot unpack only by printing.
    if ending in formats.METAIMAGE and any("fail" in line.lower() for line in complaints):
        raise damaged(path, "its voxels cannot all be read")
    header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    return voxels.reshape(*size[::-1], -1).transpose(2, 1, 0, 3), _itk_matrix(reader), header


def _itk_matrix(reader: Any) -> Array:
    stored = reader.GetDimension()
    used = min(stored, 3)
    axes = np.reshape(reader.GetDirection(), (stored, stored)) * reader.GetSpacing()
    matrix = np.eye(4)
    matrix[:used, :used] = axes[:used, :used]
    matrix[:used, 3] = reader.GetOrigin()[:used]
    return matrix


def matrix_in_lps(to_ras: Array) -> Array:
    """The (4, 4) matrix from voxel indices to LPS, given the one to RAS."""
    return np.vstack([ras_to_lps(to_ras[:3].T).T, to_ras[3]])


def _read_mgh(path: Path) -> tuple[Array, Array, dict[str, str]]:
    mgh = require("nibabel.freesurfer.mghformat", "Reading FreeSurfer volumes")
    with foreign_reader(path), open_voxels(path) as stream:
        header = mgh.MGHHeader(stream.read(mgh.header_dtype.itemsize))
        size = [int(side) for side in header["dims"]]
        _check_size(path, size)
        stream.seek(header.get_data_offset())
        voxels = read_values(stream, header.get_data_dtype(), math.prod(size))
        return voxels.reshape(size, order="F"), matrix_in_lps(header.get_affine()), {}


def _merge_channels(channels: Array) -> Array:
    """One value per pixel of a picture: its grey, or its colour as 0xRRGGBB; 0 if transparent."""
    has_alpha = channels.shape[3] in (2, 4)
    colour = channels[..., :-1] if has_alpha else channels
    values = colour[..., :1]
    if (colour != values).any():
        values = colour.astype(np.int64) @ 256 ** np.arange(colour.shape[3])[::-1, None]
    if has_alpha and not (opaque := channels[..., -1:] > channels[..., -1].max() // 2).all():
        values = np.where(opaque, np.maximum(values, 1), 0)
    return values

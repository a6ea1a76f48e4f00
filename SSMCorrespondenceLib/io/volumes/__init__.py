"""Label volumes, scans and 2D images, with their place in the patient."""

import math
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...errors import InputError, require
from ...shapes import Array
from ...shapes.arrays import freeze
from .. import formats
from ..files import (
    capture_native_errors,
    check_companions,
    check_file,
    damaged,
    report_reader_errors,
)
from ..frames import ras_to_lps
from .pictures import merge_channels
from .voxel_streams import nifti_grid, open_voxels, read_values, stream_voxels, verify_checksum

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
    check_companions(path)
    read = _read_mgh if formats.extension(path) in formats.MGH else _read_itk
    with _explained_failures(path):
        voxels, to_physical, header = read(path)
    if not np.isfinite(to_physical).all() or np.linalg.matrix_rank(to_physical[:3, :3]) < 3:
        cause = "Its origin, spacing or directions are zero or not finite."
        raise InputError(path, cause, "Correct the header, or export it again.")
    if 1 in voxels.shape[:2] and voxels.shape[2] > 1:
        # A single coronal or sagittal slice is a 2D image too.
        axes = [*np.roll(range(3), 2 - voxels.shape.index(1)), 3]
        voxels, to_physical = voxels.transpose(axes), to_physical[:, axes]
    if formats.extension(path) in formats.PICTURES and voxels.shape[3] > 1:
        voxels = merge_channels(voxels)
    return tuple(Volume(layer, to_physical) for layer in np.moveaxis(voxels, 3, 0)), header


@contextmanager
def _explained_failures(path: Path) -> Iterator[None]:
    try:
        with capture_native_errors() as messages:
            yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "allocate" not in str(error):
            raise damaged(path) from error
        cause = "There is not enough memory to read it."
        raise InputError(path, cause, "Crop it, or run fewer jobs at once.") from error
    except (EOFError, OSError, zlib.error) as error:
        raise damaged(path, "its voxels cannot all be read") from error
    # The TIFF library only prints that the end of a file is missing.
    if any("IO error" in line for line in messages):
        raise damaged(path)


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
    try:
        reader.ReadImageInformation()
        size, layers = reader.GetSize(), reader.GetNumberOfComponents()
        to_physical = _itk_matrix(reader)
        header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    except RuntimeError:
        if ending not in formats.NIFTI:
            raise
        size, to_ras = nifti_grid(path)
        to_physical, layers, header = matrix_in_lps(to_ras), 1, {}
    _check_size(path, size, layers)
    if ending in formats.NIFTI + formats.GIPL and layers == 1:
        voxels = stream_voxels(path, math.prod(size))
    else:
        if ending in formats.NRRD + formats.METAIMAGE:
            verify_checksum(path)
        image = reader.Execute()
        # SimpleITK's view does not keep its image alive; this array's base does.
        interface = SimpleITK.GetArrayViewFromImage(image).__array_interface__
        voxels = np.asarray(SimpleNamespace(__array_interface__=interface, image=image))
    width, height, depth = (*size, 1, 1)[:3]
    return voxels.reshape(depth, height, width, layers).transpose(2, 1, 0, 3), to_physical, header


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
    with report_reader_errors(path), open_voxels(path) as stream:
        header = mgh.MGHHeader(stream.read(mgh.header_dtype.itemsize), check=False)
        if header["version"] != 1:
            raise damaged(path)
        size = [int(side) for side in header["dims"]]
        _check_size(path, size)
        stream.seek(header.get_data_offset())
        voxels = read_values(stream, header.get_data_dtype(), math.prod(size))
        return voxels.reshape(size, order="F"), matrix_in_lps(header.get_affine()), {}

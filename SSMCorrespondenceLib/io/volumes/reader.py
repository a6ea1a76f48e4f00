"""Volumes and pictures of any supported format."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from .. import formats
from ..dicom.files import is_dicom
from ..dicom.reader import read_dicom
from ..files import check_companions, check_file, damaged
from .itk_formats import read_gipl, read_with_header
from .mgh import read_mgh
from .nifti import read_nifti
from .pictures import is_picture, read_picture
from .segments import Selection
from .volume import Image, Volume

_READERS = {
    **dict.fromkeys(formats.NIFTI, read_nifti),
    **dict.fromkeys(formats.NRRD + formats.METAIMAGE, read_with_header),
    **dict.fromkeys(formats.GIPL, read_gipl),
    **dict.fromkeys(formats.MGH, read_mgh),
}


def read_volume(path: str | os.PathLike[str], spacing: str = "") -> Volume:
    """Read a label volume or a grey-level scan, in the type of its stored values.

    `spacing` is the voxel size of a picture that does not state one; see `Options.spacing`.
    """
    return only_layer(read_image(Path(path), spacing), path)


def only_layer(image: Image, path: object) -> Volume:
    first, *others = image.layers
    if others:
        cause = f"It holds {len(others) + 1} values per voxel."
        raise InputError(path, cause, "Save the one that you need as a volume of its own.")
    return first


def read_image(path: Path, spacing: str = "", wanted: Selection | None = None) -> Image:
    """A file, or a folder of slices. Of a DICOM file, only the `wanted` structures are drawn."""
    if not path.is_dir():
        check_file(path)
        check_companions(path)
    with _explained_failures(path):
        if is_picture(path):
            image = read_picture(path, spacing)
        elif read := _READERS.get(formats.extension(path)):
            image = read(path)
        elif is_dicom(path):
            image = read_dicom(path, wanted or Selection())
        else:
            raise formats.unreadable(path)
    voxels, to_physical = image.voxels, image.to_physical
    if not np.isfinite(to_physical).all() or np.linalg.matrix_rank(to_physical[:3, :3]) < 3:
        cause = "Its origin, spacing or directions are zero or not finite."
        raise InputError(path, cause, "Correct the header, or export it again.")
    if 1 in voxels.shape[:2] and voxels.shape[2] > 1:
        # A single coronal or sagittal slice is a 2D image too.
        axes = [*np.roll(range(3), 2 - voxels.shape.index(1)), 3]
        return replace(image, voxels=voxels.transpose(axes), to_physical=to_physical[:, axes])
    return image


@contextmanager
def _explained_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "allocate" not in str(error):
            raise damaged(path) from error
        cause = "There is not enough memory to read it."
        raise InputError(path, cause, "Crop it, or run fewer jobs at once.") from error
    except (EOFError, OSError, zlib.error) as error:
        raise damaged(path, "its voxels cannot all be read") from error

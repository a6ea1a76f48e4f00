"""Grey-level scans: finding them and reading them."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from .. import formats
from ..dicom.files import dicom_scan_error, is_dicom
from ..files import as_paths, check_file, folder_contents
from .pictures import is_picture
from .reader import only_layer, read_image
from .volume import Volume

_LUMINANCE = {16: 0.299, 8: 0.587, 0: 0.114}


def scan_files(inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The scans that are given, or that lie in the folders given.

    Pictures beside volumes are taken for screenshots, and left out.
    """
    remedy = "Give volumes (.nii.gz, .nrrd, .mha), pictures (.png, .tif) or a folder of them."
    files = []
    for path in as_paths(inputs):
        entries = folder_contents(path)[0] if path.is_dir() else [path]
        volumes, pictures = (
            [entry for entry in entries if formats.extension(entry) in endings]
            for endings in (formats.VOLUMES, formats.PICTURES)
        )
        if volumes and all(map(is_dicom, volumes)):
            raise dicom_scan_error(path)
        if not (volumes or pictures):
            if not path.is_dir():
                check_file(path)
            cause = "The folder holds no scans." if path.is_dir() else "It is not a scan."
            raise InputError(path, cause, remedy)
        files += volumes or pictures
    if not files:
        raise InputError("scans", "None was given.", remedy)
    return files


def read_scan(path: str | os.PathLike[str], spacing: str = "") -> Volume:
    """A scan in the type of its stored values. A colour picture becomes grey."""
    if is_dicom(path := Path(path)):
        raise dicom_scan_error(path)
    image = read_image(path, spacing)
    scan = only_layer(image, path)
    if image.palette is not None:
        greys = (image.palette @ list(_LUMINANCE.values())).astype(np.float32)
        return replace(scan, voxels=greys.take(scan.voxels.T, mode="clip").T)
    # Only colours that were packed as 0xRRGGBB give a picture this type.
    if is_picture(path) and scan.voxels.dtype == np.int64:
        grey = sum(share * (scan.voxels >> shift & 255) for shift, share in _LUMINANCE.items())
        return replace(scan, voxels=np.asarray(grey))
    return scan


def dimensions(scan: Volume) -> int:
    """2 for a picture or a single slice, and otherwise 3."""
    return 2 if scan.voxels.shape[2] == 1 else 3

"""Grey-level scans: finding them and reading them."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ...errors import InputError
from .. import formats
from ..files import as_paths, check_file, folder_contents
from . import Volume, read_volume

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
        if not (volumes or pictures):
            if not path.is_dir():
                check_file(path)
            cause = "The folder holds no scans." if path.is_dir() else "It is not a scan."
            raise InputError(path, cause, remedy)
        files += volumes or pictures
    if not files:
        raise InputError("scans", "None was given.", remedy)
    return files


def read_scan(path: str | os.PathLike[str]) -> Volume:
    """A scan in the type of its stored values. A colour picture becomes grey."""
    scan = read_volume(path)
    # Only colours that were packed as 0xRRGGBB give a picture this type.
    if formats.extension(Path(path)) in formats.PICTURES and scan.voxels.dtype == np.int64:
        grey = sum(share * (scan.voxels >> shift & 255) for shift, share in _LUMINANCE.items())
        return Volume(np.asarray(grey), scan.to_physical)
    return scan


def dimensions(scan: Volume) -> int:
    """2 for a picture or a single slice, and otherwise 3."""
    return 2 if scan.voxels.shape[2] == 1 else 3

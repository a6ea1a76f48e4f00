"""Label volumes as compressed NIfTI-1, on exactly the grid of their scan.

The header is written directly, because ITK would straighten the axes of a tilted gantry.
"""

import gzip
import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..files import capture_native_errors
from . import Volume, matrix_in_lps

_TYPES = {"uint8": 2, "uint16": 512, "uint32": 768}
_HEADER_BYTES, _MILLIMETRES, _SCANNER_FRAME = 348, 2, 1
_LONGEST_SIDE = 2**15 - 1


def write_labels(path: Path, labels: Volume, scan: Path) -> None:
    """Write unsigned labels with the axes of the file `scan`, making the folder if need be."""
    voxels, matrix, size = labels.voxels, labels.to_physical, _stored_size(scan)
    if max(voxels.shape) > _LONGEST_SIDE:
        raise InputError(scan, f"NIfTI allows {_LONGEST_SIDE:,} voxels a side.", "Crop it.")
    if 1 in size[:2] and size[2:3] > (1,):
        # On reading, the axes of a coronal or sagittal slice were reordered to put its single layer
        # last. This restores them.
        axes = np.roll(range(3), size.index(1) - 2)
        voxels, matrix = voxels.transpose(axes), matrix[:, [*axes, 3]]
    header = bytearray(_HEADER_BYTES + 4)
    fields: list[tuple[int, str, Iterable[object]]] = [
        (0, "i", [_HEADER_BYTES]),
        (40, "8h", [2 if len(size) == 2 else 3, *voxels.shape, 1, 1, 1, 1]),
        (70, "2h", [_TYPES[voxels.dtype.name], 8 * voxels.itemsize]),
        (76, "4f", [1, *np.linalg.norm(matrix[:3, :3], axis=0)]),
        (108, "2f", [len(header), 1]),
        (123, "b", [_MILLIMETRES]),
        (254, "h", [_SCANNER_FRAME]),
        # The change between RAS and LPS is its own inverse.
        (280, "12f", matrix_in_lps(matrix)[:3].ravel()),
        (344, "4s", [b"n+1"]),
    ]
    for offset, layout, values in fields:
        struct.pack_into(f"<{layout}", header, offset, *values)
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as stream:
        stream.write(header)
        stream.write(np.ascontiguousarray(voxels.T, voxels.dtype.newbyteorder("<")).data)


def _stored_size(path: Path) -> tuple[int, ...]:
    """The sides of the grid in a file's header, or nothing if ITK does not read it."""
    import SimpleITK

    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        with capture_native_errors():
            reader.ReadImageInformation()
    except RuntimeError:
        return ()
    return tuple(reader.GetSize())

"""The voxels of NIfTI, GIPL and MGH files, read straight into one array.

ITK fills a truncated file up with zeros, and holds a NIfTI volume twice while reading it.
"""

import gzip
import struct
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ..shapes import Array
from .files import damaged, first_bytes
from .formats import GIPL, extension

_CHUNK_BYTES = 1 << 22
_GIPL_HEADER_BYTES = 256
_NIFTI_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8"}
_NIFTI_TYPES |= {256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_GIPL_TYPES = {7: "i1", 8: "u1", 15: "i2", 16: "u2", 31: "u4", 32: "i4", 64: "f4", 65: "f8"}
_NIFTI_HEADER_BYTES = 348


def open_voxels(path: Path) -> BufferedIOBase:
    return gzip.open(path) if first_bytes(path, 2) == b"\x1f\x8b" else path.open("rb")


def read_values(stream: BufferedIOBase, dtype: DTypeLike, count: int) -> Array:
    """(count,) values in this machine's byte order. Raises EOFError if there are fewer."""
    values = np.empty(count, dtype)
    memory = values.view(np.uint8).data
    for start in range(0, len(memory), _CHUNK_BYTES):
        chunk = memory[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk) < len(chunk):
            raise EOFError
    # gzip verifies its checksum only at the end.
    stream.read(_CHUNK_BYTES)
    if values.dtype.isnative:
        return values
    return values.byteswap(inplace=True).view(values.dtype.newbyteorder())


def stream_voxels(path: Path, count: int) -> Array:
    """(count,) voxels of a NIfTI or GIPL file whose header ITK has accepted, i running fastest."""
    with open_voxels(path) as stream:
        header = stream.read(_NIFTI_HEADER_BYTES).ljust(_NIFTI_HEADER_BYTES, b"\0")
        if extension(path) in GIPL:
            order, code = ">", _GIPL_TYPES.get(struct.unpack_from(">H", header, 8)[0])
            offset, slope, intercept = _GIPL_HEADER_BYTES, 1.0, 0.0
        else:
            order = "<" if struct.unpack_from("<i", header)[0] == _NIFTI_HEADER_BYTES else ">"
            code = _NIFTI_TYPES.get(struct.unpack_from(f"{order}h", header, 70)[0])
            fields = np.frombuffer(header, f"{order}f4", count=3, offset=108)
            offset, slope, intercept = np.nan_to_num(fields, posinf=0, neginf=0).tolist()
            offset = max(int(offset), _NIFTI_HEADER_BYTES + 4)
        if code is None:
            raise damaged(path, "its voxels are not real numbers")
        stream.seek(offset)
        voxels = read_values(stream, order + code, count)
    if slope and (slope, intercept) != (1, 0):
        voxels = voxels.astype(np.result_type(voxels, np.float32), copy=False)
        voxels *= slope
        voxels += intercept
    return voxels

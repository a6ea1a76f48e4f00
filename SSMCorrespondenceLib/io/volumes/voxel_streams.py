"""Reading and verifying voxel data where ITK's own readers are unsafe.

ITK fills truncated NIfTI and GIPL files up with zeros, holds a NIfTI volume twice while reading
it, and does not verify the checksums of compressed NRRD and MetaImage files.
"""

import gzip
import re
import struct
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ...errors import InputError
from ...shapes import Array
from ..files import companions, damaged, first_bytes
from ..formats import GIPL, METAIMAGE, extension

_CHUNK_BYTES = 1 << 22
_GIPL_HEADER_BYTES = 256
_NIFTI_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8"}
_NIFTI_TYPES |= {256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_GIPL_TYPES = {7: "i1", 8: "u1", 15: "i2", 16: "u2", 31: "u4", 32: "i4", 64: "f4", 65: "f8"}
_NIFTI_HEADER_BYTES = 348
_NIFTI_2_HEADER_BYTES = 540
_NIFTI_MILLIMETRES = {1: 1e3, 3: 1e-3}
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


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


def _byte_order(nifti_header: bytes) -> str:
    """The header starts with its own length, which is below 65,536."""
    return "<" if any(nifti_header[:2]) else ">"


def nifti_grid(path: Path) -> tuple[tuple[int, ...], Array]:
    """The size and the voxel-to-RAS matrix of a NIfTI file whose header ITK has refused.

    ITK needs voxel axes at right angles, which a tilted gantry or mere rounding can spoil.
    """
    with open_voxels(path) as stream:
        header = stream.read(_NIFTI_HEADER_BYTES).ljust(_NIFTI_HEADER_BYTES, b"\0")
    order = _byte_order(header)
    if struct.unpack_from(f"{order}i", header)[0] == _NIFTI_2_HEADER_BYTES:
        raise InputError(path, "It is a NIfTI-2 file.", "Save it as NIfTI-1 or NRRD.")
    dimensions, *size = struct.unpack_from(f"{order}8h", header, 40)
    has_sform = struct.unpack_from(f"{order}h", header, 254)[0] > 0
    if header[344:347] != b"n+1" or not has_sform or dimensions < 2:
        raise damaged(path)
    rows = np.frombuffer(header, f"{order}f4", count=12, offset=280).reshape(3, 4)
    scale = _NIFTI_MILLIMETRES.get(header[123] % 8, 1.0)
    return tuple(size[:dimensions]), np.vstack([rows * scale, [0, 0, 0, 1]])


def verify_checksum(path: Path) -> None:
    """Unpack the voxels of an NRRD or MetaImage file, if they are packed, to the very end."""
    is_meta = extension(path) in METAIMAGE
    last_line = rb"ElementDataFile.*\n" if is_meta else rb"\n\r?\n"
    end = re.search(last_line, start := first_bytes(path))
    header = start[: end.end()] if end else start
    packed = re.search(rb"(?mi)^(CompressedData\s*=\s*True|encoding:\s*gz)", header)
    if not packed or re.search(rb"(?mi)^(line ?skip:|HeaderSize\s*=)\s*[1-9]", header):
        return
    for part in companions(path) or (path,):
        with part.open("rb") as stream:
            stream.seek(len(header) if part == path else 0)
            unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
            while not unpacker.eof:
                # Labels pack up to a thousandfold.
                if not (chunk := stream.read(_CHUNK_BYTES // 1000)):
                    raise EOFError
                unpacker.decompress(chunk)


def stream_voxels(path: Path, count: int) -> Array:
    """(count,) voxels of a NIfTI or GIPL file, with i running fastest."""
    with open_voxels(path) as stream:
        header = stream.read(_NIFTI_HEADER_BYTES).ljust(_NIFTI_HEADER_BYTES, b"\0")
        if extension(path) in GIPL:
            order, code = ">", _GIPL_TYPES.get(struct.unpack_from(">H", header, 8)[0])
            offset, slope, intercept = _GIPL_HEADER_BYTES, 1.0, 0.0
        else:
            order = _byte_order(header)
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

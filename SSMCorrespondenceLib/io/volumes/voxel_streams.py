"""Reading and verifying voxel data where ITK's own readers are unsafe.

ITK fills truncated NIfTI and GIPL files up with zeros, holds a NIfTI volume twice while reading
it, and does not verify the checksums of compressed NRRD and MetaImage files.
"""

import gzip
import re
import zlib
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ...shapes import Array
from ..files import companions, first_bytes
from ..formats import METAIMAGE, extension

_CHUNK_BYTES = 1 << 22
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def open_voxels(path: Path) -> BufferedIOBase:
    return gzip.open(path) if first_bytes(path, 2) == b"\x1f\x8b" else path.open("rb")


def read_values(stream: BufferedIOBase, dtype: DTypeLike, count: int) -> tuple[Array, bytes]:
    """(count,) values in this machine's byte order, and the first bytes after them.

    Raises EOFError if there are fewer.
    """
    values = np.empty(count, dtype)
    memory = values.view(np.uint8).data
    for start in range(0, len(memory), _CHUNK_BYTES):
        chunk = memory[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk) < len(chunk):
            raise EOFError
    # gzip verifies its checksum only at the end.
    rest = stream.read(_CHUNK_BYTES)
    if values.dtype.isnative:
        return values, rest
    return values.byteswap(inplace=True).view(values.dtype.newbyteorder()), rest


def text_header(path: Path) -> bytes:
    """The header of an NRRD or MetaImage file."""
    last_line = rb"ElementDataFile.*\n" if extension(path) in METAIMAGE else rb"\n\r?\n"
    end = re.search(last_line, start := first_bytes(path))
    return start[: end.end()] if end else start


def verify_checksum(path: Path) -> None:
    """Unpack the voxels of an NRRD or MetaImage file, if they are packed, to the very end."""
    header = text_header(path)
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

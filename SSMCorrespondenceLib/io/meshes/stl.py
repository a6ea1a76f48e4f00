"""STL meshes. VTK's reader refuses capitals, bytes after the last facet, and any NaN."""

import re
from pathlib import Path

import numpy as np

from ...shapes import Array, Surface
from ..files import damaged
from ..frames import ras_to_lps
from .polygons import parsing, text_numbers

_TITLE_BYTES, _HEADER_BYTES = 80, 84
_VERTEX = re.compile(rb"vertex\s+((?:[-+.\d]|nan|inf)\S*\s+\S+\s+\S+)")
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read_stl(path: Path) -> Surface:
    """The surface in LPS. As in Slicer, a file is in LPS unless its title says SPACE=RAS."""
    data = path.read_bytes()
    count = int.from_bytes(data[_TITLE_BYTES:_HEADER_BYTES], "little")
    room, rest = divmod(len(data) - _HEADER_BYTES, _FACET.itemsize)
    # A binary file's title may start with "solid" too. But text, read as a count, is too large.
    if count <= room:
        # A program that writes to a stream cannot go back to fill in the count.
        facets = np.frombuffer(data, _FACET, count or room * (not rest), _HEADER_BYTES)
        corners, title = facets["corners"], data[:_TITLE_BYTES]
    else:
        corners, title = _text_corners(path, data), data.lstrip().partition(b"\n")[0]
    vertices, triangles = _merged(corners)
    return Surface(ras_to_lps(vertices) if b"SPACE=RAS" in title else vertices, triangles)


def _text_corners(path: Path, data: bytes) -> Array:
    """(T, 3, 3) in single precision, as in a binary file."""
    text = data.lower()
    if text.rfind(b"endsolid") < max(text.rfind(b"endloop"), 0):
        raise damaged(path, "it stops before its last facet")
    with parsing(path, "three corners for each facet"):
        # A vertex is listed about six times, and converting its text takes the longest.
        rows: dict[bytes, int] = {}
        numbers = [rows.setdefault(each, len(rows)) for each in _VERTEX.findall(text)]
        points = text_numbers(list(rows), np.float32).reshape(len(rows), 3)
        return points[numbers].reshape(text.count(b"endloop"), 3, 3)


def _merged(corners: Array) -> tuple[Array, Array]:
    """The (V, 3) vertices, in order of first use, and the triangles of (T, 3, 3) float32 corners.

    Bits are compared, since NaN equals nothing. Collapsed triangles are dropped.
    """
    with np.errstate(invalid="ignore"):
        points = corners.reshape(-1, 3) + np.float32(0)
    x, y, z = points.view(np.uint32).T.astype(np.uint64)
    in_plane = np.unique(x << 32 | y, return_inverse=True)[1].astype(np.uint64)
    _, first, numbers = np.unique(in_plane << 32 | z, return_index=True, return_inverse=True)
    order = np.argsort(first)
    triangles = np.argsort(order)[numbers].reshape(-1, 3)
    return points[first[order]], triangles[(triangles != np.roll(triangles, 1, 1)).all(1)]

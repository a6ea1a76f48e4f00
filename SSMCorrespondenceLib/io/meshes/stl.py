"""STL files with coordinates that are not finite, which VTK refuses or does not merge."""

from pathlib import Path

import numpy as np

from ...shapes import Array, Surface
from ..files import damaged
from ..frames import ras_to_lps

_TITLE_BYTES, _HEADER_BYTES = 80, 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def read_binary_stl(path: Path) -> Surface:
    """The surface in LPS. As in Slicer, a file is in LPS unless its title says SPACE=RAS."""
    data = path.read_bytes()
    count = int.from_bytes(data[_TITLE_BYTES:_HEADER_BYTES], "little")
    if len(data) < _HEADER_BYTES + count * _FACET.itemsize:
        raise damaged(path, "it does not list the faces that it announces")
    corners = np.frombuffer(data, _FACET, count, _HEADER_BYTES)["corners"].astype(float)
    in_ras = b"SPACE=RAS" in data[:_TITLE_BYTES]
    return merge_corners(ras_to_lps(corners) if in_ras else corners)


def merge_corners(corners: Array) -> Surface:
    """The mesh of (T, 3, 3) separate triangles. Bytes are compared, since NaN equals nothing."""
    points = np.ascontiguousarray(corners.reshape(-1, 3) + 0.0)
    keys = points.view(f"V{3 * points.itemsize}").ravel()
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return Surface(points[first], numbers.reshape(-1, 3))

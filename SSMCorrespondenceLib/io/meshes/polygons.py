"""What the mesh formats that are parsed here have in common."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ...errors import InputError
from ...shapes import Array, Surface
from ..files import damaged


@contextmanager
def parsing(path: Path, expected: str) -> Iterator[None]:
    """Report a value that is missing or of the wrong kind as a damaged file."""
    try:
        with np.errstate(invalid="ignore"):
            yield
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError) as error:
        raise damaged(path, f"it does not list {expected}") from error


def text_numbers(rows: Sequence[bytes], kind: DTypeLike) -> Array:
    """(N,) all the numbers in rows of text. Some programs write their locale's decimal comma."""
    return np.fromstring(b" ".join(rows).replace(b",", b"."), kind, sep=" ")


def polygon_surface(vertices: Array, faces: Sequence[Array]) -> Surface:
    """`faces` are (F, corners) blocks. Polygons may be concave, so VTK splits them."""
    faces = [block for block in faces if block.shape[1] >= 3 and len(block)]
    if all(block.shape[1] == 3 for block in faces):
        return Surface(vertices, np.vstack([np.empty((0, 3), int), *faces]))
    if any(block.min() < 0 or block.max() >= len(vertices) for block in faces):
        raise IndexError
    from .vtk_formats import triangulate_polygons

    return Surface(vertices, triangulate_polygons(vertices, faces))

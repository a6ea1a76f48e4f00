"""Surface meshes of any supported format, as they are stored."""

import os
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Surface
from .. import formats
from ..files import check_file, companions, damaged, last_bytes
from .freesurfer import read_freesurfer, read_gifti
from .non_finite import drop_non_finite
from .obj import read_obj
from .ply import read_ply
from .stl import read_stl
from .text_formats import read_meta, read_off, read_pts

MOST_MESH_BYTES = 1_000_000_000
_READERS = {
    ".obj": read_obj,
    ".ply": read_ply,
    ".stl": read_stl,
    ".off": read_off,
    ".meta": read_meta,
    ".pts": read_pts,
    **dict.fromkeys(formats.GIFTI, read_gifti),
    **dict.fromkeys(formats.FREESURFER, read_freesurfer),
}


def read_mesh(path: str | os.PathLike[str]) -> Surface:
    """The file's faces as triangles in LPS mm, with its vertices in their order and uncleaned.

    Only a few vertices that are not finite are dropped; see `drop_non_finite`.
    """
    path = Path(path)
    check_file(path, MOST_MESH_BYTES)
    ending = formats.extension(path)
    if ending in formats.VTK_MESHES:
        from .vtk_formats import read_vtk_mesh

        surface = read_vtk_mesh(path)
    elif ending in _READERS:
        surface = _READERS[ending](path)
    else:
        raise InputError(path, "It is not a mesh.", f"Give one of: {', '.join(formats.MESHES)}.")
    if not len(surface.triangles):
        raise InputError(path, "It has no faces.", "Export a surface, not bare points or lines.")
    if surface.triangles.min() < 0 or surface.triangles.max() >= len(surface.vertices):
        raise damaged(path, "some faces use vertices that it does not have")
    if ending in (".obj", ".pts"):
        _check_last_face(surface, (path, *companions(path))[-1])
    return drop_non_finite(surface, path)


def _check_last_face(surface: Surface, path: Path) -> None:
    """Detect truncation in a format that does not count its faces.

    A truncated file ends in the middle of a line, and leaves some vertices without a face.
    """
    in_use = np.count_nonzero(np.bincount(surface.triangles.ravel()))
    if in_use < len(surface.vertices) and last_bytes(path, 1) not in b"\r\n":
        cause = "The file looks truncated: it stops in mid-line, and some vertices have no face."
        raise InputError(path, cause, "Export it again or, if it is whole, end its last line.")

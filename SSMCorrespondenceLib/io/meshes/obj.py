"""Wavefront OBJ meshes.

Only vertices and faces are read. VTK's reader crashes or gives up on faults in the textures,
normals and materials, which many programs leave and which say nothing about the shape.
"""

import re
from pathlib import Path

import numpy as np

from ...shapes import Surface
from ..frames import ras_to_lps
from .polygons import parsing, polygon_surface, text_numbers

_VERTEX, _FACE = rb"\n[ \t]*v[ \t]+", rb"\n[ \t]*f[ \t]+"


def read_obj(path: Path) -> Surface:
    """The surface in LPS. As in Slicer, a file is in LPS unless its heading says SPACE=RAS."""
    text = b"\n" + path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    text = text.replace(b"\r", b"\n")
    heading = re.match(rb"(\s*#.*)*", text)
    in_ras = heading and b"SPACE=RAS" in heading[0]
    # A backslash continues a line, but may also end a comment that names a folder.
    text = re.sub(rb"#.*", b"", text).replace(b"\\\n", b" ")
    with parsing(path, "three numbers for each vertex and face"):
        # A weight or a colour may follow the coordinates.
        rows = re.findall(_VERTEX + rb"(\S*[ \t]*\S*[ \t]*\S*)", text)
        vertices = text_numbers(rows, float).reshape(len(rows), 3)
        faces = re.sub(rb"/\S*", b"", b"\n".join(re.findall(_FACE + rb"(.*)", text)))
        sizes = np.array([len(face.split()) for face in faces.split(b"\n")], int)
        numbers = np.array(faces.split(), np.intp)
        if (numbers < 0).any():
            # These count back from the last vertex before their face.
            is_vertex = np.array(re.findall(rb"\n[ \t]*([vf])[ \t]", text)) == b"v"
            numbers += (numbers < 0) * (np.repeat(is_vertex.cumsum()[~is_vertex], sizes) + 1)
        size_of = np.repeat(sizes, sizes)
        blocks = [numbers[size_of == n].reshape(-1, n) - 1 for n in np.unique(size_of)]
        return polygon_surface(ras_to_lps(vertices) if in_ras else vertices, blocks)

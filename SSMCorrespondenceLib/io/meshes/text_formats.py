"""Mesh formats that VTK does not read: OFF, MetaIO's .meta, and .pts with .fce."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array, Surface
from ..files import check_companions, companions, read_text
from ..points.point_lists import read_points
from .polygons import parsing, polygon_surface

_META_CORNERS = {"TRI": 3, "QAD": 4, "QUAD": 4}
# A .fce file may count its points from 0 or from 1. One reading is chosen if the other makes the
# sum of squared edge lengths larger by this fraction, or by this many triangles' worth. The second
# limit serves a regular grid, where only the triangles along its seam differ.
_CLEAR_SHARE, _CLEAR_TRIANGLES = 0.25, 2


def _rows(text: str) -> list[list[str]]:
    return [cells for line in text.split("\n") if (cells := line.partition("#")[0].split())]


def _block(rows: Sequence[Sequence[str]], count: int, width: int, kind: type) -> Array:
    """(count, width) from the first cells of exactly `count` rows."""
    return np.array([row[:width] for row in rows], dtype=kind).reshape(count, width)


def read_off(path: Path) -> Surface:
    """Colours and normals after a vertex or face are ignored."""
    text = re.sub(r"^\s*(ST)?C?N?OFF", "", read_text(path), count=1, flags=re.M | re.I)
    with parsing(path, "the vertices and faces that it announces"):
        header, *rows = _rows(text)
        vertex_count, face_count = int(header[0]), int(header[1])
        vertices = _block(rows[:vertex_count], vertex_count, 3, float)
        faces = rows[vertex_count : vertex_count + face_count]
        sizes = _block(faces, face_count, 1, int).ravel()
        blocks = []
        for size in np.unique(sizes):
            alike = [faces[index] for index in np.flatnonzero(sizes == size)]
            blocks.append(_block(alike, len(alike), size + 1, int)[:, 1:])
        return polygon_surface(vertices, blocks)


def read_meta(path: Path) -> Surface:
    """The first mesh of a text MetaIO scene. As in Slicer, its points are taken as they stand."""
    text = read_text(path)
    if re.search(
        r"^BinaryData\s*=\s*True",
        text.partition("NPoints")[0].rpartition("ObjectType")[2],
        re.M | re.I,
    ):
        raise InputError(path, "It is a binary .meta file.", "Save it as text, or as .vtk.")
    _, *parts = re.split(r"^[ \t]*(\w+)[ \t]*=(.*)", text, flags=re.M)
    fields: dict[str, str] = {}
    points, faces = None, []
    with parsing(path, "the points and cells that it announces"):
        for key, value, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            fields[key] = value.strip()
            if key == "Points":
                if points is not None:
                    raise InputError(path, "It holds several meshes.", "Save each on its own.")
                points = _block(_rows(value + body), int(fields["NPoints"]), 4, float)
            elif key == "Cells" and (corners := _META_CORNERS.get(fields["CellType"])):
                cells = _block(_rows(value + body), int(fields["NCells"]), corners + 1, int)
                faces.append(cells[:, 1:])
        if points is None:
            raise LookupError
        # Cells name points by the number at the start of each point's line.
        points = points[np.argsort(points[:, 0], kind="stable")]
        indices = [np.searchsorted(points[:, 0], block) for block in faces]
        if any((points[at, 0] != block).any() for at, block in zip(indices, faces, strict=True)):
            raise LookupError
        return polygon_surface(points[:, 1:], indices)


def read_pts(path: Path) -> Surface:
    """Points in .pts, and triangles in the .fce beside it, counted from 0 or from 1."""
    (faces_path,) = companions(path)
    check_companions(path)
    vertices = read_points(path).points
    with parsing(faces_path, "three point numbers on each line"):
        rows = _rows(re.sub("[,;]", " ", read_text(faces_path)))
        numbers = np.array(rows, dtype=float).reshape(len(rows), 3)
        if not (np.abs(numbers) < 2**31).all() or (numbers % 1).any():
            raise ValueError
        triangles = numbers.astype(np.intp)
        first = _first_number(vertices, triangles, faces_path)
    return Surface(vertices, triangles - first)


def _first_number(vertices: Array, triangles: Array, path: Path) -> int:
    """Whether (T, 3) `triangles` count the (V, 3) `vertices` from 0 or from 1.

    If they use neither 0 nor V, both readings are possible. The wrong one joins points that are not
    neighbours, which makes some sides long.
    """
    if triangles.min() < 1:
        return 0
    if triangles.max() >= len(vertices):
        return 1
    squares = np.empty(2)
    for first in (0, 1):
        corners = vertices[triangles - first]
        squares[first] = ((corners - np.roll(corners, 1, 1)) ** 2).sum()
    if np.ptp(squares) <= squares.min() * min(_CLEAR_SHARE, _CLEAR_TRIANGLES / len(triangles)):
        cause = "Its triangles could count the points from 0 or from 1, as some points are unused."
        raise InputError(path, cause, "Remove the unused points, or save the mesh as .vtk or .ply.")
    return int(squares.argmin())

"""PLY meshes. VTK's reader crashes on a truncated file, and rounds coordinates to single."""

import io
import re
import struct
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...shapes import Array, Surface
from ..frames import ras_to_lps
from .polygons import parsing, polygon_surface

_TYPES = {
    **dict(zip(("char", "uchar", "short", "ushort", "int", "uint"), "bBhHiI", strict=True)),
    **dict(zip(("int8", "uint8", "int16", "uint16", "int32", "uint32"), "bBhHiI", strict=True)),
    **{"int64": "q", "uint64": "Q", "float": "f", "float32": "f", "double": "d", "float64": "d"},
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


class _Property(NamedTuple):
    """`code` is the type of the values, and `length_code` that of a list's length, if it is one."""

    name: str
    code: str
    length_code: str


def read_ply(path: Path) -> Surface:
    """The surface in LPS. As in Slicer, a file is in LPS unless a comment says SPACE=RAS."""
    with parsing(path, "the vertices and faces that it announces"):
        head, body = re.split(rb"(?m)^end_header[ \t]*\r?\n", path.read_bytes(), maxsplit=1)
        header = [line.split() for line in head.decode("latin-1").split("\n") if line.strip()]
        encoding = next(line[1] for line in [*header, ["format", ""]] if line[0] == "format")
        order, is_text = _BYTE_ORDERS[encoding], encoding == "ascii"
        if is_text:
            # Text is read as a binary file in which every number is a double.
            body = np.fromstring(body, sep=" ").tobytes()
        elements: list[tuple[str, int, list[_Property]]] = []
        for keyword, *words in header:
            if keyword == "element":
                elements.append((words[0], int(words[1]), []))
            elif keyword == "property":
                codes = [
                    order + ("d" if is_text else _TYPES[word])
                    for word in words[:-1]
                    if word != "list"
                ]
                elements[-1][2].append(_Property(words[-1], codes[-1], "".join(codes[:-1])))
        stream = io.BytesIO(body)
        blocks = {name: _read_element(stream, count, own) for name, count, own in elements}
        vertices = np.vstack(
            [np.empty((0, 3))]
            + [np.column_stack([block[axis] for axis in "xyz"]) for block in blocks["vertex"]]
        )
        faces = [
            block.get("vertex_indices", block.get("vertex_index", np.empty(0))).astype(np.intp)
            for block in blocks.get("face", ())
        ]
        return polygon_surface(ras_to_lps(vertices) if b"SPACE=RAS" in head else vertices, faces)


def _read_element(
    stream: io.BytesIO, count: int, properties: list[_Property]
) -> list[dict[str, Array]]:
    """An element's rows, in blocks whose lists are of equal lengths. Most have a single block."""
    if count < 1 or not properties:
        return []
    start = stream.tell()
    lengths, first = _read_row(stream, properties)
    stream.seek(start)
    data = stream.read(count * len(first))
    if len(data) == count * len(first):
        block = _block(data, properties, lengths)
        lists = [each.name for each in properties if each.length_code]
        if all(
            (block[f"{name} length"] == n).all() for name, n in zip(lists, lengths, strict=True)
        ):
            return [block]
    stream.seek(start)
    rows: dict[tuple[int, ...], bytearray] = defaultdict(bytearray)
    for _ in range(count if lengths else 0):
        own, row = _read_row(stream, properties)
        rows[own] += row
    if not rows:
        raise ValueError
    return [_block(bytes(data), properties, own) for own, data in rows.items()]


def _read_row(stream: io.BytesIO, properties: list[_Property]) -> tuple[tuple[int, ...], bytes]:
    """The lengths of the next row's lists, and its bytes."""
    lengths, row, expected = [], b"", 0
    for _, code, length_code in properties:
        length = 1
        if length_code:
            expected += (size := struct.calcsize(length_code))
            row += stream.read(size)
            if len(row) < expected:
                raise ValueError
            lengths.append(length := int(struct.unpack(length_code, row[-size:])[0]))
        expected += (size := length * struct.calcsize(code))
        row += stream.read(size)
        if length < 0 or len(row) < expected:
            raise ValueError
    return tuple(lengths), row


def _block(data: bytes, properties: list[_Property], lengths: tuple[int, ...]) -> dict[str, Array]:
    fields: list[tuple[str, str, tuple[int, ...]]] = []
    remaining = iter(lengths)
    for name, code, length_code in properties:
        if length_code:
            fields.append((f"{name} length", length_code, ()))
        fields.append((name, code, (next(remaining),) if length_code else ()))
    rows = np.frombuffer(data, fields)
    return {name: rows[name] for name, _, _ in fields}

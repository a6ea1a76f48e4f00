"""Surfaces, curves and bare points as STL, PLY, OBJ or VTK files that Slicer places correctly.

They are written directly, and VTK files in format 4.2, which tools built on any VTK release read.
VTK's own writers take longer to import than a cohort takes to write, and do not raise on a full
disk.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ...errors import InputError
from ...geometry.measures import area_vectors, shading_normals, unit, vertex_normals
from ...shapes import Array, Cells

MESH_FORMATS = ("stl", "ply", "obj", "vtk")

# Slicer's vtkMRMLModelStorageNode looks for SPACE=LPS in the title line or a comment.
_TITLE = "SSMCorrespondence SPACE=LPS"
_HEADER = f"# vtk DataFile Version 4.2\n{_TITLE}\nBINARY\nDATASET POLYDATA\n".encode()


def write_mesh(
    path: Path, points: Array, cells: Cells, arrays: Mapping[str, Array] | None = None
) -> None:
    """Write what `mesh_bytes` gives, making the folder if need be."""
    content = mesh_bytes(path, points, cells, arrays)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def mesh_bytes(
    path: Path, points: Array, cells: Cells, arrays: Mapping[str, Array] | None = None
) -> bytes:
    """(N, 3) LPS mm `points` in the format of the path's ending. Only .vtk holds the `arrays`."""
    ending = path.suffix.lower()[1:]
    possible = MESH_FORMATS if len(cells.triangles) else ("vtk",)
    if ending not in possible:
        cause = "Only a surface can be saved in this format."
        cause = cause if ending in MESH_FORMATS else "Its ending is not that of a mesh format."
        raise InputError(path, cause, f"End its name with .{' or .'.join(possible)}.")
    if ending == "vtk":
        return _vtk(points, cells, arrays or {})
    # These formats cannot tell structures apart, and a wall between two would not be watertight.
    used = np.unique(cells.outside) if len(cells.sides) else np.arange(len(points))
    encode = {"stl": _stl, "ply": _ply, "obj": _obj}[ending]
    return encode(points[used], used.searchsorted(cells.outside))


def _stl(points: Array, triangles: Array) -> bytes:
    facets = np.zeros(
        len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")]
    )
    facets["normal"], facets["corners"] = unit(area_vectors(points, triangles)), points[triangles]
    return _TITLE.ljust(80).encode() + len(facets).to_bytes(4, "little") + facets.tobytes()


def _ply(points: Array, triangles: Array) -> bytes:
    header = [
        *("ply", "format binary_little_endian 1.0", f"comment {_TITLE}"),
        f"element vertex {len(points)}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        *(f"element face {len(triangles)}", "property list uchar int vertex_indices"),
        "end_header\n",
    ]
    vertices = np.hstack([points, vertex_normals(points, triangles)]).astype("<f4")
    faces = np.empty(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, triangles
    return "\n".join(header).encode() + vertices.tobytes() + faces.tobytes()


def _obj(points: Array, triangles: Array) -> bytes:
    normals = vertex_normals(points, triangles)
    lines = [
        f"# {_TITLE}",
        *(f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in points.tolist()),
        *(f"vn {x:.5f} {y:.5f} {z:.5f}" for x, y, z in normals.tolist()),
        *(f"f {a}//{a} {b}//{b} {c}//{c}" for a, b, c in (triangles + 1).tolist()),
    ]
    return "\n".join([*lines, ""]).encode()


def _vtk(points: Array, cells: Cells, arrays: Mapping[str, Array]) -> bytes:
    """The first (N,) array becomes the active scalars, and the first (N, 3) one the active vectors.

    Structures are numbered from 1 in the point array `structure`, and named in the field data
    `structure_names`. A surface has normals, without which viewers draw it faceted.
    """
    named = bool(cells.names) and "structure" not in arrays
    blocks = [_HEADER, _names_block(cells.names) if named else b""]
    blocks.append(_block(f"POINTS {len(points)} float", points, ">f4"))
    joined = {"LINES": cells.lines, "POLYGONS": cells.triangles}
    joined = {kind: corners for kind, corners in joined.items() if len(corners)}
    for kind, corners in (joined or {"VERTICES": np.arange(len(points))[:, None]}).items():
        rows = np.insert(corners, 0, corners.shape[1], axis=1)
        blocks.append(_block(f"{kind} {len(rows)} {rows.size}", rows, ">i4"))
    if arrays or named or len(cells.triangles):
        blocks.append(f"POINT_DATA {len(points)}\n".encode())
        active = {1: "SCALARS {} float\nLOOKUP_TABLE default", 3: "VECTORS {} float"}
        for name, values in arrays.items():
            columns = np.reshape(values, (len(points), -1))
            width = columns.shape[1]
            heading = active.pop(width, f"FIELD FieldData 1\n{{}} {width} {len(points)} float")
            blocks.append(_block(heading.format(quote(name, safe="")), columns, ">f4"))
    if named:
        heading = f"FIELD FieldData 1\nstructure 1 {len(points)} int"
        blocks.append(_block(heading, cells.structures + 1, ">i4"))
    if len(cells.triangles):
        normals = shading_normals(points, cells)
        blocks.append(_block("NORMALS Normals float", normals, ">f4"))
    return b"".join(blocks)


def _names_block(names: Sequence[str]) -> bytes:
    """Each text follows its length, whose top bits 01 say that it takes four bytes."""
    texts = [name.encode(errors="replace") for name in names]
    body = b"".join((1 << 30 | len(text)).to_bytes(4, "big") + text for text in texts)
    return f"FIELD FieldData 1\nstructure_names 1 {len(names)} string\n".encode() + body + b"\n"


def _block(heading: str, values: Array, dtype: str) -> bytes:
    return f"{heading}\n".encode() + np.asarray(values, dtype).tobytes() + b"\n"

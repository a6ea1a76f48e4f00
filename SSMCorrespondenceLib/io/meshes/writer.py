"""Surfaces, curves and bare points as binary legacy VTK files that Slicer places correctly.

They are written directly in format 4.2, which tools built on any VTK release read. VTK's own
writer takes longer to import than a cohort takes to write, and does not raise on a full disk.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ...shapes import Array, Cells

# Slicer's vtkMRMLModelStorageNode looks for SPACE=LPS in the title line.
_HEADER = b"# vtk DataFile Version 4.2\nSSMCorrespondence SPACE=LPS\nBINARY\nDATASET POLYDATA\n"


def write_mesh(
    path: Path, points: Array, cells: Cells, arrays: Mapping[str, Array] | None = None
) -> None:
    """Write (N, 3) LPS mm `points` with (N,) or (N, C) `arrays`, making the folder if need be.

    The first (N,) array becomes the active scalars, and the first (N, 3) one the active vectors.
    Structures are numbered from 1 in the point array `structure`, and named in the field data
    `structure_names`.
    """
    arrays = arrays or {}
    named = bool(cells.names) and "structure" not in arrays
    blocks = [_HEADER, _names_block(cells.names) if named else b""]
    blocks.append(_block(f"POINTS {len(points)} float", points, ">f4"))
    joined = {"LINES": cells.lines, "POLYGONS": cells.triangles}
    joined = {kind: corners for kind, corners in joined.items() if len(corners)}
    for kind, corners in (joined or {"VERTICES": np.arange(len(points))[:, None]}).items():
        rows = np.insert(corners, 0, corners.shape[1], axis=1)
        blocks.append(_block(f"{kind} {len(rows)} {rows.size}", rows, ">i4"))
    if arrays or named:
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
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(blocks))


def _names_block(names: Sequence[str]) -> bytes:
    """Each text follows its length, whose top bits 01 say that it takes four bytes."""
    texts = [name.encode(errors="replace") for name in names]
    body = b"".join((1 << 30 | len(text)).to_bytes(4, "big") + text for text in texts)
    return f"FIELD FieldData 1\nstructure_names 1 {len(names)} string\n".encode() + body + b"\n"


def _block(heading: str, values: Array, dtype: str) -> bytes:
    return f"{heading}\n".encode() + np.asarray(values, dtype).tobytes() + b"\n"

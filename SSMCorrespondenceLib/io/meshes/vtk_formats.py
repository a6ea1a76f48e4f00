"""Mesh formats that VTK reads: its own legacy and XML files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkPoints, vtkStringOutputWindow, vtkVersion
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkGenericCell, vtkPolyData

from ...errors import InputError
from ...shapes import Array, Surface
from ..files import damaged, first_bytes, silence_native_errors
from ..formats import extension
from ..frames import ras_to_lps
from .vtk_cell_lists import check_cell_lists

MOST_ELEMENTS = 50_000_000
# VTK cannot read back the NaN that it writes as text, so it is given this number instead.
_STAND_IN = 3e38
_NOT_FINITE = re.compile(r"(?<!\S)[-+]?(?:nan|inf)\S*", re.I)
_READERS = {
    ".vtk": ("vtkIOLegacy", "vtkPolyDataReader"),
    ".vtk grid": ("vtkIOLegacy", "vtkUnstructuredGridReader"),
    ".vtp": ("vtkIOXML", "vtkXMLPolyDataReader"),
    ".vtu": ("vtkIOXML", "vtkXMLUnstructuredGridReader"),
}


def read_vtk_mesh(path: Path) -> Surface:
    """The surface in LPS. As in Slicer, a file is in LPS unless it is tagged SPACE=RAS."""
    kind = extension(path)
    if kind == ".vtk":
        kind = _legacy_kind(path)
    _check_counts(path)
    if kind.startswith(".vtk"):
        check_cell_lists(path)
    reader = _reader(kind)
    if _is_legacy_text(path, kind):
        reader.ReadFromInputStringOn()
        reader.SetInputString(_text_geometry(path))
    else:
        reader.SetFileName(str(path))
    with _no_errors(path):
        reader.Update()
    mesh = reader.GetOutput()
    in_ras = _is_ras(reader, kind)
    if not mesh.IsA("vtkPolyData") and mesh.GetNumberOfPoints():
        _check_cells(path, mesh, mesh.GetCells())
        _check_cell_types(path, mesh)
        mesh = _outer_faces(mesh)
    if not mesh.GetNumberOfPoints():
        return Surface(np.empty((0, 3)), np.empty((0, 3)))
    _check_cells(path, mesh, mesh.GetPolys(), mesh.GetStrips())
    vertices = vtk_to_numpy(mesh.GetPoints().GetData()).astype(float)
    vertices[np.abs(vertices) > _STAND_IN / 2] = np.nan
    return Surface(ras_to_lps(vertices) if in_ras else vertices, _triangles(mesh))


def read_with_point_data(path: Path) -> Any:
    """VTK's own data set for a .vtk or .vtp file that `read_vtk_mesh` has accepted."""
    kind = _legacy_kind(path) if extension(path) == ".vtk" else ".vtp"
    reader = _reader(kind)
    if _is_legacy_text(path, kind):
        reader.ReadFromInputStringOn()
        reader.SetInputString(_with_stand_ins(path.read_text("utf-8", "ignore")))
    else:
        reader.SetFileName(str(path))
    if kind != ".vtp":
        reader.ReadAllScalarsOn()
    with _no_errors(path):
        reader.Update()
    return reader.GetOutput()


def _is_legacy_text(path: Path, kind: str) -> bool:
    return kind.startswith(".vtk") and bool(re.search(rb"(?mi)^ASCII", first_bytes(path, 512)))


def _reader(kind: str) -> Any:
    module, name = _READERS[kind]
    return getattr(import_module(f"vtkmodules.{module}"), name)()


def triangulate_polygons(vertices: Array, faces: Sequence[Array]) -> Array:
    """(T, 3) triangles from blocks (F, corners) of polygons."""
    sizes = np.concatenate([np.full(len(block), block.shape[1]) for block in faces])
    corners = np.concatenate([block.ravel() for block in faces])
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    points, polygons, mesh = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(np.ascontiguousarray(vertices), deep=True))
    polygons.SetData(
        *(numpy_to_vtk(part.astype(np.int64), deep=True) for part in (offsets, corners))
    )
    mesh.SetPoints(points)
    mesh.SetPolys(polygons)
    return _triangles(mesh)


def _legacy_kind(path: Path) -> str:
    found = re.search(rb"[\r\n]\s*DATASET\s+(\w+)", first_bytes(path, 2048), re.I)
    dataset = found[1].decode().upper() if found else ""
    if dataset in ("STRUCTURED_POINTS", "STRUCTURED_GRID", "RECTILINEAR_GRID"):
        cause = "It holds a grid of voxels, not a mesh."
        raise InputError(path, cause, "Save it as .nrrd or .nii.gz.")
    return ".vtk grid" if dataset == "UNSTRUCTURED_GRID" else ".vtk"


def _check_counts(path: Path) -> None:
    """Refuse huge counts in a header. VTK allocates for them, and aborts if it cannot."""
    counts = rb'(?:\nPOINTS |NumberOf(?:Points|Cells|Polys|Strips|Lines|Verts)=")(\d{1,30})'
    if (count := max(map(int, re.findall(counts, first_bytes(path))), default=0)) > MOST_ELEMENTS:
        cause = f"It has {count:,} vertices or faces, and the limit is {MOST_ELEMENTS:,}."
        raise InputError(path, cause, "Save it with fewer points.")


def _text_geometry(path: Path) -> str:
    """A text file up to its point and cell data. Those may hold NaN, which VTK cannot read."""
    text = path.read_text("ascii", "ignore")
    geometry = text.partition("\nPOINT_DATA")[0].partition("\nCELL_DATA")[0] + "\n"
    return _with_stand_ins(geometry)


def _with_stand_ins(text: str) -> str:
    """The text of a legacy file, with a huge number for each coordinate that is not finite."""
    head, keyword, rest = text.partition("\nPOINTS")
    points = re.split(r"\n(?=METADATA|POINT_DATA|CELL_DATA)", rest, maxsplit=1)[0]
    if "nan" not in (lower := points.lower()) and "inf" not in lower:
        return text
    return head + keyword + _NOT_FINITE.sub(str(_STAND_IN), points) + rest[len(points) :]


@contextmanager
def _no_errors(path: Path) -> Iterator[None]:
    """VTK's readers report a bad file to the output window, and return what they have so far."""
    with silence_native_errors():
        window, previous = vtkStringOutputWindow(), vtkOutputWindow.GetInstance()
        vtkOutputWindow.SetInstance(window)
        try:
            yield
        finally:
            vtkOutputWindow.SetInstance(previous)
    report = str(window.GetOutput()).replace(str(path), "")
    # Other warnings are harmless, such as that about a newer version of the format.
    if re.search("error|premature|unexpected EOF", report, re.I):
        raise damaged(path)


def _is_ras(reader: Any, kind: str) -> bool:
    if kind in (".vtp", ".vtu"):
        tag = reader.GetOutput().GetFieldData().GetAbstractArray("SPACE")
        usable = tag is not None and tag.IsA("vtkStringArray") and tag.GetNumberOfValues()
        return bool(usable) and "RAS" in str(tag.GetValue(0))
    return "SPACE=RAS" in str(reader.GetHeader())


def _check_cells(path: Path, mesh: Any, *cell_arrays: Any) -> None:
    """VTK's filters trust the vertex numbers, and would crash on a wrong one."""
    for cells in filter(None, cell_arrays):
        corners = vtk_to_numpy(cells.GetConnectivityArray())
        inside = not len(corners) or 0 <= corners.min() <= corners.max() < mesh.GetNumberOfPoints()
        if not inside or not cells.IsValid():
            raise damaged(path, "some faces use vertices that it does not have")


def _check_cell_types(path: Path, grid: Any) -> None:
    """VTK's filters also trust that a cell has the vertices of its type, such as 8 for a box."""
    if not (cells := grid.GetCells()) or not cells.GetNumberOfCells():
        return
    sizes = np.diff(vtk_to_numpy(cells.GetOffsetsArray()))
    # Before VTK 9.6, the array has a method of its own.
    is_old = (vtkVersion.GetVTKMajorVersion(), vtkVersion.GetVTKMinorVersion()) < (9, 6)
    types = grid.GetCellTypesArray() if is_old else grid.GetCellTypes()
    if types is None or len(types := vtk_to_numpy(types)) != len(sizes):
        raise damaged(path, "it does not give each cell a type")
    for kind in np.unique(types).tolist():
        cell = vtkGenericCell.InstantiateCell(kind)
        if cell is None or sizes[types == kind].min() < cell.GetNumberOfPoints():
            raise damaged(path, "some cells do not have the vertices that their type needs")


def _outer_faces(grid: Any) -> Any:
    from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

    outside = vtkDataSetSurfaceFilter()
    outside.SetInputData(grid)
    outside.Update()
    return outside.GetOutput()


def _triangles(mesh: Any) -> Array:
    if mesh.GetNumberOfStrips() or mesh.GetPolys().IsHomogeneous() not in (0, 3):
        from vtkmodules.vtkFiltersCore import vtkTriangleFilter

        splitter = vtkTriangleFilter()
        splitter.SetInputData(mesh)
        splitter.Update()
        mesh = splitter.GetOutput()
    # The filter passes on faces with fewer than three corners.
    sizes = np.diff(vtk_to_numpy(mesh.GetPolys().GetOffsetsArray()))
    corners = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray())
    return corners[np.repeat(sizes == 3, sizes)].reshape(-1, 3)

"""Points and cells as VTK's polygonal data, in memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...geometry.measures import shading_normals
from ...shapes import Array, Cells

if TYPE_CHECKING:
    from vtkmodules.vtkCommonCore import vtkDataArray
    from vtkmodules.vtkCommonDataModel import vtkPolyData


def to_polydata(
    points: Array, cells: Cells, arrays: Mapping[str, Array] | None = None
) -> vtkPolyData:
    """A copy of (N, 3) `points`, in the frame that they are in, with (N,) or (N, C) `arrays`.

    It has normals, and any structures, as a file from `write_mesh` does.
    """
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonCore import VTK_ID_TYPE, vtkPoints, vtkStringArray
    from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

    def named(name: str, values: Array) -> vtkDataArray:
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        return array

    def joining(corners: Array) -> vtkCellArray:
        joined = vtkCellArray()
        joined.SetData(corners.shape[1], numpy_to_vtk(corners.ravel(), True, VTK_ID_TYPE))
        return joined

    mesh, positions = vtkPolyData(), vtkPoints()
    positions.SetData(named("Points", points))
    mesh.SetPoints(positions)
    if len(cells.triangles):
        mesh.SetPolys(joining(cells.triangles))
        mesh.GetPointData().SetNormals(named("Normals", shading_normals(points, cells)))
    if len(cells.lines):
        mesh.SetLines(joining(cells.lines))
    if not mesh.GetNumberOfCells():
        mesh.SetVerts(joining(np.arange(len(points))[:, None]))
    if cells.names:
        mesh.GetPointData().AddArray(named("structure", cells.structures + 1))
        names = vtkStringArray()
        names.SetName("structure_names")
        for name in cells.names:
            names.InsertNextValue(name)
        mesh.GetFieldData().AddArray(names)
    for name, values in (arrays or {}).items():
        mesh.GetPointData().AddArray(named(name, values))
    return mesh

"""Arrays in LPS, drawn as model and markups nodes in RAS."""

from collections.abc import Mapping, Sequence

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import VTK_ID_TYPE, vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkGlyph3D
from vtkmodules.vtkFiltersSources import vtkArrowSource

from SSMCorrespondenceLib.viewing import Array, Cells, lps_to_ras, vertex_normals

from ..hints import Node
from .folder import Folder

Colour = tuple[float, float, float]
INK: Colour = (0.1, 0.1, 0.15)
BONE: Colour = (0.93, 0.89, 0.8)
WHITE: Colour = (1.0, 1.0, 1.0)

# In Slicer's text scale, at which 1 lets about this many letters fit across a square view.
_SMALLEST_TEXT, _LARGEST_TEXT, _TEXT_ACROSS_VIEW = 1.5, 4.0, 190


def shapesMesh(
    shapes: Array, cells: Cells, pointData: Mapping[str, Array] | None = None
) -> vtkPolyData:
    """One mesh of (S, N, 3) shapes that share `cells`, with named (S * N, ...) point arrays."""
    count, size = shapes.shape[:2]
    points = lps_to_ras(shapes.reshape(-1, 3))

    def repeated(corners: Array) -> Array:
        return (corners + size * np.arange(count)[:, None, None]).reshape(-1, corners.shape[1])

    mesh = _cloud(points)
    if len(cells.triangles):
        triangles = repeated(cells.triangles)
        mesh.SetPolys(_cellArray(triangles))
        mesh.GetPointData().SetNormals(_array("Normals", vertex_normals(points, triangles)))
    if len(cells.lines):
        mesh.SetLines(_cellArray(repeated(cells.lines)))
    if not mesh.GetNumberOfCells():
        mesh.SetVerts(_cellArray(repeated(np.arange(size)[:, None])))
    if cells.names:
        mesh.GetPointData().AddArray(_array("structure", np.tile(cells.structures + 1, count)))
        names = vtkStringArray()
        names.SetName("structure_names")
        for name in cells.names:
            names.InsertNextValue(name)
        mesh.GetFieldData().AddArray(names)
    for name, values in (pointData or {}).items():
        mesh.GetPointData().AddArray(_array(name, values))
    return mesh


def arrowsMesh(tails: Array, vectors: Array) -> vtkPolyData:
    """(A, 3) arrows at their true length."""
    cloud = _cloud(lps_to_ras(tails))
    cloud.GetPointData().SetVectors(_array("Vectors", lps_to_ras(vectors)))
    arrow = vtkArrowSource()
    glyphs = vtkGlyph3D()
    glyphs.SetInputData(cloud)
    glyphs.SetSourceConnection(arrow.GetOutputPort())
    glyphs.SetScaleModeToScaleByVector()
    glyphs.Update()
    mesh = vtkPolyData()
    mesh.CopyStructure(glyphs.GetOutput())
    return mesh


def showMesh(results: Folder, role: str, name: str, mesh: vtkPolyData, colour: Colour) -> Node:
    """Show `mesh` in the model node of this role. The user's display settings are kept."""
    node = results.node(role, "vtkMRMLModelNode", name)
    node.SetAndObservePolyData(mesh)
    if not node.GetDisplayNode():
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetColor(*colour)
        display.SetAmbient(0.15)
        display.SetDiffuse(0.85)
        display.SetLighting(mesh.GetNumberOfPolys() > 0)
        display.SetLineWidth(4)
        display.SetPointSize(6)
    node.GetDisplayNode().SetVisibility(True)
    return node


def showCaptions(
    results: Folder, role: str, name: str, places: Array, texts: Sequence[str]
) -> None:
    """Write `texts` at (S, 3) places."""
    node = results.node(role, "vtkMRMLMarkupsFiducialNode", name)
    node.CreateDefaultDisplayNodes()
    with slicer.util.NodeModify(node):
        node.RemoveAllControlPoints()
        for place, text in zip(lps_to_ras(places), texts, strict=True):
            node.AddControlPoint(place.tolist(), text)
        node.SetLocked(True)
    display = node.GetDisplayNode()
    display.SetGlyphScale(0.01)
    display.SetTextScale(_textScale(places, texts))
    display.SetSelectedColor(*INK)
    display.SetVisibility2D(False)
    display.GetTextProperty().ShadowOff()


def _textScale(places: Array, texts: Sequence[str]) -> float:
    """The largest text at which the captions do not overlap, but never too small to read."""
    if len(places) < 2:
        return _LARGEST_TEXT
    gap = np.linalg.norm(places[1] - places[0])
    shareOfView = gap / (np.ptp(places, axis=0).max() + gap)
    fitting = _TEXT_ACROSS_VIEW * shareOfView / max(map(len, texts))
    return float(np.clip(fitting, _SMALLEST_TEXT, _LARGEST_TEXT))


def _cloud(points: Array) -> vtkPolyData:
    positions = vtkPoints()
    positions.SetData(_array("Points", points))
    cloud = vtkPolyData()
    cloud.SetPoints(positions)
    return cloud


def _cellArray(corners: Array) -> vtkCellArray:
    cells = vtkCellArray()
    cells.SetData(corners.shape[1], numpy_to_vtk(corners.ravel(), True, VTK_ID_TYPE))
    return cells


def _array(name: str, values: Array) -> Node:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    return array

"""Arrays in LPS, drawn as model and markups nodes in RAS."""

from collections.abc import Mapping, Sequence

import numpy as np
import slicer
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersCore import vtkGlyph3D
from vtkmodules.vtkFiltersSources import vtkArrowSource

from SSMCorrespondenceLib.viewing import Array, Cells, lps_to_ras, to_polydata

from ..hints import Node
from .folder import Folder

Colour = tuple[float, float, float]
INK: Colour = (0.1, 0.1, 0.15)
BONE: Colour = (0.93, 0.89, 0.8)
WHITE: Colour = (1.0, 1.0, 1.0)

# In Slicer's text scale, at which 1 lets about this many letters fit across a square view.
_SMALLEST_TEXT, _LARGEST_TEXT, _TEXT_ACROSS_VIEW = 1.5, 4.0, 170


def shapesMesh(
    shapes: Array, cells: Cells, pointData: Mapping[str, Array] | None = None
) -> vtkPolyData:
    """One mesh of (S, N, 3) shapes that share `cells`, with named (S * N, ...) point arrays."""
    count, size = shapes.shape[:2]
    points = lps_to_ras(shapes.reshape(-1, 3))

    def repeated(corners: Array) -> Array:
        return (corners + size * np.arange(count)[:, None, None]).reshape(-1, corners.shape[1])

    joins = repeated(cells.triangles), repeated(cells.lines)
    every = Cells(
        *joins, np.tile(cells.structures, count), cells.names, np.tile(cells.sides, (count, 1))
    )
    return to_polydata(points, every, pointData)


def arrowsMesh(tails: Array, vectors: Array) -> vtkPolyData:
    """(A, 3) arrows at their true length."""
    cloud = to_polydata(lps_to_ras(tails), Cells(), {"Vectors": lps_to_ras(vectors)})
    cloud.GetPointData().SetActiveVectors("Vectors")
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
) -> Node:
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
    return node


def _textScale(places: Array, texts: Sequence[str]) -> float:
    """The largest text at which the captions do not overlap, but never too small to read."""
    if len(places) < 2:
        return _LARGEST_TEXT
    gap = np.linalg.norm(places[1] - places[0])
    shareOfView = gap / (np.ptp(places, axis=0).max() + gap)
    fitting = _TEXT_ACROSS_VIEW * shareOfView / max(map(len, texts))
    return float(np.clip(fitting, _SMALLEST_TEXT, _LARGEST_TEXT))

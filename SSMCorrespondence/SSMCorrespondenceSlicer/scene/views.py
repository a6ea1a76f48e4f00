"""Layouts, the camera and the slice views, set through their MRML nodes."""

import math

import slicer

from SSMCorrespondenceLib.viewing import Array, Viewpoint, lps_to_ras

from .. import desktop
from ..hints import Node

_Layout = slicer.vtkMRMLLayoutNode
_MARGIN = 1.15


def show3D(viewpoint: Viewpoint, points: Array) -> None:
    """Give the window to the 3D view, with (..., 3) points filling it."""
    _arrange(_Layout.SlicerLayoutOneUp3DView)
    _frame(viewpoint, points)


def showSlices(points: Array, image: Node | None, labels: Node | None) -> None:
    """Three slices through (N, 3) points, beside the 3D view."""
    _arrange(_Layout.SlicerLayoutFourUpView)
    viewpoint = Viewpoint.facing(points)
    _frame(viewpoint, points)
    centre, size = viewpoint.bounds(points)
    for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
        layers.SetBackgroundVolumeID(image and image.GetID())
        layers.SetLabelVolumeID(labels and labels.GetID())
        layers.SetLabelOpacity(0.4)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        width, height, depth = view.GetFieldOfView()
        zoom = size.max() * _MARGIN**2 / min(width, height)
        view.SetFieldOfView(width * zoom, height * zoom, depth)
        view.JumpSliceByCentering(*lps_to_ras(centre))


def showFigures(table: Node, chart: Node | None = None) -> None:
    """Give the window to the chart, or if there is none, show the table under the 3D view."""
    _arrange(_Layout.SlicerLayoutOneUpPlotView if chart else _Layout.SlicerLayout3DTableView)
    application = desktop.applicationLogic()
    application.GetSelectionNode().SetActivePlotChartID(chart and chart.GetID())
    application.GetSelectionNode().SetActiveTableID(table.GetID())
    application.PropagatePlotChartSelection()
    application.PropagateTableSelection()


def plotFillsWindow() -> bool:
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    return bool(layout) and layout.GetViewArrangement() == _Layout.SlicerLayoutOneUpPlotView


def _arrange(arrangement: int) -> None:
    # A batch run has no layout.
    if layout := slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode"):
        layout.SetViewArrangement(arrangement)


def _frame(viewpoint: Viewpoint, points: Array) -> None:
    view = slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")
    cameras = desktop.applicationLogic().GetModuleLogic("Cameras")
    camera = view and cameras.GetViewActiveCameraNode(view)
    if not camera:
        return
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    centre, (width, height, depth) = viewpoint.bounds(points)
    half = max(width, height) / 2 * _MARGIN
    distance = half / math.tan(math.radians(camera.GetViewAngle() / 2)) + depth / 2
    with slicer.util.NodeModify(camera):
        camera.SetFocalPoint(*lps_to_ras(centre))
        camera.SetPosition(*lps_to_ras(centre + viewpoint.towards_viewer * distance))
        camera.SetViewUp(*lps_to_ras(viewpoint.up))
        camera.SetParallelScale(half)
    camera.ResetClippingRange()

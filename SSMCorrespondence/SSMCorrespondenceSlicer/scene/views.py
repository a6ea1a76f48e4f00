"""Layouts, the camera and the slice views, set through their MRML nodes."""

import math
from typing import Any

import numpy as np
import slicer

from SSMCorrespondenceLib.viewing import Array, Viewpoint, lps_to_ras, ras_to_lps

from .. import desktop
from ..hints import Node

_Layout = slicer.vtkMRMLLayoutNode
_WITHOUT_3D = (
    _Layout.SlicerLayoutOneUpPlotView,
    _Layout.SlicerLayoutOneUpRedSliceView,
    _Layout.SlicerLayoutOneUpYellowSliceView,
    _Layout.SlicerLayoutOneUpGreenSliceView,
)
_MARGIN = 1.15

_borrowed: dict[tuple[Node, str], tuple[Any, Any]] = {}
"""By node and property: the value that the user had, and the one that the module gave it."""


def show3D(viewpoint: Viewpoint, points: Array) -> None:
    """Give the window to the 3D view, with (..., 3) points filling it."""
    _arrange(_Layout.SlicerLayoutOneUp3DView)
    _frame(viewpoint, points)


def showSlices(
    points: Array, image: Node | None, labels: Node | None, through: Array | None = None
) -> None:
    """Three slices of (N, 3) points beside the 3D view, `through` a (3,) place or their centre."""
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
        if through is not None:
            view.JumpSliceByOffsetting(*lps_to_ras(through))


def showInSlices(node: Node, image: Node, labels: Node | None = None) -> None:
    """Slices of a node on an image."""
    node.GetRASBounds(bounds := [0.0] * 6)
    if bounds[0] > bounds[1]:
        image.GetRASBounds(bounds)
    corners = ras_to_lps(np.reshape(bounds, (3, 2)).T)
    offsets = {e: e.GetSliceOffset() for e in slicer.util.getNodesByClass("vtkMRMLSliceNode")}
    showSlices(corners, image, labels)
    # A slice that passed through the node, as through a fault that was pointed out, stays there.
    for view, offset in offsets.items():
        normal = [view.GetSliceToRAS().GetElement(row, 2) for row in range(3)]
        low, high = sorted(lps_to_ras(corners) @ normal)
        if low < offset < high:
            view.SetSliceOffset(offset)


def handBack() -> None:
    """Restore the user's layout, box and axis labels, unless they have changed them since."""
    for (node, name), (theirs, ours) in _borrowed.items():
        if getattr(node, f"Get{name}")() == ours:
            getattr(node, f"Set{name}")(theirs)
    _borrowed.clear()


def showFigures(table: Node, chart: Node | None = None) -> None:
    """Give the window to the chart, or if there is none, show the table under the 3D view."""
    _arrange(_Layout.SlicerLayoutOneUpPlotView if chart else _Layout.SlicerLayout3DTableView)
    application = desktop.applicationLogic()
    application.GetSelectionNode().SetActivePlotChartID(chart and chart.GetID())
    application.GetSelectionNode().SetActiveTableID(table.GetID())
    application.PropagatePlotChartSelection()
    application.PropagateTableSelection()


def threeDIsHidden() -> bool:
    """Whether a plot or a slice fills the window."""
    layout = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    if layout and layout.GetNumberOfMaximizedViewNodes():
        return not layout.GetMaximizedViewNode(0).IsA("vtkMRMLViewNode")
    return bool(layout) and layout.GetViewArrangement() in _WITHOUT_3D


def _arrange(arrangement: int) -> None:
    # A batch run has no layout.
    if layout := slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode"):
        # A maximised view would stay in front of any layout.
        layout.RemoveAllMaximizedViewNodes()
        _borrow(layout, "ViewArrangement", arrangement)


def _borrow(node: Node, name: str, value: Any) -> None:
    current = getattr(node, f"Get{name}")()
    theirs, ours = _borrowed.get((node, name), (current, current))
    _borrowed[node, name] = theirs if current == ours else current, value
    getattr(node, f"Set{name}")(value)


def _frame(viewpoint: Viewpoint, points: Array) -> None:
    view = slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")
    cameras = desktop.applicationLogic().GetModuleLogic("Cameras")
    camera = view and cameras.GetViewActiveCameraNode(view)
    if not camera:
        return
    _borrow(view, "BoxVisible", False)
    _borrow(view, "AxisLabelsVisible", False)
    centre, (width, height, depth) = viewpoint.bounds(points)
    half = max(width, height) / 2 * _MARGIN
    distance = half / math.tan(math.radians(camera.GetViewAngle() / 2)) + depth / 2
    with slicer.util.NodeModify(camera):
        camera.SetFocalPoint(*lps_to_ras(centre))
        camera.SetPosition(*lps_to_ras(centre + viewpoint.towards_viewer * distance))
        camera.SetViewUp(*lps_to_ras(viewpoint.up))
        camera.SetParallelScale(half)
    camera.ResetClippingRange()

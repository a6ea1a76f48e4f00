"""New marks for the user to place or paint, which remember the shape that they were made on."""

import zlib
from collections.abc import Sequence

import numpy as np
import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, ShapeModel
from SSMCorrespondenceLib.viewing import Array, lps_to_ras

from .. import desktop
from ..hints import Node
from .candidates import candidates

MEAN, POINTS, PATCH = "mean", "points", "patch"
MARKUPS = {
    POINTS: "vtkMRMLMarkupsFiducialNode",
    "line": "vtkMRMLMarkupsLineNode",
    "angle": "vtkMRMLMarkupsAngleNode",
    "plane": "vtkMRMLMarkupsPlaneNode",
    "curve": "vtkMRMLMarkupsClosedCurveNode",
}
_MADE_ON = "SSMCorrespondence.MadeOn"
# Voxels along the longest side of the grid that a patch is painted on, and round the shape.
_GRID, _MARGIN = 160, 8


def place(model: ShapeModel, kind: str, source: str) -> Node:
    """A markups node that takes the next clicks in a view.

    A subject's point list is named after it, and lists the labels of the first such list, unplaced.
    """
    named = kind == POINTS and source != MEAN
    earlier = markedSubjects(model) if named else {}
    markups = desktop.applicationLogic().GetModuleLogic("Markups")
    if not (node := earlier.get(source)):
        name = source if named else slicer.mrmlScene.GenerateUniqueName(kind)
        node = markups.AddNewMarkupsNode(MARKUPS[kind], name)
        node.SetAttribute(_MADE_ON, _fingerprint(model, source))
        # A line or a curve passes partly beneath the surface.
        node.GetDisplayNode().SetOccludedVisibility(kind not in (POINTS, "plane"))
        if named:
            node.SetControlPointLabelFormat("F-%d")
        for first in list(earlier.values())[:1]:
            for number in range(first.GetNumberOfControlPoints()):
                node.AddControlPoint([0, 0, 0], first.GetNthControlPointLabel(number))
                node.UnsetNthControlPointPosition(number)
    showOnly(model, source)
    markups.SetActiveList(node)
    interaction = desktop.applicationLogic().GetInteractionNode()
    interaction.SetPlaceModePersistence(kind == POINTS)
    interaction.SetCurrentInteractionMode(interaction.Place)
    return node


def patch(model: ShapeModel, source: str, points: Array) -> tuple[Node, Node]:
    """An empty segmentation round (N, 3) points, and the blank volume that its editor needs."""
    low, high = (each(lps_to_ras(points), 0) for each in (np.min, np.max))
    spacing = (high - low).max() / _GRID
    toRas = np.diag([spacing, spacing, spacing, 1])
    toRas[:3, 3] = low - _MARGIN * spacing
    blank = np.zeros(((high - low) / spacing).astype(int)[::-1] + 2 * _MARGIN, np.uint8)
    name = slicer.mrmlScene.GenerateUniqueName(PATCH)
    grid = slicer.util.addVolumeFromArray(blank, toRas, _("{name} grid").format(name=name))
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    node.SetReferenceImageGeometryParameterFromVolumeNode(grid)
    node.GetSegmentation().AddEmptySegment("", PATCH)
    node.CreateClosedSurfaceRepresentation()
    node.SetAttribute(_MADE_ON, _fingerprint(model, source))
    return node, grid


def markedSubjects(model: ShapeModel) -> dict[str, Node]:
    """The point lists that have the names of subjects."""
    names = set(model.names)
    return {e.GetName(): e for e in candidates(MARKUPS[POINTS]) if e.GetName() in names}


def showOnly(model: ShapeModel, source: str | None) -> None:
    """Show the marks that were made here on this shape, and hide the others."""
    wanted = source and _fingerprint(model, source)
    for node in candidates("vtkMRMLDisplayableNode"):
        if madeOn := node.GetAttribute(_MADE_ON):
            node.SetDisplayVisibility(madeOn == wanted)


def sourceOf(model: ShapeModel, nodes: Sequence[Node]) -> str | None:
    """The subject or the mean that the marks remember, if any.

    A point list with a subject's name does not count, since the library goes by that name.
    """
    known = {_fingerprint(model, each): each for each in (MEAN, *model.names)}
    own = {e: e.GetAttribute(_MADE_ON) for e in nodes if e.GetName() not in model.names}
    found = {node: known.get(madeOn) for node, madeOn in own.items() if madeOn}
    remedy = _("Draw it again, or say which shape it lies on with --from.")
    for node, source in found.items():
        if source is None:
            raise InputError(node.GetName(), _("It was drawn on another model."), remedy)
        if source != next(iter(found.values())):
            cause = _("It was drawn on another shape than the other marks.")
            raise InputError(node.GetName(), cause, remedy)
    return next(iter(found.values()), None)


def _fingerprint(model: ShapeModel, source: str) -> str:
    """A subject stays where it is, but the mean moves with each build."""
    return f"{MEAN}:{zlib.crc32(model.mean.round(2).tobytes())}" if source == MEAN else source

"""Nodes to files and back, by Slicer's own storage nodes.

No storage node stays attached, so saving the scene can never write over a user's file.
"""

import csv
import tempfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkCommonTransforms import vtkGeneralTransform

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import formats

from .. import desktop
from ..hints import Node
from .folder import keepingActiveMarkup, removeNode
from .segmentchoice import chosenSegments, segmentsOf

_Converter = slicer.vtkSegmentationConverter
_GRID = _Converter.GetReferenceImageGeometryParameterName()
_VOLUME = "vtkMRMLVolumeArchetypeStorageNode"
UNIT = "SSMCorrespondence.Unit"
"""The attribute of a segmentation that is not in mm, which is all that Slicer itself knows."""
_FORMATS = {
    "vtkMRMLSegmentationNode": ("vtkMRMLSegmentationStorageNode", ".seg.nrrd"),
    "vtkMRMLLabelMapVolumeNode": (_VOLUME, ".nrrd"),
    "vtkMRMLScalarVolumeNode": (_VOLUME, ".nrrd"),
    "vtkMRMLModelNode": ("vtkMRMLModelStorageNode", ".vtp"),
    "vtkMRMLMarkupsPlaneNode": ("vtkMRMLMarkupsPlaneJsonStorageNode", ".mrk.json"),
    "vtkMRMLMarkupsNode": ("vtkMRMLMarkupsJsonStorageNode", ".mrk.json"),
}


def exportNode(node: Node, stem: Path, segments: Collection[str] | None = None) -> Path:
    """Write `node` as it is seen, parent transforms applied, to `stem` plus a fitting suffix.

    `segments` are the IDs of a segmentation's segments to write, in place of its visible ones.
    """
    path = stem.with_name(stem.name + _format(node)[1])
    if _isEmpty(node):
        # Slicer would write nothing. This way it is reported, or skipped, like any bad file.
        path.touch()
    else:
        _write(node, path, chosenSegments(node) if segments is None else segments)
        if unit := node.GetAttribute(UNIT):
            field = f'space units: "{unit}" "{unit}" "{unit}"'
            path.write_bytes(path.read_bytes().replace(b"\n\n", f"\n{field}\n\n".encode(), 1))
    return path


def exportTable(node: Node, stem: Path) -> Path:
    """Write a table node as CSV."""
    columns, path = range(node.GetNumberOfColumns()), stem.with_name(stem.name + ".csv")
    rows = ([node.GetCellText(r, c) for c in columns] for r in range(node.GetNumberOfRows()))
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(
            [map(node.GetColumnName, columns), *rows]
        )
    return path


def nodeBytes(node: Node, suffix: str) -> bytes:
    """The content of a file of this kind that holds `node` as it is seen."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "node" + suffix)
        _write(node, path)
        return path.read_bytes()


def _write(node: Node, path: Path, segments: Collection[str] = ()) -> None:
    """Write a copy of `node` in world coordinates, in the format of the path's suffix."""
    scene = slicer.vtkMRMLScene()
    scene.AddNode(slicer.vtkMRMLSelectionNode())  # Markups look there for their unit.
    copy = scene.AddNode(node.CreateNodeInstance())
    copy.CopyContent(node)
    copy.SetName(node.GetName())
    if copy.IsA("vtkMRMLSegmentationNode"):
        for key in (key for key in segmentsOf(copy) if key not in segments):
            copy.GetSegmentation().RemoveSegment(key)
        fromSurface = not copy.GetSegmentation().IsSourceRepresentationImageData()
        _makeLabelsTheSource(copy.GetSegmentation())
        hasScan = node.GetNodeReference(node.GetReferenceImageGeometryReferenceRole())
        hasBorder = hasScan or not (fromSurface or _fillsItsGrid(copy.GetSegmentation()))
    parent = node.GetParentTransformNode()
    if parent and parent.IsTransformToWorldLinear():
        parent.GetMatrixTransformToWorld(matrix := vtkMatrix4x4())
        copy.ApplyTransformMatrix(matrix)
    elif parent:
        parent.GetTransformToWorld(warp := vtkGeneralTransform())
        copy.ApplyTransform(warp)
    storage = scene.AddNode(getattr(slicer, _format(node)[0])())
    storage.SetFileName(str(path))
    if copy.IsA("vtkMRMLSegmentationNode"):
        storage.SetCropToMinimumExtent(True)
        if not hasBorder:
            _widenGrid(copy.GetSegmentation())
    if storage.IsA(_VOLUME) and not copy.IsA("vtkMRMLLabelMapVolumeNode"):
        storage.SetUseCompression(False)  # Compressing a scan would hold the window for seconds.
    if not (storage.WriteData(copy) and path.exists()):
        cause = _("Slicer could not write it. {details}")
        details = storage.GetUserMessages().GetAllMessagesAsString().strip()
        remedy = _("Check that {folder} has room and can be written.")
        raise InputError(
            node.GetName(), cause.format(details=details).strip(), remedy.format(folder=path.parent)
        )


def readNode(path: Path) -> Node | None:
    """A new node with a file's markups, VTK mesh or segmentation, or None for any other file."""
    ending, node = formats.extension(path), None
    if not path.is_file():
        return None
    if ending == ".mrk.json":
        node = _readMarkups(path)
    elif ending in formats.VTK_MESHES:
        node = _read(path, "vtkMRMLModelNode")
    elif ending.startswith(".seg."):
        node = _read(path, "vtkMRMLSegmentationNode")
    if node:
        node.SetName(path.name)
        node.CreateDefaultDisplayNodes()
    return node


def _read(path: Path, kind: str) -> Node | None:
    storage = getattr(slicer, _FORMATS[kind][0])()
    node = slicer.mrmlScene.AddNewNodeByClass(kind)
    storage.SetFileName(str(path))
    if storage.ReadData(node):
        return node
    removeNode(node)
    return None


def _readMarkups(path: Path) -> Node | None:
    with keepingActiveMarkup():
        identifier = desktop.applicationLogic().GetModuleLogic("Markups").LoadMarkups(str(path))
    node = identifier and slicer.mrmlScene.GetNodeByID(identifier)
    if node:
        slicer.mrmlScene.RemoveNode(node.GetStorageNode())
    return node


def _format(node: Node) -> tuple[str, str]:
    """The class of its storage node, and its suffix."""
    for kind, found in _FORMATS.items():
        if node.IsA(kind):
            return found
    cause = _("A node of the kind {kind} cannot be an input.").format(kind=node.GetNodeTagName())
    raise InputError(node.GetName(), cause, _("Give a segmentation, label map, model or curve."))


def _isEmpty(node: Node) -> bool:
    node.GetBounds(bounds := [0.0] * 6)
    return bounds[0] > bounds[1]


def _makeLabelsTheSource(segmentation: Node) -> None:
    """Only label maps go in a .seg.nrrd; segments made from models start as surfaces."""
    labels = _Converter.GetBinaryLabelmapRepresentationName()
    segmentation.CreateRepresentation(labels)
    segmentation.SetSourceRepresentationName(labels)


def _fillsItsGrid(segmentation: Node) -> bool:
    """Whether its grid is missing, or is only a box round its segments, and so is no scan's."""
    box, grid = _labelledBox(segmentation), _grid(segmentation.GetConversionParameter(_GRID))
    if not (box and grid):
        return True
    return bool(np.abs(np.subtract(grid.GetExtent(), box.GetExtent())).max() <= 1)


def _widenGrid(segmentation: Node) -> None:
    """The library takes a segment that touches the edge of the grid to be cut by the scan."""
    if box := _labelledBox(segmentation):
        box.SetExtent(np.add(box.GetExtent(), [-2, 2] * 3).tolist())
        segmentation.SetConversionParameter(_GRID, _Converter.SerializeImageGeometry(box))


def _labelledBox(segmentation: Node) -> Node | None:
    extent = segmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS
    return _grid(segmentation.DetermineCommonLabelmapGeometry(extent, None))


def _grid(geometry: str) -> Node | None:
    image = slicer.vtkOrientedImageData()
    return (
        image if geometry and _Converter.DeserializeImageGeometry(geometry, image, False) else None
    )

"""A subject's labels as a segmentation that the Segment Editor can change."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import Subject
from SSMCorrespondenceLib.frontend import PIXELS, holds_labels, length_unit, masks_by_label
from SSMCorrespondenceLib.viewing import Mask

from ..hints import Node
from ..inputs import Entry, isPath
from . import files, volumes
from .folder import removeNode

_SEGMENTATION = "vtkMRMLSegmentationNode"
_SCAN_ROLE = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
# Voxels of room to paint in, round labels whose file does not say where the scan ended.
_MARGIN = 20


def isEditable(entry: Entry) -> bool:
    if entry.input:
        return entry.input.node.IsA(_SEGMENTATION) or entry.input.node.IsA("vtkMRMLVolumeNode")
    return bool(entry.subject.files) and all(map(holds_labels, entry.subject.files))


def editable(entry: Entry, scan: Any, labels: Sequence[str], spacing: str) -> tuple[Node, Node]:
    """The segmentation, and the volume to show beneath it. New nodes belong to the user.

    `scan` is a node, a file or None. The editor needs some volume, so the labels may stand in.
    """
    given, grid = entry.input and entry.input.node, None
    if given and given.IsA(_SEGMENTATION):
        node = given
    else:
        node, grid = segmentationOf(given or entry.subject, labels, spacing)
        node.SetName(_("{name} corrected").format(name=entry.name))
    volume = node.GetNodeReference(_SCAN_ROLE)
    if scan and (grid or not volume):
        volume = (volumes.readVolume(scan, True, spacing) if isPath(scan) else scan) or volume
    volume = volume or _labelsOf(node)
    if grid:
        node.SetNodeReferenceID(_SCAN_ROLE, volume.GetID())
    if grid and grid not in (given, volume):
        removeNode(grid)
    node.CreateDefaultDisplayNodes()
    node.SetDisplayVisibility(True)
    return node, volume


def segmentationOf(source: Any, labels: Sequence[str], spacing: str = "") -> tuple[Node, Node]:
    """A label map node, or a `Subject`'s files, as a segmentation, and the label map of its grid.

    Each segment is named as its label is, so that the subject still matches the others.
    """
    if isinstance(source, Subject):
        masks = masks_by_label(source, labels, spacing)
        grid = volumes.readVolume(source.files[0], False, spacing)
        grid = grid or _around(next(filter(None, masks.values())), source.name)
    else:
        with tempfile.TemporaryDirectory() as folder:
            path = files.exportNode(grid := source, Path(folder, "shape"))
            masks = masks_by_label(Subject(source.GetName(), (path,)), labels)
    node = volumes.segmentationNode(masks, grid.GetName())
    node.SetReferenceImageGeometryParameterFromVolumeNode(grid)
    if length_unit([each for each in masks.values() if each]) == PIXELS:
        node.SetAttribute(files.UNIT, PIXELS)
    return node, grid


def _around(mask: Mask, name: str) -> Node:
    toLps = mask.to_physical.copy()
    toLps[:, 3] = toLps @ [-_MARGIN, -_MARGIN, -_MARGIN, 1]
    voxels = np.pad(mask.voxels.astype(np.uint8), _MARGIN)
    return volumes.volumeNode(voxels, toLps, _("{name} grid").format(name=name))


def _labelsOf(node: Node) -> Node:
    name = _("{name} grid").format(name=node.GetName())
    labels = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode", name)
    slicer.vtkSlicerSegmentationsModuleLogic.ExportAllSegmentsToLabelmapNode(
        node, labels, slicer.vtkSegmentation.EXTENT_REFERENCE_GEOMETRY
    )
    return labels

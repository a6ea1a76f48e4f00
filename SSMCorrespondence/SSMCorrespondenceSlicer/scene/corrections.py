"""A subject's labels as a segmentation that the Segment Editor can change."""

from collections.abc import Sequence
from typing import Any

import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import formats

from ..hints import Node
from ..inputs import Entry, isPath
from . import files
from .colouring import REGIONS
from .folder import removeNode
from .segmentchoice import segmentsOf

_SEGMENTATION = "vtkMRMLSegmentationNode"


def isEditable(entry: Entry) -> bool:
    if entry.input:
        return entry.input.node.IsA(_SEGMENTATION) or entry.input.node.IsA("vtkMRMLVolumeNode")
    paths = entry.subject.files
    return len(paths) == 1 and formats.extension(paths[0]) in {*formats.VOLUMES} - {*formats.DICOM}


def editable(entry: Entry, scan: Any, labels: Sequence[str]) -> tuple[Node, Node]:
    """The segmentation, and the volume to show beneath it. New nodes belong to the user.

    `scan` is a node, a file or None. The editor needs some volume, so the labels may stand in.
    """
    given = entry.input and entry.input.node
    source = isEditable(entry) and (given or files.readNode(entry.subject.files[0]))
    if not source:
        cause = _("It is not one label volume or segmentation that Slicer can open.")
        raise InputError(entry.name, cause, _("Correct its file, or leave it out."))
    node = source if source.IsA(_SEGMENTATION) else _fromLabels(source, labels)
    if node is not given:
        node.SetName(_("{name} corrected").format(name=entry.name))
    role = node.GetReferenceImageGeometryReferenceRole()
    volume = node.GetNodeReference(role)
    if scan and not (volume and node is given):
        volume = (files.readNode(scan, asScan=True) if isPath(scan) else scan) or volume
    volume = volume or _labelsOf(node)
    node.SetNodeReferenceID(role, volume.GetID())
    if source not in (node, given, volume):
        removeNode(source)
    node.CreateDefaultDisplayNodes()
    node.SetDisplayVisibility(True)
    return node, volume


def _fromLabels(labels: Node, wanted: Sequence[str]) -> Node:
    """Each segment is named by its value, so that the subject still matches the others.

    A file that was chosen by its name, as liver.nii.gz is, gives that name to its only segment.
    """
    node = slicer.mrmlScene.AddNewNodeByClass(_SEGMENTATION)
    node.CreateDefaultDisplayNodes()
    node.SetAndObserveTransformNodeID(labels.GetTransformNodeID())
    node.SetReferenceImageGeometryParameterFromVolumeNode(labels)
    slicer.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(labels, node)
    segments = list(segmentsOf(node).values())
    byName = len(segments) == len(wanted) == 1 and not wanted[0].isdecimal()
    for number, segment in enumerate(segments):
        segment.SetName(wanted[0] if byName else str(segment.GetLabelValue()))
        segment.SetColor(*REGIONS[number % len(REGIONS)])
    return node


def _labelsOf(node: Node) -> Node:
    name = _("{name} grid").format(name=node.GetName())
    labels = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode", name)
    slicer.vtkSlicerSegmentationsModuleLogic.ExportAllSegmentsToLabelmapNode(
        node, labels, slicer.vtkSegmentation.EXTENT_REFERENCE_GEOMETRY
    )
    return labels

"""What `segment` found, as segmentation nodes that belong to the user."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import Paths, located_names, read_text, read_volume
from SSMCorrespondenceLib.viewing import ras_to_lps

from ..hints import Node
from . import views, volumes
from .colouring import REGIONS
from .finding import Finding
from .results import Results
from .tables import columnsOf

CONFIDENCE = "SSMCorrespondence.Confidence"
_SCAN_ROLE = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()


def startArguments(start: Any, scans: Sequence[Node]) -> list[str]:
    """The command line's arguments for a point list's last point, an ROI, or a point in RAS."""
    if start is None:
        return []
    flag = "--start"
    if not hasattr(start, "GetID"):
        points = np.array([start], float)
    elif not start.GetNumberOfDefinedControlPoints():
        raise InputError(start.GetName(), _("It has not been placed."), _("Place it on the scan."))
    elif start.IsA("vtkMRMLMarkupsROINode"):
        start.GetRASBounds(bounds := [0.0] * 6)
        flag, points = "--region", np.reshape(bounds, (3, 2)).T
    else:
        numbers = range(start.GetNumberOfControlPoints())
        placed = [
            n for n in numbers if start.GetNthControlPointPositionStatus(n) == start.PositionDefined
        ]
        points = np.array([start.GetNthControlPointPositionWorld(placed[-1])])
    if points.shape[1:] != (3,):
        raise InputError(
            "start",
            _("It is not a point."),
            _("Give three coordinates (R, A, S), or a markups node."),
        )
    for scan in scans:
        scan.GetRASBounds(bounds := [0.0] * 6)
        if (points.max(0) < bounds[::2]).any() or (points.min(0) > bounds[1::2]).any():
            remedy = _("Place it in the structure, or start at the scan's centre.")
            raise InputError(scan.GetName(), _("The start lies outside it."), remedy)
    # argparse would take "-1e-05" for a flag.
    return [flag, *(f"{value:.6f}" for value in ras_to_lps(points).ravel())]


def caption(entry: Mapping[str, Any]) -> str:
    text = _("{subject}: confidence {confidence:.2f}").format(**entry)
    return _("{text}, may have failed").format(text=text) if entry["flagged"] else text


def made(folder: Path, scans: Mapping[str, Node]) -> Iterator[Node]:
    """A segmentation for each scan of a result folder. `scans` are nodes, by subject."""
    values = json.loads(read_text(folder / "result.json"))
    structures = {each["value"]: each["name"] for each in values.get("structures", ())}
    for entry in values.get("labels", ()):
        labels = read_volume(folder / entry["file"])
        node = _segmentation(
            volumes.labelImage(labels.voxels, labels.to_physical), entry, structures
        )
        if scan := scans.get(entry["subject"]):
            node.SetReferenceImageGeometryParameterFromVolumeNode(scan)
        # They would lie on top of each other until one is chosen.
        node.SetDisplayVisibility(False)
        yield node


def link(finding: Finding, segmentations: Sequence[Node], folder: Path, known: Paths) -> None:
    """Record a finding's segmentations and scans, which are near `folder` or among `known`."""
    names = columnsOf(finding.files / "subjects.csv")["image"]
    paths = located_names(names, folder, known)
    finding.updateState(scans=[paths[name] for name in names])
    for number, node in enumerate(segmentations):
        finding.dataNode.SetNodeReferenceID(f"segmentation.{number}", node.GetID())


def scanOf(finding: Finding, number: int) -> Node | None:
    """The volume that a segmentation lies on. One from a file is loaded when first needed."""
    node = finding.segmentations[number]
    if not node:
        raise InputError(_("The segmentation"), _("It was deleted."), _("Segment the scan again."))
    path, results = Path(finding.state["scans"][number]), Results.current()
    spacing = results.model.picture_spacing if results else ""
    if not node.GetNodeReference(_SCAN_ROLE) and (scan := volumes.readVolume(path, True, spacing)):
        node.SetReferenceImageGeometryParameterFromVolumeNode(scan)
    return node.GetNodeReference(_SCAN_ROLE)


def show(finding: Finding, number: int) -> Node:
    """Slices of the scan through its segmentation. Those of the other scans are hidden."""
    scan, node = scanOf(finding, number), finding.segmentations[number]
    for each in filter(None, finding.segmentations):
        each.SetDisplayVisibility(each is node)
    node.CreateClosedSurfaceRepresentation()
    subject = finding.values["labels"][number]["subject"]
    views.showSlices(np.loadtxt(finding.files / "points" / f"{subject}.particles"), scan, None)
    return node


def _segmentation(labels: Node, entry: Mapping[str, Any], structures: Mapping[int, str]) -> Node:
    name = _("{subject} segmentation").format(**entry)
    node = slicer.mrmlScene.AddNewNodeByClass(
        "vtkMRMLSegmentationNode", slicer.mrmlScene.GenerateUniqueName(name)
    )
    node.CreateDefaultDisplayNodes()
    node.SetAttribute(CONFIDENCE, f"{entry['confidence']:.3f}")
    node.SetDescription(caption(entry))
    slicer.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(labels, node)
    segmentation = node.GetSegmentation()
    for number in range(segmentation.GetNumberOfSegments()):
        segment = segmentation.GetNthSegment(number)
        own = structures[segment.GetLabelValue()]
        segment.SetName(_("Structure {value}").format(value=own) if own.isdecimal() else own)
        segment.SetColor(*REGIONS[(number + 1) % len(REGIONS)])
    return node

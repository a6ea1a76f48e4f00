"""Where a model's subjects came from: nodes of the scene, or files."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import Contour, InputError, ShapeModel, Surface, read_cohort
from SSMCorrespondenceLib.frontend import formats, read_structures
from SSMCorrespondenceLib.viewing import Cells

from ..hints import Node
from ..inputs import Entry
from . import files, meshes
from .folder import Folder
from .results import Results

_PATHS = "SSMCorrespondence.Paths"


def link(results: Results, entries: Sequence[Entry], scans: Mapping[str, Node]) -> None:
    """Record each subject's nodes, scan and files, since the model does not know them all."""
    byName, paths = {entry.name: entry for entry in entries}, {}
    for number, name in enumerate(results.model.names):
        subject, given = byName[name].subject, byName[name].input
        for role, node in {"input": given and given.node, "scan": scans.get(name)}.items():
            results.dataNode.SetNodeReferenceID(f"{role}.{number}", node and node.GetID())
        paths[name] = {"scan": subject.image, "files": subject.files}
    results.dataNode.SetAttribute(_PATHS, json.dumps(paths, default=str))


def remember(results: Results) -> Callable[[Results], None]:
    """A function that gives the same links to a later model of the same subjects."""
    roles = [f"{kind}.{n}" for n in range(len(results.model.names)) for kind in ("input", "scan")]
    nodes = {role: results.dataNode.GetNodeReferenceID(role) for role in roles}
    paths = results.dataNode.GetAttribute(_PATHS)

    def restore(later: Results) -> None:
        for role, identifier in nodes.items():
            later.dataNode.SetNodeReferenceID(role, identifier)
        later.dataNode.SetAttribute(_PATHS, paths)

    return restore


def shapes(results: Results) -> dict[str, list[Any]]:
    """Each subject's node, or else its files, by name. It is empty if any are missing."""
    found: dict[str, list[Any]] = {}
    for number, member in enumerate(results.model.members):
        paths = map(Path, _paths(results, number).get("files") or member.files)
        own = [e for e in paths if formats.extension(e) in formats.VOLUMES + formats.MESHES]
        if node := _input(results, number):
            found[member.name] = [node]
        elif own and all(map(Path.is_file, own)):
            found[member.name] = own
        else:
            return {}
    return found


def coveringInputs(results: Folder) -> list[Node]:
    """The input nodes that show in 3D. The mean lies among them, so they may cover it."""
    return [node for node in results.referenced("input.") if not node.IsA("vtkMRMLVolumeNode")]


def inputsAreHidden(results: Folder) -> bool:
    return not any(node.GetDisplayVisibility() for node in coveringInputs(results))


def showSources(results: Results, number: int) -> list[Node]:
    """Show what a subject was made from. Returns its nodes, or none if it cannot be found."""
    given, member = _input(results, number), results.model.members[number]
    if given and given.IsA("vtkMRMLVolumeNode"):
        return [given]
    # A copy can be shown and styled while the input stays as it is.
    found = [_copy(given)] if given else []
    for path in () if given else map(Path, _paths(results, number).get("files") or member.files):
        found += [node] if (node := files.readNode(path)) else _readWithLibrary(path, member.name)
    for count, node in enumerate(found):
        results.adopt(f"stage.source.{count}", node)
        if node.IsA("vtkMRMLModelNode"):
            display = node.GetDisplayNode()
            display.SetColor(*meshes.WHITE)
            display.SetOpacity(0.35 if node.GetMesh().GetMaxCellSize() > 2 else 1)
            display.SetVisibility2D(True)
    return found


def linkFiles(finding: Folder, entries: Sequence[Entry]) -> None:
    """Record the files of new subjects, for `inputFolders`."""
    paths = {entry.name: {"files": entry.subject.files} for entry in entries}
    finding.dataNode.SetAttribute(_PATHS, json.dumps(paths, default=str))


def inputFolders(model: ShapeModel, owners: Sequence[Folder]) -> list[Path]:
    """The folders that hold the subjects' own files, as far as they are known and still there."""
    paths = [Path(file) for each in model.members for file in each.files]
    for owner in owners:
        linked = json.loads(owner.dataNode.GetAttribute(_PATHS) or "{}").values()
        paths += [Path(file) for each in linked for file in each.get("files", ())]
    return sorted({path.parent for path in paths if path.is_absolute() and path.is_file()})


def exportInputs(owners: Sequence[Folder], parent: Path) -> Path:
    """Write the subjects that came from nodes again, as they were before, in a new folder."""
    (folder := parent / "inputs of the model").mkdir()
    nodes = (node for owner in owners for node in owner.referenced("input."))
    for number, node in enumerate(each for each in nodes if not each.IsA("vtkMRMLMarkupsNode")):
        (folder / str(number)).mkdir()
        files.exportNode(node, folder / str(number) / "shape")
    return folder


def scan(results: Results, number: int) -> Node | None:
    """The image that was given for a subject, or else the one that it was segmented on."""
    given = _input(results, number)
    if node := results.dataNode.GetNodeReference(f"scan.{number}"):
        return node
    model = results.model
    path = model.record.get("appearance", {}).get("scans", {}).get(model.names[number])
    path = _paths(results, number).get("scan") or path
    if path and (node := files.readNode(Path(path), asScan=True)):
        return results.adopt("stage.scan", node)
    role = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
    node = given and given.GetNodeReference(role)
    return None if node and node.IsA("vtkMRMLLabelMapVolumeNode") else node


def _input(results: Results, number: int) -> Node | None:
    return results.dataNode.GetNodeReference(f"input.{number}")


def _paths(results: Results, number: int) -> dict[str, Any]:
    return json.loads(results.dataNode.GetAttribute(_PATHS) or "{}").get(
        results.model.names[number], {}
    )


def _copy(node: Node) -> Node:
    name = _("{name} (copy)").format(name=node.GetName())
    copy = slicer.mrmlScene.AddNewNodeByClass(node.GetClassName(), name)
    # A segmentation's display node warns of segments that were there before it.
    copy.CreateDefaultDisplayNodes()
    copy.CopyContent(node)
    copy.SetAndObserveTransformNodeID(node.GetTransformNodeID())
    return copy


def _readWithLibrary(path: Path, name: str) -> list[Node]:
    """Meshes and outlines in the formats that Slicer does not know."""
    nodes = []
    with suppress(InputError):
        cohort = read_cohort(path)
        own = [each for each in cohort if each.name == name or len(cohort) == 1]
        for structure in (each for subject in own for each in read_structures(subject)):
            if isinstance(structure, Surface):
                cells = Cells(structure.triangles)
            elif isinstance(structure, Contour):
                cells = Cells.chain(len(structure.vertices), bool(structure.closed))
            else:
                continue
            node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", path.name)
            node.SetAndObservePolyData(meshes.shapesMesh(structure.vertices[None], cells))
            node.CreateDefaultDisplayNodes()
            nodes.append(node)
    return nodes

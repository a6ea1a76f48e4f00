"""Where a model's subjects came from: nodes of the scene, or files."""

import json
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, ShapeModel, Subject, Surface, read_cohort
from SSMCorrespondenceLib.frontend import cohort_files, formats, holds_labels, read_structures
from SSMCorrespondenceLib.viewing import Cells, Mask

from ..hints import Node
from ..inputs import Entry, fileKey, isPath
from . import files, meshes, volumes
from .folder import Folder, keepingActiveMarkup
from .results import Results
from .segmentchoice import segmentsOf

_PATHS = "SSMCorrespondence.Paths"

_parsed = lru_cache(maxsize=4)(json.loads)


def link(
    results: Results,
    entries: Sequence[Entry],
    scans: Mapping[str, Node],
    segments: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Record each subject's nodes, segments, scan and files: the model does not know them all."""
    byName, paths = {entry.name: entry for entry in entries}, {}
    with slicer.util.NodeModify(results.dataNode):
        for number, name in enumerate(results.model.names):
            subject, given = byName[name].subject, byName[name].input
            for role, node in {"input": given and given.node, "scan": scans.get(name)}.items():
                if node:
                    results.dataNode.SetNodeReferenceID(f"{role}.{number}", node.GetID())
            used = (segments or {}).get(name)
            paths[name] = {"scan": subject.image, "files": subject.files, "segments": used}
        results.dataNode.SetAttribute(_PATHS, json.dumps(paths, default=str))


def remember(results: Results) -> Callable[[Results], None]:
    """A function that gives the same links to a later model of the same subjects."""
    roles = [f"{kind}.{n}" for n in range(len(results.model.names)) for kind in ("input", "scan")]
    nodes = {role: results.dataNode.GetNodeReferenceID(role) for role in roles}
    paths = results.dataNode.GetAttribute(_PATHS)

    def restore(later: Results) -> None:
        for role in filter(nodes.get, roles):
            later.dataNode.SetNodeReferenceID(role, nodes[role])
        later.dataNode.SetAttribute(_PATHS, paths)

    return restore


def shapes(results: Results) -> dict[str, list[Any]]:
    """Each subject's node, or else its files, by name. It is empty if any are missing."""
    found: dict[str, list[Any]] = {}
    for number, name in enumerate(results.model.names):
        paths = _files(results, number)
        own = [e for e in paths if holds_labels(e) or formats.extension(e) in formats.MESHES]
        if node := _input(results, number):
            found[name] = [node]
        elif own and all(map(Path.exists, own)):
            found[name] = own
        else:
            return {}
    return found


def keys(results: Results) -> dict[str, list[Any]]:
    """By name, what each subject's `Entry.key` may be."""
    return {
        name: [
            _input(results, number),
            *(fileKey(name, e) for e in _files(results, number)[:1]),
            name,
        ]
        for number, name in enumerate(results.model.names)
    }


def segmentsUsed(owner: Folder, name: str, node: Node) -> list[str]:
    """The IDs of the segments that a subject was made from. Release 0.1.0 took all of them."""
    return _paths(owner).get(name, {}).get("segments") or list(segmentsOf(node))


def structures(results: Results, number: int) -> tuple[Any, ...]:
    """What a subject was made from, as the library reads it; nothing if that has gone."""
    name, given = results.model.names[number], _input(results, number)
    if not given:
        return _read(results.model, name, _files(results, number))
    with tempfile.TemporaryDirectory() as folder:
        path = files.exportNode(given, Path(folder, "shape"), segmentsUsed(results, name, given))
        return _read(results.model, name, [path])


def _read(model: ShapeModel, name: str, paths: Sequence[Path]) -> tuple[Any, ...]:
    options, subject = model.record.get("options", {}), Subject(name, tuple(paths))
    with suppress(InputError):
        if len(paths) == 1 and formats.extension(paths[0]) in formats.OUTLINES:
            # One file may hold the outlines of many subjects.
            subject = next((e for e in read_cohort(paths[0]) if e.name == name), subject)
        labels, separate = options.get("labels", ()), options.get("separate", False)
        return read_structures(subject, labels, separate, model.picture_spacing)
    return ()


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
    found = (
        [_copy(given, segmentsUsed(results, member.name, given))]
        if given
        else _readSources(results.model, member.name, _files(results, number))
    )
    for count, node in enumerate(found):
        results.adopt(f"stage.source.{count}", node)
        if node.IsA("vtkMRMLModelNode"):
            display = node.GetDisplayNode()
            display.SetColor(*meshes.WHITE)
            display.SetOpacity(0.35 if node.GetMesh().GetMaxCellSize() > 2 else 1)
            display.SetVisibility2D(True)
        elif node.IsA("vtkMRMLSegmentationNode"):
            # The subject's mesh must show through it.
            node.GetDisplayNode().SetVisibility2DOutline(False)
            node.GetDisplayNode().SetOpacity2DFill(0.3)
    return found


def linkNew(
    finding: Folder, entries: Sequence[Entry], segments: Mapping[str, Sequence[str]]
) -> None:
    """Record the files and segments of new subjects, in the order of the finding's inputs."""
    ordered = sorted(entries, key=lambda entry: not entry.input)
    paths = {e.name: {"files": e.subject.files, "segments": segments.get(e.name)} for e in ordered}
    finding.dataNode.SetAttribute(_PATHS, json.dumps(paths, default=str))


def inputFolders(model: ShapeModel, owners: Sequence[Folder]) -> list[Path]:
    """The folders that hold the subjects' own files, as far as they are known and still there."""
    paths = [Path(file) for each in model.members for file in each.files]
    for owner in owners:
        paths += [Path(file) for each in _paths(owner).values() for file in each.get("files", ())]
    return sorted({path.parent for path in paths if path.is_absolute() and path.exists()})


def exportInputs(owners: Sequence[Folder], parent: Path) -> Path:
    """Write the subjects that came from nodes again, as they were before, in a new folder."""
    (folder := parent / "inputs of the model").mkdir()
    for owner in owners:
        for number, name in enumerate(_paths(owner)):
            if (node := _input(owner, number)) and not node.IsA("vtkMRMLMarkupsNode"):
                stem = Path(tempfile.mkdtemp(dir=folder), "shape")
                files.exportNode(node, stem, segmentsUsed(owner, name, node))
    return folder


def exportScans(results: Results, parent: Path) -> Path:
    """A new folder with each subject's scan, under its name."""
    (folder := parent / "scans of the model").mkdir()
    for number, name in enumerate(results.model.names):
        given = givenScan(results, number) or _drawnOn(results, number)
        if not given or (isPath(given) and not given.exists()):
            remedy = _("Give the scans under Build, and build again.")
            raise InputError(name, _("Its scan is not known, or has moved."), remedy)
        if not isPath(given):
            files.exportNode(given, folder / name)
            continue
        # A second file of voxels keeps its name, but a sidecar is found by the scan's.
        for each in map(Path, cohort_files([Subject(name, (given,))])):
            isRenamed = each == given or each.suffix == ".json"
            copy = folder / (name + formats.extension(each) if isRenamed else each.name)
            try:
                copy.symlink_to(each, each.is_dir())
            except OSError:
                (shutil.copytree if each.is_dir() else shutil.copyfile)(each, copy)
    return folder


def givenScan(results: Results, number: int) -> Any:
    """The node or the path of the scan that a subject was built with, or None."""
    name = results.model.names[number]
    path = results.model.record.get("appearance", {}).get("scans", {}).get(name)
    path = _paths(results).get(name, {}).get("scan") or path
    return results.dataNode.GetNodeReference(f"scan.{number}") or (Path(path) if path else None)


def scan(results: Results, number: int) -> Node | None:
    """The image that was given for a subject, or else the one that it was segmented on."""
    given = givenScan(results, number)
    if isPath(given):
        node = volumes.readVolume(given, True, results.model.picture_spacing)
        given = node and results.adopt("stage.scan", node)
    return given or _drawnOn(results, number)


def _drawnOn(results: Results, number: int) -> Node | None:
    role = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
    node = (given := _input(results, number)) and given.GetNodeReference(role)
    return None if node and node.IsA("vtkMRMLLabelMapVolumeNode") else node


def _input(owner: Folder, number: int) -> Node | None:
    return owner.dataNode.GetNodeReference(f"input.{number}")


def _files(results: Results, number: int) -> list[Path]:
    member = results.model.members[number]
    return list(map(Path, _paths(results).get(member.name, {}).get("files") or member.files))


def _paths(owner: Folder) -> dict[str, dict[str, Any]]:
    return _parsed(owner.dataNode.GetAttribute(_PATHS) or "{}")


def _copy(node: Node, segments: Sequence[str]) -> Node:
    name = _("{name} (copy)").format(name=node.GetName())
    with keepingActiveMarkup():
        copy = slicer.mrmlScene.AddNewNodeByClass(node.GetClassName(), name)
    # A segmentation's display node warns of segments that were there before it.
    copy.CreateDefaultDisplayNodes()
    copy.CopyContent(node)
    for key in segmentsOf(copy):
        copy.GetDisplayNode().SetSegmentVisibility(key, key in segments)
    copy.SetAndObserveTransformNodeID(node.GetTransformNodeID())
    return copy


def _readSources(model: ShapeModel, name: str, paths: Sequence[Path]) -> list[Node]:
    """A lone label volume comes whole, with its other labels, and anything else as it was read."""
    if len(paths) == 1:
        node = files.readNode(paths[0])
        if not node and formats.extension(paths[0]) in {*formats.VOLUMES} - {*formats.DICOM}:
            node = volumes.readVolume(paths[0], asScan=False)
        if node:
            return [node]
    found = _read(model, name, paths)
    masks = {str(number): e for number, e in enumerate(found, 1) if isinstance(e, Mask)}
    nodes = [volumes.segmentationNode(masks, name)] if masks else []
    for each in (each for each in found if not isinstance(each, Mask)):
        isSurface = isinstance(each, Surface)
        cells = (
            Cells(each.triangles)
            if isSurface
            else Cells.chain(len(each.vertices), bool(each.closed))
        )
        nodes.append(node := slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", name))
        node.SetAndObservePolyData(meshes.shapesMesh(each.vertices[None], cells))
        node.CreateDefaultDisplayNodes()
    return nodes

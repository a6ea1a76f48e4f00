"""Where a model's subjects came from: nodes of the scene, or files."""

import json
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import Contour, InputError, ShapeModel, Subject, Surface, read_cohort
from SSMCorrespondenceLib.frontend import cohort_files, formats, read_structures
from SSMCorrespondenceLib.viewing import Cells, lps_to_ras

from ..hints import Node
from ..inputs import Entry, isPath
from . import files, meshes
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
        own = [e for e in paths if formats.extension(e) in formats.VOLUMES + formats.MESHES]
        if node := _input(results, number):
            found[name] = [node]
        elif own and all(map(Path.is_file, own)):
            found[name] = own
        else:
            return {}
    return found


def keys(results: Results) -> dict[str, list[Any]]:
    """By name, what each subject's `Entry.key` may be."""
    return {
        name: [_input(results, number), *map(Path.resolve, _files(results, number)[:1]), name]
        for number, name in enumerate(results.model.names)
    }


def segmentsUsed(owner: Folder, name: str, node: Node) -> list[str]:
    """The IDs of the segments that a subject was made from. Release 0.1.0 took all of them."""
    return _paths(owner).get(name, {}).get("segments") or list(segmentsOf(node))


def structures(results: Results, number: int) -> tuple[Any, ...]:
    """What a subject was made from, as the library reads it; nothing if that has gone."""
    name, given = results.model.names[number], _input(results, number)
    options = results.model.record.get("options", {})
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        paths = _files(results, number)
        if given:
            used = segmentsUsed(results, name, given)
            paths = [files.exportNode(given, Path(folder, "shape"), used)]
        return _read(Subject(name, tuple(paths)), options)
    return ()


def _read(subject: Subject, options: Mapping[str, Any]) -> tuple[Any, ...]:
    return read_structures(
        subject,
        options.get("labels", ()),
        options.get("separate", False),
        options.get("spacing", ""),
    )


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
    found = [_copy(given, segmentsUsed(results, member.name, given))] if given else []
    for path in () if given else _files(results, number):
        # Slicer would not give a picture the voxel size that the library does.
        node = formats.extension(path) not in formats.PICTURES and files.readNode(path)
        options = results.model.record.get("options", {})
        found += [node] if node else _readWithLibrary(path, member.name, options)
    for count, node in enumerate(found):
        results.adopt(f"stage.source.{count}", node)
        if node.IsA("vtkMRMLModelNode"):
            display = node.GetDisplayNode()
            display.SetColor(*meshes.WHITE)
            display.SetOpacity(0.35 if node.GetMesh().GetMaxCellSize() > 2 else 1)
            display.SetVisibility2D(True)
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
    return sorted({path.parent for path in paths if path.is_absolute() and path.is_file()})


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
        if not given or (isPath(given) and not given.is_file()):
            remedy = _("Give the scans under Build, and build again.")
            raise InputError(name, _("Its scan is not known, or has moved."), remedy)
        if not isPath(given):
            files.exportNode(given, folder / name)
            continue
        # A header's voxels may be in a second file, which keeps its name.
        for each in map(Path, cohort_files([Subject(name, (given,))])):
            copy = folder / (name + formats.extension(each) if each == given else each.name)
            try:
                copy.symlink_to(each)
            except OSError:
                shutil.copyfile(each, copy)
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
        given = (node := files.readNode(given, asScan=True)) and results.adopt("stage.scan", node)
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


def _readWithLibrary(path: Path, name: str, options: Mapping[str, Any]) -> list[Node]:
    """Meshes, outlines and labels in the formats that Slicer's storage nodes do not know."""
    nodes: list[Node] = []
    with suppress(InputError):
        cohort = [Subject(name, (path,))] if path.is_dir() else read_cohort(path)
        own = [each for each in cohort if each.name == name or len(cohort) == 1]
        for structure in (each for subject in own for each in _read(subject, options)):
            if isinstance(structure, Surface):
                cells = Cells(structure.triangles)
            elif isinstance(structure, Contour):
                cells = Cells.chain(len(structure.vertices), bool(structure.closed))
            else:
                nodes.append(_labelNode(structure, path.name))
                continue
            node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", path.name)
            node.SetAndObservePolyData(meshes.shapesMesh(structure.vertices[None], cells))
            node.CreateDefaultDisplayNodes()
            nodes.append(node)
    return nodes


def _labelNode(mask: Any, name: str) -> Node:
    toRas = np.vstack([lps_to_ras(mask.to_physical[:3].T).T, [0, 0, 0, 1]])
    voxels = np.ascontiguousarray(mask.voxels.T, np.uint8)
    return slicer.util.addVolumeFromArray(voxels, toRas, name, "vtkMRMLLabelMapVolumeNode")

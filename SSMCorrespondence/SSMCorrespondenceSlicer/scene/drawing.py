"""Draws any finding from its result.json: maps with a legend, shapes, marks, tables and plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import formats
from SSMCorrespondenceLib.viewing import Array, Cells, Viewpoint, map_scale

from ..hints import Node
from . import colouring, files, marks, measurements, meshes, segments, shape, tables, views
from .finding import Finding
from .folder import SHOWN_SEGMENTATION, Folder
from .results import Results

View = Mapping[str, Any]
"""A title, with one of: a mesh's "file", a "row" of such views, a "segmentation", a "figure", or
"sliders" for the shape that they move."""

_LEGENDS = {"sd_mm": _("Uncertainty"), "added": _("Added")}


def listViews(finding: Finding) -> None:
    """Add a new finding's tables and plots to the scene, and remember all that it can show."""
    values = finding.values
    shapes = list(values["shapes"])
    if len(plain := [each for each in shapes if not each["array"]]) > 1:
        shapes.append({"title": _("Shapes side by side"), "row": plain})
    scans = [
        {"title": segments.caption(each), "segmentation": number}
        for number, each in enumerate(values.get("labels", ()))
    ]
    # Searches that may have failed come first.
    scans.sort(key=lambda view: not values["labels"][view["segmentation"]]["flagged"])
    if finding.command == "measure" and measurements.measured():
        shapes.insert(0, {"title": _("Measurements, following the sliders"), "sliders": True})
    finding.setViews([*scans, *shapes, *tables.addAll(finding)])


def show(finding: Finding, which: int | str) -> Node:
    """Show a view, given by its title or its place in the list. Returns its main node."""
    titles = finding.views
    if which not in titles and which not in range(len(titles)):
        remedy = _("Give one of: {names}.").format(names="; ".join(titles))
        raise InputError(which, _("There is no such view."), remedy)
    number = titles.index(which) if isinstance(which, str) else which
    view, owner = finding.viewDetails[number], Results.current() or finding
    finding.updateState(shown=number)
    if "figure" in view:
        return tables.show(finding, view["figure"], view["plot"])
    if "segmentation" in view:
        shape.switchView(owner, "segmentation")
        node = segments.show(finding, view["segmentation"])
        owner.dataNode.SetNodeReferenceID(SHOWN_SEGMENTATION, node.GetID())
        return node
    if "row" in view:
        return _showRow(finding, owner, view["row"])
    if "sliders" in view and isinstance(owner, Results):
        owner.updateState(measurements=True)
        marks.showOnly(owner.model, None)
        node = shape.draw(owner, shape.SHAPE)
    else:
        node = _showMap(finding, owner, view)
    if table := finding.find(f"table.{finding.spec.tableBeneath}"):
        views.showFigures(table)
    return node


def _showMap(finding: Finding, owner: Folder, view: View) -> Node:
    array, unit = view["array"], view["unit"]
    points, cells, arrays = _read(finding.files / view["file"])
    # The camera holds still between shapes in one place, so that their differences show.
    place = view["file"] if finding.spec.inSubjectSpace else finding.key
    isNew = shape.switchView(owner, f"finding {place}") or views.threeDIsHidden()
    if isinstance(owner, Results):
        marks.showOnly(owner.model, None)
        cells = owner.shownCells if owner.hidden and len(points) == len(owner.model.mean) else cells
    mesh = meshes.shapesMesh(points[None], cells, arrays)
    node = meshes.showMesh(owner, "stage.map", view["title"], mesh, meshes.BONE)
    node.GetDisplayNode().SetVisibility2D(finding.spec.inSubjectSpace)
    lists = finding.values.get("markups", ())
    if own := [each for each in lists if _subjectOf(each["file"]) == _subjectOf(view["file"])]:
        _showMarks(owner, finding.files / own[0]["file"], own[0]["title"])
    elif array:
        palette, low, high = map_scale(arrays[array], array, unit)
        mapped = finding.values.get("map") or finding.values.get("tested", "shape")
        moves = ("shape" in mapped or "asymmetry" in mapped) and unit not in ("", "%")
        outward = palette == "signed" and moves
        title = _("Outward") if outward else _LEGENDS.get(array) or unit or array
        scale = colouring.Scale(palette, low, high, title, "" if title == unit else unit)
        colouring.colour(owner, node, array, scale)
    if isNew:
        views.show3D(Viewpoint.facing(points, cells), points)
    return node


def _subjectOf(file: str) -> str | None:
    """Each subject's files lie in subfolders, under its name. The mean's do not, and give None."""
    return formats.stem(Path(file)) if "/" in file else None


def _showMarks(owner: Folder, path: Path, subject: str) -> None:
    if node := files.readNode(path):
        owner.adopt("stage.marks", node).SetName(_("{name} landmarks").format(name=subject))
        node.SetLocked(True)
        node.GetDisplayNode().SetOccludedVisibility(True)


def _showRow(finding: Finding, owner: Folder, row: Sequence[View]) -> Node:
    read = [_read(finding.files / each["file"]) for each in row]
    shapes = np.array([points for points, _cells, _arrays in read])
    viewpoint = Viewpoint.facing(shapes[0], read[0][1])
    shifts, places = viewpoint.arrange(shapes, in_a_row=len(row) <= 3)
    shape.switchView(owner, "finding row")
    mesh = meshes.shapesMesh(placed := shapes + shifts[:, None], read[0][1])
    node = meshes.showMesh(owner, "stage.map", finding.state["title"], mesh, meshes.BONE)
    meshes.showCaptions(owner, "stage.captions", _("Captions"), places, [e["title"] for e in row])
    views.show3D(viewpoint, np.vstack([*placed, places]))
    return node


def _read(path: Path) -> tuple[Array, Cells, dict[str, Array]]:
    """A mesh that the library wrote: (N, 3) LPS points, their cells, and (N,) arrays by name."""
    reader = vtkPolyDataReader()
    reader.SetFileName(str(path))
    reader.ReadAllScalarsOn()
    reader.Update()
    mesh = reader.GetOutput()
    triangles, lines = (
        np.array(vtk_to_numpy(each.GetConnectivityArray())).reshape(-1, corners)
        for each, corners in ((mesh.GetPolys(), 3), (mesh.GetLines(), 2))
    )
    data = mesh.GetPointData()
    stored = map(data.GetArray, range(data.GetNumberOfArrays()))
    arrays = {
        each.GetName(): np.array(vtk_to_numpy(each), float)
        for each in stored
        if each.GetNumberOfComponents() == 1
    }
    return (
        np.array(vtk_to_numpy(mesh.GetPoints().GetData()), float),
        Cells(triangles, lines),
        arrays,
    )

"""The subjects of a model: all in a grid, or one on its own source."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonDataModel import vtkDataObject

from SSMCorrespondenceLib import InputError, judge
from SSMCorrespondenceLib.viewing import (
    Array,
    Fault,
    Viewpoint,
    correspondence_colours,
    flipped_shape,
    locate_faults,
)

from ..hints import Node
from . import marks, meshes, sources, views
from .results import Results
from .shape import switchView

GRID, SUBJECT, POSE, _MARKING = "grid", "subject", "pose", "marking"

verdicts = lru_cache(maxsize=1)(judge)

_YELLOW, _RED = (1.0, 0.85, 0.2), (0.85, 0.1, 0.1)
_FAULTS = {
    "cut": _("Cut by the border"),
    "miss": _("Missed by {size:.2g} {unit}"),
    "fold": _("Folded"),
    "unlike": _("{size:.2g} {unit} from the mean"),
}


def showGrid(results: Results) -> Node:
    """Every subject aligned, worst first, with one colour for each corresponding point."""
    model, judged = results.model, verdicts(results.model)
    if not judged:
        raise InputError(_("The model"), _("It holds no subjects."), _("Build one from a cohort."))
    switchView(results, GRID)
    numbers = {name: number for number, name in enumerate(model.names)}
    shapes = model.aligned[[numbers[verdict.name] for verdict in judged]]
    viewpoint = Viewpoint.facing(model.mean, model.cells)
    shifts, places = viewpoint.arrange(shapes)
    placed = shapes + shifts[:, None]
    colours = np.tile(correspondence_colours(model.mean), (len(shapes), 1, 1))
    node = _showColoured(results, _("All subjects"), placed, colours)
    flagged = _("{name} (check)")
    names = [flagged.format(name=each.name) if each.flagged else each.name for each in judged]
    meshes.showCaptions(results, "stage.captions", _("Subject names"), places, names)
    views.show3D(viewpoint, placed)
    return node


def showSubject(results: Results, name: str) -> Node:
    """The subject's corresponding mesh in its own place, over its source if that is found.

    If it is flagged, the slices pass through the likely fault, which is marked.
    """
    number = results.numberOf(name)
    node, shown = _showOnSource(results, number)
    model, member = results.model, results.model.members[number]
    flagged = any(each.flagged and each.name == name for each in verdicts(model))
    faults = locate_faults(model, member, sources.structures(results, number)) if flagged else []
    if faults:
        _markFaults(results, faults)
    labels = next((each for each in shown if each.IsA("vtkMRMLVolumeNode")), None)
    places = [each.place for each in faults]
    scan = sources.scan(results, number)
    views.showSlices(np.vstack([member.points, *places]), scan, labels, next(iter(places), None))
    results.updateState(subject=name, sourceShown=bool(shown))
    return node


def showForMarking(results: Results, name: str) -> None:
    """The subject's own surface alone in the 3D view, or its corresponding mesh if it has none."""
    number = results.numberOf(name)
    node, shown = _showOnSource(results, number)
    for each in (each for each in shown if each.IsA("vtkMRMLModelNode")):
        each.GetDisplayNode().SetOpacity(1)
        each.GetDisplayNode().SetColor(*meshes.BONE)
        node.SetDisplayVisibility(False)
    results.updateState(view=_MARKING)
    points = results.model.members[number].points
    views.show3D(Viewpoint.facing(points), points)


def showPose(results: Results, name: str, flip: str) -> Node:
    """The mean beside the aligned subject, after one of the library's `FLIPS`.

    Both are coloured by place, so they look alike if the subject lies the right way round.
    """
    model, number = results.model, results.numberOf(name)
    shapes = np.array([model.mean, flipped_shape(model, model.members[number], flip)])
    switchView(results, POSE)
    viewpoint = Viewpoint.facing(model.mean, model.cells)
    shifts, places = viewpoint.arrange(shapes, in_a_row=True)
    placed = shapes + shifts[:, None]
    node = _showColoured(results, name, placed, correspondence_colours(model.mean, shapes))
    meshes.showCaptions(results, "stage.captions", _("Captions"), places, [_("Mean"), name])
    views.show3D(viewpoint, np.vstack([*placed, places]))
    results.updateState(subject=name)
    return node


def makeWay(results: Results) -> None:
    """Remove the view on display, so that the user's own nodes can be worked on."""
    switchView(results, _MARKING)


def _showColoured(results: Results, title: str, shapes: Array, colours: Array) -> Node:
    """(S, N, 3) shapes, with (S, N, 3) bytes of colour."""
    marks.showOnly(results.model, None)
    mesh = meshes.shapesMesh(shapes, results.shownCells, {"Correspondence": colours.reshape(-1, 3)})
    node = meshes.showMesh(results, "stage.grid", title, mesh, meshes.WHITE)
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetActiveScalar("Correspondence", vtkDataObject.POINT)
        display.SetScalarRangeFlag(display.UseDirectMapping)
        display.SetScalarVisibility(True)
    return node


def _showOnSource(results: Results, number: int) -> tuple[Node, list[Node]]:
    member = results.model.members[number]
    switchView(results, SUBJECT)
    marks.showOnly(results.model, member.name)
    cells = results.shownCells.mirrored() if member.mirrored else results.shownCells
    mesh = meshes.shapesMesh(member.points[None], cells)
    title = _("{name} in correspondence").format(name=member.name)
    node = meshes.showMesh(results, "stage.subject", title, mesh, _YELLOW)
    node.GetDisplayNode().SetVisibility2D(True)
    node.GetDisplayNode().SetSliceIntersectionThickness(2)
    if not len(cells.triangles):
        # A slice does not intersect an outline that lies in it.
        node.GetDisplayNode().SetSliceDisplayModeToProjection()
    return node, sources.showSources(results, number)


def _markFaults(results: Results, faults: Sequence[Fault]) -> None:
    texts = [_FAULTS[e.kind].format(size=e.size, unit=results.model.unit) for e in faults]
    places = np.array([each.place for each in faults])
    node = meshes.showCaptions(results, "stage.faults", _("Look here"), places, texts)
    display = node.GetDisplayNode()
    display.SetSelectedColor(*_RED)
    display.SetGlyphScale(3)
    display.SetTextScale(3)
    display.SetVisibility2D(True)
    display.SetOccludedVisibility(True)
    display.GetTextProperty().SetBackgroundColor(*meshes.WHITE)
    display.GetTextProperty().SetBackgroundOpacity(0.85)

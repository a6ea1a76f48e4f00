"""The subjects of a model: all in a grid, or one on its own source."""

from functools import lru_cache

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonDataModel import vtkDataObject

from SSMCorrespondenceLib import InputError, judge
from SSMCorrespondenceLib.viewing import Viewpoint, correspondence_colours

from ..hints import Node
from . import meshes, sources, views
from .results import Results
from .shape import switchView

GRID, SUBJECT = "grid", "subject"

verdicts = lru_cache(maxsize=1)(judge)

_YELLOW = (1.0, 0.85, 0.2)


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
    colours = np.tile(correspondence_colours(model.mean), (len(shapes), 1))
    mesh = meshes.shapesMesh(placed, model.cells, {"Correspondence": colours})
    node = meshes.showMesh(results, "stage.grid", _("All subjects"), mesh, meshes.WHITE)
    display = node.GetDisplayNode()
    with slicer.util.NodeModify(display):
        display.SetActiveScalar("Correspondence", vtkDataObject.POINT)
        display.SetScalarRangeFlag(display.UseDirectMapping)
        display.SetScalarVisibility(True)
    flagged = _("{name} (check)")
    names = [flagged.format(name=each.name) if each.flagged else each.name for each in judged]
    meshes.showCaptions(results, "stage.captions", _("Subject names"), places, names)
    views.show3D(viewpoint, placed)
    return node


def showSubject(results: Results, name: str) -> Node:
    """The subject's corresponding mesh in its own place, over its source if that is found."""
    model = results.model
    if name not in model.names:
        remedy = _("Give one of: {names}.").format(names=", ".join(model.names))
        raise InputError(name, _("The model has no such subject."), remedy)
    number = model.names.index(name)
    member = model.members[number]
    switchView(results, SUBJECT)
    cells = model.cells.mirrored() if member.mirrored else model.cells
    mesh = meshes.shapesMesh(member.points[None], cells)
    title = _("{name} in correspondence").format(name=name)
    node = meshes.showMesh(results, "stage.subject", title, mesh, _YELLOW)
    node.GetDisplayNode().SetVisibility2D(True)
    node.GetDisplayNode().SetSliceIntersectionThickness(2)
    shown = sources.showSources(results, number)
    labels = next((each for each in shown if each.IsA("vtkMRMLVolumeNode")), None)
    views.showSlices(member.points, sources.scan(results, number), labels)
    results.updateState(subject=name, sourceShown=bool(shown))
    return node

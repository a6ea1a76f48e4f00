"""The mean and its modes: one shape, three side by side, or a sequence that plays."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonDataModel import vtkDataObject, vtkPolyData

from SSMCorrespondenceLib.model import ShapeModel
from SSMCorrespondenceLib.present.display import (
    REACH,
    Displacements,
    Viewpoint,
    along_mode,
    swing,
)
from SSMCorrespondenceLib.shapes import Array

from .. import desktop
from . import meshes, views
from .results import Node, Results

VIEWS = SHAPE, SIDE_BY_SIDE, PLAYING = "shape", "side by side", "playing"
DISPLACEMENT = "Displacement"
STARTING_STATE: dict[str, object] = {
    "view": None,
    "coefficients": [],
    "mode": 1,
    "colours": True,
    "arrows": False,
}

_BONE = (0.93, 0.89, 0.8)
_INWARD, _OUTWARD = (0.11, 0.255, 0.75), (0.78, 0.12, 0.12)
_FRAMES, _FRAMES_PER_SECOND = 40, 16

_displacements = lru_cache(maxsize=1)(Displacements)


def enter(results: Results, view: str) -> bool:
    """Clear the stage, since one view is shown at a time. True if `view` is a new one."""
    before = results.state["view"]
    # The browser goes first, while the sequences that it reads still exist.
    results.remove("stage.browser", "stage.")
    if view not in VIEWS:
        results.remove("arrows")
        if node := results.find("shape"):
            node.SetDisplayVisibility(False)
    results.remember(view=view)
    return view != before and {view, before} != {SHAPE, PLAYING}


def draw(results: Results, view: str) -> Node:
    """Show one of the three views, as the state of `results` has it. Returns the shape's node."""
    model, state = results.model, results.state
    isNew = enter(results, view) or views.plotFillsWindow()
    if view == SIDE_BY_SIDE:
        return _sideBySide(results, state["mode"], isNew)
    if view == PLAYING:
        node = _play(results, state["mode"])
    else:
        coefficients = np.array([state["coefficients"]], float)
        name = _("Model shape") if coefficients.any() else _("Mean shape")
        node = _show(results, name, coefficients, np.zeros((1, 3)))
    if isNew:
        extremes = model.instance([[-REACH], [REACH]]) if model.rank else model.mean
        views.show3D(Viewpoint.facing(model.mean), extremes)
    return node


def _sideBySide(results: Results, mode: int, isNew: bool) -> Node:
    model, coefficients = results.model, along_mode(mode - 1, [-REACH, 0, REACH])
    viewpoint, shapes = Viewpoint.facing(model.mean), model.instance(coefficients)
    shifts, places = viewpoint.arrange(shapes, in_a_row=True)
    node = _show(results, _("Mode {mode}").format(mode=mode), coefficients, shifts)
    texts = [f"-{REACH:g} SD", _("Mean"), f"+{REACH:g} SD"]
    meshes.showCaptions(results, "stage.captions", _("Captions"), places, texts)
    if isNew:
        views.show3D(viewpoint, shapes + shifts[:, None])
    return node


def _play(results: Results, mode: int) -> Node:
    coefficients, still = along_mode(mode - 1, swing(_FRAMES)), np.zeros((1, 3))
    name = _("Mode {mode}").format(mode=mode)
    shape = _show(results, name, coefficients[1:2], still)
    browser = results.node("stage.browser", "vtkMRMLSequenceBrowserNode", name)
    frames = [_meshes(results, row[None], still) for row in coefficients]
    for role in frames[0]:
        proxy = results.find(role)
        title = _("{name} frames").format(name=proxy.GetName())
        sequence = results.node(f"stage.frames.{role}", "vtkMRMLSequenceNode", title)
        _fill(sequence, [frame[role] for frame in frames])
        logic = desktop.applicationLogic().GetModuleLogic("Sequences")
        # Unless the browser is held still, it makes a proxy of its own first.
        with slicer.util.NodeModify(browser):
            logic.AddSynchronizedNode(sequence, proxy, browser)
    browser.SetPlaybackRateFps(_FRAMES_PER_SECOND)
    browser.SetPlaybackActive(True)
    return shape


def _fill(sequence: Node, frames: Sequence[vtkPolyData]) -> None:
    sequence.SetIndexName("frame")
    sequence.SetIndexUnit("")
    for number, mesh in enumerate(frames):
        frame = slicer.vtkMRMLModelNode()
        frame.SetAndObservePolyData(mesh)
        sequence.SetDataNodeAtValue(frame, str(number))


def _meshes(results: Results, coefficients: Array, shifts: Array) -> dict[str, vtkPolyData]:
    """By role, the meshes of the shapes at (S, m) coefficients, moved by (S, 3) shifts."""
    model: ShapeModel = results.model
    shapes, displacements = model.instance(coefficients), _displacements(model)
    colours = {DISPLACEMENT: displacements.signed(shapes).ravel()}
    drawn = {"shape": meshes.shapesMesh(shapes + shifts[:, None], model.cells, **colours)}
    if results.state["arrows"]:
        drawn["arrows"] = meshes.arrowsMesh(*displacements.arrows(shapes, shifts))
    return drawn


def _show(results: Results, name: str, coefficients: Array, shifts: Array) -> Node:
    drawn = _meshes(results, coefficients, shifts)
    node = meshes.showMesh(results, "shape", name, drawn["shape"], _BONE)
    if "arrows" in drawn:
        meshes.showMesh(results, "arrows", _("Arrows"), drawn["arrows"], meshes.INK)
    else:
        results.remove("arrows")
    _colour(results, node.GetDisplayNode(), _displacements(results.model).limit(coefficients))
    return node


def _colour(results: Results, display: Node, limit: float) -> None:
    shown = results.state["colours"]
    with slicer.util.NodeModify(display):
        display.SetActiveScalar(DISPLACEMENT, vtkDataObject.POINT)
        display.SetAndObserveColorNodeID(_scale(results).GetID())
        display.SetScalarRangeFlag(display.UseManualScalarRange)
        display.SetScalarRange(-limit, limit)
        display.SetScalarVisibility(shown)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(display)
    with slicer.util.NodeModify(legend):
        legend.SetTitleText(_("Outward"))
        legend.SetLabelFormat("%.3g mm")
        legend.SetNumberOfLabels(5)
        legend.SetSize(0.11, 0.25)
        legend.SetPosition(0.97, 0.92)
        legend.GetLabelTextProperty().SetFontFamilyToArial()
        legend.SetVisibility2D(False)
        legend.SetVisibility(shown)


def _scale(results: Results) -> Node:
    if scale := results.find("colours"):
        return scale
    scale = results.node("colours", "vtkMRMLProceduralColorNode", _("Inward to outward"))
    scale.SetType(scale.User)
    for place, colour in ((-1, _INWARD), (0, _BONE), (1, _OUTWARD)):
        scale.GetColorTransferFunction().AddRGBPoint(place, *colour)
    return scale

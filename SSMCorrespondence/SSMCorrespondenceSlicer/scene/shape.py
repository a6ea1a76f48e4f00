"""The mean and its modes: one shape, three side by side, or a sequence that plays."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonDataModel import vtkPolyData

from SSMCorrespondenceLib.viewing import (
    DEPTHS,
    REACH,
    AppearanceVariation,
    Array,
    ShapeVariation,
    Viewpoint,
    along_mode,
    swing,
    variation,
)

from .. import desktop
from ..hints import Node
from . import colouring, following, measurements, meshes, views
from .folder import Folder
from .results import Results

VIEWS = SHAPE, SIDE_BY_SIDE, PLAYING = "shape", "side by side", "playing"
DISPLACEMENT, INTENSITY = "Displacement", "Intensity"
STARTING_STATE: dict[str, object] = {
    "view": None,
    "coefficients": [],
    "modes": "pca",
    "mode": 1,
    "colours": True,
    "arrows": False,
    "hidden": [],
    "measurements": True,
}

_FRAMES, _FRAMES_PER_SECOND = 40, 16

_variation = lru_cache(maxsize=1)(variation)


def variationOf(results: Results) -> ShapeVariation | AppearanceVariation:
    """What the sliders move."""
    return _variation(results.model, results.state["modes"])


def switchView(results: Folder, view: str) -> bool:
    """Remove the view on display. Returns true if `view` differs enough to move the camera."""
    before = results.state.get("view")
    results.clearView()
    if view not in VIEWS:
        results.remove("arrows")
        measurements.show(False)
        if node := results.find("shape"):
            node.SetDisplayVisibility(False)
    results.updateState(view=view)
    return view != before and {view, before} != {SHAPE, PLAYING}


def draw(results: Results, view: str) -> Node:
    """Show one of `VIEWS`, with the settings in the state. Returns the shape's node."""
    model, state = results.model, results.state
    isNew = switchView(results, view) or views.threeDIsHidden()
    measurements.show(view != SIDE_BY_SIDE and state.get("measurements", True))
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
        views.show3D(Viewpoint.facing(model.mean, model.cells), extremes)
    return node


def _sideBySide(results: Results, mode: int, isNew: bool) -> Node:
    model, coefficients = results.model, along_mode(mode - 1, [-REACH, 0, REACH])
    viewpoint, shapes = (
        Viewpoint.facing(model.mean, model.cells),
        variationOf(results).at(coefficients)[0],
    )
    shifts, places = viewpoint.arrange(shapes, in_a_row=True)
    node = _show(results, _("Mode {mode}").format(mode=mode), coefficients, shifts)
    texts = [f"-{REACH:g} SD", _("Mean"), f"+{REACH:g} SD"]
    meshes.showCaptions(results, "stage.captions", _("Captions"), places, texts)
    if isNew:
        views.show3D(viewpoint, np.vstack([*(shapes + shifts[:, None]), places]))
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
        # Unless its events are held back, the browser first creates a proxy node of its own.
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
    moved = variationOf(results)
    shapes, values = moved.at(coefficients)
    colours = {_arrayName(results): values.ravel()}
    cells = results.shownCells
    drawn = {"shape": meshes.shapesMesh(shapes + shifts[:, None], cells, colours)}
    if results.state["arrows"] and isinstance(moved, ShapeVariation):
        drawn["arrows"] = meshes.arrowsMesh(*moved.arrows(shapes, shifts, cells))
    return drawn


def _show(results: Results, name: str, coefficients: Array, shifts: Array) -> Node:
    drawn = _meshes(results, coefficients, shifts)
    node = meshes.showMesh(results, "shape", name, drawn["shape"], meshes.BONE)
    following.follow(results, node)
    if "arrows" in drawn:
        meshes.showMesh(results, "arrows", _("Arrows"), drawn["arrows"], meshes.INK)
    else:
        results.remove("arrows")
    limit, array = variationOf(results).limit(coefficients), _arrayName(results)
    palette, title, unit = (
        ("grey", _("Intensity"), "SD")
        if array == INTENSITY
        else ("signed", _("Outward"), results.model.unit)
    )
    scale = colouring.Scale(palette, -limit, limit, title, unit)
    colouring.colour(results, node, array, scale, results.state["colours"])
    return node


def _arrayName(results: Results) -> str:
    return INTENSITY if results.state["modes"] in DEPTHS else DISPLACEMENT

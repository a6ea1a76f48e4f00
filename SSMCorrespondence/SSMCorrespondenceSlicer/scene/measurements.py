"""The user's measurements as markups, which move with the shape under the sliders."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkFiltersSources import vtkSphereSource

from SSMCorrespondenceLib.viewing import Array, Construction, Measurements, lps_to_ras

from ..hints import Node
from . import meshes
from .colouring import REGIONS
from .finding import Finding
from .results import Results

_FAMILY = "measurement."
_POINTS = "vtkMRMLMarkupsFiducialNode"
# Per cent of the view's size, as Slicer scales glyphs and text.
_GLYPH_SCALE, _TEXT_SCALE = 1.5, 3.2

_load = lru_cache(maxsize=1)(Measurements.load)


def measured() -> Finding | None:
    """The result of `measure`, if it has measurements of the user's own."""
    finding = Finding.of("measure")
    return finding if finding and _file(finding).is_file() else None


def show(shown: bool) -> None:
    """Show the markups, or hide them. `move` then puts them in place."""
    if not (finding := measured()):
        return
    count = len(_load(_file(finding)).names)
    if shown and not all(finding.find(f"{_FAMILY}{number}") for number in range(count)):
        for number, (name, each) in enumerate(_drawn(finding).items()):
            if not finding.find(role := f"{_FAMILY}{number}"):
                _style(finding.node(role, _className(each), name), number)
            if each.kind == "sphere":
                title = _("{name} sphere").format(name=name)
                colour = REGIONS[number % len(REGIONS)]
                ball = meshes.showMesh(finding, f"{role}.sphere", title, _sphere(each), colour)
                ball.GetDisplayNode().SetRepresentation(
                    ball.GetDisplayNode().WireframeRepresentation
                )
                ball.GetDisplayNode().SetLineWidth(1)
    for node in finding.owned(_FAMILY):
        node.SetDisplayVisibility(shown)


def move(results: Results, shape: Array) -> None:
    """Build the measurements on the model's (N, 3) `shape`, and label each with its value."""
    finding = measured()
    if not (finding and any(node.GetDisplayVisibility() for node in finding.owned(_FAMILY))):
        return
    model = results.model
    for number, (name, each) in enumerate(_drawn(finding, model.coefficients(shape)).items()):
        if node := finding.find(f"{_FAMILY}{number}"):
            _place(node, each, _caption(name, each, model.unit))
        if node := finding.find(f"{_FAMILY}{number}.sphere"):
            node.SetAndObservePolyData(_sphere(each))


def _file(finding: Finding) -> Path:
    return finding.files / "measurements.zip"


def _drawn(finding: Finding, coefficients: Array | None = None) -> dict[str, Construction]:
    return _load(_file(finding)).at(() if coefficients is None else coefficients)


def _className(built: Construction) -> str:
    if built.kind in ("length", "axis"):
        return "vtkMRMLMarkupsLineNode" if len(built.points) == 2 else "vtkMRMLMarkupsCurveNode"
    return "vtkMRMLMarkupsAngleNode" if built.kind == "angle" else _POINTS


def _sphere(built: Construction) -> Node:
    source = vtkSphereSource()
    source.SetCenter(*lps_to_ras(built.points[0]))
    source.SetRadius(built.values["radius_mm"])
    source.SetThetaResolution(24)
    source.SetPhiResolution(13)
    source.LatLongTessellationOn()
    source.Update()
    return source.GetOutput()


def _style(node: Node, number: int) -> None:
    node.CreateDefaultDisplayNodes()
    node.SetLocked(True)
    if node.IsA("vtkMRMLMarkupsCurveNode"):
        node.SetCurveTypeToLinear()
    display = node.GetDisplayNode()
    display.SetSelectedColor(*REGIONS[number % len(REGIONS)])
    display.SetGlyphScale(_GLYPH_SCALE)
    display.SetTextScale(_TEXT_SCALE)
    display.SetPropertiesLabelVisibility(False)
    display.SetPointLabelsVisibility(True)
    display.SetVisibility2D(False)
    # Centres and axes lie inside the shape.
    display.SetOccludedVisibility(True)
    display.SetOccludedOpacity(1)
    display.GetTextProperty().ShadowOff()
    display.GetTextProperty().SetBackgroundColor(1, 1, 1)
    display.GetTextProperty().SetBackgroundOpacity(0.85)


def _place(node: Node, built: Construction, caption: str) -> None:
    points, labelled = built.points, {"angle": 1, "length": -1}.get(built.kind, 0)
    if built.kind == "region":
        points = np.average(points, 0, built.weights)[None]
    with slicer.util.NodeModify(node):
        slicer.util.updateMarkupsControlPointsFromArray(node, lps_to_ras(points))
        for number in range(len(points)):
            node.SetNthControlPointLabel(number, caption * (number == labelled % len(points)))


def _caption(name: str, built: Construction, unit: str) -> str:
    """Such as "neck_shaft 128.4°". An axis has none: it ends where others start."""
    if built.kind == "axis" or not built.values:
        return name * (built.kind != "axis")
    ending, value = next(iter(built.values.items()))
    sign = "°" if ending == "degrees" else f" {unit}{'²' * ending.endswith('2')}"
    return f"{name} {'r = ' * (built.kind == 'sphere')}{value:.4g}{sign}"

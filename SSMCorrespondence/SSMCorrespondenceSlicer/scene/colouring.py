"""Colours a model node by one of its point arrays, with a legend."""

from typing import NamedTuple

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonDataModel import vtkDataObject

from ..hints import Node
from .folder import Folder
from .meshes import BONE, Colour

REGIONS: tuple[Colour, ...] = (
    (0.12, 0.47, 0.71),
    (1.0, 0.5, 0.05),
    (0.17, 0.63, 0.17),
    (0.84, 0.15, 0.16),
    (0.58, 0.4, 0.74),
    (0.55, 0.34, 0.29),
    (0.89, 0.47, 0.76),
    (0.4, 0.4, 0.4),
    (0.74, 0.74, 0.13),
    (0.09, 0.75, 0.81),
)
_PALETTES = {
    "signed": ((0.11, 0.255, 0.75), BONE, (0.78, 0.12, 0.12)),
    "amount": (BONE, (0.98, 0.75, 0.3), (0.85, 0.25, 0.2), (0.35, 0.05, 0.4)),
    "grey": ((0.05, 0.05, 0.05), (1.0, 1.0, 1.0)),
}


class Scale(NamedTuple):
    """`palette` is "signed", "amount", "grey", or "regions" for the whole numbers up to `high`."""

    palette: str
    low: float
    high: float
    title: str
    unit: str


def colour(owner: Folder, node: Node, array: str, scale: Scale, shown: bool = True) -> None:
    display = node.GetDisplayNode()
    whole = not (scale.low or scale.unit) and scale.high in range(len(REGIONS) + 1)
    with slicer.util.NodeModify(display):
        display.SetActiveScalar(array, vtkDataObject.POINT)
        display.SetAndObserveColorNodeID(_colours(owner, scale).GetID())
        display.SetScalarRangeFlag(display.UseManualScalarRange)
        display.SetScalarRange(scale.low, scale.high)
        display.SetScalarVisibility(shown)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(display)
    with slicer.util.NodeModify(legend):
        legend.SetTitleText(scale.title)
        # The text grows to fill the legend, so short labels are padded.
        legend.SetLabelFormat(f"%6.3g {scale.unit}" if scale.unit else "%14.3g")
        legend.SetNumberOfLabels(int(scale.high) + 1 if whole else 5)
        legend.SetSize(0.11, 0.25)
        legend.SetPosition(0.97, 0.92)
        legend.GetLabelTextProperty().SetFontFamilyToArial()
        legend.SetVisibility2D(False)
        legend.SetVisibility(shown)


def _colours(owner: Folder, scale: Scale) -> Node:
    stops = _PALETTES.get(scale.palette) or (BONE, *REGIONS[: int(scale.high)])
    role = f"colours.{scale.palette}.{len(stops)}"
    if node := owner.find(role):
        return node
    name = _("Colours ({palette})").format(palette=scale.palette)
    node = owner.node(role, "vtkMRMLProceduralColorNode", name)
    node.SetType(node.User)
    # Regions change colour in a step, halfway between two numbers.
    sharpness = float(scale.palette == "regions")
    for place, stop in zip(np.linspace(-1, 1, len(stops)), stops, strict=True):
        node.GetColorTransferFunction().AddRGBPoint(place, *stop, 0.5, sharpness)
    return node

"""The report of a segmentation: whom to check, and the boundary drawn on the scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analyse.segmentation.confidence import FLAGGED_BELOW
from ...analyse.segmentation.segmentation import Segmentation
from ...io.volumes.scans import dimensions, read_scan
from ...preprocess.appearance import Window, within
from ...shapes import Array, Cells
from ...shapes.record import PassedOver
from ...wording import in_unit
from ..folder.subjects import passed_over_alert, passed_over_tables
from ..report.charts import choice
from ..report.page import PALETTE, Badge, Figure, Number, Page, Section, Table, alert
from .methods import methods_section

# Scans that are read again and shown: those that are flagged, within these limits.
_FEWEST_SHOWN, _MOST_SHOWN = 12, 60
_PIXELS = 96
# Rightwards and upwards on the page, as radiologists hold each plane.
_PLANES = {
    "Axial: R to L, with A above": [[1, 0, 0], [0, -1, 0]],
    "Coronal: R to L": [[1, 0, 0], [0, 0, 1]],
    "Sagittal: A to P": [[0, 1, 0], [0, 0, 1]],
}
_METHODS = [
    "Each scan was segmented by a coarse-to-fine active shape model search, in which a small "
    "neural network, trained on the model's own scans, estimated each point's distance to the "
    "boundary."
]


def segmentation_page(
    found: Sequence[Segmentation], amounts: Sequence[float], passed_over: Sequence[PassedOver]
) -> Page:
    ranked = sorted(zip(found, amounts, strict=True), key=lambda pair: pair[0].confidence)
    rows = [
        [
            each.member.name,
            Badge("check", "warning") if each.flagged else Badge("good", "good"),
            Number(each.confidence, ".2f"),
            Number(amount, ",.0f"),
            each.member.mirrored,
        ]
        for each, amount in ranked
    ]
    amount = "Area, mm²" if found[0].size[2] == 1 else "Volume, mm³"
    header = ["Subject", "Verdict", "Confidence", in_unit(amount, found[0].model.unit), "Mirrored"]
    table = Table(header, rows, remarks=[" ".join(each.member.warnings) for each, _ in ranked])
    flagged = [each.member.name for each, _ in ranked if each.flagged]
    count = min(max(len(flagged), _FEWEST_SHOWN), _MOST_SHOWN)
    pictures = {each.member.name: _slices(each) for each, _ in ranked[:count]}
    shown = f" The {count} least confident are shown." * (len(found) > count)
    text = (
        f"Least confident first. A confidence under {FLAGGED_BELOW} means that the result is "
        "unlike the model's own subjects. A high one does not rule out a small, local error."
    )
    caption = "Cut through the middle of the shape." + shown
    picture = choice("On the scan", pictures, caption, ["Scan to show"])
    spec, reveals = {**picture.spec, "opens": True}, ["slices of their scans"]
    picture = replace(picture, spec=spec, wide=True, reveals=reveals)
    remedy = "If the boundary is in the wrong place, start from a point in the structure. Check {}:"
    return Page(
        f"Segmentation of {found[0].member.name if len(found) == 1 else f'{len(found):,} scans'}",
        "The structure that the shape model found in each scan.",
        {"Scans": len(found), "Scans to check": len(flagged)},
        [
            Section("Boundary", "", [picture]),
            Section("Scans", text, [table, *passed_over_tables(passed_over)]),
            methods_section(found[0].model, _METHODS),
        ],
        alert(remedy, flagged, "scan") + passed_over_alert(passed_over),
    )


def _slices(found: Segmentation) -> Figure:
    """The scan on each plane through the shape's centre, side by side, with the boundary."""
    scan, points = read_scan(found.scan, found.model.picture_spacing), found.member.points
    centre = (points.min(0) + points.max(0)) / 2
    half = 0.65 * np.ptp(points, axis=0).max()
    along = np.linspace(-half, half, _PIXELS)
    window = Window.around(scan, centre[None], half, along[1] - along[0])
    planes = {name: np.array(axes, float) for name, axes in _PLANES.items()}
    if dimensions(scan) == 2:
        axes = scan.to_physical[:3, :2].T
        planes = {"": axes / np.linalg.norm(axes, axis=1, keepdims=True) * [[1], [-1]]}
    grid = np.stack(np.meshgrid(along, along), -1)
    places = centre + grid @ np.array([*planes.values()])[:, None]
    low, high = np.percentile(images := window(places), [1, 99]).tolist()
    images[~within(scan, places)] = low
    images = np.interp(images, [low, high], [0, 255]).round().astype(np.uint8)
    grey = {"zmin": 0, "zmax": 255, "zsmooth": "best", "showscale": False}
    grey["colorscale"] = [[0, "#000"], [1, "#fff"]]
    traces, titles = [], []
    for number, ((name, axes), image) in enumerate(zip(planes.items(), images, strict=True)):
        shift = 2.1 * half * number
        x, y = _section(points - centre, found.model.cells, axes).T
        line = {"color": PALETTE[1], "width": 2}
        traces.append({"type": "heatmap", "x": along + shift, "y": along, "z": image, **grey})
        traces.append({"type": "scatter", "mode": "lines", "x": x + shift, "y": y, "line": line})
        titles.append({"text": name, "x": shift, "y": half, "yshift": 14, "showarrow": False})
    bar = 10 ** np.floor(np.log10(half))
    scale = {"x": [-half, bar - half], "y": [-1.08 * half] * 2, "line": {"color": "#000"}}
    traces.append({"type": "scatter", "mode": "lines", **scale})
    place = {"x": bar - half, "y": -1.08 * half, "xanchor": "left", "showarrow": False}
    titles.append({"text": f"{bar:g} {found.model.unit}", **place})
    layout = {
        "height": 400,
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "scaleanchor": "x"},
        "annotations": titles,
        "showlegend": False,
        "hovermode": False,
        "margin": {"l": 0, "r": 0, "b": 0},
    }
    return Figure("chart", {"data": traces, "layout": layout})


def _section(points: Array, cells: Cells, axes: Array) -> Array:
    """(3 L, 2) lines, each ended by NaN, where a shape meets the plane of (2, 3) `axes`."""
    lines = points[cells.lines]
    if len(cells.triangles):
        sides = cells.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        heights = (points @ np.cross(*axes))[sides]
        # A triangle that is cut has exactly two sides that cross, and they follow one another.
        crossing = (heights[:, 0] > 0) != (heights[:, 1] > 0)
        (first, second), (below, above) = points[sides[crossing].T], heights[crossing].T
        lines = (first + (second - first) * (below / (below - above))[:, None]).reshape(-1, 2, 3)
    return np.insert(lines @ axes.T, 2, np.nan, 1).reshape(-1, 2)

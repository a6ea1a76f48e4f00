"""Slicer's markups files, and landmarks from those or from plain text."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array, Contour, frozen
from ..files import damaged, not_finite, read_text
from ..formats import MARKUPS, extension
from ..frames import ras_to_lps
from ..tables.numbers import parse_coordinates
from ..tables.reader import split_rows
from .point_lists import read_points

_MILLIMETRES = {"mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "nm": 1e-6, "cm": 10.0, "m": 1e3}
_CURVES = ("Curve", "ClosedCurve")
_FCSV_LABEL, _FCSV_STATUS, _FCSV_PLACED = 11, 14, "2"


class Landmarks(NamedTuple):
    """`points` (K, 3) in LPS mm, and a label for each."""

    points: Array
    labels: tuple[str, ...]


class _Markup(NamedTuple):
    kind: str
    name: str
    points: Array
    labels: tuple[str, ...]
    unplaced: tuple[str, ...]


def read_landmarks(path: str | os.PathLike[str]) -> Landmarks:
    """Read a .mrk.json, an .fcsv or `x y z` lines. Points without a label get their number."""
    path = Path(path)
    if extension(path) in MARKUPS:
        markups = _read_json(path)
        markups = [markup for markup in markups if markup.kind == "Fiducial"] or markups
    elif extension(path) == ".fcsv":
        markups = [_read_fcsv(path)]
    else:
        markups = [_Markup("Fiducial", "", *read_points(path), ())]
    # Landmarks may be matched by their order, so leaving one out would shift all that follow.
    if unplaced := [label for markup in markups for label in markup.unplaced]:
        cause = f"These landmarks have not been placed: {', '.join(unplaced)}."
        raise InputError(path, cause, "Place them, or remove them for every subject.")
    if not (labels := [label for markup in markups for label in markup.labels]):
        raise InputError(path, "It holds no landmarks.", "Place them and save the file again.")
    points = frozen(np.vstack([markup.points for markup in markups]))
    return Landmarks(points, tuple(label or str(n) for n, label in enumerate(labels, 1)))


def read_curves(path: Path) -> list[tuple[str, Contour]]:
    """The name, if any, and control points of each curve in a .mrk.json; there may be none."""
    return [
        (markup.name, Contour(markup.points, closed=markup.kind == "ClosedCurve"))
        for markup in _read_json(path)
        if markup.kind in _CURVES
    ]


def _in_lps(points: Array, system: str, path: Path) -> Array:
    """(K, 3) points in LPS. Older Slicer files write 0 for RAS and 1 for LPS."""
    if system.upper() not in ("RAS", "0", "LPS", "1"):
        cause = f'Its coordinate system is "{system}".'
        raise InputError(path, cause, "Save it from Slicer in LPS or RAS.")
    return ras_to_lps(points) if system.upper() in ("RAS", "0") else points


def _read_json(path: Path) -> list[_Markup]:
    text = read_text(path)
    try:
        return [_json_markup(markup, path) for markup in json.loads(text)["markups"]]
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise damaged(path, f"the JSON breaks off on line {error.lineno}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(path, "it does not hold Slicer markups") from error


def _json_markup(markup: dict[str, Any], path: Path) -> _Markup:
    positions, labels, unplaced = [], [], []
    for number, point in enumerate(markup.get("controlPoints", ()), 1):
        if point.get("position") and point.get("positionStatus", "defined") == "defined":
            positions.append(point["position"])
            labels.append(str(point.get("label", "")))
        else:
            unplaced.append(str(point.get("label") or number))
    points = np.array(positions, dtype=float).reshape(len(positions), 3)
    if not np.isfinite(points).all():
        raise not_finite(path)
    unit = markup.get("coordinateUnits") or "mm"
    unit = unit if isinstance(unit, str) else unit[0]
    if unit not in _MILLIMETRES:
        raise InputError(path, f'Its unit of length is "{unit}".', "Save it in millimetres.")
    points = _in_lps(points * _MILLIMETRES[unit], markup.get("coordinateSystem", "LPS"), path)
    name = str(markup.get("name", ""))
    return _Markup(markup["type"], name, points, tuple(labels), tuple(unplaced))


def _read_fcsv(path: Path) -> _Markup:
    """As in Slicer, the columns are fixed, and a file without a version is Slicer 3's, in RAS."""
    text = read_text(path)
    settings = re.findall(r'^[ "]*#([^=\n]*)=[^\S\n]*([\w.]*)', text, re.M)
    header = {" ".join(name.lower().split()): value for name, value in settings}
    versioned = "markups fiducial file version" in header
    body = re.sub(r'^[ "]*#.*', "", text, flags=re.M)
    first = body.strip().partition("\n")[0]
    separator = next((mark for mark in "\t;" if first.count(mark) >= 3), ",")
    rows, lines, labels, unplaced = [], [], [], []
    for line, cells in split_rows(body, separator, path):
        if len(cells) < 4:
            raise damaged(path, f"line {line} has no x, y and z")
        cells += [""] * _FCSV_STATUS
        label = cells[_FCSV_LABEL if versioned else 0]
        if versioned and cells[_FCSV_STATUS] not in ("", _FCSV_PLACED):
            unplaced.append(label or f"line {line}")
        else:
            rows.append(cells[1:4])
            lines.append(line)
            labels.append(label)
    system = header.get("coordinatesystem", "LPS" if versioned else "RAS")
    points = _in_lps(parse_coordinates(rows, path, lines), system, path)
    return _Markup("Fiducial", "", points, tuple(labels), tuple(unplaced))

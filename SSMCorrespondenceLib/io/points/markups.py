"""Slicer's markups files, and landmarks from those or from plain text."""

import json
import os
import re
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array, Contour, frozen
from ..files import damaged, not_finite, read_text
from ..formats import MARKUPS, extension
from ..frames import ras_to_lps
from ..tables.headings import MILLIMETRES_IN
from ..tables.numbers import parse_coordinates
from ..tables.reader import split_rows
from ..tables.summary_rows import without_summaries
from .point_lists import PointList, read_points, with_unplaced

_CURVES = ("Curve", "ClosedCurve")
_FCSV_LABEL, _FCSV_DESCRIPTION, _FCSV_STATUS, _FCSV_PLACED = 11, 12, 14, "2"


class Landmarks(NamedTuple):
    """`points` (K, 3) in LPS mm, and a label for each."""

    points: Array
    labels: tuple[str, ...]


class Markup(NamedTuple):
    kind: str
    name: str
    listed: PointList


def read_landmarks(path: str | os.PathLike[str]) -> Landmarks:
    """Read a .mrk.json, an .fcsv or `x y z` lines. Points without a label get their number."""
    return Landmarks(*read_placed(Path(path))[:2])


def read_placed(path: Path) -> PointList:
    """A file's points, which must all have been placed."""
    listed = read_point_list(path)
    # Landmarks may be matched by their order, so leaving one out would shift all that follow.
    if unplaced := list(compress(listed.labels, ~listed.placed)):
        cause = f"These landmarks have not been placed: {', '.join(unplaced)}."
        raise InputError(path, cause, "Place them, or remove them for every subject.")
    return listed


def read_point_list(path: Path) -> PointList:
    """As `read_landmarks`, but landmarks that have not been placed keep their rows."""
    if extension(path) in MARKUPS:
        markups = read_markups(path)
        markups = [markup for markup in markups if markup.kind == "Fiducial"] or markups
        lists = [markup.listed for markup in markups]
    elif extension(path) == ".fcsv":
        lists = [_read_fcsv(path)]
    else:
        lists = [read_points(path)]
    if not (labels := [label for each in lists for label in each.labels]):
        raise InputError(path, "It holds no landmarks.", "Place them and save the file again.")
    return PointList(
        frozen(np.vstack([each.points for each in lists])),
        tuple(label or str(n) for n, label in enumerate(labels, 1)),
        tuple(text for each in lists for text in each.descriptions),
        lists[0].unit,
    )


def read_curves(path: Path) -> list[tuple[str, Contour]]:
    """The name, if any, and control points of each curve in a .mrk.json; there may be none."""
    return [
        (name, Contour(listed.points[listed.placed], closed=kind == "ClosedCurve"))
        for kind, name, listed in read_markups(path)
        if kind in _CURVES
    ]


def _in_lps(points: Array, system: str, path: Path) -> Array:
    """(K, 3) points in LPS. Older Slicer files write 0 for RAS and 1 for LPS."""
    if system.upper() not in ("RAS", "0", "LPS", "1"):
        cause = f'Its coordinate system is "{system}".'
        raise InputError(path, cause, "Save it from Slicer in LPS or RAS.")
    return ras_to_lps(points) if system.upper() in ("RAS", "0") else points


def read_markups(path: Path) -> list[Markup]:
    text = read_text(path)
    try:
        return [_json_markup(markup, path) for markup in json.loads(text)["markups"]]
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise damaged(path, f"the JSON breaks off on line {error.lineno}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(path, "it does not hold Slicer markups") from error


def _json_markup(markup: dict[str, Any], path: Path) -> Markup:
    listed = markup.get("controlPoints", ())
    placed = [
        bool(each.get("position")) and each.get("positionStatus", "defined") == "defined"
        for each in listed
    ]
    positions = [each["position"] for each in compress(listed, placed)]
    points = np.array(positions, dtype=float).reshape(len(positions), 3)
    if not np.isfinite(points).all():
        raise not_finite(path)
    unit = markup.get("coordinateUnits") or "mm"
    unit = unit if isinstance(unit, str) else unit[0]
    if unit not in MILLIMETRES_IN:
        raise InputError(path, f'Its unit of length is "{unit}".', "Save it in millimetres.")
    points = _in_lps(points * MILLIMETRES_IN[unit], markup.get("coordinateSystem", "LPS"), path)
    labels = tuple(str(each.get("label") or "") for each in listed)
    descriptions = tuple(str(each.get("description") or "") for each in listed)
    found = PointList(with_unplaced(points, placed), labels, descriptions)
    return Markup(markup["type"], str(markup.get("name", "")), found)


def _read_fcsv(path: Path) -> PointList:
    """As in Slicer, the columns are fixed, and a file without a version is Slicer 3's, in RAS."""
    text = read_text(path)
    settings = re.findall(r'^[ "]*#([^=\n]*)=[^\S\n]*([\w.]*)', text, re.M)
    header = {" ".join(name.lower().split()): value for name, value in settings}
    versioned = "markups fiducial file version" in header
    body = re.sub(r'^[ "]*#.*', "", text, flags=re.M)
    first = body.strip().partition("\n")[0]
    separator = next((mark for mark in "\t;" if first.count(mark) >= 3), ",")
    rows, lines, labels, descriptions, placed = [], [], [], [], []
    for line, cells in without_summaries(split_rows(body, separator, path)):
        if len(cells) < 4:
            raise damaged(path, f"line {line} has no x, y and z")
        cells += [""] * _FCSV_STATUS
        labels.append(cells[_FCSV_LABEL if versioned else 0])
        descriptions.append(cells[_FCSV_DESCRIPTION] if versioned else "")
        placed.append(not versioned or cells[_FCSV_STATUS] in ("", _FCSV_PLACED))
        if placed[-1]:
            rows.append(cells[1:4])
            lines.append(line)
    system = header.get("coordinatesystem", "LPS" if versioned else "RAS")
    points = _in_lps(parse_coordinates(rows, path, lines), system, path)
    return PointList(with_unplaced(points, placed), tuple(labels), tuple(descriptions))

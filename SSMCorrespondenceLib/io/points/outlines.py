"""Outlines from long tables, TPS files, Slicer curves and lists of points."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np

from ...errors import InputError
from ...shapes import Contour
from ...shapes.length_units import PIXELS, UNSTATED
from ..files import damaged, read_text
from ..formats import MARKUPS, extension, stem
from ..tables.numbers import parse_coordinates, parse_numbers
from ..tables.reader import Table
from .markups import read_curves, read_placed
from .point_lists import split_point

Outlines = list[tuple[str, tuple[Contour, ...]]]
"""The name and the outlines of each subject in a file."""


def read_contours(path: Path) -> tuple[Contour, ...]:
    """Every outline in a file that belongs to one subject."""
    if extension(path) == ".tps":
        return tuple(contour for _, contours in read_tps(path) for contour in contours)
    if extension(path) not in MARKUPS:
        listed = read_placed(path)
        return (Contour(listed.points, unit=listed.unit),)
    if not (curves := read_curves(path)):
        remedy = "Draw an open or closed curve, or give this file as landmarks."
        raise InputError(path, "It holds no curve.", remedy)
    return tuple(contour for _, contour in curves)


def table_outlines(table: Table) -> Outlines:
    """One outline per `subject` of a long table, in the order of `point` if it has that column."""
    points = table.coordinates()
    numbers = table.numbers("point") if table.find("point") else np.arange(len(points))
    rows = defaultdict(list)
    for row, name in enumerate(table.column("subject")):
        if not name or np.isnan(numbers[row]):
            cause = f"Line {table.lines[row]} has no {'point number' if name else 'subject'}."
            raise InputError(table.path, cause, "Fill it in on every line.")
        rows[name].append(row)
    outlines: Outlines = []
    for name, own in rows.items():
        ordered = np.array(own)[np.argsort(numbers[own], kind="stable")]
        for at in np.flatnonzero(np.diff(numbers[ordered]) == 0):
            first, second = (table.lines[row] for row in ordered[at : at + 2])
            cause = f"Lines {first} and {second} are both point {numbers[ordered[at]]:g} of {name}."
            raise InputError(table.path, cause, "Give each outline a subject name of its own.")
        outlines.append((name, (Contour(points[ordered], unit=UNSTATED),)))
    return outlines


@dataclass
class _Specimen:
    """The blocks of points in one TPS record, its landmarks first, and its other keywords."""

    blocks: list[Contour] = field(default_factory=list)
    keywords: dict[str, str] = field(default_factory=dict)


def read_tps(path: Path) -> Outlines:
    """Each specimen's curves or outlines, or else its landmarks in order, times its SCALE."""
    specimens = tps_specimens(path)
    scaled = ["SCALE" in specimen.keywords for specimen in specimens]
    outlines: Outlines = []
    for number, specimen in enumerate(specimens, 1):
        keywords = specimen.keywords
        name = keywords.get("ID") or PureWindowsPath(keywords.get("IMAGE", "")).stem
        name = name or (f"{stem(path)}_{number}" if len(specimens) > 1 else stem(path))
        scale = parse_numbers([keywords.get("SCALE", "1").replace(",", ".")], path, [name])[0]
        if not scale > 0 or ("SCALE" not in keywords and any(scaled)):
            cause = f"Specimen {name} has no usable SCALE."
            raise InputError(path, cause, "Give every specimen a positive SCALE, or none of them.")
        blocks = specimen.blocks[1:] or specimen.blocks
        unit = UNSTATED if any(scaled) or blocks[0].vertices[:, 2].any() else PIXELS
        outlines.append((name, tuple(Contour(b.vertices * scale, b.closed, unit) for b in blocks)))
    return outlines


def tps_specimens(path: Path) -> list[_Specimen]:
    specimens: list[_Specimen] = []
    # Each keyword is followed by its value and by the lines up to the next keyword.
    before, *parts = re.split(r"^[ \t]*(\w+)[ \t]*=(.*)", read_text(path), flags=re.M)
    line = before.count("\n") + 1
    for keyword, value, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        keyword, value = keyword.upper(), value.strip()
        if keyword in ("LM", "LM3"):
            specimens.append(_Specimen())
        if specimens and keyword in ("LM", "LM3", "POINTS"):
            closed = True if "OUTLINES" in specimens[-1].keywords else None
            specimens[-1].blocks.append(_tps_block(path, line, value, body, closed))
        elif specimens:
            if keyword == "CURVES":
                specimens[-1].keywords.pop("OUTLINES", None)
            specimens[-1].keywords[keyword] = value
        line += body.count("\n")
    if not specimens:
        raise damaged(path, "no line starts with LM=")
    return specimens


def _tps_block(path: Path, line: int, count: str, body: str, closed: bool | None) -> Contour:
    numbered = enumerate(map(split_point, body.split("\n")), line)
    rows = {number: cells for number, cells in numbered if cells}
    if not count.isdecimal() or int(count) != len(rows):
        raise damaged(path, f"line {line} announces {count} points, but {len(rows)} follow")
    if not rows:
        return Contour(np.empty((0, 3)))
    if {len(cells) for cells in rows.values()} not in ({2}, {3}):
        raise damaged(path, f"the points below line {line} are not all x y or all x y z")
    return Contour(parse_coordinates(list(rows.values()), path, list(rows)), closed)

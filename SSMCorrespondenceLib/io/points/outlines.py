"""Outlines from long tables, TPS files, Slicer curves and lists of points."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Contour
from ..formats import MARKUPS, extension
from ..tables.reader import Table
from .markups import read_curves, read_placed
from .tps import read_tps

Outlines = list[tuple[str, tuple[Contour, ...]]]
"""The name and the outlines of each subject in a file."""


def read_contours(path: Path) -> tuple[Contour, ...]:
    """Every outline in a file that belongs to one subject."""
    if extension(path) == ".tps":
        return tuple(contour for each in read_tps(path) for contour in each.outlines)
    if extension(path) not in MARKUPS:
        listed = read_placed(path)
        return (Contour(listed.points, unit=listed.unit),)
    if not (curves := read_curves(path)):
        remedy = "Draw an open or closed curve, or give this file as landmarks."
        raise InputError(path, "It holds no curve.", remedy)
    return tuple(contour for _, contour in curves)


def table_outlines(table: Table) -> Outlines:
    """One outline per `subject` of a long table, in the order of `point` if it has that column."""
    table = _without_lone_summaries(table)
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
        outlines.append((name, (Contour(points[ordered], unit=table.axes.unit),)))
    return outlines


def _without_lone_summaries(table: Table) -> Table:
    """Less its totals and averages. Many rows named "mean" are an outline of that name."""
    names = table.column("subject")
    counts, kept = Counter(names), set(table.without_summaries().lines)
    is_outline = [name.casefold() == "mean" and counts[name] > 2 for name in names]
    return table.only([at for at, line in enumerate(table.lines) if line in kept or is_outline[at]])

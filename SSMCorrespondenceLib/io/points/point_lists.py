"""Text files and tables with one point on each line."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ...shapes.length_units import MILLIMETRES, UNSTATED
from ..files import damaged, read_text
from ..formats import WORKBOOKS, extension
from ..tables.headings import LABELS, find_axes, lacks_an_axis
from ..tables.numbers import is_missing, is_number, parse_coordinates
from ..tables.reader import Table, peek, read_table
from ..tables.summary_rows import ends_in_total, without_summaries
from ..tables.workbooks import Row

_LAYOUT = "Give x y or x y z on each line, or name the columns x, y and z in a header."
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")

# The lines of a .pts file that are not points, in Landmark Editor's layout and in Cootes's.
_PTS_FRAME = re.compile(r"^[^\S\n]*(version\b.*|n_points:|[{}])", re.I | re.M)
_PTS_MISSING = 9999


class PointList(NamedTuple):
    """`points` (K, 3) in LPS mm, NaN where not placed, with a label and a description for each."""

    points: Array
    labels: tuple[str, ...]
    descriptions: tuple[str, ...]
    unit: str = MILLIMETRES

    @property
    def placed(self) -> Array:
        """(K,) whether each landmark has a position."""
        return ~np.isnan(self.points[:, 0])


def with_unplaced(points: Array, placed: list[bool]) -> Array:
    """(K, 3) the `points` in the rows that are `placed`, and NaN in the others."""
    rows = np.full((len(placed), 3), np.nan)
    rows[np.flatnonzero(placed)] = points
    return rows


def split_point(line: str) -> list[str]:
    """The cells of a line such as `1.5 2`, `1.5, 2`, `1,5;2` or `1,5 2`."""
    line = _COMMENT.sub("", line).strip()
    if ";" in line or "\t" in line or "|" in line:
        cells = re.split(r"[;\t|]", line)
    elif "," in line and not re.search(r'\d"? +"?[-+−.]?\d', line):
        cells = next(csv.reader([line], skipinitialspace=True))
    else:
        cells = re.split(r",? +", line)
    return [text for cell in cells if (text := cell.strip(' "'))]


def holds_points(text: str) -> bool:
    """Whether most of a text's lines end in two numbers."""
    rows = [cells for line in text.splitlines()[:200] if (cells := split_point(line))]
    return 2 * sum(len(row) > 1 and all(map(is_number, row[-2:])) for row in rows) > len(rows)


def read_points(path: Path) -> PointList:
    """A file's points, with z = 0 if it has none. Labels are "" where it has none."""
    if extension(path) in WORKBOOKS or find_axes(peek(path)[1].columns):
        return _table_points(read_table(path).without_summaries())
    rows = _point_rows(path)
    labels = ("",) * len(rows)
    width = len(rows[0][1])
    for line, cells in rows:
        if len(cells) != width:
            cause = f"Line {line} has {len(cells)} values, but line {rows[0][0]} has {width}."
            raise InputError(path, cause, _LAYOUT)
    firsts = [cells[0] for _, cells in rows]
    counting = len(rows) > 2 and any(
        firsts == [str(number) for number in range(first, first + len(rows))] for first in (0, 1)
    )
    if counting and width == 3:
        raise InputError(path, "The first column may be x or the points' numbers.", _LAYOUT)
    if (counting and width == 4) or not any(map(is_number, firsts)):
        labels, rows, width = tuple(firsts), [(line, row[1:]) for line, row in rows], width - 1
    if width not in (2, 3):
        raise InputError(path, f"Its lines have {width} values each.", _LAYOUT)
    points = parse_coordinates([row for _, row in rows], path, [line for line, _ in rows])
    if extension(path) == ".pts":
        points[(points == _PTS_MISSING).all(1)] = np.nan
    return PointList(points, labels, ("",) * len(rows), UNSTATED)


def _table_points(table: Table) -> PointList:
    """Points under a header, in the order of `point` if that numbers them."""
    if table.find("subject") and len(set(table.column("subject"))) > 1:
        cause = "It holds the points of several subjects."
        raise InputError(table.path, cause, "Give it as an input of its own, or split it.")
    if table.find("point") and all(map(is_number, table.column("point"))):
        table = table.only(np.argsort(table.numbers("point"), kind="stable").tolist())

    def cells(*names: str) -> tuple[str, ...]:
        found = next(filter(None, map(table.find, names)), None)
        return table.column(found) if found else ("",) * len(table.rows)

    labels = cells(*LABELS)
    # Slicer writes a position even for a point that is not defined.
    positions = zip(*map(table.column, table.axes.columns), strict=True)
    placed = [
        defined.casefold() not in ("0", "false") and not (label and all(map(is_missing, position)))
        for defined, label, position in zip(cells("defined"), labels, positions, strict=True)
    ]
    points = with_unplaced(table.only(np.flatnonzero(placed).tolist()).coordinates(), placed)
    end = -1 if ends_in_total(points, labels) else None
    return PointList(points[:end], labels[:end], cells("description")[:end], table.axes.unit)


def _point_rows(path: Path) -> list[Row]:
    """The rows below any title and any line that counts the points."""
    text = read_text(path)
    lines = (_PTS_FRAME.sub("", text) if extension(path) == ".pts" else text).split("\n")
    try:
        rows = without_summaries(row for row in enumerate(map(split_point, lines), 1) if row[1])
    except csv.Error as error:
        raise InputError(path, "It is not a list of points.", _LAYOUT) from error
    numbers = (sum(map(is_number, cells)) for _, cells in rows)
    first = next(
        (at for at, count in enumerate(numbers) if count >= max(2, len(rows[at][1]) - 1)), None
    )
    if first is None:
        raise InputError(path, "It holds no points.", _LAYOUT)
    points = rows[first:]
    for line, cells in rows[:first]:
        if lacks_an_axis(cells):
            cause = f"Line {line} names only two of the columns r, a and s."
            raise InputError(path, cause, "Add the third, with zeros if the points are flat.")
        if len(cells) == 1 and cells[0].isdecimal():
            if int(cells[0]) != len(points):
                raise damaged(path, f"it announces {cells[0]} points, but holds {len(points)}")
        elif len(cells) <= len(points[0][1]) and any(map(is_number, cells)):
            cause = f"Line {line} may be a title or a point with a bad value."
            raise InputError(path, cause, "Correct the point, or put # before the title.")
    return points

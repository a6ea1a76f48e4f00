"""Text files with one point on each line."""

import csv
import re
from pathlib import Path

from ...errors import InputError
from ...shapes import Array
from ..files import check_file, damaged, first_bytes, read_text
from ..tables.numbers import is_number, parse_coordinates
from ..tables.reader import Row, peek, read_table

_LAYOUT = "Give x y or x y z on each line, or name the columns x, y and z in a header."
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")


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


def read_points(path: Path) -> tuple[Array, tuple[str, ...]]:
    """(N, 3) points, with z = 0 if the file has none, and their labels, "" if it has none."""
    check_file(path)
    _, start = peek(path, first_bytes(path))
    if start.find("x") and start.find("y"):
        table = read_table(path)
        if table.find("subject") and len(set(table.column("subject"))) > 1:
            cause = "It holds the points of several subjects."
            raise InputError(path, cause, "Give it as an input of its own, or split it.")
        named = table.find("label") or table.find("name")
        return table.coordinates(), table.column(named) if named else ("",) * len(table.rows)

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
    return parse_coordinates([row for _, row in rows], path, [line for line, _ in rows]), labels


def _point_rows(path: Path) -> list[Row]:
    """The rows below any title and any line that counts the points."""
    lines = enumerate(read_text(path).split("\n"), 1)
    try:
        rows = [(number, cells) for number, line in lines if (cells := split_point(line))]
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
        if len(cells) == 1 and cells[0].isdecimal():
            if int(cells[0]) != len(points):
                raise damaged(path, f"it announces {cells[0]} points, but holds {len(points)}")
        elif len(cells) <= len(points[0][1]) and any(map(is_number, cells)):
            cause = f"Line {line} may be a title or a point with a bad value."
            raise InputError(path, cause, "Correct the point, or put # before the title.")
    return points

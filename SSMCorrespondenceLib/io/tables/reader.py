"""Tables as spreadsheets save them: any separator, title rows, empty rows and quotes."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from ...errors import InputError
from ...shapes import Array
from ..files import read_text
from .numbers import parse_coordinates, parse_numbers

Row = tuple[int, list[str]]
"""A line number and the cells that start on that line."""

_KEY_COLUMNS = ({"file"}, {"subject"}, {"x", "y"})
_SAMPLE_ROWS = 100


def _key(name: str) -> str:
    """A column's name without case, spacing or a unit in brackets."""
    return re.sub(r"[\s_]+|[(\[].*[)\]]$", "", name.casefold())


@dataclass(frozen=True)
class Table:
    """`rows` of text under `columns`, and the line of the file on which each row starts."""

    path: Path
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]

    def find(self, name: str) -> str | None:
        """The column of that name as the table spells it, if there is one."""
        exact = [column for column in self.columns if column.casefold() == name.casefold()]
        loose = exact or [column for column in self.columns if _key(column) == _key(name)]
        return loose[0] if len(loose) == 1 else None

    def column(self, name: str) -> tuple[str, ...]:
        """The cells of a column that must exist."""
        if (found := self.find(name)) is None:
            spellings = {column.casefold(): column for column in self.columns}
            close = get_close_matches(name.casefold(), spellings, n=1)
            remedy = f'Did you mean "{spellings[close[0]]}"? ' if close else ""
            remedy += f"Its columns are: {', '.join(self.columns)}."
            raise InputError(self.path, f'The table has no column "{name}".', remedy)
        index = self.columns.index(found)
        return tuple(row[index] for row in self.rows)

    def numbers(self, name: str) -> Array:
        """(N,) a column's numbers, with NaN for empty cells."""
        return parse_numbers(self.column(name), f'{self.path}, column "{name}"', self.lines)

    def coordinates(self) -> Array:
        """(N, 3) points from the columns x, y and, if it is there and used, z."""
        axes = "xyz" if self.find("z") and any(self.column("z")) else "xy"
        rows = list(zip(*map(self.column, axes), strict=True))
        return parse_coordinates(rows, self.path, self.lines)

    def resolve(self, cell: str) -> Path:
        """The file that a cell names, relative to the table, with either kind of slash."""
        return self.path.parent / os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a CSV or tab-separated file. Columns without a name are left out."""
    path = Path(path)
    text = read_text(path)
    separator, header_line, header = find_header(text, path)
    named = [index for index, name in enumerate(header) if name]
    columns = tuple(header[index] for index in named)
    check_distinct_columns(columns, path)
    rows, lines = [], []
    for line, cells in split_rows(text, separator, path):
        if line <= header_line or cells == header:
            continue
        if any(cells[len(header) :]):
            cause = f"Line {line} has {len(cells)} cells, but the header has {len(header)}."
            raise InputError(path, cause, f'Put quotes around cells that hold "{separator}".')
        cells += [""] * (len(header) - len(cells))
        rows.append(tuple([cells[index] for index in named]))
        lines.append(line)
    if not rows:
        raise InputError(path, "The table has no rows.", "Add rows below the column names.")
    return Table(path, columns, tuple(rows), tuple(lines))


def check_distinct_columns(columns: Sequence[str], path: Path) -> None:
    counts = Counter(column.casefold() for column in columns)
    for name in (name for name in columns if counts[name.casefold()] > 1):
        raise InputError(path, f'Two columns are named "{name}".', "Rename one of them.")


def split_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    """The rows that hold anything but a comment, with their cells stripped."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if reader.line_num > line and text.count('"') % 2:
                raise csv.Error
            if any(cells) and not (cells[0].startswith("# ") and not any(cells[1:])):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"A quotation mark on line {line} is never closed, or this is not a table."
        raise InputError(path, cause, "Correct it, or save the table as CSV again.") from error


def find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    """The separator, and the line and cells of the header, judged from the first rows."""
    separators = "\t;|, " if path.suffix.lower() == ".txt" else "\t;|,"
    if declared := re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.I):
        separators, text = declared[1], text[declared.end() - 1 :]
    best, best_fit = None, None
    for separator in separators:
        if not (rows := list(islice(split_rows(text, separator, path), _SAMPLE_ROWS))):
            continue
        filled = [sum(map(bool, cells)) for _, cells in rows]
        names = [set(map(_key, cells)) for _, cells in rows]
        keyed = [any(key <= own for key in _KEY_COLUMNS) for own in names]
        # A title fills fewer cells than the header and the rows, even if it reads "Subject".
        candidates = [row for row in range(len(rows)) if keyed[row] or not any(keyed)]
        fullest = max(filled[row] for row in candidates)
        enough = min(fullest, max(sorted(filled)[len(rows) // 2], 2))
        # Row numbers may stand in a column without a name.
        enough -= enough > 2
        at = next(row for row in candidates if filled[row] >= enough)
        if separator == " " and not {"x", "y"} <= names[at]:
            # Spaces are accepted as separators only for coordinates. Otherwise any title would pass
            # for a header.
            continue
        line, header = rows[at]
        agreeing = sum(len(cells) == len(header) for _, cells in rows[at:])
        fit = (keyed[at], filled[at] > 1, agreeing)
        if best_fit is None or fit > best_fit:
            best, best_fit = (separator, line, header), fit
    if best is None:
        raise InputError(path, "The table is empty.", "Add column names and rows.")
    return best


def peek(path: Path, head: bytes) -> tuple[str, Table]:
    """The text and the columns of a file's first bytes, to tell what kind of file it is."""
    text = head.decode("ascii", "ignore").replace("\0", "").replace("\r", "\n").replace('"', "")
    header = find_header(text, path)[2] if re.search(r"\w", text) else []
    return text, Table(path, tuple(header), (), ())

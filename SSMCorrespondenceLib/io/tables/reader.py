"""Tables as spreadsheets save them: text or workbooks, with title rows, empty rows and quotes."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from ...errors import InputError
from ...shapes import Array
from ..files import read_text
from ..formats import WORKBOOKS, extension
from ..names import listing
from .headings import IDENTIFIERS, LABELS, Axes, find_axes, heading_key, key_rank, with_units
from .numbers import parse_coordinates, parse_numbers
from .summary_rows import is_summary_name, without_summaries
from .workbooks import Row, read_sheets
from .writer import unescaped

_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 100, 1 << 15
_USUAL_SHEETS = ("subjects", "participants", "data")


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
        loose = exact or [each for each in self.columns if heading_key(each) == heading_key(name)]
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

    @property
    def identifier(self) -> str | None:
        """The column that names the subjects: `subject`, or else one such as `participant_id`."""
        return next(filter(None, map(self.find, IDENTIFIERS)), None)

    def numbers(self, name: str) -> Array:
        """(N,) a column's numbers, with NaN for empty cells."""
        return parse_numbers(self.column(name), f'{self.path}, column "{name}"', self.lines)

    @property
    def axes(self) -> Axes:
        """The columns of coordinates, which must exist."""
        return find_axes(self.columns) or Axes(("x", "y"))

    def coordinates(self) -> Array:
        """(N, 3) LPS points in the unit of the `axes`, with z = 0 if that column is not used."""
        x, y, *z = map(self.column, self.axes.columns)
        rows = list(zip(x, y, *filter(any, z), strict=True))
        return self.axes.in_lps(parse_coordinates(rows, self.path, self.lines))

    def only(self, numbers: Sequence[int]) -> Table:
        """The table of these rows."""
        rows = tuple(self.rows[at] for at in numbers)
        return replace(self, rows=rows, lines=tuple(self.lines[at] for at in numbers))

    def without_summaries(self) -> Table:
        """The table less its rows of totals and averages."""
        kept = [at for at, _ in without_summaries(enumerate(map(list, self.rows)))]
        # Where a point's own name says so, its row may hold any other text too.
        naming = filter(self.find, (*LABELS, "point")) if find_axes(self.columns) else ()
        for cells in map(self.column, naming):
            kept = [at for at in kept if not is_summary_name(cells[at])]
        return self.only(kept)

    def resolve(self, cell: str) -> Path:
        """The file that a cell names, relative to the table, with either kind of slash."""
        return self.path.parent / os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read a workbook, or a CSV or tab-separated file. Columns without a name are left out."""
    path = Path(path)
    if extension(path) in WORKBOOKS:
        return sheet_table(_table_sheet(path), path)
    text = read_text(path)
    separator, header = _find_header(text, path)
    return _table(split_rows(text, separator, path), header, path, separator)


def sheet_table(rows: Sequence[Row], path: Path) -> Table:
    """The table on one of a workbook's sheets."""
    if not rows:
        raise InputError(path, "The table is empty.", "Add column names and rows.")
    return _table(rows, rows[_header_place(rows[:_SAMPLE_ROWS])], path)


def peek(path: Path) -> tuple[str, Table]:
    """The start of a file's text, and its columns, to tell what kind of file it is."""
    if extension(path) in WORKBOOKS:
        return "", replace(read_table(path), rows=(), lines=())
    text = read_text(path)[:_SAMPLE_CHARACTERS].replace('"', "")
    header = _find_header(text, path)[1][1] if re.search(r"\w", text) else []
    return text, Table(path, tuple(header), (), ())


def check_distinct_columns(columns: Sequence[str], path: Path) -> None:
    counts = Counter(column.casefold() for column in columns)
    for name in (name for name in columns if counts[name.casefold()] > 1):
        raise InputError(path, f'Two columns are named "{name}".', "Rename one of them.")


def split_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    """The rows that hold anything but a comment, with their cells stripped."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line, has_odd_quote = 1, text.count('"') % 2
    try:
        for row in reader:
            cells = [unescaped(cell).strip() for cell in row]
            if reader.line_num > line and has_odd_quote:
                raise csv.Error
            if any(cells) and not (cells[0].startswith("# ") and not any(cells[1:])):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"A quotation mark on line {line} is never closed, or this is not a table."
        raise InputError(path, cause, "Correct it, or save the table as CSV again.") from error


def _table(found: Iterable[Row], heading: Row, path: Path, separator: str = "") -> Table:
    header_line, header = heading
    named = [index for index, name in enumerate(header) if name]
    columns = tuple(header[index] for index in named)
    check_distinct_columns(columns, path)
    rows, lines = [], []
    for line, cells in found:
        if line <= header_line or cells == header:
            continue
        if any(cells[len(header) :]):
            cause = f"Line {line} has {len(cells)} cells, but the header has {len(header)}."
            raise InputError(path, cause, f'Put quotes around cells that hold "{separator}".')
        padded = cells + [""] * (len(header) - len(cells))
        if any(row := tuple([padded[index] for index in named])):
            rows.append(row)
            lines.append(line)
    if rows and (headings := with_units(columns, rows[0])):
        columns, rows, lines = headings, rows[1:], lines[1:]
    if not rows:
        raise InputError(path, "The table has no rows.", "Add rows below the column names.")
    return Table(path, columns, tuple(rows), tuple(lines))


def _table_sheet(path: Path) -> list[Row]:
    """The one sheet of a workbook that has a table of subjects or points."""
    sheets = {name: rows for name, rows in read_sheets(path).items() if len(rows) > 1}
    ranks = {}
    for name, rows in sheets.items():
        header = rows[_header_place(rows[:_SAMPLE_ROWS])][1]
        ranks[name] = key_rank(header), sum(map(bool, header)) > 1, name.casefold() in _USUAL_SHEETS
    best = [name for name in sheets if ranks[name] == max(ranks.values())]
    if len(best) > 1 and ranks[best[0]][0]:
        cause = f"Several of its sheets could be the table: {listing(best)}."
        raise InputError(path, cause, 'Name the one to use "subjects", or hide the others.')
    return sheets[best[0]] if best else []


def _header_place(rows: Sequence[Row]) -> int:
    """Which of a table's first rows holds the names of its columns."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    ranks = [key_rank(cells) for _, cells in rows]
    # Words such as "patient" are also the names of groups, so they do not mark a header.
    candidates = [row for row, rank in enumerate(ranks) if rank == 2] or range(len(rows))
    # A title fills fewer cells than the header and the rows, even if it reads "Subject".
    fullest = max(filled[row] for row in candidates)
    enough = min(fullest, max(sorted(filled)[len(rows) // 2], 2))
    # Row numbers may stand in a column without a name.
    enough -= enough > 2
    return next(row for row in candidates if filled[row] >= enough)


def _find_header(text: str, path: Path) -> tuple[str, Row]:
    """The separator and the header, judged from the first rows."""
    separators = "\t;|, " if path.suffix.lower() == ".txt" else "\t;|,"
    if declared := re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.I):
        separators, text = declared[1], text[declared.end() - 1 :]
    best, best_fit = None, None
    for separator in separators:
        if not (rows := list(islice(split_rows(text, separator, path), _SAMPLE_ROWS))):
            continue
        at = _header_place(rows)
        header = rows[at][1]
        if separator == " " and not find_axes(header):
            # Spaces are accepted as separators only for coordinates. Otherwise any title would pass
            # for a header.
            continue
        agreeing = sum(len(cells) == len(header) for _, cells in rows[at:])
        fit = (key_rank(header), sum(map(bool, header)) > 1, agreeing)
        if best_fit is None or fit > best_fit:
            best, best_fit = (separator, rows[at]), fit
    if best is None:
        raise InputError(path, "The table is empty.", "Add column names and rows.")
    return best

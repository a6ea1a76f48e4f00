"""The cells of Excel workbooks, as the text that a CSV file would hold."""

import re
from datetime import datetime
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

from ...errors import InputError, require
from ..files import MOST_TEXT_BYTES, check_file, report_reader_errors

Row = tuple[int, list[str]]
"""A line number and the cells that start on that line."""

_EXCEL_DIGITS = 15


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """The rows that hold anything, by the name of each visible sheet."""
    check_file(path, MOST_TEXT_BYTES)
    return _sheets(path, path.read_bytes())


# A workbook is slow to parse, and is asked for its kind before it is asked for its table.
@lru_cache(maxsize=1)
def _sheets(path: Path, content: bytes) -> dict[str, list[Row]]:
    sheets = _load(path, content, values=False)
    formulas = [
        (name, cell.coordinate)
        for name, sheet in sheets.items()
        for row in sheet.iter_rows()
        for cell in row
        if cell.data_type == "f"
    ]
    if formulas:
        sheets = _load(path, content, values=True)
    for name, place in formulas:
        # A formula whose result is empty text has the type of text.
        if (cell := sheets[name][place]).value is None and cell.data_type == "n":
            cause = f'The formula in cell {place} of sheet "{name}" has never been calculated.'
            raise InputError(path, cause, "Open the workbook in a spreadsheet, and save it.")
    return {name: _rows(sheet) for name, sheet in sheets.items()}


def _load(path: Path, content: bytes, values: bool) -> dict[str, Any]:
    """The visible sheets, with either their formulas or the `values` last calculated for them."""
    openpyxl = require("openpyxl", "Reading an Excel workbook")
    with report_reader_errors(path):
        book = openpyxl.load_workbook(BytesIO(content), data_only=values, keep_links=False)
    return {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _rows(sheet: Any) -> list[Row]:
    rows = [list(map(_text, row)) for row in sheet.iter_rows()]
    # A cell that is merged down several rows, such as the name of a group, belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return [(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # An identifier that is shown as 007 is stored as 7, with the format 000.
        width = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return f"{value:.{_EXCEL_DIGITS}g}".zfill(0 if value % 1 else width)
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()

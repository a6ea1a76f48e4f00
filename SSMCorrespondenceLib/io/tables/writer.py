"""CSV tables for spreadsheets, and JSON for programs."""

import csv
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

# A spreadsheet starts a cell after a semicolon or tab too, where that is its locale's separator.
_CELL_START, _FORMULA = r"(?:^|(?<=[;\t\r\n]))", r"""(?=[ "']*[=+@-])"""
_FORMULA_START, _ESCAPE = (
    re.compile(_CELL_START + _FORMULA),
    re.compile(f"{_CELL_START}'{_FORMULA}"),
)
_FLOAT = (float, np.floating)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run as a formula gets an apostrophe first.

    None and NaN become empty cells.
    """
    lines = [[_cell(value) for value in row] for row in (header, *rows)]
    # Excel needs a byte-order mark to read accents, but it trips plain readers up.
    plain = all("".join(line).isascii() for line in lines)
    encoding = "utf-8" if plain else "utf-8-sig"
    with path.open("w", newline="", encoding=encoding, errors="replace") as stream:
        csv.writer(stream).writerows(lines)


def unescaped(cell: str) -> str:
    """A cell's text without the apostrophes that `write_table` adds.

    >>> unescaped("'=1;'-2"), unescaped("'t Hart")
    ('=1;-2', "'t Hart")
    """
    return _ESCAPE.sub("", cell) if "'" in cell else cell


def write_json(path: Path, values: Mapping[str, Any]) -> None:
    """Write strict JSON: arrays become lists, and numbers that are not finite become null."""
    path.write_text(json.dumps(_plain(values), indent=1, allow_nan=False) + "\n", encoding="utf-8")


def _cell(value: object) -> str:
    if isinstance(value, _FLOAT):
        return "" if math.isnan(value) else f"{value:.8g}"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    text = "" if value is None else str(value)
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub("'", text)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

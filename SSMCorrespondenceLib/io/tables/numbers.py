"""Numbers as people and spreadsheets write them in any locale."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...errors import InputError
from ...shapes import Array

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "?"}
_SIGNS = str.maketrans({"−": "-", "'": " ", "’": " ", "\u00a0": " ", "\u202f": " "})
# East Asian keyboards type digits and signs at full width.
_SIGNS |= {0xFEE0 + ord(each): each for each in "0123456789+-.,"}


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} ][0-9]{{3}})+"
    fraction = rf"[{decimal}][0-9]"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:{fraction}*)?|{fraction}+)(?:[eE][-+]?[0-9]+)?")


_WITH_POINT, _WITH_COMMA = _number_pattern(".", ","), _number_pattern(",", ".")


def _tidy(cell: str) -> str:
    return cell.translate(_SIGNS).strip()


def is_missing(cell: str) -> bool:
    """Whether a cell is empty or says so, as NA does."""
    return cell.strip().lower() in _MISSING


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    text = _tidy(cell)
    return bool(_WITH_POINT.fullmatch(text) or _WITH_COMMA.fullmatch(text))


def parse_numbers(
    cells: Sequence[str], source: object, places: Sequence[object] | None = None
) -> Array:
    """(N,) the numbers in one column's cells, with NaN for those that are missing.

    The decimal mark is decided for the whole column. It is a point unless some cell can only be
    read with a decimal comma. A column whose commas could mark either decimals or thousands is
    refused. Errors name `source` and the cell's place: a line number, or a name such as its
    subject's.

    >>> parse_numbers(["1,5", "NA", "1.200,25"], "weight").tolist()
    [1.5, nan, 1200.25]
    """
    with suppress(ValueError):
        values = np.array(cells, dtype=float)
        # Python accepts 1_000 and inf as numbers, but a table should not.
        if np.isfinite(values).all() and "_" not in "".join(cells):
            return values

    def quoted(index: int) -> str:
        place = places[index] if places else f"row {index + 1}"
        return f'"{cells[index]}" ({f"line {place}" if isinstance(place, int) else place})'

    texts = {index: _tidy(cell) for index, cell in enumerate(cells) if not is_missing(cell)}
    not_point = [index for index, text in texts.items() if not _WITH_POINT.fullmatch(text)]
    not_comma = [index for index, text in texts.items() if not _WITH_COMMA.fullmatch(text)]
    if neither := set(not_point) & set(not_comma):
        cause = f"{quoted(min(neither))} is not a finite number."
        raise InputError(source, cause, "Write a plain number there, without a unit.")
    if not_point and not_comma:
        cause = f"{quoted(not_point[0])} and {quoted(not_comma[0])} differ in their decimal mark."
        raise InputError(source, cause, "Use one decimal mark throughout.")
    if not not_point and not not_comma:
        for index in (index for index, text in texts.items() if "," in text):
            cause = f"The comma in {quoted(index)} may mark decimals or thousands."
            raise InputError(source, cause, "Use a decimal point and no thousands separator.")
    marks = str.maketrans(",", ".", ". ") if not_point else str.maketrans("", "", ", ")
    values = np.full(len(cells), np.nan)
    values[list(texts)] = [float(text.translate(marks)) for text in texts.values()]
    for index in np.flatnonzero(np.isinf(values)).tolist():
        raise InputError(source, f"{quoted(index)} is not a finite number.", "Correct it.")
    return values


def parse_coordinates(rows: Sequence[Sequence[str]], source: object, lines: Sequence[int]) -> Array:
    """(N, 3) points from rows of two or three cells, with z = 0 where there are two."""
    if not rows:
        raise InputError(source, "It holds no points.", "Give one point on each line.")
    width = len(rows[0])
    cells = [cell for row in rows for cell in row]
    if all(cell.count(",") == 1 and "." not in cell for cell in cells):
        # If every coordinate has one comma, it is a decimal mark, even when three digits follow it.
        cells = [cell.replace(",", ".") for cell in cells]
    places = np.repeat(lines, width).tolist()
    values = parse_numbers(cells, source, places)
    for index in np.flatnonzero(np.isnan(values)):
        cause = f"A coordinate on line {places[index]} is missing or not finite."
        raise InputError(source, cause, "Fill it in, or remove the point.")
    return np.pad(values.reshape(-1, width), ((0, 0), (0, 3 - width)))

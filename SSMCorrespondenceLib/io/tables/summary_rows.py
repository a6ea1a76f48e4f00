"""The rows of totals and averages that people put below their data."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ...shapes import Array
from .numbers import is_missing, is_number
from .workbooks import Row

_ENDING = r"(\s*(±|\+/-)\s*\w+)?(\s*\(.*\))?:?"
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|std\.? ?dev\.?|standard deviation"
    rf"|summe|gesamt(summe|ergebnis)?|mittelwert|somme|moyenne|suma|totale|totaal){_ENDING}",
    re.I,
)
# These are also the names of landmarks: "sd" is supradentale. They count only after one above.
_FURTHER = re.compile(rf"(sd|std|sem?|median|min(imum)?|max(imum)?|range|count|n){_ENDING}", re.I)
# A spreadsheet saves a sum as it shows it, with fewer digits.
_ROUNDING = 5e-3


def without_summaries(rows: Iterable[Row]) -> list[Row]:
    """The rows, less any that hold only numbers beside a word such as "Total" or "Mean".

    >>> without_summaries(enumerate([["sd", "1"], ["Total:", "1"], ["SD", "0"]]))
    [(0, ['sd', '1'])]
    """
    kept, is_summary = [], False
    for line, cells in rows:
        label = next(filter(None, cells), "")
        is_named = _SUMMARY.fullmatch(label) or (is_summary and _FURTHER.fullmatch(label))
        is_summary = bool(is_named) and all(
            cell == label or is_missing(cell) or is_number(cell) for cell in cells
        )
        if not is_summary:
            kept.append((line, cells))
    return kept


def is_summary_name(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name))


def ends_in_total(points: Array, labels: Sequence[str]) -> bool:
    """Whether the last of (K, 3) points is the sum of the others, and alone has no label."""
    is_alone = len(labels) > 2 and not labels[-1] and all(labels[:-1])
    return is_alone and np.allclose(points[-1], points[:-1].sum(0), rtol=_ROUNDING)

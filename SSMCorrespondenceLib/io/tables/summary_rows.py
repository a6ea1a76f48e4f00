"""The rows of totals and averages that people put below their data."""

import re
from collections.abc import Iterable

from .numbers import is_missing, is_number
from .workbooks import Row

_ENDING = r"(\s*\(.*\))?:?"
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|std\.? ?dev\.?|standard deviation"
    rf"|summe|gesamt(summe|ergebnis)?|mittelwert|somme|moyenne|suma|totale|totaal){_ENDING}",
    re.I,
)
# These are also the names of landmarks: "sd" is supradentale. They count only after one above.
_FURTHER = re.compile(rf"(sd|std|sem?|median|min(imum)?|max(imum)?|range|count|n){_ENDING}", re.I)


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

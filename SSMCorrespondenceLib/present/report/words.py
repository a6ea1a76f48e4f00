"""Numbers and lists as a reader expects them."""

import math
from collections.abc import Sequence

# A p-value up to this is called significant.
ALPHA = 0.05


def figure(value: float) -> str:
    """Three significant digits, without an exponent where none is needed.

    >>> [figure(value) for value in (0.4, 12.345, 12345.6, 0.0, 2e-7, math.nan)]
    ['0.400', '12.3', '12,346', '0', '2.0e-07', '']
    """
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value)
    if abs(value) < 1e-4:
        return f"{value:.1e}" if value else "0"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def with_unit(value: float, unit: str, signed: bool = False) -> str:
    """A `figure` and its unit. A percentage has one decimal.

    >>> with_unit(-9.66, "%"), with_unit(0.4, "mm", signed=True), with_unit(12, "")
    ('-9.7%', '+0.400 mm', '12.0')
    """
    text = f"{value:z,.1f}%" if unit == "%" else f"{figure(value)} {unit}".strip()
    return "+" * bool(signed and value > 0) + text


def p_text(p_value: float) -> str:
    """Two significant digits, and a third near 0.05 so that rounding never crosses it.

    >>> p_text(1 / 5001), p_text(0.0504), p_text(0.7)
    ('0.00020', '0.0504', '0.70')
    """
    digits = 3 if 0.0495 <= p_value < 0.0505 else 2
    return f"{p_value:#.{digits}g}"


def in_words(items: Sequence[str]) -> str:
    """
    >>> in_words(["a"]), in_words(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))

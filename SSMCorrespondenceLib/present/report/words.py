"""Numbers as a reader expects them."""

import math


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

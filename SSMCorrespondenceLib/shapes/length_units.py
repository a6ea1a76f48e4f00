"""The unit that a shape's coordinates are in. It is the millimetre unless its file gives none."""

from collections.abc import Iterable

MILLIMETRES = "mm"
PIXELS = "px"
UNSTATED = "units"
LENGTH_UNITS = (MILLIMETRES, PIXELS, UNSTATED)


def common_unit(units: Iterable[str]) -> str:
    """The unit of several shapes together.

    >>> common_unit(["px", "px"]), common_unit(["px", "mm"])
    ('px', 'units')
    """
    first, *others = set(units) or {MILLIMETRES}
    return UNSTATED if others else first

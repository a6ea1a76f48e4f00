"""The column names that mean something: those of subjects, files and coordinates."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ...shapes import Array
from ...shapes.length_units import MILLIMETRES, PIXELS, UNSTATED
from ..frames import ras_to_lps

IDENTIFIERS = (
    *("subject", "participant_id", "subject_id", "image_id", "case_id", "patient_id"),
    *("specimen_id", "participant", "specimen", "case", "patient", "id"),
)
"""What the column that names the subjects may be called, the surest first."""

LABELS = ("label", "name", "landmark")
"""What the column that names the points may be called."""

MILLIMETRES_IN = {"mm": 1.0, "um": 1e-3, "µm": 1e-3, "μm": 1e-3, "nm": 1e-6, "cm": 10.0, "m": 1e3}
_AXIS = re.compile(
    r"([xyzraslp]|right|anterior|superior|left|posterior)"
    rf"(?:[\s_]+(ras|lps))?(?:[\s_]+({'|'.join(MILLIMETRES_IN)}|px|pixels?))?"
    r"(?:\s*[(\[]\s*(.*?)\s*[)\]])?"
)

_UNIT = re.compile(rf"[(\[][^\d()]*[)\]]|{'|'.join(MILLIMETRES_IN)}|px|pixels?|k?g|years?|%|-")


@lru_cache(maxsize=1024)
def heading_key(name: str) -> str:
    """A column's name without case, spacing or a unit in brackets."""
    return re.sub(r"[\s_]+|[(\[].*[)\]]$", "", name.casefold())


class Axes(NamedTuple):
    """Two or three `columns` of coordinates, and what their headings say of unit and frame."""

    columns: tuple[str, ...]
    unit: str = UNSTATED
    scale: float = 1.0
    is_ras: bool = False

    def in_lps(self, points: Array) -> Array:
        """The columns' (N, 3) numbers in LPS, and in `unit`."""
        return (ras_to_lps(points) if self.is_ras else points) * self.scale


def find_axes(columns: Sequence[str]) -> Axes | None:
    """The columns x, y and perhaps z, or those of Slicer's tables: r, a, s or l, p, s.

    >>> find_axes(["label", "Y (cm)", "X (cm)"])
    Axes(columns=('X (cm)', 'Y (cm)'), unit='mm', scale=10.0, is_ras=False)
    """
    named = _axis_columns(columns)
    axes = next((each for each in ("xyz", "xy", "ras", "lps") if set(each) <= set(named)), "")
    if not axes:
        return None
    chosen = tuple(named[axis] for axis in axes)
    matches = filter(None, (_AXIS.fullmatch(name.casefold()) for name in chosen))
    said = {word for match in matches for word in match.groups()[1:]}
    is_ras = axes == "ras" or "ras" in said
    if len(units := said & set(MILLIMETRES_IN)) == 1:
        return Axes(chosen, MILLIMETRES, MILLIMETRES_IN[units.pop()], is_ras)
    if said & {"px", "pixel", "pixels"}:
        return Axes(chosen, PIXELS, is_ras=is_ras)
    return Axes(chosen, UNSTATED if "x" in axes else MILLIMETRES, is_ras=is_ras)


def lacks_an_axis(columns: Sequence[str]) -> bool:
    """Whether there are only two of r, a and s. Read as x and y, they would be turned round."""
    return len(_axis_columns(columns).keys() & set("ras")) == 2


def _axis_columns(columns: Sequence[str]) -> dict[str, str]:
    """By the axis's letter. The first of several is taken, as where mm and pixels are given."""
    matches = ((_AXIS.fullmatch(name.casefold()), name) for name in reversed(columns))
    return {match[1][0]: name for match, name in matches if match}


def key_rank(cells: Sequence[str]) -> int:
    """How surely a row is a header: 2 if it has a column of ours, 1 for one such as "patient"."""
    keys = set(map(heading_key, cells))
    names = keys.intersection(map(heading_key, IDENTIFIERS))
    if keys & {"file", "subject"} or any(e.endswith("id") for e in names) or find_axes(cells):
        return 2
    return int(bool(names))


def with_units(columns: Sequence[str], row: Sequence[str]) -> tuple[str, ...] | None:
    """If a row holds only units, the `columns` with those of the coordinates added. Else None.

    >>> with_units(["age", "x", "y"], ["(years)", "cm", "[cm]"])
    ('age', 'x (cm)', 'y (cm)')
    """
    if not all(_UNIT.fullmatch(cell) for cell in row if cell):
        return None
    axes = found.columns if (found := find_axes(columns)) else ()
    units = (cell.strip("()[]") for cell in row)
    return tuple(
        f"{e} ({u})" if u and e in axes else e for e, u in zip(columns, units, strict=True)
    )

"""How the tests at each point are told and drawn, for `test` and for `map`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analyse.statistics.point_tests import PointTest
from ...analyse.statistics.response import Response
from ...shapes import Array
from ...shapes.length_units import LENGTH_UNITS
from ..report.page import Figure, Frame
from ..report.shape_view import OUTWARDS, Colouring, shape_view
from ..report.words import ALPHA, p_text, with_unit
from .frames import place_text

NOT_SIGNIFICANT = "Not significant"
CORRECTIONS = "family-wise", "FDR"
# The scale of p-values reaches at least this, so that one just under the threshold looks weak.
_STRONG_P = 0.001


def tested_points(test: PointTest) -> int:
    return int(np.isfinite(test.effects[0]).sum())


def significant_points(test: PointTest) -> str:
    return (
        f"On the map of {test.title}, {(test.p_fwe <= ALPHA).sum():,} of {tested_points(test):,} "
        f"points are significant at 5% after family-wise correction, and "
        f"{(test.p_fdr <= ALPHA).sum():,} by false discovery rate."
    )


def _is_movement(response: Response, unit: str) -> bool:
    """Whether a map in this `unit` says how far the shape itself has moved."""
    return unit in LENGTH_UNITS and response.is_departure


def value_and_place(
    response: Response, test: PointTest, values: Array, point: int, frame: Frame, aside: str = ""
) -> str:
    """One of a test's (N,) `values`, with its sign, its direction and where it lies."""
    way = ", outwards" if values[point] > 0 else ", inwards"
    way *= test.is_signed and _is_movement(response, test.unit)
    place = place_text(point, response.mean, response.model.cells, frame)
    return f"{with_unit(values[point], test.unit, test.is_signed)}{way}{aside}, at {place}"


def mapped_structure(response: Response) -> str:
    """The name of a structure that has all the map's values, and which others could hide."""
    known = response.main.known
    parts = response.model.cells.by_structure(len(known)).items()
    return next((name for name, (own, _) in parts if known[own].sum() == known.sum()), "")


def map_view(
    title: str,
    response: Response,
    colourings: Sequence[Colouring],
    caption: str = "",
    wide: bool = True,
) -> Figure:
    """Maps on the study's mean shape."""
    mean, cells, alone = response.mean, response.model.cells, mapped_structure(response)
    return shape_view(title, mean, cells, (), colourings, caption, wide=wide, alone=alone)


def colourings_of(
    response: Response,
    titles: Sequence[str],
    maps: Array,
    unit: str,
    signed: bool,
    like: Array | None = None,
) -> list[Colouring]:
    """(K, N) `maps` on one scale, which spans them or else the values in `like`."""
    values = maps if like is None else like
    limits = float(np.nanmin(values)), float(np.nanmax(values))
    ends = OUTWARDS if _is_movement(response, unit) else ("less", "more")
    return [
        Colouring(*each, unit, signed, limits, ends=ends if signed else None)
        for each in zip(titles, maps, strict=True)
    ]


def effect_colourings(
    response: Response, titles: Sequence[str], test: PointTest, p_values: Array | None = None
) -> list[Colouring]:
    """The test's effects, or only those whose (K, N) `p_values` are significant.

    The largest on each map is marked.
    """
    maps = test.effects if p_values is None else np.where(p_values <= ALPHA, test.effects, np.nan)
    found = []
    for each in colourings_of(response, titles, maps, test.unit, test.is_signed, test.effects):
        each = each if p_values is None else _masked(each, test)
        if np.nan_to_num(each.values).any():
            peak = int(np.nanargmax(np.abs(each.values)))
            label = with_unit(each.values[peak], test.unit, test.is_signed)
            each = each.marked(label, peak, response.mean, response.model.cells)
        found.append(each)
    return found


def p_colourings(response: Response, title: str, test: PointTest) -> list[Colouring]:
    """The p-values with each correction, where they are significant. The smallest is marked."""
    found, limits = [], (-np.log10(ALPHA), -np.log10(_STRONG_P))
    for name, p_values in zip(CORRECTIONS, (test.p_fwe, test.p_fdr), strict=True):
        # Rounding must not take a value that is at the threshold off the scale.
        logs = np.where(p_values <= ALPHA, np.maximum(-np.log10(p_values), limits[0]), np.nan)
        own = Colouring(f"{title}; {name} p-value", logs, "p", limits=limits, is_p=True)
        own = _masked(own, test)
        if p_values.min() <= ALPHA:
            peak = int(np.lexsort((-test.r2, p_values))[0])
            label = f"p = {p_text(p_values[peak])}"
            own = own.marked(label, peak, response.mean, response.model.cells)
        found.append(own)
    return found


def _masked(colouring: Colouring, test: PointTest) -> Colouring:
    has_gaps = tested_points(test) < len(colouring.values)
    return replace(colouring, blank=NOT_SIGNIFICANT + " or not tested" * has_gaps)

"""How the tests at each point are told and drawn, for `test` and for `map`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...analyse.statistics.point_tests import PointTest
from ...shapes import Array
from ..report.shape_view import Colouring

ALPHA = 0.05


def significant_points(test: PointTest) -> str:
    count = int(np.isfinite(test.effects[0]).sum())
    return (
        f"On the map of {test.title}, {(test.p_fwe <= ALPHA).sum():,} of {count:,} points are "
        f"significant at 5% after family-wise correction, and {(test.p_fdr <= ALPHA).sum():,} by "
        "false discovery rate."
    )


def colourings_of(
    titles: Sequence[str], maps: Array, unit: str, signed: bool, like: Array | None = None
) -> list[Colouring]:
    """(K, N) `maps` on one scale, which spans them or else the values in `like`."""
    values = maps if like is None else like
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    reach = max(-low, high) or 1.0
    limits = (-reach, reach) if signed else (low, high if high > low else low + 1)
    return [Colouring(*each, unit, signed, limits) for each in zip(titles, maps, strict=True)]


def masked_colourings(titles: Sequence[str], test: PointTest, p_values: Array) -> list[Colouring]:
    """The test's effects where their (K, N) `p_values` are significant."""
    shown = np.where(p_values <= ALPHA, test.effects, np.nan)
    return colourings_of(titles, shown, test.unit, test.is_signed, test.effects)


def colour_key(is_signed: bool, is_move: bool) -> str:
    if not is_signed:
        return "How far each point moves." if is_move else ""
    return "Red is outwards, and blue inwards." if is_move else "Red is more, and blue less."

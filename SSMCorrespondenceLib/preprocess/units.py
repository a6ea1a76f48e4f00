"""The unit of a subject, and subjects whose size shows that theirs differs from the rest's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import Problem
from ..shapes import Array, Contour, Structure
from ..shapes.length_units import MILLIMETRES, common_unit
from ..shapes.structures import RemarkedMask

# A subject is in other units if its size is off by at least this factor, and by this many standard
# deviations of log size. The factor is half of that between cm and mm, the closest usual mix-up.
_MIN_FACTOR, _MIN_DEVIATIONS = 5.0, 5.0
# Where no unit has a majority, sizes are split into clusters at gaps of this factor: more than
# neighbours in one unit differ by, and less than is left between mm and cm.
_GAP_FACTOR = 3.0
# The largest standard deviation of log size within the clusters. That of an organ is 0.1 to 0.2.
_TIGHT = 0.25
# Two clusters are a change of unit apart if their ratio is within this factor of one.
_UNIT_TOLERANCE = 1.4
# The share of the subjects that such clusters must hold, which allows for a stray one, and the
# fewest close neighbours that they must have. Arbitrary scales seldom give either.
_CLUSTERED_SHARE, _FEWEST_NEIGHBOURS = 0.85, 3
# Of equally large clusters, that with the radius nearest to this is taken to be in mm.
_ORGAN_RADIUS_MM = 30.0
_INCH_MM = 25.4
CONVERT = "Give it in the same units as the others."


def length_unit(structures: Sequence[Structure]) -> str:
    """What a subject's structures are measured in."""
    return common_unit(
        each.unit if isinstance(each, Contour | RemarkedMask) else MILLIMETRES
        for each in structures
    )


def unit_factors(sizes: Array) -> Array:
    """(S,) each size divided by the usual size if that suggests other units, and otherwise 1.

    The usual sizes are the half that agrees best, so a second site in other units is found too.
    If the sizes fall into tight clusters a change of unit apart, and none has a majority, they are
    the largest cluster. Where all sizes are arbitrary, none stands out.

    >>> unit_factors(np.array([20, 21, 19, 20_000, 20])).round().tolist()
    [1.0, 1.0, 1.0, 1000.0, 1.0]
    >>> unit_factors(np.array([0.1, 0.7, 4, 30, 200])).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    logs = np.log(np.maximum(sizes, np.finfo(float).tiny))
    if len(logs) < 3:
        return np.ones(len(logs))
    if (centre := _commonest_unit(logs)) is not None:
        return np.exp((logs - centre) * (np.abs(logs - centre) > np.log(_MIN_FACTOR)))
    ascending, half = np.sort(logs), -(-len(logs) // 2)
    first = (ascending[half - 1 :] - ascending[: len(logs) - half + 1]).argmin()
    usual = ascending[first : first + half]
    # The middle half of a normal distribution spans 1.35 standard deviations.
    limit = max(np.log(_MIN_FACTOR), _MIN_DEVIATIONS * np.ptp(usual) / 1.35)
    offsets = logs - np.median(usual)
    return np.exp(offsets * (np.abs(offsets) > limit))


def _commonest_unit(logs: Array) -> float | None:
    """The usual one of (S,) log sizes, if they are in several units and none has a majority."""
    ascending = np.sort(logs)
    clusters = np.split(ascending, 1 + np.flatnonzero(np.diff(ascending) > np.log(_GAP_FACTOR)))
    usual = max(clusters, key=lambda e: (len(e), -abs(np.median(e) - np.log(_ORGAN_RADIUS_MM))))
    centre = float(np.median(usual))
    in_units = [each for each in clusters if _is_change_of_unit(np.median(each) - centre)]
    count = sum(map(len, in_units))
    neighbours = count - len(in_units)
    if 2 * len(usual) > len(logs) or count < _CLUSTERED_SHARE * len(logs):
        return None
    squares = sum(len(each) * each.var() for each in in_units)
    return centre if neighbours >= _FEWEST_NEIGHBOURS and squares < neighbours * _TIGHT**2 else None


def _is_change_of_unit(log_ratio: float) -> bool:
    """Whether a ratio of sizes is near a power of ten, or that between inches and mm."""
    decades = abs(log_ratio) / np.log(10)
    gap = min(abs(decades - round(decades)), abs(decades - np.log10(_INCH_MM)))
    return bool(gap < np.log10(_UNIT_TOLERANCE))


def other_units(factor: float) -> str:
    """The sentence that tells the user about a factor from `unit_factors`.

    >>> other_units(0.001003)
    'It is about 1,000 times smaller than the others, so it is probably in other units.'
    """
    times = float(f"{max(factor, 1 / factor):.2g}")
    size = "larger" if factor > 1 else "smaller"
    return (
        f"It is about {times:,.0f} times {size} than the others, so it is probably in other units."
    )


def unit_problems(names: Sequence[str], sizes: Array) -> list[Problem]:
    """A problem for each subject in other units, for a model that keeps size.

    The difference in units would otherwise become the model's first mode.
    """
    remedy = f"{CONVERT} Without --alignment rigid, units do not matter."
    pairs = zip(names, unit_factors(sizes), strict=True)
    return [Problem(name, other_units(factor), remedy) for name, factor in pairs if factor != 1]

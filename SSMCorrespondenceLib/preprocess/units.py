"""Subjects whose size shows that they are in other units than the rest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import Problem
from ..shapes import Array

# A subject is in other units if its size is off by at least this factor, and by this many standard
# deviations of log size. The factor is half of that between cm and mm, the closest usual mix-up.
_MIN_FACTOR, _MIN_DEVIATIONS = 5.0, 5.0
CONVERT = "Give it in the same units as the others."


def unit_factors(sizes: Array) -> Array:
    """(S,) each size divided by the usual size if that suggests other units, and otherwise 1.

    The usual sizes are the half that agrees best, so a second site in other units is found too.
    Where all sizes are arbitrary, none stands out.

    >>> unit_factors(np.array([20, 21, 19, 20_000, 20])).round().tolist()
    [1.0, 1.0, 1.0, 1000.0, 1.0]
    >>> unit_factors(np.array([0.1, 0.7, 4, 30, 200])).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    logs = np.log(np.maximum(sizes, np.finfo(float).tiny))
    if len(logs) < 3:
        return np.ones(len(logs))
    ascending, half = np.sort(logs), -(-len(logs) // 2)
    first = (ascending[half - 1 :] - ascending[: len(logs) - half + 1]).argmin()
    usual = ascending[first : first + half]
    # The middle half of a normal distribution spans 1.35 standard deviations.
    limit = max(np.log(_MIN_FACTOR), _MIN_DEVIATIONS * np.ptp(usual) / 1.35)
    offsets = logs - np.median(usual)
    return np.exp(offsets * (np.abs(offsets) > limit))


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

"""Whether what lies inside a found boundary is the model's structure.

A cavity or a filling of the right shape has a boundary as clear as the structure's own, and
correlates as well with the mean appearance. It differs in how it compares with its surroundings.
"""

from __future__ import annotations

import numpy as np

from ...model.appearance import Appearance
from ...preprocess.appearance import PROFILE
from ...shapes import Array

REASONS = tuple(
    f"The inside is much {how} than in the model's subjects, so the structure may be missing."
    for how in ("brighter", "brighter", "more uneven", "darker", "darker", "more uniform")
)
# Samples nearer to the boundary than two steps mix both sides.
_INSIDE, _OUTSIDE = PROFILE <= -2, PROFILE >= 2
# Less variation than this counts as none. The unit is that of the normalised profiles.
_FLAT = 0.05
_DRAWS = 200
# A limit lies this many standard deviations from the usual value, and at least as far as these,
# which allow for another scanner's contrast and noise.
_SPREADS = 3.5
_LEAST_MARGINS = np.array([0.3, 0.5, np.log(2.5)])


def measure_interior(profiles: Array) -> Array:
    """(6,) two measures of the interior's brightness and one of its unevenness, then all negated.

    All are relative to the outer part of the (N, P) `profiles`. Brightness is measured against the
    outside's mean, and against its extremes. The extremes do not depend on how much of each
    neighbouring tissue touches the structure. Brightness is an angle in radians rather than a
    ratio, so it levels off where the surroundings are uniform and a ratio would only measure noise.
    """
    inside, outside = profiles[:, _INSIDE], profiles[:, _OUTSIDE]
    low, middle, high = np.percentile(inside, [25, 50, 75])
    extremes, variation = np.percentile(outside, [2, 98]), np.hypot(outside.std(), _FLAT)
    found = [
        np.arctan2(middle - outside.mean(), variation),
        np.arctan2(middle - extremes.mean(), np.hypot(np.ptp(extremes) / 3, _FLAT)),
        np.log(np.hypot(high - low, _FLAT) / variation),
    ]
    return np.r_[found, np.negative(found)]


def calibrate_interior(appearance: Appearance) -> Array:
    """(2, 6) the usual values of `measure_interior` and their limits, from random profiles."""
    random = np.random.default_rng(0)
    drawn = np.array([measure_interior(appearance.sample(random)) for _ in range(_DRAWS)])
    usual = np.median(drawn, 0)
    margins = np.maximum(_SPREADS * drawn.std(0), np.tile(_LEAST_MARGINS, 2))
    return np.array([usual, usual + margins])

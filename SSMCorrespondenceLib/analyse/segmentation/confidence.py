"""Whether a search's result looks like the model's own subjects."""

from __future__ import annotations

import numpy as np

from ...geometry.measures import unit
from ...geometry.similarity import Similarity, rms_radius
from ...model import ShapeModel
from ...model.procrustes import rms_distance
from ...shapes import Array
from . import interior

FLAGGED_BELOW = 0.5
_REASONS = (
    "The intensities around the boundary are unlike those of the model's subjects.",
    "The boundary is much less clear than in the model's subjects.",
    "The shape is unlike the model's subjects.",
    "The size is unlike the model's subjects.",
    "Part of the shape lies outside the scan.",
    *interior.REASONS,
)
# Each limit lies this many robust standard deviations above the subjects' median. It lies at least
# _LEAST_MARGINS above, since a few subjects give a poor estimate of the spread.
_SPREADS = 5
_LEAST_MARGINS = np.array([0.25, 0.25, 0.08, 0.25, 0.1])
# However varied the subjects are, a correlation of under half their usual one is always flagged.
_LEAST_SHARE_OF_MATCH = 0.5
_STEEPNESS = 4


def correlate_profiles(profiles: Array, expected: Array) -> float:
    """The correlation of two sets of (N, P) profiles; 0 if either is blank."""
    first, second = (unit((each - each.mean()).ravel()) for each in (profiles, expected))
    return float(first @ second)


def measure_misfit(
    model: ShapeModel,
    points: Array,
    mirrored: bool,
    correlation: float,
    variances: Array,
    inside: float,
) -> Array:
    """(5,) measures of a poor result, in the order of the first five `_REASONS`.

    `points` (N, 3) are in the scan's LPS mm. `correlation` is that of their profiles with the mean
    appearance, `variances` are the finest network's, and `inside` is the fraction of the points
    that lie in the scan.
    """
    pose = Similarity.between(points, model.mean, mirrored=mirrored)
    distance = rms_distance(pose(points) - model.mean) / rms_radius(model.mean)
    uncertainty = np.sqrt(np.abs(variances)).mean()
    return np.array([1 - correlation, uncertainty, distance, abs(np.log(pose.scale)), 1 - inside])


def calibrate(subjects: Array) -> Array:
    """(2, 5) the usual values of `measure_misfit` and their limits, from the members' (S, 5)."""
    usual = np.median(subjects, 0)
    spread = 1.4826 * np.median(np.abs(subjects - usual), 0)
    margins = np.maximum(_SPREADS * spread, _LEAST_MARGINS)
    margins[0] = min(margins[0], max((1 - usual[0]) * (1 - _LEAST_SHARE_OF_MATCH), 0.01))
    return np.array([usual, usual + margins])


def rate_confidence(found: Array, calibration: Array) -> tuple[float, tuple[str, ...]]:
    """The confidence of a result, and a sentence for each limit that it exceeds.

    The confidence is 0.98 for a typical subject and 0.5 at a limit. `found` (F,) joins the results
    of `measure_misfit` and `measure_interior`. `calibration` (2, F) holds their usual values and
    their limits.
    """
    usual, limits = calibration
    confidences = (1 + np.tanh(_STEEPNESS / 2 * (limits - found) / (limits - usual))) / 2
    passed = np.flatnonzero(confidences < FLAGGED_BELOW)
    return float(confidences.min()), tuple(dict.fromkeys(_REASONS[each] for each in passed))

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
    "The scan does not look there as the model's subjects do.",
    "The boundary is much less clear than in the model's subjects.",
    "The shape is unlike the model's subjects.",
    "The size is unlike the model's subjects.",
    "Part of the shape lies outside the scan.",
    *interior.REASONS,
)
# A limit lies this many robust standard deviations above the subjects' median, and at least as
# far as these, since a few subjects say little about the spread.
_SPREADS = 5
_LEAST_MARGINS = np.array([0.25, 0.25, 0.08, 0.25, 0.1])
# However varied the subjects, a match of under half their usual one is no match.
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
    """(5,) how far a shape is from the ideal, in the order of the first reasons.

    `variances` are the finest network's at its points, and `inside` is its share in the scan.
    """
    pose = Similarity.between(points, model.mean, mirrored=mirrored)
    distance = rms_distance(pose(points) - model.mean) / rms_radius(model.mean)
    uncertainty = np.sqrt(np.abs(variances)).mean()
    return np.array([1 - correlation, uncertainty, distance, abs(np.log(pose.scale)), 1 - inside])


def calibrate(subjects: Array) -> Array:
    """(2, 5) the usual faults and their limits, from the subjects' own (S, 5) faults."""
    usual = np.median(subjects, 0)
    spread = 1.4826 * np.median(np.abs(subjects - usual), 0)
    margins = np.maximum(_SPREADS * spread, _LEAST_MARGINS)
    margins[0] = min(margins[0], max((1 - usual[0]) * (1 - _LEAST_SHARE_OF_MATCH), 0.01))
    return np.array([usual, usual + margins])


def rate_confidence(found: Array, calibration: Array) -> tuple[float, tuple[str, ...]]:
    """A confidence, 0.98 for a usual subject and 0.5 at a limit, and the limits that are passed.

    `found` (F,) are the `measure_misfit`, then the `measure_interior`, and `calibration` is (2, F).
    """
    usual, limits = calibration
    confidences = (1 + np.tanh(_STEEPNESS / 2 * (limits - found) / (limits - usual))) / 2
    passed = np.flatnonzero(confidences < FLAGGED_BELOW)
    return float(confidences.min()), tuple(dict.fromkeys(_REASONS[each] for each in passed))

"""A generated cohort together with its true correspondence."""

from typing import NamedTuple

from ..shapes import Array, Cohort


class GroundTruth(NamedTuple):
    """A `cohort`, its true corresponding `points` (S, N, 3), and its `landmarks` (S, K, 3).

    Both are in each subject's own LPS mm. The subjects hold neither, so no method can use them.
    """

    cohort: Cohort
    points: Array
    landmarks: Array

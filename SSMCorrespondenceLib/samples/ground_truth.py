"""A generated cohort together with the answer."""

from typing import NamedTuple

from ..shapes import Array, Cohort


class GroundTruth(NamedTuple):
    """A `cohort`, its true (S, N, 3) corresponding `points`, and (S, K, 3) `landmarks` to judge by.

    The subjects hold neither, so that no method can see them.
    """

    cohort: Cohort
    points: Array
    landmarks: Array

"""Whether a cohort of outlines has two sides that shape alone can tell apart.

Even a symmetric structure fits slightly better on one side than on the other, and mirroring for
that reason would hide real variation. So shape decides the side only if the two sides differ by
more than the subjects do, with few subjects between them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from . import tuning
from .contour_search import ContourPose, ContourSamples, measure_warped_mismatches


def estimate_mirroring_cost(
    contour_samples: Sequence[ContourSamples],
    searches: Sequence[Sequence[ContourPose]],
    target: ContourSamples,
    closed: Sequence[bool],
) -> float | None:
    """The mismatch that mirroring an outline must save, or None if shape cannot tell its side.

    Each search holds one outline's poses, mirrored and not, best first. The `target` is the average
    of the outlines in their best poses.
    """
    pairs = [
        (
            best,
            next(pose for pose in others if pose.mirrored != best.mirrored),
        )
        for best, *others in searches
    ]
    gains = np.array([other.mismatch - best.mismatch for best, other in pairs])
    usual = np.median([best.mismatch for best, _ in pairs])
    low, middle = np.quantile(gains, [tuning.LOW_QUANTILE, 0.5])
    if middle < max(
        tuning.CONTOUR_SIDE_SEPARATION * (middle - low),
        tuning.CONTOUR_SIDE_FAINT * usual,
        tuning.SAMPLING_MISMATCH,
    ):
        return None
    if middle < tuning.CONTOUR_SIDE_CLEAR * usual:
        # If a bump may sit anywhere along a box, the box's mirror image is just another such box.
        own, other = (
            measure_warped_mismatches(
                np.array(
                    [
                        pose.directions(each, closed)
                        for pose, each in zip(poses, contour_samples, strict=True)
                    ]
                ),
                target.exemplar,
                closed,
            )
            for poses in zip(*pairs, strict=True)
        )
        if np.median(other - own) < tuning.CONTOUR_SIDE_WARPED_MISMATCH:
            return None
    # Where nearly all are of one side, the odd one must be clearly of the other.
    mirrored = np.mean([best.mirrored for best, _ in pairs])
    fewest, most = tuning.MIXED_SIDE_SHARES
    return 0.0 if fewest < mirrored < most else float(middle * tuning.RARE_SIDE_TOLL)

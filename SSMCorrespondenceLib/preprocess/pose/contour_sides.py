"""Whether a cohort of outlines has two sides that shape alone can tell apart.

A symmetric structure always fits a little better one way than the other, and taking that at its
word would fold real variation away. So shape decides the side only where the two ways differ by
more than the subjects do, with few subjects between them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .contour_search import ROUNDING, ContourPose, ContourSamples, stretched_mismatches

# Mean over deviation of the subjects' preference for one side. Variation about a symmetric shape
# gives 1.3 if it is normal and 1.7 if it is uniform.
_SEPARATE = 2.0
# That preference over the usual mismatch: the least that counts, and what settles the matter.
_FAINT, _PLAIN = 1.5, 30.0
# How much worse the other side's tangents must still fit after stretching: five degrees.
_BEYOND_STRETCH = 0.007


def mirroring_toll(
    contour_samples: Sequence[ContourSamples],
    searches: Sequence[Sequence[ContourPose]],
    target: ContourSamples,
    closed: Sequence[bool],
) -> float | None:
    """The mismatch that mirroring an outline must save, or None if shape cannot tell its side.

    Each search holds lies of both hands, best first, on a `target` averaged from the best lies.
    """
    pairs = [
        (
            best,
            next(contour_pose for contour_pose in others if contour_pose.mirrored != best.mirrored),
        )
        for best, *others in searches
    ]
    gains = np.array([other.mismatch - best.mismatch for best, other in pairs])
    usual = np.median([best.mismatch for best, _ in pairs])
    low, middle = np.quantile(gains, [0.16, 0.5])
    if middle < max(_SEPARATE * (middle - low), _FAINT * usual, ROUNDING):
        return None
    if middle < _PLAIN * usual:
        # If a bump may sit anywhere along a box, the box's mirror image is just another such box.
        own, other = (
            stretched_mismatches(
                np.array(
                    [
                        contour_pose.directions(each, closed)
                        for contour_pose, each in zip(contour_poses, contour_samples, strict=True)
                    ]
                ),
                target.exemplar,
                closed,
            )
            for contour_poses in zip(*pairs, strict=True)
        )
        if np.median(other - own) < _BEYOND_STRETCH:
            return None
    # Where nearly all are of one side, the odd one must be clearly of the other.
    mirrored = np.mean([best.mirrored for best, _ in pairs])
    return 0.0 if 0.15 < mirrored < 0.85 else float(middle / 2)

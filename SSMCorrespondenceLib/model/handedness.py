"""Whether corresponding points describe the other side of the body."""

from collections.abc import Sequence

import numpy as np

from ..shapes import Array
from .grouping import Grouping
from .procrustes import find_medoid

# A nearly flat shape fits about as well either way, and is then left as it is.
_CLEARLY_CLOSER = 0.7


def is_reflection(points: Array, reference: Array, grouping: Grouping | None = None) -> bool:
    """Whether (N, 3) `points` fit a corresponding `reference` clearly better when reflected."""
    grouping = Grouping.of(grouping.groups) if grouping else Grouping.whole(len(points))
    size = float(grouping.size(reference))
    as_given, reflected = (
        np.linalg.norm(grouping.pose(points, reference, size, each)(points) - reference)
        for each in (False, True)
    )
    rounding = 1e-6 * np.linalg.norm(reference - reference.mean(0))
    return bool(reflected + rounding < _CLEARLY_CLOSER * as_given)


def rarer_side(shapes: Sequence[Array]) -> list[bool]:
    """For each corresponding (N, 3) shape, whether it is a mirror image of the majority."""
    # The first shape is not a safe reference, since its points may be out of order.
    reference = shapes[find_medoid(np.array(shapes))]
    mirrored = [is_reflection(each, reference) for each in shapes]
    return [not each for each in mirrored] if 2 * sum(mirrored) > len(mirrored) else mirrored

"""Subjects in the model's frame, with their size kept or removed. It needs only numpy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...model import Member, ShapeModel
from ...model.grouping import Grouping
from ...preprocess.units import unit_factors
from ...shapes import Array
from ..measures.tuning import MOST_SIZE_RATIO


def align_to_mean(
    mean: Array, points: Array, alignment: str, mirrored: bool, grouping: Grouping | None = None
) -> Array:
    """(N, 3) points aligned to the mean, alike for members and for new subjects."""
    grouping = grouping or Grouping.whole(len(mean))
    size = float(grouping.size(mean)) if alignment == "similarity" else None
    return grouping.pose(points, mean, size, mirrored)(points)


def aligned_shapes(model: ShapeModel, members: Sequence[Member], keeps_size: bool) -> Array:
    """(S, N, 3) the `members` in the model's frame, whichever alignment the model itself has."""
    alignment = "rigid" if keeps_size else "similarity"
    if alignment == model.alignment:
        return np.array([model.align(each) for each in members])
    return np.array(
        [
            align_to_mean(model.mean, each.points, alignment, each.mirrored, model.grouping)
            for each in members
        ]
    )


def has_arbitrary_scales(model: ShapeModel, members: Sequence[Member]) -> bool:
    """Whether the `members` differ so much in size that they cannot all be in one unit."""
    sizes = np.array([model.radius(each) for each in members])
    return bool(sizes.max() > MOST_SIZE_RATIO * sizes.min() or (unit_factors(sizes) != 1).any())

"""Subjects in the model's frame, with their size kept or removed."""

from __future__ import annotations

import numpy as np

from ...geometry.similarity import rms_radius
from ...model import ShapeModel
from ...model.grouping import Grouping
from ...preprocess.units import unit_factors
from ...shapes import Array
from ..measures.tuning import MOST_SIZE_RATIO


def aligned_shapes(model: ShapeModel, numbers: Array, keeps_size: bool) -> Array:
    """(S, N, 3) these members in the model's frame, whichever alignment the model itself has.

    Scaling changes no best rotation, so each group is only scaled about its anchors' centroid.
    """
    shapes = model.aligned[numbers]
    if keeps_size == (model.alignment == "rigid"):
        return shapes
    grouping = model.grouping or Grouping.whole(len(model.mean))
    given = np.array([model.members[at].points for at in numbers]) if keeps_size else model.mean
    factors = grouping.size(given) / grouping.size(shapes)
    centres = np.array([model.mean[own].mean(0) for own in grouping.anchor_numbers])[
        grouping.groups
    ]
    return centres + (shapes - centres) * factors[:, None, None]


def has_arbitrary_scales(model: ShapeModel, numbers: Array) -> bool:
    """Whether these members differ so much in size that they cannot all be in one unit."""
    sizes = rms_radius(np.array([model.members[at].points for at in numbers]))
    return bool(sizes.max() > MOST_SIZE_RATIO * sizes.min() or (unit_factors(sizes) != 1).any())

"""How much of a joint's variation is the shape of its structures, and how much is their pose."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model import ShapeModel
from ...model.grouping import Grouping

# A total variance under this share of the squared radius is rounding error.
_NEGLIGIBLE = 1e-18


@dataclass(frozen=True)
class JointVariance:
    """The variance of a cohort of several structures, split into shape and relative pose.

    Attributes:
        pose_share: the fraction of the variance, with all structures aligned together, that goes
            when each is aligned by itself.
        shape_sd_mm: by structure, the root of the variance per point that then remains.
    """

    pose_share: float
    shape_sd_mm: dict[str, float]


def is_joint(model: ShapeModel) -> bool:
    """Whether the model has subjects, and several structures that each have a pose of their own."""
    if len(model.cells.names) < 2 or model.cells.welded or len(model.counted) < 2:
        return False
    return not Grouping.of(model.cells.structures).loose_groups(model.mean)


def joint_variance(model: ShapeModel) -> JointVariance | None:
    """A property of the cohort, whatever the model is aligned on. None unless it `is_joint`."""
    if not is_joint(model):
        return None
    members, structures = [model.members[at] for at in model.counted], model.cells.structures
    points, mirrored = (
        np.array([e.points for e in members]),
        np.array([e.mirrored for e in members]),
    )
    together, apart = (
        each.procrustes(points, mirrored, scaling=model.alignment == "similarity")
        .var(0, ddof=1)
        .sum(1)
        for each in (Grouping.whole(len(structures)), Grouping.of(structures))
    )
    varies = together.mean() > _NEGLIGIBLE * model.mean.var(0).sum()
    spreads = np.sqrt(np.bincount(structures, apart) / np.bincount(structures))
    return JointVariance(
        max(0.0, float(1 - apart.sum() / together.sum())) if varies else 0.0,
        dict(zip(model.cells.names, spreads.tolist(), strict=True)),
    )

"""Procrustes alignment on given groups of points.

One mechanism serves three kinds of model. The whole shape is one group, in which every point is an
anchor. A joint has a group for each structure. A shape that is aligned on a region has its anchors
there only.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.similarity import Similarity, kabsch
from ..preprocess.units import unit_factors
from ..shapes.arrays import Array, freeze
from .procrustes import procrustes

# Points that spread across their line by less than this share of its length could spin about it.
_COLLINEAR = 1e-3


@dataclass(frozen=True, eq=False)
class PiecewisePose:
    """A transform for each group of points. `groups` (N,) says which one moves each point."""

    parts: tuple[Similarity, ...]
    groups: Array

    def __call__(self, points: Array) -> Array:
        """Move (..., N, 3) corresponding points."""
        moved = np.empty(np.shape(points))
        for number, part in enumerate(self.parts):
            own = self.groups == number
            moved[..., own, :] = part(points[..., own, :])
        return moved

    @property
    def scale(self) -> float:
        """The factor that all the parts share."""
        return self.parts[0].scale

    def inverse(self) -> PiecewisePose:
        return PiecewisePose(tuple(part.inverse() for part in self.parts), self.groups)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Which of a model's N points move together in the alignment, and which decide that move.

    Each group is rotated and shifted by itself. All groups of a subject share one scale, so the
    size of one against another remains a matter of shape.

    Attributes:
        groups: (N,) each point's group, from 0.
        anchors: (N,) whether the point takes part in its group's least-squares fit.
    """

    groups: Array
    anchors: Array

    def __post_init__(self) -> None:
        freeze(self, groups=np.intp, anchors=bool)

    @classmethod
    def of(cls, groups: Array) -> Grouping:
        """These (N,) groups, each aligned on all its points."""
        return cls(groups, np.ones(len(groups), bool))

    @classmethod
    def whole(cls, points: int) -> Grouping:
        return cls.of(np.zeros(points, int))

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def anchor_numbers(self) -> tuple[Array, ...]:
        """For each group, the numbers of its anchors."""
        return tuple(np.flatnonzero(self.anchors & (self.groups == at)) for at in range(self.count))

    def loose_groups(self, shape: Array) -> list[int]:
        """The groups whose anchors do not fix a rotation of the (N, 3) `shape`."""
        axis = 1 if shape[:, 2].any() else 0

        def is_loose(points: Array) -> bool:
            if len(points) < axis + 2:
                return True
            spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
            return bool(spreads[axis] <= _COLLINEAR * spreads[0])

        return [at for at, own in enumerate(self.anchor_numbers) if is_loose(shape[own])]

    def size(self, points: Array) -> Array:
        """(...,) the centroid size in mm of (..., N, 3) points' anchors, whatever their poses."""
        return np.sqrt(sum((each**2).sum((-2, -1)) for each in self._centred(points)))

    def common_size(self, shapes: Array, mirrored: Array, mean: Array) -> float:
        """The size to which (S, N, 3) `shapes` were scaled, recovered from their (N, 3) `mean`."""
        matched = np.zeros(len(shapes))
        for own, target in zip(self._centred(shapes), self._centred(mean), strict=True):
            covariances = own.mT @ target
            matched += (kabsch(covariances, mirrored) * covariances).sum((1, 2))
        return float(self.size(mean) ** 2 / (matched / self.size(shapes)).mean())

    def pose(
        self, points: Array, target: Array, size: float | None, mirrored: bool = False
    ) -> Similarity | PiecewisePose:
        """What takes (N, 3) `points` onto the `target`, and scales them to any given `size`."""
        scale = 1.0 if size is None else float(size / self.size(points))
        parts = []
        for own in self.anchor_numbers:
            fit = Similarity.between(
                points[own] * scale, target[own], scaling=False, mirrored=mirrored
            )
            parts.append(Similarity(fit.rotation, scale, fit.shift))
        return parts[0] if len(parts) == 1 else PiecewisePose(tuple(parts), self.groups)

    def procrustes(self, points: Array, mirrored: Array, *, scaling: bool) -> Array:
        """Align (S, N, 3) shapes as `procrustes` does, but group by group.

        Each group keeps its average place and orientation among the others, so the mean of a joint
        is still a joint.
        """
        aligned = procrustes(points, mirrored, scaling=scaling)
        if self.count == 1 and self.anchors.all():
            return aligned
        if scaling:
            sizes, centre = self.size(points), aligned.mean((0, 1))
            factors = sizes[unit_factors(sizes) == 1].mean() / self.size(aligned)
            aligned = (aligned - centre) * factors[:, None, None] + centre
        for number, own in enumerate(self.anchor_numbers):
            moved, targets = self.groups == number, procrustes(aligned[:, own], scaling=False)
            for shape, target in zip(aligned, targets, strict=True):
                shape[moved] = Similarity.between(shape[own], target, scaling=False)(shape[moved])
        return aligned

    def _centred(self, points: Array) -> list[Array]:
        parts = (points[..., own, :] for own in self.anchor_numbers)
        return [each - each.mean(-2, keepdims=True) for each in parts]

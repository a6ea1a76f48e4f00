"""Rotations and similarity transforms. Points are rows: `points @ rotation` rotates them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..shapes import Array

MIRROR = np.diag([-1.0, 1.0, 1.0])
"""Swaps the patient's left and right."""


def kabsch(covariance: Array, mirrored: Array | bool = False) -> Array:
    """The (..., D, D) rotations that best take points onto targets (the Kabsch algorithm).

    `covariance` is `points.T @ targets`, of centred points. Where `mirrored` (...,) is true, the
    result includes a reflection. Data in the plane z = 0 is rotated within that plane, because
    flipping it over through space would be a hidden reflection.
    """
    if covariance.shape[-1] == 3 and not (covariance[..., 2].any() or covariance[..., 2, :].any()):
        rotation = np.zeros_like(covariance)
        rotation[..., :2, :2] = kabsch(covariance[..., :2, :2], mirrored)
        rotation[..., 2, 2] = 1
        return rotation
    left, _, right = np.linalg.svd(covariance)
    wrong_reflection = (np.linalg.det(left @ right) < 0) != mirrored
    left[..., -1] *= np.where(wrong_reflection, -1, 1)[..., None]
    return left @ right


def is_mirroring(rotations: Array) -> Array:
    """(...,) whether (..., 3, 3) rotations include a reflection."""
    return np.linalg.det(rotations) < 0


def unmirrored(rotations: Array) -> Array:
    """(..., 3, 3) proper rotations: any reflection is taken out as a first left-right swap."""
    return np.where(is_mirroring(rotations)[..., None, None], MIRROR @ rotations, rotations)


def angle_between(first: Array, second: Array) -> Array:
    """(...,) degrees between (..., 3, 3) rotations, of which both or neither are mirrored."""
    return np.degrees(np.arccos(np.clip(((first * second).sum((-2, -1)) - 1) / 2, -1, 1)))


def rms_radius(points: Array) -> Array:
    """(...,) root-mean-square distance of (..., N, 3) points from their centroid."""
    centred = points - points.mean(-2, keepdims=True)
    return np.sqrt((centred**2).sum(-1).mean(-1))


@dataclass(frozen=True, eq=False)
class Similarity:
    """`points @ rotation * scale + shift`, where `rotation` (3, 3) may include a reflection."""

    rotation: Array
    scale: float
    shift: Array

    @classmethod
    def between(
        cls, points: Array, target: Array, *, scaling: bool = True, mirrored: bool = False
    ) -> Similarity:
        """Take (N, 3) `points` onto corresponding `target` points, matching their sizes."""
        centre, target_centre = points.mean(0), target.mean(0)
        rotation = kabsch((points - centre).T @ (target - target_centre), mirrored)
        scale = float(rms_radius(target) / rms_radius(points)) if scaling else 1.0
        return cls(rotation, scale, target_centre - centre @ rotation * scale)

    def __call__(self, points: Array) -> Array:
        return points @ self.rotation * self.scale + self.shift

    @property
    def mirrored(self) -> bool:
        return bool(is_mirroring(self.rotation))

    def inverse(self) -> Similarity:
        return Similarity(
            self.rotation.T, 1 / self.scale, -self.shift @ self.rotation.T / self.scale
        )

    def then(self, other: Similarity) -> Similarity:
        return Similarity(
            self.rotation @ other.rotation, self.scale * other.scale, other(self.shift)
        )

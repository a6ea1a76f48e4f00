"""A scan's intensities around a shape, on a scale that is the same for every scan."""

from __future__ import annotations

import os
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.measures import lengths
from ..geometry.similarity import rms_radius
from ..io.volumes import Volume
from ..io.volumes.scans import read_scan
from ..shapes import Array

PROFILE = np.arange(-4, 5)
"""Where a profile is sampled along the outward normal, in steps."""
# Profile steps in the shape's root-mean-square radius, so that profiles scale with the shape.
_STEPS_PER_RADIUS = 14
# Intensities are clipped this many standard deviations from the mean. Beyond that, they are metal,
# air or a bad voxel.
_MAX_DEVIATIONS = 4
# Intensities are clipped to these percentiles first, so that such voxels do not set the contrast.
_CONTRAST_PERCENTILES = (5, 95)
# The step of the appearance features, in profile steps. A wider step smooths the features, which
# the optimiser differentiates.
_FEATURE_STEP = 1.5
# The steps on each side of the surface whose intensities are averaged: the nearest ones.
_FEATURE_SAMPLES = (1, 2)


@dataclass(frozen=True, eq=False)
class Window:
    """A smoothed part of a scan: `values` (I, J, K), and `to_index` (4, 4) from LPS mm."""

    values: Array
    to_index: Array

    @classmethod
    def around(cls, scan: Volume, points: Array, margin: float, step: float) -> Window:
        """The scan within `margin` mm of the bounding box of (V, 3) LPS mm points.

        It is smoothed enough to be sampled every `step` mm.
        """
        spacing, to_index = voxel_spacing(scan), np.linalg.inv(scan.to_physical)
        places, size = _transform(points, to_index), np.array(scan.voxels.shape)
        reach = (margin + step) * lengths(to_index[:3, :3]) + 1
        low = np.clip(places.min(0) - reach, 0, size - 1).astype(int)
        high = np.clip(places.max(0) + reach + 1, low + 1, size).astype(int)
        # Averaging blocks first keeps the work in proportion to the step, not to the scan.
        block = np.clip(step / 2 / spacing, 1, high - low).astype(int)
        count = (high - low) // block
        values = scan.voxels[tuple(map(slice, low, low + count * block))]
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            values = np.where(finite, values, values[finite].min(initial=0))
        blocks = values.T.reshape(np.column_stack([count, block])[::-1].ravel())
        values = blocks.mean((1, 3, 5), dtype=np.float32).T
        blur = np.sqrt(np.maximum((step / spacing / block) ** 2 - 1, 0)) / 2
        to_index[:3, 3] -= low + (block - 1) / 2
        to_index[:3] /= block[:, None]
        return cls(ndimage.gaussian_filter(values, blur * (count > 1), mode="nearest"), to_index)

    def __call__(self, points: Array) -> Array:
        """(...,) intensities at (..., 3) LPS mm points. The scan's edge continues outwards."""
        places = self.to_index[:3, :3] @ points.reshape(-1, 3).T + self.to_index[:3, 3:]
        flat = self.values.shape[2] == 1
        values, places = (self.values[..., 0], places[:2]) if flat else (self.values, places)
        found = ndimage.map_coordinates(values, places, order=1, mode="nearest")
        return found.reshape(points.shape[:-1])

    def profiles(self, points: Array, normals: Array, step: float) -> Array:
        """(V, 9) intensities along the (V, 3) unit normals, from inside to outside."""
        return self(points[:, None] + step * PROFILE[:, None] * normals[:, None])


@dataclass(frozen=True)
class Contrast:
    """The mean (`middle`) and standard deviation (`spread`) of the intensity near a shape.

    They are taken from the shape's own surroundings, so the rest of the scan plays no part.
    """

    middle: float
    spread: float

    @classmethod
    def of(cls, intensities: Array) -> Contrast:
        low, high = np.percentile(intensities, _CONTRAST_PERCENTILES)
        kept = np.clip(intensities, low, high).astype(float)
        return cls(float(kept.mean()), float(kept.std()) if high > low else np.inf)

    def __call__(self, intensities: Array) -> Array:
        return np.clip((intensities - self.middle) / self.spread, -_MAX_DEVIATIONS, _MAX_DEVIATIONS)


def voxel_spacing(scan: Volume) -> Array:
    """(3,) mm between voxel centres along i, j and k."""
    return lengths(scan.to_physical[:3, :3].T)


def within(scan: Volume, points: Array) -> Array:
    """(...,) whether (..., 3) points lie in the scan. Depth is ignored for a 2D image."""
    size = np.array(scan.voxels.shape)
    offsets = np.abs(_transform(points, np.linalg.inv(scan.to_physical)) - (size - 1) / 2)
    # A label that reaches the border has its surface on the last voxel's far side, or just past.
    return (offsets <= np.where(size > 1, size / 2 + 0.5, np.inf)).all(-1)


def profile_step(points: Array) -> float:
    """The mm between a profile's samples, which follows the size of the (V, 3) shape."""
    return float(rms_radius(points)) / _STEPS_PER_RADIUS


def normalised_profiles(scan: Volume, points: Array, normals: Array, step: float) -> Array:
    """(V, 9) profiles across a shape, of mean about 0 and variance about 1 together."""
    window = Window.around(scan, points, PROFILE[-1] * step, step)
    profiles = window.profiles(points, normals, step)
    return Contrast.of(profiles)(profiles)


def appearance_features(
    image_path: str | os.PathLike[str], points: Array, normals: Array, spacing: str = ""
) -> Array:
    """(V, 2) intensity just inside and just outside (V, 3) LPS mm points with outward normals.

    Each column has mean 0 and variance about 1 over the shape, or is 0 where the scan is blank.
    """
    scan, step = read_scan(image_path, spacing), _FEATURE_STEP * profile_step(points)
    profiles = normalised_profiles(scan, points, normals, step)
    sides = [profiles[:, np.isin(side * PROFILE, _FEATURE_SAMPLES)].mean(1) for side in (-1, 1)]
    return np.column_stack([Contrast.of(each)(each) for each in sides])


def _transform(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]

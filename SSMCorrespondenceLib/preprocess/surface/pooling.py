"""Coarser voxels for labels that have more detail than a model could show."""

from collections.abc import Sequence

import numpy as np

from ...geometry.volumes import dilated
from ...shapes import Array
from . import tuning


def pooling_factors(labels: Sequence[Array], spacing: Array, detail: int) -> Array:
    """(3,) how many voxels to pool along each axis, for (I, J, K) `labels` that share a grid.

    The largest is left about `detail` boundary faces, or more if any is thin or far smaller, as
    far as the limits on faces allow. `spacing` is (3,) in mm.
    """

    def factors(width: float) -> Array:
        return np.maximum(np.floor(width / spacing + tuning.POOLING_ROUND_UP), 1).astype(int)

    areas = np.array([_boundary_area(each, spacing) for each in labels])
    ratio = tuning.DETAIL_RATIO
    width = np.sqrt(np.clip(areas.min() * ratio, areas.max() / ratio, areas.max()) / detail)
    finest = np.sqrt(areas.sum() / tuning.MOST_BOUNDARY_FACES)
    while width > finest and any(_is_too_thin(each, factors(width)) for each in labels):
        coarse = factors(width)
        while width > finest and (factors(width) == coarse).all():
            width = max(width * tuning.POOLING_STEP, finest)
    return factors(width)


def pooled(voxels: Array, factors: Array) -> Array:
    """The filled fraction of each block of `factors` voxels."""
    return reduce_blocks(voxels, factors, np.add, np.float32) / np.float32(factors.prod())


def reduce_blocks(values: Array, factors: Array, combine: np.ufunc, dtype: type) -> Array:
    """One value for each block of `factors` values, which are taken to be 0 beyond the array."""
    total = np.zeros(-(-np.array(values.shape) // factors), dtype)
    for i, j, k in np.ndindex(*factors):
        part = values[i :: factors[0], j :: factors[1], k :: factors[2]]
        corner = total[tuple(map(slice, part.shape))]
        combine(corner, part, out=corner)
    return total


def _boundary_area(voxels: Array, spacing: Array) -> float:
    """The rough area in mm². A smooth surface has two thirds of that of its voxel faces."""
    faces = [np.count_nonzero(np.diff(voxels, axis=axis)) for axis in range(3)]
    ends = [np.count_nonzero(voxels.take([0, -1], axis)) for axis in range(3)]
    return float(np.add(faces, ends) @ (spacing.prod() / spacing) * 2 / 3)


def _is_too_thin(voxels: Array, factors: Array) -> bool:
    """Whether much of a label, noise aside, would be left with no full block beside it."""
    if (factors == 1).all():
        return False
    filled = pooled(voxels, factors)
    far = ~dilated(filled > tuning.WELL_FILLED, (factors > 1).tolist())
    most = tuning.MOST_THIN_SHARE * filled.sum()
    if filled[far].sum() <= most:
        return False
    counts = np.pad(voxels, 1).view(np.uint8)
    for _ in range(3):
        counts = np.moveaxis(counts[:-2] + counts[1:-1] + counts[2:], 0, -1)
    return bool(pooled(voxels & (counts > tuning.SHEET_NEIGHBOURS), factors)[far].sum() > most)

"""From a structure's voxels to its surface."""

import numpy as np
from scipy import ndimage

from ...geometry.volumes import isosurface
from ...shapes import Array, Mask, Surface
from . import tuning


def mask_surface(mask: Mask, detail: int) -> Surface:
    """The closed, outward boundary of a 3D mask in LPS mm, cavities and stray pieces included.

    Voxels are pooled when the boundary has far more than `detail` voxel faces.
    """
    spacing, factors = mask.spacing, pooling_factors(mask, detail)
    filled = pooled(mask.voxels, factors)
    occupied = filled > 0
    # The grid's own index -> the mask's index is `index * stride + origin`.
    stride, origin = factors.astype(float), (factors - 1) / 2
    thickest = int((spacing * stride).argmax())
    in_plane = np.delete(spacing * stride, thickest)
    thickness = spacing[thickest] * stride[thickest]
    if thickness >= tuning.THICK_SLICE_RATIO * in_plane.max():
        between = round(thickness / in_plane.max())
        filled = np.moveaxis(filled, thickest, 0)
        settled = ndimage.gaussian_filter(
            filled, (0, tuning.SLICE_BLUR, tuning.SLICE_BLUR), mode="constant"
        )
        slices = _restore_thin_parts(settled, filled > 0) > 0.5
        filled = np.moveaxis(_interpolate_slices(slices, in_plane, thickness, between), 0, thickest)
        occupied = filled > 0.5
        origin[thickest] -= stride[thickest]
        stride[thickest] /= between
    filled, occupied = np.pad(filled, tuning.GRID_MARGIN), np.pad(occupied, tuning.GRID_MARGIN)
    blur = np.where(factors > 1, tuning.POOLED_BLUR, tuning.VOXEL_BLUR)
    field = _restore_thin_parts(ndimage.gaussian_filter(filled, blur, mode="constant"), occupied)
    indices, triangles = isosurface(field, 0.5)
    axes, offset = mask.to_physical[:3, :3], mask.to_physical[:3, 3]
    vertices = ((indices - tuning.GRID_MARGIN) * stride + origin) @ axes.T + offset
    return Surface(vertices, triangles if np.linalg.det(axes) > 0 else triangles[:, ::-1])


def pooling_factors(mask: Mask, detail: int) -> Array:
    """(3,) how many voxels to pool along each axis, to leave about `detail` boundary faces."""
    fitting = np.sqrt(_boundary_area(mask) / detail)
    return np.maximum(np.floor(fitting / mask.spacing + tuning.POOLING_ROUND_UP), 1).astype(int)


def _boundary_area(mask: Mask) -> float:
    """The rough area in mm². A smooth surface has two thirds of that of its voxel faces."""
    faces = [np.count_nonzero(np.diff(mask.voxels, axis=axis)) for axis in range(3)]
    ends = [np.count_nonzero(mask.voxels.take([0, -1], axis)) for axis in range(3)]
    return float(np.add(faces, ends) @ (mask.spacing.prod() / mask.spacing) * 2 / 3)


def pooled(voxels: Array, factors: Array) -> Array:
    """The filled fraction of each block of `factors` voxels."""
    padded = np.pad(
        voxels, [(0, -size % step) for size, step in zip(voxels.shape, factors, strict=True)]
    )
    total = np.zeros(padded.shape // factors, np.float32)
    for i, j, k in np.ndindex(*factors):
        total += padded[i :: factors[0], j :: factors[1], k :: factors[2]]
    return total / np.float32(factors.prod())


def _restore_thin_parts(field: Array, occupied: Array) -> Array:
    """Put back what blurring or pooling has erased further than one cell from what is left."""
    lost = occupied & ~ndimage.maximum_filter(field > 0.5, 3)
    if not lost.any():
        return field
    return np.where(
        occupied & ndimage.maximum_filter(lost, 3), np.maximum(field, tuning.THIN_PART_LEVEL), field
    )


def _interpolate_slices(slices: Array, spacing: Array, thickness: float, between: int) -> Array:
    """Split each of the thick (K, I, J) slices into `between` thin ones.

    The signed in-plane distance to the boundary is interpolated, and returned as filled fractions.
    The result starts one thick slice before the first.
    """
    reach = tuning.SLICE_DISTANCE_REACH * thickness
    depths = np.full((len(slices) + 2, *slices.shape[1:]), -reach, np.float32)
    for number, inside in enumerate(slices, 1):
        if inside.any():
            padded = np.pad(inside, 1)
            inward, outward = (
                ndimage.distance_transform_edt(x, spacing) for x in (padded, ~padded)
            )
            signed = np.where(padded, inward - spacing.min() / 2, spacing.min() / 2 - outward)
            depths[number] = np.clip(signed[1:-1, 1:-1], -reach, reach)
    deepest = depths.max((1, 2))
    # An end is rounded off half a slice further on, however narrow it is.
    beside = ndimage.maximum_filter1d(deepest, 3)
    empty = (deepest < 0) & (beside > 0)
    depths[empty] = -beside[empty, None, None]
    share = (np.arange(between, dtype=np.float32) / between)[:, None, None]
    thin = depths[:-1, None] * (1 - share) + depths[1:, None] * share
    thin = thin.reshape(-1, *slices.shape[1:])
    # Part-filled voxels keep where the boundary lies between grid points.
    slopes = np.linalg.norm(np.gradient(thin), axis=0)
    return np.clip(
        0.5 + thin / np.maximum(slopes, tuning.MIN_DISTANCE_SLOPE * spacing.min()), 0, 1
    ).astype(np.float32)

"""From a structure's voxels to its surface."""

import numpy as np
from scipy import ndimage

from ...shapes import Array, Mask, Surface

# In voxels: enough to hide the voxel steps, too little to move the boundary.
_BLUR = 0.6
_MARGIN = 2
# Slices count as thick from this multiple of the finest spacing.
_THICK = 1.75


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
    if thickness >= _THICK * in_plane.max():
        between = round(thickness / in_plane.max())
        filled = np.moveaxis(filled, thickest, 0)
        # A slight blur settles the half-filled blocks that pooling leaves, without bias.
        settled = ndimage.gaussian_filter(filled, (0, 0.35, 0.35), mode="constant")
        slices = _with_thin_parts(settled, filled > 0) > 0.5
        filled = np.moveaxis(_lofted(slices, in_plane, thickness, between), 0, thickest)
        occupied = filled > 0.5
        origin[thickest] -= stride[thickest]
        stride[thickest] /= between
    filled, occupied = np.pad(filled, _MARGIN), np.pad(occupied, _MARGIN)
    # Pooling has blurred the voxels already.
    blur = np.where(factors > 1, 0.4, _BLUR)
    field = _with_thin_parts(ndimage.gaussian_filter(filled, blur, mode="constant"), occupied)
    indices, triangles = _contour(field)
    axes, offset = mask.to_physical[:3, :3], mask.to_physical[:3, 3]
    vertices = ((indices - _MARGIN) * stride + origin) @ axes.T + offset
    return Surface(vertices, triangles if np.linalg.det(axes) > 0 else triangles[:, ::-1])


def pooling_factors(mask: Mask, detail: int) -> Array:
    """(3,) how many voxels to pool along each axis, to leave about `detail` boundary faces."""
    fitting = np.sqrt(_boundary_area(mask) / detail)
    return np.maximum(np.floor(fitting / mask.spacing + 0.4), 1).astype(int)


def _boundary_area(mask: Mask) -> float:
    """mm², roughly: a smooth surface has two thirds of the area of its voxel faces."""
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


def _with_thin_parts(field: Array, occupied: Array) -> Array:
    """Put back what blurring or pooling has erased further than one cell from what is left."""
    lost = occupied & ~ndimage.maximum_filter(field > 0.5, 3)
    if not lost.any():
        return field
    return np.where(occupied & ndimage.maximum_filter(lost, 3), np.maximum(field, 0.7), field)


def _lofted(slices: Array, spacing: Array, thickness: float, between: int) -> Array:
    """Thick (K, I, J) slices as `between` thin ones each, by interpolating in-plane distances.

    The result starts one thick slice before the first.
    """
    reach = 2 * thickness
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
    return np.clip(0.5 + thin / np.maximum(slopes, 0.2 * spacing.min()), 0, 1).astype(np.float32)


def _contour(field: Array) -> tuple[Array, Array]:
    """The half-level surface of an (I, J, K) field, in index coordinates."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

    # A value on the level itself would put several vertices on one grid point.
    field = np.where(np.abs(field - 0.5) < 1e-3, np.float32(0.501), field)
    grid = vtkImageData()
    grid.SetDimensions(field.shape)
    grid.GetPointData().SetScalars(numpy_to_vtk(field.ravel(order="F"), deep=True))
    contour = vtkFlyingEdges3D()
    contour.SetInputData(grid)
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    contour.Update()
    mesh = contour.GetOutput()
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), triangles.astype(np.intp)

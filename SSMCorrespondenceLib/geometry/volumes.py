"""Between surfaces and scalar fields on a grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..shapes import Array

# Values are kept this far from the level, where several vertices would fall on one grid point.
_LEVEL_CLEARANCE = 1e-3
# Voxels along the side of a block. Parts are separate if no blocks of theirs touch, which leaves
# too wide a gap for blurring or pooling to bridge.
_BLOCK = 8

Box = tuple[slice, ...]


def bounding_box(values: Array, margin: int = 0) -> Box:
    """Round all that is not 0 in an (I, J, K) array, with a `margin` as far as the array allows."""
    shadow = np.asarray(values.any(0))
    planes = map(np.flatnonzero, (values.any((1, 2)), shadow.any(1), shadow.any(0)))
    return tuple(
        slice(max(used[0] - margin, 0), min(used[-1] + 1 + margin, size))
        for used, size in zip(planes, values.shape, strict=True)
    )


def separate_parts(values: Array) -> Iterator[tuple[Array, Array]]:
    """The parts of an (I, J, K) array that wide gaps of zeros keep apart, without the empty space.

    Yields the (3,) index at which each part starts, and its values, cropped to its box.
    """
    from scipy import ndimage

    starts = [np.arange(0, size, _BLOCK) for size in values.shape]
    used = np.array([values[at : at + _BLOCK].any(0) for at in starts[0]])
    for axis in (1, 2):
        used = np.logical_or.reduceat(used, starts[axis], axis)
    numbers, count = ndimage.label(used, np.ones((3, 3, 3)))
    for number, blocks in enumerate(ndimage.find_objects(numbers), 1):
        wide = tuple(slice(side.start * _BLOCK, side.stop * _BLOCK) for side in blocks)
        part = values[wide]
        if count > 1:
            own = (numbers[blocks] == number).repeat(_BLOCK, 2).repeat(_BLOCK, 1).repeat(_BLOCK, 0)
            part = part * own[tuple(map(slice, part.shape))]
        tight = bounding_box(part)
        yield np.array([a.start + b.start for a, b in zip(wide, tight, strict=True)]), part[tight]


def pasted(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """One array that numbers several (I, J, K) masks from 1, given the (3,) index of each's start.

    Returns the index at which that array starts, and the array.
    """
    low = np.min([corner for corner, _ in parts], 0)
    high = np.max([corner + part.shape for corner, part in parts], 0)
    numbers = np.zeros(high - low, np.min_scalar_type(len(parts)))
    for number, (corner, part) in enumerate(parts, 1):
        box = tuple(map(slice, corner - low, corner - low + part.shape))
        np.copyto(numbers[box], number, where=part)
    return low, numbers


def dilated(values: Array, reach: Sequence[int] = (1, 1, 1)) -> Array:
    """The greatest of (I, J, K) values within `reach` cells along each axis. ndimage is slower."""
    for axis in np.repeat(range(3), reach).tolist():
        before, values = values.swapaxes(0, axis), values.copy()
        grown = values.swapaxes(0, axis)
        np.maximum(grown[1:], before[:-1], out=grown[1:])
        np.maximum(grown[:-1], before[1:], out=grown[:-1])
    return values


def isosurface(field: Array, level: float) -> tuple[Array, Array]:
    """The outward surface round the part of an (I, J, K) field above a `level`, in indices."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

    field = np.where(
        np.abs(field - level) < _LEVEL_CLEARANCE, np.float32(level + _LEVEL_CLEARANCE), field
    )
    grid = vtkImageData()
    grid.SetDimensions(field.shape)
    grid.GetPointData().SetScalars(numpy_to_vtk(field.ravel(order="F"), deep=True))
    contour = vtkFlyingEdges3D()
    contour.SetInputData(grid)
    contour.SetValue(0, level)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    contour.Update()
    mesh = contour.GetOutput()
    if not mesh.GetNumberOfPolys():
        return np.empty((0, 3)), np.empty((0, 3), np.intp)
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), triangles.astype(np.intp)


def indicator(points: Array, area_vectors: Array, shape: tuple[int, ...], blur: float) -> Array:
    """A field that is 1 inside a surface and 0 outside, whatever the surface's connectivity.

    This is Poisson reconstruction, solved by Fourier transform on a grid of that `shape`. The
    (K, 3) `points` of the surface, their outward (K, 3) `area_vectors` and the standard deviation
    `blur` are in grid steps. The points must keep clear of the grid's faces.
    """
    from scipy import fft

    cells = np.ravel_multi_index(tuple(np.rint(points).astype(np.intp).T), shape)
    frequencies = [*map(fft.fftfreq, shape[:2]), fft.rfftfreq(shape[2])]
    waves = np.meshgrid(
        *(np.float32(2 * np.pi) * each.astype(np.float32) for each in frequencies),
        indexing="ij",
        sparse=True,
    )
    divergence = sum(
        wave * fft.rfftn(np.bincount(cells, part, np.prod(shape)).astype("f4").reshape(shape))
        for wave, part in zip(waves, area_vectors.T, strict=True)
    )
    squares = waves[0] ** 2 + waves[1] ** 2 + waves[2] ** 2
    squares[0, 0, 0] = np.inf
    field = fft.irfftn(1j * divergence * (np.exp(-squares * blur**2 / 2) / squares), shape)
    return field - np.median(np.concatenate([field.take(0, axis).ravel() for axis in range(3)]))

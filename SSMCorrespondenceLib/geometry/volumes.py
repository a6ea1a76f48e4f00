"""Between surfaces and scalar fields on a grid."""

from __future__ import annotations

import numpy as np

from ..shapes import Array

# Values are kept this far from the level, where several vertices would fall on one grid point.
_LEVEL_CLEARANCE = 1e-3

Box = tuple[slice, ...]


def bounding_box(values: Array, margin: int = 0) -> Box:
    """Round all that is not 0 in an (I, J, K) array, with a `margin` as far as the array allows."""
    return tuple(
        slice(max(used[0] - margin, 0), min(used[-1] + 1 + margin, size))
        for used, size in zip(_used_planes(values), values.shape, strict=True)
    )


def separate_boxes(values: Array, gap: int) -> list[Box]:
    """Tight boxes round the parts of an (I, J, K) array that `gap` planes of zeros keep apart."""
    boxes, pending = [], [tuple(slice(0, size) for size in values.shape)]
    while pending:
        box = pending.pop()
        runs = [
            np.split(used + side.start, np.flatnonzero(np.diff(used) > gap) + 1)
            for used, side in zip(_used_planes(values[box]), box, strict=True)
        ]
        tight = tuple(slice(own[0][0], own[-1][-1] + 1) for own in runs)
        axis = int(np.argmax([len(own) for own in runs]))
        parts = [(*tight[:axis], slice(r[0], r[-1] + 1), *tight[axis + 1 :]) for r in runs[axis]]
        (pending if len(parts) > 1 else boxes).extend(parts)
    return boxes


def _used_planes(values: Array) -> list[Array]:
    """Along each axis, the indices of the planes that hold anything."""
    shadow = values.any(0)
    return [np.flatnonzero(each) for each in (values.any((1, 2)), shadow.any(1), shadow.any(0))]


def dilated(inside: Array) -> Array:
    """An (I, J, K) mask grown by one cell, diagonals included. ndimage takes ten times as long."""
    for axis in range(3):
        before, inside = np.moveaxis(inside, axis, 0), inside.copy()
        grown = np.moveaxis(inside, axis, 0)
        grown[1:] |= before[:-1]
        grown[:-1] |= before[1:]
    return inside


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

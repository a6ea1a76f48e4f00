"""The first poses: where the mean appearance correlates best with the scan."""

from __future__ import annotations

import numpy as np
from scipy import fft

from ...errors import InputError
from ...geometry.measures import lengths, outward_normals, unit
from ...geometry.sampling import farthest_points
from ...geometry.similarity import MIRROR, Similarity, kabsch, rms_radius
from ...io.volumes import Volume
from ...model import ShapeModel
from ...model.appearance import appearance_of
from ...preprocess.appearance import Window, within
from ...shapes import Array
from .start import EDGE_PENALTY, Start

_MOST_POSES = 16
# Poses that differ by less than this share of the radius lead to the same result.
_ALIKE = 0.2
# The mean is also tried tilted either way about each principal axis, by about this many radians.
_TILT = 0.4
_KEPT = 3
_MOST_CELLS = 200**3


def find_typical_poses(model: ShapeModel, flat: bool) -> Array:
    """(K, 3, 3) scaled rotations of the mean that cover the members' poses, without mirroring."""
    poses = [np.eye(3)]
    for member in model.members:
        pose = model.whole_pose(member).inverse()
        poses.append(pose.rotation * pose.scale @ (MIRROR if member.mirrored else np.eye(3)))
    centred = model.mean - model.mean.mean(0)
    _, sizes, axes = np.linalg.svd(centred, full_matrices=False)
    for axis in axes[2:] if flat else axes:
        poses += [kabsch(np.eye(3) + np.cross(t * axis, np.eye(3))) for t in (-_TILT, _TILT)]
    # The distance between two of these rows is that between the posed shapes, in radii.
    shapes = ((axes * unit(sizes)[:, None]) @ np.array(poses)).reshape(len(poses), -1)
    chosen, gaps = [0], lengths(shapes - shapes[0])
    while gaps.max() > _ALIKE and len(chosen) < _MOST_POSES:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, lengths(shapes - shapes[chosen[-1]]))
    return np.array(poses)[chosen]


def find_initial_poses(
    model: ShapeModel, scan: Volume, start: Start, poses: Array, step: float
) -> list[Similarity]:
    """The best few transforms of the mean into the scan.

    Each of the (K, 3, 3) `poses` is tried at every point of a grid with a spacing of `step` mm.
    """
    flat, middle = scan.voxels.shape[2] == 1, model.mean.mean(0)
    axes = np.linalg.qr(scan.to_physical[:3, :3])[0].T
    if flat:
        poses = np.array([_into_plane(model.mean - middle, pose, axes[2]) for pose in poses])
    arms, expected = _template(model)
    cells = np.rint(arms @ poses @ axes.T / step).astype(int)
    shifts = np.ceil(np.abs(axes) @ start.reach / step).astype(int)
    if flat:
        cells[..., 2] = shifts[2] = 0
    half = shifts + np.abs(cells).max((0, 1))
    if np.prod(2.0 * half + 1) > _MOST_CELLS:
        cause = "It is too large to search for a structure of this size."
        raise InputError("The region", cause, "Draw it closer around the structure.")
    grid = start.centre + step * np.moveaxis(np.mgrid[_span(half, 0)], 0, -1) @ axes
    corners = grid[np.ix_(*[[0, -1]] * 3)].reshape(-1, 3)
    correlate = _Correlator(Window.around(scan, corners, 0, step)(grid))
    places = grid[_span(shifts, half)]
    penalty = start.penalty(places)
    penalty[(penalty > EDGE_PENALTY) | ~within(scan, places)] = np.inf
    found = []
    for pose, own in zip(poses, cells, strict=True):
        scores = correlate(own, expected)[_span(shifts, half)] - penalty
        # A second place too, since the best at this coarse scale is not always the right one.
        for _ in range(2):
            best = np.unravel_index(scores.argmax(), scores.shape)
            found.append((scores[best], pose, places[best]))
            scores[lengths(places - places[best]) < rms_radius(model.mean) / 2] = -np.inf
    kept: list[Similarity] = []
    for _, pose, centre in sorted(found, key=lambda each: -each[0]):
        scale = float(np.cbrt(abs(np.linalg.det(pose))))
        candidate = Similarity(pose / scale, scale, centre - middle @ pose)
        gaps = (lengths(candidate(model.mean) - other(model.mean)).mean() for other in kept)
        if len(kept) < _KEPT and min(gaps, default=np.inf) > 2 * step:
            kept.append(candidate)
    return kept


class _Correlator:
    """Normalised correlation of a sparse template with every place in a grid, by FFT."""

    def __init__(self, values: Array) -> None:
        values = (values - values.mean(dtype=float)) / (values.std(dtype=float) or 1)
        self._size = [fft.next_fast_len(side, real=True) for side in values.shape]
        powers = (values.astype(np.float32) ** power for power in (1, 2))
        self._values, self._squares = (fft.rfftn(each, self._size) for each in powers)

    def __call__(self, cells: Array, expected: Array) -> Array:
        """`expected` (T,) are the intensities at (T, 3) `cells` from the place."""
        weights = np.full(len(cells), 1 / len(cells))
        even = self._kernel(cells, weights)
        shaped = self._kernel(cells, weights * (expected - expected.mean()) / expected.std())
        mean, square, product = (
            fft.irfftn(spectrum, self._size)
            for spectrum in (self._values * even, self._squares * even, self._values * shaped)
        )
        # The floor keeps rounding error in blank parts from looking like a match.
        return product / np.sqrt(np.maximum(square - mean**2, 1e-4))

    def _kernel(self, cells: Array, weights: Array) -> Array:
        kernel = np.zeros(self._size, np.float32)
        np.add.at(kernel, tuple(-cells.T), weights)
        return fft.rfftn(kernel)


def _template(model: ShapeModel) -> tuple[Array, Array]:
    """(T, 3) places about the mean's centre, and the (T,) mean intensities there."""
    appearance, some = appearance_of(model), farthest_points(model.mean, 512)
    normals = outward_normals(model.mean, model.cells)[some, None]
    places = model.mean[some, None] + appearance.offsets[:, None] * normals
    return places.reshape(-1, 3) - model.mean.mean(0), appearance.mean[some].ravel()


def _into_plane(centred: Array, pose: Array, depth: Array) -> Array:
    """The pose after the least rotation that puts a flat shape in the plane normal to `depth`."""
    normal = np.linalg.svd(centred @ pose, full_matrices=False)[2][2]
    between = unit(normal + np.copysign(1, normal @ depth) * depth)
    first, second = (np.eye(3) - 2 * np.outer(each, each) for each in (normal, between))
    return pose @ first @ second


def _span(half: Array, middle: Array | int) -> tuple[slice, ...]:
    return tuple(map(slice, middle - half, middle + half + 1))

"""The counterpart of each point of a symmetric shape, on its other side."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...geometry.closest import locate_closest
from ...geometry.form import Form
from ...geometry.measures import lengths, outward_normals
from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity, rms_radius
from ...geometry.walker import BarycentricPoints
from ...shapes import Array
from . import tuning

_REMEDY = (
    "For a left and a right organ, build with both: as two subjects with the columns patient and "
    "side, or as two labels with --separate."
)


@dataclass(frozen=True, eq=False)
class Mirror:
    """A correspondence between the two sides of a shape.

    Attributes:
        counterparts: for each of the N points, a place on the triangles in `corners` (T, 3).
        parts: the point numbers of each structure, which is mirrored by itself.
    """

    counterparts: BarycentricPoints
    corners: Array
    parts: tuple[Array, ...]

    def __call__(self, values: Array) -> Array:
        """The (..., N, C) `values` that each point's counterpart has."""
        return self.counterparts.interpolate(self.corners, values)


def find_mirror(mean: Form) -> Mirror:
    """Match the `mean` to its own mirror image. Raises `InputError` if it is not symmetric."""
    points, cells = mean.points, mean.cells
    structures = cells.structures if cells.names else np.zeros(len(points), int)
    parts = [np.flatnonzero(structures == at) for at in range(structures.max() + 1)]
    reflection = _best_reflection(mean)
    centres = np.array([points[own].mean(0) for own in parts])
    radii = np.array([points[own].std(0).sum() for own in parts])
    # Nested structures share a centre, and are told apart by their size.
    partners = nearest(*(np.column_stack([e, radii]) for e in (reflection(centres), centres)))
    if (partners[partners] != np.arange(len(parts))).any():
        raise InputError("The model", "Its structures are not in mirrored pairs.", _REMEDY)

    owners = structures[mean.corners[:, 0]]
    targets = [np.flatnonzero(owners == partner) for partner in partners]
    moved, normals = np.empty_like(points), _normals(mean)
    for own, target in zip(parts, targets, strict=True):
        pose, _ = _fit_rigidly(mean, own, target, reflection)
        moved[own], normals[own] = pose(points[own]), normals[own] @ pose.rotation

    def matches() -> BarycentricPoints:
        triangle, weights = np.empty(len(points), int), np.empty((len(points), 3))
        for own, target in zip(parts, targets, strict=True):
            found = _match(mean, target, moved[own], normals[own])
            triangle[own], weights[own] = found.triangle, found.weights
        return BarycentricPoints(triangle, weights)

    gaps = lengths(matches().interpolate(mean.corners, points) - moved)
    for at, own in enumerate(parts):
        share = tuning.MOST_MIRROR_GAP if partners[at] == at else tuning.MOST_PAIR_GAP
        _check_symmetry(mean, own, gaps[own], share)
    for times in tuning.MIRROR_BLURS * bool(len(cells.edges)):
        moved += mean.blurred(matches().interpolate(mean.corners, points) - moved, times)
    return Mirror(matches(), mean.corners, tuple(parts))


def _best_reflection(mean: Form) -> Similarity:
    """Of the reflections near the left-right plane and the principal ones, the best fitting."""
    centre = np.average(mean.points, 0, mean.extents)
    centred = mean.points - centre
    axes = np.linalg.eigh((centred.T * mean.extents) @ centred)[1].T[int(mean.is_flat) :]
    every = np.arange(len(mean.points)), np.arange(len(mean.corners))
    fits = []
    for axis in (np.eye(3)[0], *axes):
        flip = np.eye(3) - 2 * np.outer(axis, axis)
        fits.append(_fit_rigidly(mean, *every, Similarity(flip, 1.0, centre - centre @ flip)))
    # Gaps well below the spacing of the points tell of the mesh and not of the shape.
    gaps = np.array([gap for _, gap in fits]) + 0.01 * mean.spacing * bool(len(mean.cells.edges))
    gaps[0] /= tuning.MIDLINE_PREFERENCE
    return fits[gaps.argmin()][0]


def _fit_rigidly(
    mean: Form, own: Array, target: Array, pose: Similarity
) -> tuple[Similarity, float]:
    """The reflection that takes the `own` points onto the `target` cells, and the RMS mm left."""
    own = own[:: 1 + len(own) // tuning.MIRROR_SAMPLES]
    points, normals = mean.points[own], _normals(mean)[own]
    for _ in range(tuning.MIRROR_RIGID_ROUNDS):
        found = _match(mean, target, pose(points), normals @ pose.rotation)
        feet = found.interpolate(mean.corners, mean.points)
        pose = Similarity.between(points, feet, scaling=False, mirrored=True)
    return pose, float(np.sqrt(np.mean(lengths(pose(points) - feet) ** 2)))


def _match(mean: Form, target: Array, points: Array, normals: Array) -> BarycentricPoints:
    """The closest places on the `target` cells that face as the (K, 3) `normals` do."""
    weight = tuning.MIRROR_NORMAL_SPACINGS * mean.spacing
    lifted = np.hstack([mean.points, weight * _normals(mean)])
    found = locate_closest(lifted, mean.corners[target], np.hstack([points, weight * normals]))
    return BarycentricPoints(target[found.triangle], found.weights)


def _normals(mean: Form) -> Array:
    """(N, 3) outward normals, or zeros where the shape has no outside."""
    if mean.is_surface:
        return mean.directions.copy()
    return outward_normals(mean.points, mean.cells) * bool(mean.is_flat and len(mean.cells.lines))


def _check_symmetry(mean: Form, own: Array, gaps: Array, share: float) -> None:
    """Refuse a structure, given by its `own` points, whose mirror image leaves these `gaps`."""
    extents = mean.extents[own]
    # A sphere's square root of area is about three times its radius.
    size = extents.sum() ** 0.5 if mean.is_surface else 3 * float(rms_radius(mean.points[own]))
    # Landmarks cannot slide onto each other, as surfaces and curves do.
    share = share if len(mean.cells.edges) else tuning.MOST_PAIR_GAP
    if (gap := np.average(gaps**2, weights=extents) ** 0.5) > share * size:
        cause = f"Its mean is not symmetric: its mirror image lies about {gap:.3g} mm from it."
        raise InputError("The model", cause, _REMEDY)

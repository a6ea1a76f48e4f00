"""The similarity that lays one shape on another, from any pose and either side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity, angle_between, is_mirroring, kabsch
from ...shapes import Array

CLOUD_SIZE = 768
# A normal that is off by one radian counts as much as this distance, at unit size.
_NORMAL_WEIGHT = 0.25
_RIGID_SAMPLES = 256
# Each round: samples of the moving shape and of the target, iterations, poses kept of each hand.
_ROUNDS = ((40, 128, 3, 8), (96, 192, 4, 5), (_RIGID_SAMPLES, _RIGID_SAMPLES, 3, 5))


@dataclass(frozen=True, eq=False)
class Cloud:
    """Samples of a shape centred on the origin at unit size; any first few are well spread.

    `points` and `normals` are (K, 3). Only samples of the same of (K,) `parts` are matched.
    `landmarks` are the user's, or None.
    """

    points: Array
    normals: Array
    parts: Array
    landmarks: Array | None = None

    def moved(self, pose: Similarity) -> Cloud:
        marks = None if self.landmarks is None else pose(self.landmarks)
        return Cloud(pose(self.points), self.normals @ pose.rotation, self.parts, marks)

    def keys(self, count: int = _RIGID_SAMPLES) -> Array:
        """(count, 7) coordinates in which near means alike."""
        return np.column_stack([self.points, _NORMAL_WEIGHT * self.normals, self.parts])[:count]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rival poses of one shape: `rotations` (P, 3, 3), `shifts` (P, 3) and `mismatches` (P,).

    `broad` (P,) are the rigid mismatches without the worst-matched sixth of the shape, which one
    bump cannot sway.
    """

    rotations: Array
    shifts: Array
    mismatches: Array
    broad: Array

    def pose(self, number: int) -> Similarity:
        return Similarity(self.rotations[number], 1.0, self.shifts[number])


def search_poses(
    moving: Cloud, target: Cloud, reflections: Sequence[bool], hints: Array
) -> Candidates:
    """The best few rigid poses of each of the `reflections` (True is mirrored).

    Those of the (H, 3, 3) `hints` that are of these hands are always refined and among them.
    """
    spun = _principal_axes(moving.points) @ _SPINS @ _principal_axes(target.points).T
    guides = moving.landmarks, target.landmarks
    found = []
    for mirrored in reflections:
        rotations, hinted = (each[is_mirroring(each) == mirrored] for each in (spun, hints))
        shifts = np.zeros((len(rotations), 1, 3))
        if guides[0] is not None and guides[1] is not None:
            own, theirs = (each - each.mean(0) for each in (guides[0], guides[1]))
            hinted = np.concatenate([hinted, [kabsch(own.T @ theirs, mirrored)]])
        always = len(hinted)
        rotations = np.concatenate([hinted, rotations])
        shifts = np.concatenate([np.zeros((always, 1, 3)), shifts])
        for few, many, iterations, kept in _ROUNDS:
            # A hint is near enough to skip the coarsest round, in which it could drift away.
            skip = always * (few == _ROUNDS[0][0])
            keys = moving.keys(few), target.keys(many)
            rotations, shifts, squares = iterate_closest(
                *keys, rotations, shifts, iterations, few == many
            )
            rotations[:skip], shifts[:skip] = hinted[:skip], 0
            best = _best_distinct(rotations, squares.mean(1), always, kept)
            rotations, shifts, squares = rotations[best], shifts[best], np.sort(squares[best])
        broad = squares[:, : squares.shape[1] * 5 // 6].mean(1)
        found.append((rotations, shifts[:, 0], squares.mean(1), broad))
    return Candidates(*map(np.concatenate, zip(*found, strict=True)))


def iterate_closest(
    keys: Array, target: Array, rotations: Array, shifts: Array, iterations: int, both_ways: bool
) -> tuple[Array, Array, Array]:
    """Iterated closest points from (P, 3, 3) turns and (P, 1, 3) shifts, and squared gaps."""
    for remaining in range(iterations, -1, -1):
        posed = np.repeat(keys[None], len(rotations), 0)
        posed[..., :3], posed[..., 3:6] = keys[:, :3] @ rotations + shifts, keys[:, 3:6] @ rotations
        found = target[nearest(posed, target)]
        if both_ways:
            returning = np.take_along_axis(posed, nearest(target, posed)[..., None], 1)
            posed = np.concatenate([posed, returning], 1)
            found = np.concatenate([found, np.broadcast_to(target, returning.shape)], 1)
        if not remaining:
            break
        centre, found_centre = (each[..., :3].mean(1, keepdims=True) for each in (posed, found))
        covariance = (posed[..., :3] - centre).mT @ found[..., :3]
        change = kabsch(covariance + posed[..., 3:6].mT @ found[..., 3:6])
        rotations, shifts = rotations @ change, (shifts - centre) @ change + found_centre
    return rotations, shifts, ((posed - found) ** 2).sum(2)


def _best_distinct(rotations: Array, mismatch: Array, always: int, count: int) -> Array:
    """The numbers of the first `always` poses, and of the `count` best that differ."""
    order = np.argsort(mismatch, kind="stable")
    alike = angle_between(rotations[order, None], rotations[order]) < 20
    return np.union1d(np.arange(always), order[~np.tril(alike, -1).any(1)][:count])


def _principal_axes(points: Array) -> Array:
    return np.linalg.eigh(points.T @ points)[1]


def _spins() -> Array:
    """Every way to pair three axes, and the eighth turns between for shapes with two like axes."""
    pairings = [
        np.eye(3)[list(order)] * signs
        for order, signs in product(permutations(range(3)), product((1, -1), repeat=3))
    ]
    half = np.sqrt(0.5)
    eighth = np.array([[1, 0, 0], [0, half, half], [0, -half, half]])
    between = [
        pairing @ np.roll(eighth, axis, (0, 1))
        for axis, pairing in product((0, 2), pairings)
        if pairing[axis, axis]
    ]
    return np.array(pairings + between)


_SPINS = _spins()

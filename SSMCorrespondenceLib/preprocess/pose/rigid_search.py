"""The rigid motion that aligns one shape with another, from any pose and either side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ...geometry.measures import lengths
from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity, angle_between, is_mirroring, kabsch
from ...shapes import Array
from . import tuning


@dataclass(frozen=True, eq=False)
class Cloud:
    """Samples of a shape that is centred on the origin and has unit size.

    `points` and `normals` are (K, 3), ordered so that any first few are well spread. Samples are
    matched only if their (K,) `parts` are equal. `landmarks` are the user's, (L, 3), or None.
    """

    points: Array
    normals: Array
    parts: Array
    landmarks: Array | None = None

    def moved(self, pose: Similarity) -> Cloud:
        landmarks = None if self.landmarks is None else pose(self.landmarks)
        return Cloud(pose(self.points), self.normals @ pose.rotation, self.parts, landmarks)

    def keys(self, count: int = tuning.RIGID_SAMPLES) -> Array:
        """(count, 7) position, weighted normal and part, by which neighbours are matched."""
        return np.column_stack([self.points, tuning.NORMAL_WEIGHT * self.normals, self.parts])[
            :count
        ]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rival poses of one shape: `rotations` (P, 3, 3), `shifts` (P, 3) and `mismatches` (P,).

    `trimmed` (P,) are the rigid mismatches without the worst-matched sixth of the shape, which one
    bump cannot sway.
    """

    rotations: Array
    shifts: Array
    mismatches: Array
    trimmed: Array

    def pose(self, number: int) -> Similarity:
        return Similarity(self.rotations[number], 1.0, self.shifts[number])


def search_poses(
    moving: Cloud, target: Cloud, reflections: Sequence[bool], hints: Array
) -> Candidates:
    """The best few rigid poses of each of the `reflections` (True is mirrored).

    Those of the (H, 3, 3) `hints` that are of these reflections are always refined and among them.
    """
    starts = _principal_axes(moving.points) @ _START_ROTATIONS @ _principal_axes(target.points).T
    landmarks = moving.landmarks, target.landmarks
    found = []
    for mirrored in reflections:
        rotations, hinted = (each[is_mirroring(each) == mirrored] for each in (starts, hints))
        shifts = np.zeros((len(rotations), 1, 3))
        if landmarks[0] is not None and landmarks[1] is not None:
            own, theirs = (each - each.mean(0) for each in (landmarks[0], landmarks[1]))
            hinted = np.concatenate([hinted, [kabsch(own.T @ theirs, mirrored)]])
        always = len(hinted)
        rotations = np.concatenate([hinted, rotations])
        shifts = np.concatenate([np.zeros((always, 1, 3)), shifts])
        for moving_count, target_count, iterations, kept in tuning.SEARCH_ROUNDS:
            # A hint is near enough to skip the coarsest round, in which it could drift away.
            skip = always * (moving_count == tuning.SEARCH_ROUNDS[0][0])
            keys = moving.keys(moving_count), target.keys(target_count)
            rotations, shifts, squares = iterative_closest_points(
                *keys, rotations, shifts, iterations, moving_count == target_count
            )
            rotations[:skip], shifts[:skip] = hinted[:skip], 0
            best = _select_distinct(rotations, squares.mean(1), always, kept)
            rotations, shifts, squares = rotations[best], shifts[best], np.sort(squares[best])
        count = squares.shape[1] * (tuning.TRIMMED_ONE_IN - 1) // tuning.TRIMMED_ONE_IN
        trimmed = squares[:, :count].mean(1)
        found.append((rotations, shifts[:, 0], squares.mean(1), trimmed))
    return Candidates(*map(np.concatenate, zip(*found, strict=True)))


def iterative_closest_points(
    keys: Array, target: Array, rotations: Array, shifts: Array, iterations: int, both_ways: bool
) -> tuple[Array, Array, Array]:
    """Refine (P, 3, 3) rotations and (P, 1, 3) shifts by iterative closest points (ICP).

    `keys` and `target` come from `Cloud.keys`. Returns the new rotations and shifts, and the (P, M)
    squared distances of the matched pairs.
    """
    keys, target = keys.astype(np.float32), target.astype(np.float32)
    posed = np.repeat(keys[None], len(rotations), 0)
    firsts = len(keys) * np.arange(len(rotations))[:, None]
    for remaining in range(iterations, -1, -1):
        posed[..., :3], posed[..., 3:6] = keys[:, :3] @ rotations + shifts, keys[:, 3:6] @ rotations
        moved, found = posed, target.take(nearest(posed, target), 0)
        if both_ways:
            returning = posed.reshape(-1, keys.shape[1]).take(nearest(target, posed) + firsts, 0)
            moved = np.concatenate([posed, returning], 1)
            found = np.concatenate([found, np.broadcast_to(target, returning.shape)], 1)
        if not remaining:
            break
        shares = np.full((1, moved.shape[1]), 1 / moved.shape[1], np.float32)
        centre, found_centre = ((shares @ each)[..., :3].astype(float) for each in (moved, found))
        products = moved.mT @ found
        covariance = products[:, :3, :3] - moved.shape[1] * centre.mT @ found_centre
        change = kabsch(covariance + products[:, 3:6, 3:6])
        rotations, shifts = rotations @ change, (shifts - centre) @ change + found_centre
    # Mismatches are compared by their ratios, so even a shape's with itself stays above zero.
    return rotations, shifts, lengths(moved - found).astype(float) ** 2 + 1e-14


def _select_distinct(rotations: Array, mismatch: Array, always: int, count: int) -> Array:
    """The numbers of the first `always` poses, and of the `count` best that differ."""
    order = np.argsort(mismatch, kind="stable")
    alike = angle_between(rotations[order, None], rotations[order]) < tuning.DUPLICATE_POSE_DEGREES
    return np.union1d(np.arange(always), order[~np.tril(alike, -1).any(1)][:count])


def _principal_axes(points: Array) -> Array:
    return np.linalg.eigh(points.T @ points)[1]


def _list_start_rotations() -> Array:
    """Every pairing of three axes, plus 45-degree rotations for shapes with two similar axes."""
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


_START_ROTATIONS = _list_start_rotations()

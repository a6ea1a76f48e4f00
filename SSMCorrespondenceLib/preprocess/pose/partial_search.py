"""Candidate poses of a partial shape on a whole one.

The centroid and principal axes of a part are not those of the whole, so the pose is searched for.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Protocol

import numpy as np

from ...geometry.form import frames
from ...geometry.sampling import farthest_points
from ...geometry.similarity import Similarity, angle_between, rms_radius
from ...shapes import Array
from .rigid_search import iterative_closest_points

DIRECTION_WEIGHT = 0.2
"""A direction that is off by one radian counts as much as this share of the whole's radius."""
_PLACES, _SPINS = 64, 8
# Each round: samples of the part and of the whole, iterations, and poses kept.
_ROUNDS = ((24, 128, 2, 60), (64, 256, 5, 12), (128, 512, 6, 4))


class Oriented(Protocol):
    """(K, 3) points, with their unit normals or tangents."""

    @property
    def points(self) -> Array: ...

    @property
    def directions(self) -> Array: ...


def find_candidate_poses(
    samples: Oriented,
    whole: Oriented,
    scale: float,
    mirrored: bool,
    hint: Array,
    rounds: Sequence[tuple[int, int, int, int]] = _ROUNDS,
) -> list[Similarity]:
    """A few distinct poses that lay the part, enlarged by `scale`, on the whole.

    One sample is placed at many points of the whole and rotated about its normal or tangent, and
    each start is refined by ICP. The (3, 3) rotation `hint` is also tried at each point, and the
    best pose that it leads to is always kept. Any first few `samples` must be well spread.
    """
    radius, centre = float(rms_radius(whole.points)), whole.points.mean(0)
    middle = samples.points.mean(0)
    points = (samples.points - middle) * scale / radius
    keys = np.hstack([points, DIRECTION_WEIGHT * samples.directions])
    target = np.hstack([(whole.points - centre) / radius, DIRECTION_WEIGHT * whole.directions])
    target = target[farthest_points(whole.points, rounds[-1][1])]
    places, anchor = target[:_PLACES], (points**2).sum(1).argmin()
    own = frames(samples.directions[[anchor]])[0]
    is_flat = not whole.points[:, 2].any()
    spun = own.T @ _spins(is_flat, mirrored)[:, None] @ frames(places[:, 3:] / DIRECTION_WEIGHT)
    poses = []
    for starts, most in ((spun, None), (np.broadcast_to(hint, (1, len(places), 3, 3)), 1)):
        shifts = (places[:, :3] - points[anchor] @ starts).reshape(-1, 1, 3)
        rotations = starts.reshape(-1, 3, 3)
        for few, many, iterations, kept in rounds:
            rotations, shifts, squares = iterative_closest_points(
                keys[:few], target[:many], rotations, shifts, iterations, False
            )
            best = _distinct(rotations, shifts, np.sqrt(squares).mean(1))[: most or kept]
            rotations, shifts = rotations[best], shifts[best]
        poses += [
            Similarity(rotation, scale, centre + radius * shift[0] - middle @ rotation * scale)
            for rotation, shift in zip(rotations, shifts, strict=True)
        ]
    return poses


def _spins(flat: bool, mirrored: bool) -> Array:
    """(P, 3, 3) rotations about the first axis. A flat shape has only one for each side."""
    angles = np.arange(1 if flat else _SPINS) * 2 * np.pi / _SPINS
    spins = np.zeros((len(angles), 3, 3))
    spins[:, 0, 0] = 1
    for row, column in product((0, 1), repeat=2):
        spins[:, 1 + row, 1 + column] = np.cos(angles) if row == column else np.sin(angles)
    spins[:, 2, 1] *= -1
    spins[:, 1] *= -1 if mirrored else 1
    return spins


def _distinct(rotations: Array, shifts: Array, mismatch: Array) -> Array:
    """The indices of the best poses in order, leaving out any that resembles a better one."""
    order = np.argsort(mismatch, kind="stable")[:150]
    alike = angle_between(rotations[order, None], rotations[order]) < 20
    alike &= np.linalg.norm(shifts[order] - shifts[order, 0], axis=2) < 0.2
    return order[~np.tril(alike, -1).any(1)]

"""Generated hip joints: the upper end of a femur, cut at any level, in a socket."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.measures import lengths, unit
from ..shapes import Array

SPACING = 1.5
_LOW, _HIGH = np.array([-42.0, -48.0, -135.0]), np.array([78.0, 54.0, 66.0])
"""The corners of a left hip's image, in LPS mm from the centre of its head."""
# Millimetres over which the parts of a bone are blended, and the width of the joint space.
_BLEND, _GAP = 3.0, 3.5


class Hip(NamedTuple):
    """(I, J, K) `labels` from the voxel at `corner`, and `landmarks` by name, in LPS mm.

    The femur is 1 and the socket 2. `neck_shaft` is in degrees.
    """

    labels: Array
    corner: Array
    landmarks: dict[str, Array]
    neck_shaft: float


def generate_hip(patient: int, side: str, is_female: bool, age: int) -> Hip:
    """Women have a smaller head, and the neck-shaft angle falls with age.

    A patient's two hips differ a little in shape, and in how far each is flexed and was scanned.
    The right one has a larger lesser trochanter, for a map of asymmetry to find.
    """
    from scipy.spatial.transform import Rotation

    own = np.random.default_rng([patient, side == "L"])
    shared = np.random.default_rng(patient).standard_normal(4).clip(-2, 2)
    angle, version, length, size = shared + 0.25 * own.standard_normal(4)
    neck_shaft, radius = 128 + 4 * angle - 0.15 * (age - 60), 23.5 - 2.5 * is_female + 0.6 * size
    down, turn = np.radians([180 - neck_shaft, 14 + 5 * version])
    neck = np.array([np.sin(down) * np.cos(turn), np.sin(down) * np.sin(turn), -np.cos(down)])
    base = neck * (52 + 3 * length)
    pose = Rotation.from_rotvec(own.normal(0, [7, 3, 5]), degrees=True).as_matrix()
    shape = ((_HIGH - _LOW) / SPACING).astype(int)
    grid = np.indices(shape, np.float32).reshape(3, -1).T * SPACING + _LOW
    places = grid @ pose.T
    parts = [
        lengths(places) - radius,
        _rod(places, 0 * base, base, 14.5),
        _rod(places, base, base + np.array([0, 0, -200]), 14.5),
        _rod(places, base + np.array([8, 3, 20]), base + np.array([5, 2, -5]), 14),
        lengths(places - base - [-11, 12, -22]) - (8 if side == "R" else 6),
    ]
    femur = (_blended(parts) < 0) & (grid[:, 2] > own.uniform(-130, -92))
    wing = _rod(grid, np.array([-8, 2, 30]), np.array([-6, 20 + 2 * size, 48]), 12)
    cup = np.maximum(
        lengths(grid) - radius - _GAP - 8, 5 - grid @ unit(np.array([-0.6, 0.25, 0.75]))
    )
    socket = (_blended([cup, wing]) < 0) & (lengths(grid) > radius + _GAP)
    labels = (femur + 2 * (socket & ~femur)).astype(np.uint8).reshape(shape)
    marks = {name: point @ pose for name, point in _landmarks(neck, base, radius).items()}
    corner, shift = _LOW, own.normal([85, 0, 0], 4)
    if side == "R":
        labels, corner = labels[::-1], _LOW + np.array([(shape[0] - 1) * SPACING, 0, 0])
    mirror = np.array([-1 if side == "R" else 1, 1, 1])
    marks = {name: (point + shift) * mirror for name, point in marks.items()}
    return Hip(labels, (corner + shift) * mirror, marks, float(neck_shaft))


def _landmarks(neck: Array, base: Array, radius: float) -> dict[str, Array]:
    """H1 to H6 on the head, N1 to N4 round the neck, and S1 to S4 and T1 to T4 round the shaft."""
    across = unit(np.cross(neck, [0, 0, 1]))
    ring = np.array([across, np.cross(neck, across), -across, -np.cross(neck, across)])
    level = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]]) * 14.5
    groups = {
        "H": radius
        * unit(np.vstack([ring - 0.2 * neck, 0.5 * across - neck, -0.5 * across - neck])),
        "N": 29 * neck + 15 * ring,
        "S": base + level + [0, 0, -36],
        "T": base + level + [0, 0, -50],
    }
    return {f"{key}{n}": each for key, own in groups.items() for n, each in enumerate(own, 1)}


def _rod(places: Array, start: Array, end: Array, radius: float) -> Array:
    """(K,) signed distances of (K, 3) places from a rod with round ends."""
    along = np.clip((places - start) @ (end - start) / ((end - start) ** 2).sum(), 0, 1)
    return lengths(places - start - along[:, None] * (end - start)) - radius


def _blended(distances: list[Array]) -> Array:
    return -_BLEND / 2 * np.logaddexp.reduce(np.array(distances) * (-2 / _BLEND))

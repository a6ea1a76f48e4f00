"""Cuboids of different proportions, sizes and poses, as in the thesis's chapter 7."""

from __future__ import annotations

from itertools import product

import numpy as np

from ..geometry.similarity import kabsch
from ..shapes import Array, Subject, Surface
from .ground_truth import GroundTruth

_SIDES = np.array([40.0, 26.0, 16.0])
_SPREAD = 0.15
_TRUE_DIVISIONS = 12


def cuboids(count: int = 20, seed: int = 0) -> GroundTruth:
    """Cuboids, each meshed differently so that vertex numbers do not reveal the correspondence.

    The landmarks are the corners. A cuboid looks the same after a rotation by 180°, so only its
    pose can say which corner is which. The cuboids are therefore rotated by only some tens of
    degrees.
    """
    random = np.random.default_rng(seed)
    true, corners = _cube(_TRUE_DIVISIONS).vertices, np.array(list(product((-0.5, 0.5), repeat=3)))
    subjects, points, landmarks = [], [], []
    for number in range(count):
        sides = _SIDES * random.uniform(1 - _SPREAD, 1 + _SPREAD, 3) * random.uniform(0.8, 1.25)
        stretch = sides[:, None] * kabsch(np.eye(3) + random.uniform(-0.4, 0.4, (3, 3)))
        shift, cube = random.normal(0, 20, 3), _cube(int(random.integers(13, 20)))
        surface = Surface(cube.vertices @ stretch + shift, cube.triangles)
        subjects.append(Subject(f"cuboid_{number + 1:02}", structures=(surface,)))
        points.append(true @ stretch + shift)
        landmarks.append(corners @ stretch + shift)
    return GroundTruth(tuple(subjects), np.array(points), np.array(landmarks))


def _cube(divisions: int) -> Surface:
    """The centred unit cube, with each face a grid of outward triangles."""
    cells = np.indices((divisions, divisions)).reshape(2, -1).T[:, None, None]
    halves = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]])
    on_face = (cells + halves).reshape(-1, 3, 2)
    faces: list[Array] = []
    for axis, level in product(range(3), (0, divisions)):
        face = np.roll(np.insert(on_face, 2, level, axis=2), axis, axis=2)
        faces.append(face if level else face[:, ::-1])
    vertices, numbers = np.unique(np.reshape(faces, (-1, 3)), axis=0, return_inverse=True)
    return Surface(vertices / divisions - 0.5, numbers.reshape(-1, 3))

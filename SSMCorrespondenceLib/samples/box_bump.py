"""Boxes with a bump that slides along the top: one true mode, and a known correspondence."""

from __future__ import annotations

import numpy as np

from ..geometry.similarity import kabsch
from ..shapes import Array, Contour, Subject
from .ground_truth import GroundTruth

_WIDTH, _HEIGHT, _RADIUS = 60.0, 24.0, 7.0
# The bump's centre stays this far from the corners.
_MARGIN = 15.0
_ON_BUMP = 24
# The true points on the bottom, the right side, the top, the bump, the top and the left side.
_STEPS = (42, 16, 15, _ON_BUMP, 15, 16)


def box_bumps(count: int = 24, seed: int = 0) -> GroundTruth:
    """Box outlines, each with its own position, rotation, size, starting point and direction.

    The landmarks are the four corners, and the bump's two feet and top.
    """
    random = np.random.default_rng(seed)
    subjects, points, landmarks = [], [], []
    corners = np.cumsum([0, *_STEPS[:-1]])
    for number, centre in enumerate(
        random.permutation(np.linspace(_MARGIN, _WIDTH - _MARGIN, count))
    ):
        rotation = np.eye(3)
        rotation[:2, :2] = kabsch(random.standard_normal((2, 2)))
        shift = [*random.normal(0, 20, 2), 0]
        true = _outline(centre) @ rotation * random.uniform(0.8, 1.25) + shift
        trace_contour = np.roll(true, random.integers(len(true)), 0)[:: random.choice([1, -1])]
        subjects.append(Subject(f"box_{number + 1:02}", structures=(Contour(trace_contour),)))
        points.append(true)
        landmarks.append(true[[*corners, corners[3] + _ON_BUMP // 2]])
    return GroundTruth(tuple(subjects), np.array(points), np.array(landmarks))


def _outline(centre: float) -> Array:
    """(128, 3) anticlockwise from the bottom left corner."""
    feet = [(centre + side * _RADIUS, _HEIGHT) for side in (1, -1)]
    corners = np.array([(0, 0), (_WIDTH, 0), (_WIDTH, _HEIGHT), *feet, (0, _HEIGHT), (0, 0)])
    sides = [
        np.linspace(start, end, steps, endpoint=False)
        for start, end, steps in zip(corners[:-1], corners[1:], _STEPS, strict=True)
    ]
    angles = np.linspace(0, np.pi, _ON_BUMP, endpoint=False)
    sides[3] = [centre, _HEIGHT] + _RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.pad(np.vstack(sides), ((0, 0), (0, 1)))

"""Outline cohorts whose pose, start, direction and sampling give nothing away."""

import numpy as np

from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.shapes import Contour, Subject


def cohort_of(shapes, closed=None):
    return tuple(
        Subject(f"s{number:04}", structures=(Contour(shape, closed),))
        for number, shape in enumerate(shapes)
    )


def spun(angle):
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def disguised(shapes, closed, seed=0):
    """Densely resampled, turned, scaled and half reversed; and the old vertices, moved alike."""
    random = np.random.default_rng(seed)
    dense, vertices = [], []
    for number, shape in enumerate(shapes):
        moved = shape @ spun(random.uniform(0, 2 * np.pi)) * random.uniform(50, 200)
        moved += [*random.normal(0, 100, 2), 0]
        line = Polyline.through(moved, closed).started_at(random.random())
        dense.append(line.even(int(random.integers(600, 1000)))[:: -1 if number % 2 else 1])
        vertices.append(moved)
    return cohort_of(dense), vertices

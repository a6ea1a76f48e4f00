"""Outline cohorts whose pose, start, direction and sampling give nothing away."""

import numpy as np

from SSMCorrespondenceLib.analyse.quality.comparison_measures import landmark_errors
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.pipeline.build import build
from SSMCorrespondenceLib.runtime.workers import Workers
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


def blob(random, wobble=0.04, count=200):
    """A smooth closed outline with no symmetry, about 20 mm across."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    heights = np.array([0.3, 0.2, 0.1]) + wobble * random.uniform(-1, 1, 3)
    waves = np.cos(np.outer(angles, [2, 3, 5]) + np.array([0, 1.4, 2.5]))
    radii = 10 * (1 + waves @ heights)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles])


def blobs(count=8, seed=0):
    random = np.random.default_rng(seed)
    return [blob(random) for _ in range(count)]


def points_of(members):
    return np.array([member.points for member in members])


def built(cohort, **options):
    return build(cohort, workers=Workers(1), **options)


def shared_outlines(shared, name):
    """The vertices of one of the real cohorts."""
    cohort = read_cohort(shared / "data" / "outlines" / name / "outlines.csv")
    return [subject.structures[0].vertices for subject in cohort]


def error_percent(model, landmarks, closed):
    """The mean landmark error, as a percentage of each outline's length."""
    points = points_of(model.members)
    lengths = [Polyline.through(each, closed).length for each in points]
    return 100 * (landmark_errors(points, np.array(landmarks)).mean(1) / lengths).mean()

"""Analytic cohorts that are already in correspondence."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells


def sphere(points):
    """Evenly spread unit vectors, and their triangles wound outwards."""
    heights, angles = 1 - (2 * np.arange(points) + 1) / points, np.arange(points) * 2.399963
    radii = np.sqrt(1 - heights**2)
    directions = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    triangles = ConvexHull(directions).simplices
    inward = np.linalg.det(directions[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return directions, Cells(triangles)


def blobs(count=12, points=150, seed=0, modes=8, noise=0.02, decay=1.0):
    """(count, points, 3) lopsided ellipsoids with smooth Gaussian modes, and their cells."""
    random = np.random.default_rng(seed)
    directions, cells = sphere(points)
    x, y, _ = directions.T
    base = directions * [20, 10, 6] + np.column_stack([0 * x, 4 * x**2, 3 * x * y + 2 * x**3])
    waves = np.sin(directions @ random.normal(0, 2, (modes, 3, 3)))
    weights = random.standard_normal((count, modes)) * np.arange(1.0, modes + 1) ** -decay
    return base + np.tensordot(weights, waves, 1) + random.normal(
        0, noise, (count, points, 3)
    ), cells


def posed(shapes, seed=0):
    """Each shape turned and moved at random."""
    random = np.random.default_rng(seed)
    rotations = Rotation.from_quat(random.standard_normal((len(shapes), 4))).as_matrix()
    return shapes @ rotations + random.normal(0, 30, (len(shapes), 1, 3))


def model_of(shapes, cells=None, alignment="similarity", **more):
    members = [Member(f"s{index:02}", shape) for index, shape in enumerate(shapes)]
    return ShapeModel.from_members(members, cells, alignment, **more)


def outline_model(count=10, points=48, closed=True, rise=0.0, **more):
    """Wavy ellipses, or arcs of them, in the plane z = 0 unless they `rise`."""
    angles = np.linspace(0, 2 * np.pi if closed else 4, points, endpoint=False)
    weights = np.random.default_rng(0).normal(0, [0.08, 0.04, 0.02], (count, 3))
    radii = 1 + weights @ np.cos(np.outer([2, 3, 5], angles))
    ring = np.column_stack([30 * np.cos(angles), 18 * np.sin(angles), rise * np.sin(2 * angles)])
    return model_of(radii[..., None] * ring, Cells.chain(points, closed), **more)

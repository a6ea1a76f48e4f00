"""Analytic surfaces and masks whose true correspondence is their vertex order."""

import numpy as np
from scipy.spatial.transform import Rotation

from SSMCorrespondenceLib.correspondence.surface.sphere import fibonacci_sphere
from SSMCorrespondenceLib.geometry.closest import locate_closest
from SSMCorrespondenceLib.geometry.connectivity import joined, without_unused
from SSMCorrespondenceLib.shapes import Mask, Subject, Surface


def ellipsoid(axes=(20, 13, 9), count=800, centre=(0, 0, 0)):
    directions, triangles = fibonacci_sphere(count)
    return Surface(directions * axes + centre, triangles)


def bean(length=20.0, bend=0.3, bump=0.4, count=800):
    """Bent, twisted and tapered, so that it has no symmetry at all."""
    directions, triangles = fibonacci_sphere(count)
    x, y, z = (directions * (1 + bump * swelling(directions, [0.5, 0.3, 0.8]))[:, None]).T
    y, z = 0.55 * y * (1 + 0.3 * x), 0.3 * z * (1 + 0.3 * x)
    rotation = 0.7 * x
    y, z = y * np.cos(rotation) - z * np.sin(rotation), y * np.sin(rotation) + z * np.cos(rotation)
    return Surface(length * np.column_stack([x, y + bend * x**2, z]), triangles)


def swelling(directions, towards, width=0.12):
    towards = np.divide(towards, np.linalg.norm(towards))
    return np.exp(-((directions - towards) ** 2).sum(1) / width)


def beans(count, seed=0):
    rng = np.random.default_rng(seed)
    return [bean(*rng.uniform([18, 0.15, 0.3], [24, 0.45, 0.7])) for _ in range(count)]


def torus(ring=20.0, tube=7.0, squash=1.0, steps=(48, 20)):
    i, j = np.indices(steps).reshape(2, -1)
    u, v = 2 * np.pi * i / steps[0], 2 * np.pi * j / steps[1]
    thick = tube * (1 + 0.3 * np.cos(u))
    radius = ring + thick * np.cos(v)
    vertices = np.column_stack([radius * np.cos(u), squash * radius * np.sin(u), thick * np.sin(v)])
    a, b, c, d = (
        (i + di) % steps[0] * steps[1] + (j + dj) % steps[1]
        for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1))
    )
    return Surface(vertices, np.hstack([[a, b, c], [a, c, d]]).T)


def box(sides=(30, 20, 10)):
    """Twelve triangles only."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
    quads = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    return Surface(corners * sides, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]))


def opened(surface, keep):
    """Only the triangles whose corners all satisfy the (V,) mask."""
    return Surface(
        *without_unused(surface.vertices, surface.triangles[keep[surface.triangles].all(1)])
    )


def together(*surfaces):
    return Surface(*joined([(each.vertices, each.triangles) for each in surfaces]))


def moved(surface, seed=None, scale=1.0, mirrored=False, shift=(0, 0, 0)):
    rotation = np.eye(3) if seed is None else Rotation.random(random_state=seed).as_matrix()
    vertices = surface.vertices * [-1 if mirrored else 1, 1, 1] @ rotation * scale + shift
    return Surface(vertices, surface.triangles[:, ::-1] if mirrored else surface.triangles)


def mask(inside, spacing=(1, 1, 1), reach=24):
    """The voxels at whose centres `inside(x, y, z)` holds, on a grid about the origin."""
    axes = [np.arange(-reach, reach + 1e-9, step) for step in spacing]
    to_physical = np.diag([*spacing, 1.0])
    to_physical[:3, 3] = -reach
    return Mask(inside(*np.meshgrid(*axes, indexing="ij")), to_physical)


def cohort(shapes, **columns):
    return [
        Subject(
            f"s{number}",
            structures=shape if isinstance(shape, tuple) else (shape,),
            **{name: column[number] for name, column in columns.items()},
        )
        for number, shape in enumerate(shapes)
    ]


def drift(model, surfaces):
    """How far a point's true place varies between subjects, as a share of the first one's size."""
    first = surfaces[0]
    places = [
        locate_closest(own.vertices, own.triangles, member.points).interpolate(
            own.triangles, first.vertices
        )
        for own, member in zip(surfaces, model.members, strict=True)
    ]
    return np.sqrt(np.var(places, 0).sum(1).mean() / first.vertices.var(0).sum())

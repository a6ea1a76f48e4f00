"""Cohorts of a shape that is symmetric about x = 0, on a mesh that is not."""

import numpy as np

from .models import sphere


def skulls(count, points, seed=0, fluctuating=0.3, bulge=0.0):
    """(count, points, 3) shapes, their cells, and the (points,) height of a 1 mm bulge on the left.

    The bulge lies along the radius, which is nearly the normal there.
    """
    random = np.random.default_rng(seed)
    directions, cells = sphere(points)
    x, y, z = directions.T
    base = directions * [12, 20, 10] + np.column_stack([2 * x * y, 0 * x, 3 * y**2 + 2 * y**3])
    even = np.array([x**2, y, y * z, z**2 * y, x**2 * z])
    odd = np.array([x * y, x * z, x * y * z, x**3, x * y**2])
    height = np.exp(-8 * ((directions - [1, 0, 0]) ** 2).sum(1))
    heights = random.normal(0, 1, (count, 5)) @ even + bulge * height
    heights += random.normal(0, fluctuating, (count, 5)) @ odd
    return base + heights[..., None] * directions, cells, height

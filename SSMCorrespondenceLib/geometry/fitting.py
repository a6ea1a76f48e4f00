"""Least-squares spheres, lines and cylinders."""

import numpy as np

from ..shapes import Array
from .measures import area_vectors, lengths, unit, vertex_areas

# Gauss-Newton steps from the algebraic sphere, which is already close.
_STEPS = 10


def fit_sphere(points: Array, weights: Array | None = None) -> tuple[Array, float]:
    """The (D,) centre and the radius that leave the least squared distance to (K, D) points.

    Points in a plane give the circle in that plane.

    >>> centre, radius = fit_sphere(np.array([[4, 1], [1, 4], [-2, 1.0]]))
    >>> centre.round(6).tolist(), round(radius, 6)
    ([1.0, 1.0], 3.0)
    """
    roots = np.ones(len(points)) if weights is None else np.sqrt(weights)
    origin = np.average(points, 0, weights)
    centred = points - origin

    def solved(columns: Array, values: Array) -> Array:
        design = np.column_stack([columns, np.ones(len(points))])
        return np.linalg.lstsq(design * roots[:, None], values * roots, rcond=1e-10)[0][:-1]

    centre = solved(2 * centred, (centred**2).sum(1))
    for _ in range(_STEPS):
        centre = centre + solved(unit(centred - centre), lengths(centred - centre))
    return origin + centre, float(np.average(lengths(centred - centre), weights=weights))


def fit_line(points: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """A (3,) point on the line that best fits (K, 3) points, and its unit direction."""
    centre = np.average(points, 0, weights)
    spread = np.cov(points.T, aweights=weights, bias=True)
    return centre, np.linalg.eigh(spread)[1][:, -1]


def fit_cylinder(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """A (3,) point on the axis of a tube, or of a part of one, and the axis's unit direction.

    The direction is the one most nearly at right angles to all normals. Unlike the longest extent,
    it is also right for a tube that is shorter than it is wide.
    """
    vectors = area_vectors(vertices, triangles)
    axes = np.linalg.eigh(vectors.T @ unit(vectors))[1]
    seen = vertices @ axes
    centre = fit_sphere(seen[:, 1:], vertex_areas(vertices, triangles))[0]
    return axes @ np.append(seen[:, 0].mean(), centre), axes[:, 0]

"""A fold-free map of a genus-0 surface onto the unit sphere: conformal, then equal in area."""

import numpy as np
from scipy.spatial import ConvexHull

from ...geometry.banded import MeshSystem, laplacian_blocks
from ...geometry.connectivity import neighbour_average
from ...geometry.edits import cotangents
from ...geometry.measures import lengths, triangle_areas, unit, vertex_areas
from ...shapes import Array
from .tuning import (
    ANGLE_WEIGHT,
    LEAST_EQUALISING_GAIN,
    MOST_EQUALISING_STEPS,
)


def signed_areas(sphere: Array, triangles: Array) -> Array:
    """(T,) areas on the sphere, for small triangles; negative where one is flipped."""
    a, b, c = (sphere.take(corner, 0) for corner in triangles.T)
    return np.einsum("ij,ij->i", a, np.cross(b - a, c - a)) / 2


def conformal_map(vertices: Array, triangles: Array) -> Array | None:
    """Open one triangle, lay the rest flat inside it, and wrap the plane round the sphere."""
    areas = vertex_areas(vertices, triangles)
    shares = areas / areas.sum()
    # A round triangle near the middle leaves both ends of a long shape equal precision.
    remoteness = lengths(vertices[triangles[:, 0]] - shares @ vertices)
    opened = triangles[
        (cotangents(vertices, triangles).sum(1) * (remoteness + remoteness.mean())).argmin()
    ]
    pins, right = np.zeros(len(vertices)), np.zeros((len(vertices), 2))
    angles = np.arange(3) * 2 * np.pi / 3
    pins[opened], right[opened] = 1e9, 1e9 * np.column_stack([np.cos(angles), np.sin(angles)])
    plane = MeshSystem(triangles).solve(laplacian_blocks(vertices, triangles), pins, right)
    plane -= np.median(plane, axis=0)
    plane /= np.median(lengths(plane))
    squares = (plane**2).sum(1, keepdims=True)
    sphere = _centred(np.hstack([2 * plane, squares - 1]) / (squares + 1), shares)
    for _ in range(20):
        flipped = signed_areas(sphere, triangles) <= 0
        if not flipped.any():
            return sphere
        # Straight sides in the plane are not quite great circles, which can overturn a sliver.
        corners = np.unique(triangles[flipped])
        sphere[corners] = unit(neighbour_average(triangles)[corners] @ sphere)
    return None


def _centred(sphere: Array, shares: Array) -> Array:
    """Apply Möbius maps until the surface's mass is balanced about the sphere's centre."""
    for _ in range(50):
        centre = shares @ sphere
        if centre @ centre < 1e-4:
            break
        offsets = sphere - 0.6 * centre
        scale = (1 - 0.36 * centre @ centre) / (offsets**2).sum(1, keepdims=True)
        sphere = unit(offsets * scale - 0.6 * centre)
    return sphere


def equalise_areas(sphere: Array, vertices: Array, triangles: Array) -> Array:
    """Gauss-Newton on each triangle's log area ratio, by steps that flip none."""
    shares = triangle_areas(vertices, triangles)
    shares = np.maximum(shares / shares.sum(), 1e-3 / len(triangles))
    stiffness = laplacian_blocks(vertices, triangles)
    system = MeshSystem(triangles, unknowns=2)

    def measure(points: Array) -> tuple[float, Array, Array, Array]:
        areas = signed_areas(points, triangles)
        if areas.min() <= 0:
            return np.inf, areas, areas, areas
        corners = points.take(triangles, 0)
        corners = corners - corners[:, :1]
        pulls = stiffness @ corners
        stretch = np.einsum("tjd,tjd->t", corners, pulls) / (2 * areas)
        errors = np.log(areas / (4 * np.pi * shares))
        return (
            shares @ (errors**2 + ANGLE_WEIGHT * stretch),
            areas,
            2 * errors - ANGLE_WEIGHT * stretch,
            pulls,
        )

    energy, areas, by_log_area, pulls = measure(sphere)
    for _ in range(MOST_EQUALISING_STEPS):
        frames = _tangent_frames(sphere)
        axes, corners = frames.take(triangles, 0), sphere.take(triangles, 0)
        ahead, behind = corners[:, [1, 2, 0]], corners[:, [2, 0, 1]]
        swell = np.cross(ahead - corners, behind - corners) + np.cross(corners, behind - ahead)
        swell = np.einsum("tjad,tjd->tja", axes, swell).reshape(-1, 6) / (2 * areas[:, None])
        bending = (ANGLE_WEIGHT * shares / areas)[:, None]
        slopes = (shares * by_log_area)[:, None] * swell
        slopes += bending * np.einsum("tjad,tjd->tja", axes, pulls).reshape(-1, 6)
        slots = (2 * triangles[:, :, None] + np.arange(2)).ravel()
        gradient = np.bincount(slots, slopes.ravel())
        axes = axes.reshape(-1, 6, 3)
        blocks = (stiffness * bending[..., None]).repeat(2, 1).repeat(2, 2) * (axes @ axes.mT)
        blocks += (2 * shares[:, None] * swell)[:, :, None] * swell[:, None]
        # Damping by a trace of the diagonal outweighs rounding where triangles are minute.
        damping = 1e-2 / len(sphere) + 1e-11 * np.bincount(slots, blocks.diagonal(0, 1, 2).ravel())
        solution = system.solve(blocks, damping, -gradient)
        step = np.einsum("va,vad->vd", solution.reshape(-1, 2), frames)
        for length in 0.6 ** np.arange(24):
            trial = unit(sphere + length * step)
            measured = measure(trial)
            if measured[0] < energy:
                break
        else:
            break
        gain, sphere = energy - measured[0], trial
        energy, areas, by_log_area, pulls = measured
        if gain < LEAST_EQUALISING_GAIN * length:
            break
    return sphere


def _tangent_frames(sphere: Array) -> Array:
    """(V, 2, 3) orthonormal tangents."""
    first = unit(np.cross(sphere, np.eye(3)[np.abs(sphere).argmin(1)]))
    return np.stack([first, np.cross(sphere, first)], axis=1)


def stretch(sphere: Array, vertices: Array, triangles: Array) -> float:
    """How much a map distorts, over the whole surface: 1 if it keeps angles and area shares."""
    shares = triangle_areas(vertices, triangles)
    shares /= shares.sum()
    corners = sphere[triangles] - sphere[triangles[:, :1]]
    areas = signed_areas(sphere, triangles)
    angles = np.einsum("tjd,tjd->t", corners, laplacian_blocks(vertices, triangles) @ corners) / (
        2 * areas
    )
    sizes = np.log(areas / (4 * np.pi * np.maximum(shares, 1e-300))) ** 2
    return float(shares @ (np.minimum(angles, 100) + sizes))


def fibonacci_sphere(count: int) -> tuple[Array, Array]:
    """(count, 3) unit vectors on Fibonacci's even spiral, and their outward triangles."""
    heights = 1 - (2 * np.arange(count) + 1) / count
    angles = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    radii = np.sqrt(1 - heights**2)
    directions = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
    cells = ConvexHull(directions).simplices.astype(np.intp)
    return directions, np.where(signed_areas(directions, cells)[:, None] < 0, cells[:, ::-1], cells)

"""A first correspondence that needs no sphere: a template bent onto the subject, coarse to fine."""

from __future__ import annotations

import numpy as np

from ...geometry.banded import MeshSystem, laplacian_blocks
from ...geometry.closest import locate_closest
from ...geometry.connectivity import boundary_vertices, neighbour_average
from ...geometry.measures import triangle_areas, unit, vertex_normals
from ...geometry.sampling import farthest_points, nearest
from ...geometry.walker import BarycentricPoints
from ...preprocess.surface.feature_mesh import BOUNDARY_DISTANCE, FeatureMesh
from ...shapes import Array

# Lengths, as shares of the root of the template's area: how far each match pulls its neighbours,
# round by round; the reach down to which an affine map is fitted first; and what a radian between
# two normals counts as when matching, and when landing.
_REACHES = np.geomspace(0.5, 0.02, 20)
_AFFINE_REACH = 0.15
_MATCHING_TURN, _LANDING_TURN = 0.06, 0.02


def register_nonrigidly(template: FeatureMesh, subject: FeatureMesh) -> Array:
    """(N, 3) the template's vertices, smoothly displaced to lie close to the posed subject."""
    start, cells = template.vertices, template.triangles
    count = len(start)
    turning = _MATCHING_TURN * np.sqrt(triangle_areas(start, cells).sum())
    system, blocks = MeshSystem(cells), laplacian_blocks(start, cells)
    average = neighbour_average(cells)
    spread, samples = (
        farthest_points(start, count),
        farthest_points(subject.vertices, max(count, 1500)),
    )
    targets = np.column_stack([subject.vertices, turning * subject.trends, 10.0 * subject.parts])[
        samples
    ]
    own_boundary = np.flatnonzero(boundary_vertices(cells))
    boundary = subject.vertices[subject.values[:, BOUNDARY_DISTANCE] == 0]
    affine = np.column_stack([start, np.ones(count)])
    trend_offset = template.trends - unit(average @ vertex_normals(start, cells))
    rest = points = start
    for reach in _REACHES:
        normals = unit(trend_offset + unit(average @ vertex_normals(points, cells)))
        moving = np.column_stack([points, turning * normals, 10.0 * template.parts])
        # A stiff template needs only a few matches.
        few = int(np.clip(25 / reach, 200, count))
        ahead = nearest(moving[spread[:few]], targets[: 2 * few])
        back = spread[nearest(targets[:few], moving[spread[: 2 * few]])]
        owners = np.concatenate([spread[:few], back])
        found = np.vstack([targets[ahead], targets[:few]])
        agreement = np.einsum("ij,ij->i", normals[owners], found[:, 3:6]) / turning
        pulls = [(owners, found[:, :3], np.clip(0.5 + agreement, 0.02, 1) * count / few)]
        if len(boundary) and len(own_boundary):
            pulls.append(
                (
                    own_boundary,
                    boundary[nearest(points[own_boundary], boundary)],
                    np.full(len(own_boundary), 2.0),
                )
            )
        if template.landmarks is not None and subject.landmarks is not None:
            strength = np.full(len(subject.landmarks), count * reach)
            pulls.append((nearest(template.landmarks, start), subject.landmarks, strength))
        owners, goals, weights = map(np.concatenate, zip(*pulls, strict=True))
        mass = np.bincount(owners, weights, count)[:, None]
        moments = np.column_stack([np.bincount(owners, weights * goal, count) for goal in goals.T])
        if reach > _AFFINE_REACH:
            # The ridge keeps the affine map from flattening a thin shape, or turning it over.
            normal_matrix = affine.T @ (affine * mass) + 0.003 * count * np.eye(4)
            rest = start + affine @ np.linalg.solve(
                normal_matrix, affine.T @ (moments - mass * start)
            )
        stiffness = blocks * (2 * count * reach**2)
        points = rest + system.solve(stiffness, mass[:, 0] + 1e-6, moments - mass * rest)
    return points


def project_to_surface(
    template: FeatureMesh, points: Array, subject: FeatureMesh
) -> BarycentricPoints:
    """For the registered template's points, the closest like-facing spots on their own parts."""
    cells = template.triangles
    turning = _LANDING_TURN * np.sqrt(triangle_areas(points, cells).sum())
    normals = unit(
        template.normals + vertex_normals(points, cells) - vertex_normals(template.vertices, cells)
    )
    lifted = np.column_stack([subject.vertices, turning * subject.normals, 10.0 * subject.parts])
    keys = np.column_stack([points, turning * normals, 10.0 * template.parts])
    return locate_closest(lifted, subject.triangles, keys)

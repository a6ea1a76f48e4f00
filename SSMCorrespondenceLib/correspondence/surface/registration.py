"""A first correspondence without a sphere: a template deformed onto the subject, coarse to fine."""

from __future__ import annotations

import numpy as np

from ...geometry.banded import MeshSystem, laplacian_blocks
from ...geometry.closest import locate_closest
from ...geometry.connectivity import boundary_vertices, neighbour_average
from ...geometry.measures import triangle_areas, unit, vertex_normals
from ...geometry.sampling import farthest_points, nearest
from ...geometry.walker import BarycentricPoints
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...shapes import Array
from ...shapes.channels import SURFACE
from . import tuning


def register_nonrigidly(template: FeatureMesh, subject: FeatureMesh) -> Array:
    """(N, 3) the template's vertices, smoothly displaced to lie close to the posed subject."""
    start, cells = template.vertices, template.triangles
    count = len(start)
    normal_scale = tuning.MATCHING_NORMAL_SCALE * np.sqrt(triangle_areas(start, cells).sum())
    system, blocks = MeshSystem(cells), laplacian_blocks(start, cells)
    average = neighbour_average(cells)
    spread, samples = (
        farthest_points(start, count),
        farthest_points(subject.vertices, max(count, tuning.LEAST_TARGETS)),
    )
    targets = np.column_stack(
        [subject.vertices, normal_scale * subject.trends, tuning.PART_SEPARATION * subject.parts]
    )[samples]
    own_boundary = np.flatnonzero(boundary_vertices(cells))
    boundary = subject.vertices[subject.values[:, SURFACE.boundary_distance] == 0]
    affine = np.column_stack([start, np.ones(count)])
    trend_offset = template.trends - unit(average @ vertex_normals(start, cells))
    rest = points = start
    for reach in np.geomspace(*tuning.REGISTRATION_REACHES):
        normals = unit(trend_offset + unit(average @ vertex_normals(points, cells)))
        moving = np.column_stack(
            [points, normal_scale * normals, tuning.PART_SEPARATION * template.parts]
        )
        few = int(np.clip(tuning.MATCHES_AT_UNIT_REACH / reach, tuning.LEAST_MATCHES, count))
        ahead = nearest(moving[spread[:few]], targets[: 2 * few])
        back = spread[nearest(targets[:few], moving[spread[: 2 * few]])]
        owners = np.concatenate([spread[:few], back])
        found = np.vstack([targets[ahead], targets[:few]])
        agreement = np.einsum("ij,ij->i", normals[owners], found[:, 3:6]) / normal_scale
        pulls = [(owners, found[:, :3], np.clip(0.5 + agreement, 0.02, 1) * count / few)]
        if len(boundary) and len(own_boundary):
            pulls.append(
                (
                    own_boundary,
                    boundary[nearest(points[own_boundary], boundary)],
                    np.ones(len(own_boundary)),
                )
            )
        if template.landmarks is not None and subject.landmarks is not None:
            strength = np.full(len(subject.landmarks), count * reach)
            pulls.append((nearest(template.landmarks, start), subject.landmarks, strength))
        owners, goals, weights = map(np.concatenate, zip(*pulls, strict=True))
        mass = np.bincount(owners, weights, count)[:, None]
        moments = np.column_stack([np.bincount(owners, weights * goal, count) for goal in goals.T])
        if reach > tuning.AFFINE_REACH:
            normal_matrix = affine.T @ (affine * mass) + tuning.AFFINE_RIDGE * count * np.eye(4)
            rest = start + affine @ np.linalg.solve(
                normal_matrix, affine.T @ (moments - mass * start)
            )
        stiffness = blocks * (2 * count * reach**2)
        points = rest + system.solve(stiffness, mass[:, 0] + 1e-6, moments - mass * rest)
    return points


def project_to_surface(
    template: FeatureMesh, points: Array, subject: FeatureMesh
) -> BarycentricPoints:
    """For each registered point, the closest place on its own part that faces the same way."""
    cells = template.triangles
    normal_scale = tuning.PROJECTING_NORMAL_SCALE * np.sqrt(triangle_areas(points, cells).sum())
    normals = unit(
        template.normals + vertex_normals(points, cells) - vertex_normals(template.vertices, cells)
    )
    lifted = np.column_stack(
        [subject.vertices, normal_scale * subject.normals, tuning.PART_SEPARATION * subject.parts]
    )
    keys = np.column_stack(
        [points, normal_scale * normals, tuning.PART_SEPARATION * template.parts]
    )
    return locate_closest(lifted, subject.triangles, keys)

"""Straightens a joint: each part of a posed subject is moved onto the same part of a template."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.sampling import farthest_points, nearest
from ...geometry.similarity import Similarity, angle_between, rms_radius
from ...shapes import Array
from ...shapes.channels import POSITION, VECTORS
from ..surface.feature_mesh import FeatureMesh
from . import tuning
from .rigid_search import Cloud, iterative_closest_points, search_poses


def articulated(subject: FeatureMesh, template: FeatureMesh) -> FeatureMesh:
    """The subject with each part moved rigidly, so that how its joints lay no longer matters."""
    if not subject.parts.any():
        return subject
    values, joints = subject.values.copy(), []
    landmarks = None if subject.landmarks is None else subject.landmarks.copy()
    for part in range(subject.parts.max() + 1):
        own = subject.parts == part
        joints.append(move := _part_onto(*(_part(each, part) for each in (subject, template))))
        for vector in VECTORS:
            values[own, vector] = values[own, vector] @ move.rotation
        values[own, POSITION] += move.shift
        if landmarks is not None and subject.landmarks is not None:
            on_it = own[nearest(subject.landmarks, subject.vertices)]
            landmarks[on_it] = move(landmarks[on_it])
    return replace(subject, values=values, landmarks=landmarks, joints=tuple(joints))


def _part(mesh: FeatureMesh, part: int) -> tuple[Cloud, Array]:
    """Samples of one part, centred and at unit size, and the (3,) centre that they had."""
    own = np.flatnonzero(mesh.parts == part)
    chosen = own[farthest_points(mesh.vertices[own], tuning.CLOUD_SIZE)]
    points = mesh.vertices[chosen]
    centre = points.mean(0)
    cloud = Cloud((points - centre) / rms_radius(points), mesh.trends[chosen], mesh.parts[chosen])
    return cloud, centre


def _part_onto(part: tuple[Cloud, Array], target: tuple[Cloud, Array]) -> Similarity:
    """The best pose near the part's present one, unless one further off fits far better."""
    (own, centre), (theirs, target_centre) = part, target
    found = search_poses(own, theirs, (False,), np.eye(3)[None])
    turns = angle_between(found.rotations, np.eye(3)) / tuning.JOINT_DEGREES
    best = [int((np.log(found.mismatches + tuning.SAMPLING_GAP**2) + turns**2).argmin())]
    keys = (each.keys(tuning.CLOUD_SIZE) for each in (own, theirs))
    rotation = iterative_closest_points(
        next(keys),
        next(keys),
        found.rotations[best],
        found.shifts[best, None],
        tuning.JOINT_ITERATIONS,
        both_ways=True,
    )[0][0]
    return Similarity(rotation, 1.0, target_centre - centre @ rotation)

"""How well a template fits a posed subject after a smooth non-rigid registration.

Most of a rigid mismatch is ordinary variation between subjects, which hides the difference between
a pose and its rival. That variation is smooth, so a deformation removes it. Lengths are at unit
size.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.measures import unit
from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity, angle_between, is_mirroring
from ...shapes import Array
from . import tuning
from .rigid_search import Candidates, Cloud


def score_poses(found: Candidates, subject: Cloud, template: Cloud) -> Candidates:
    """The rigid poses that were `found`, with the mismatches that are left after deformation.

    The user's landmarks are evidence of their own, so their mismatch multiplies that of the shape.
    """
    landmark_factors = np.ones(len(found.rotations))
    if subject.landmarks is not None and template.landmarks is not None:
        gaps = subject.landmarks @ found.rotations + found.shifts[:, None] - template.landmarks
        landmark_factors += (gaps**2).sum(2).mean(1) / tuning.LANDMARK_SCATTER**2
    rigid = found.mismatches * landmark_factors
    close = rigid <= tuning.CLOSE_RIVAL_RATIO * rigid.min()
    rotations, shifts = found.rotations[close], found.shifts[close]
    # A hint often ends where a searched pose did, and then shares its registration.
    same = angle_between(rotations[:, None], rotations) < tuning.SAME_POSE_DEGREES
    same &= is_mirroring(rotations[:, None]) == is_mirroring(rotations)
    distinct, which = np.unique(same.argmax(1), return_inverse=True)
    left = _register_non_rigidly(subject, template, rotations[distinct], shifts[distinct])[0][which]
    # The others are taken to gain as little from a deformation as any close rival did.
    mismatches = found.mismatches * (left / found.mismatches[close]).max()
    mismatches[close] = left
    return replace(found, mismatches=mismatches * landmark_factors)


def register_template(subject: Cloud, pose: Similarity, template: Cloud) -> Cloud:
    """The points of the posed subject that correspond to the template's samples."""
    _, points, normals = _register_non_rigidly(
        subject, template, pose.rotation[None], pose.shift[None]
    )
    landmarks = None if subject.landmarks is None else pose(subject.landmarks)
    return Cloud(points[0], normals[0], template.parts[: points.shape[1]], landmarks)


def _register_non_rigidly(
    subject: Cloud, template: Cloud, rotations: Array, shifts: Array
) -> tuple[Array, Array, Array]:
    """For each of P poses, the mismatch and the template's (N, 3) points and normals there."""
    own = template.keys(tuning.TEMPLATE_SAMPLES).astype(np.float32)
    normals, poses = unit(own[:, 3:6]), len(rotations)
    basis = _basis(own[:, :3])
    design = np.einsum("mnd,nd->nm", basis, normals)
    posed = np.repeat(subject.keys(len(subject.points))[None], poses, 0).astype(np.float32)
    posed[..., :3] = posed[..., :3] @ rotations + shifts[:, None]
    posed[..., 3:6] = posed[..., 3:6] @ rotations
    places, facings = posed[..., :3].reshape(-1, 3), unit(posed[..., 3:6]).reshape(-1, 3)
    moving, rows = np.repeat(own[None], poses, 0), np.arange(poses)[:, None]
    coefficients = np.zeros((poses, len(basis)), np.float32)
    for number, share in enumerate(tuning.REGISTRATION_SHARES, 1):
        count, candidates = (max(int(share * each.shape[1]), 1) for each in (moving, posed))
        moving[..., :3] = own[:, :3] + np.tensordot(coefficients, basis, 1)
        ahead = nearest(moving[:, :count], posed[:, :candidates])
        back = nearest(posed[:, :count], moving[:, :count])
        every = np.broadcast_to(np.arange(count), ahead.shape)
        sources = np.hstack([every, back])
        targets = np.hstack([ahead, every[:, : back.shape[1]]]) + rows * posed.shape[1]
        slots = sources + rows * count
        # Along the mean of the two normals, curvature between the samples adds no gap.
        across = (facings.take(targets, 0) + normals.take(sources, 0)) / 2
        offsets = places.take(targets, 0) - moving[:, :count, :3].reshape(-1, 3).take(slots, 0)
        gaps = np.einsum("pkd,pkd->pk", offsets, across)
        weights = 1 / (1 + (gaps / tuning.OUTLIER_GAP) ** 2)
        if number == len(tuning.REGISTRATION_SHARES):
            break
        mass, pulls = (
            np.bincount(slots.ravel(), each.ravel() / gaps.shape[1]).reshape(-1, count).astype("f4")
            for each in (weights, weights * gaps)
        )
        used = design[:count]
        system = (used.T * mass[:, None]) @ used + tuning.STIFFNESS * np.eye(len(basis))
        forces = pulls @ used - tuning.STIFFNESS * coefficients
        coefficients += np.linalg.solve(system, forces[..., None])[..., 0]
    mismatches = -(tuning.OUTLIER_GAP**2) * np.log(weights).mean(1) + tuning.STIFFNESS * (
        coefficients**2
    ).sum(1)
    points = moving[..., :3] + gaps[:, :count, None] * normals
    return mismatches + tuning.SAMPLING_GAP**2, points, facings[targets[:, :count]]


def _basis(points: Array) -> Array:
    """(B, N, 3) displacements of (N, 3) points, each the step of a unit coefficient."""
    kernels = np.exp(
        -((points[: tuning.KERNEL_COUNT, None] - points) ** 2).sum(2) / (2 * tuning.KERNEL_WIDTH**2)
    )
    kernels /= np.sqrt((kernels**2).sum(0).mean())
    heights = np.vstack(
        [np.full(len(points), tuning.RIGID_FREEDOM), tuning.AFFINE_FREEDOM * points.T, kernels]
    )
    steps = [
        (heights[:, None, :, None] * np.eye(3)[:, None]).reshape(-1, *points.shape),
        tuning.RIGID_FREEDOM * np.array([points, *(np.cross(axis, points) for axis in np.eye(3))]),
    ]
    return np.concatenate(steps, dtype=np.float32)

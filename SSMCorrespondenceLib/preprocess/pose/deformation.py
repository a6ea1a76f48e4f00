"""How well a template fits a posed subject once it may deform smoothly.

Rigid mismatch is mostly ordinary variation, which hides what tells a pose from its rival. That
variation is smooth, so a deformation takes it up. Lengths are at unit size.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.measures import unit
from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity
from ...shapes import Array
from .rigid_search import Candidates, Cloud

TEMPLATE_SIZE = 384
_KERNELS, _KERNEL_WIDTH = 16, 0.6
# How much more easily than the kernels a template is stretched, and is moved as a whole.
_AFFINE, _RIGID = 2.0, 10.0
# What a unit coefficient costs, as a mean squared gap.
_STIFFNESS = 0.001
# Wider gaps, such as a tumour's, count only by their logarithm.
_ODD_GAP = 0.05
_ITERATIONS = 4
# Sampling leaves gaps of about this even between equal shapes.
_NOISE = 0.002
# A pose whose rigid mismatch is over this multiple of the best is no close rival.
_CLOSE = 2.5
# Landmarks of different subjects lie about this far apart in the right pose.
_LANDMARK_SCATTER = 0.1


def judged(found: Candidates, subject: Cloud, template: Cloud) -> Candidates:
    """The rigid poses that were `found`, with the mismatches that are left after deformation.

    The user's landmarks are evidence of their own, so their mismatch multiplies that of the shape.
    """
    marks = np.ones(len(found.rotations))
    if subject.landmarks is not None and template.landmarks is not None:
        gaps = subject.landmarks @ found.rotations + found.shifts[:, None] - template.landmarks
        marks += (gaps**2).sum(2).mean(1) / _LANDMARK_SCATTER**2
    rigid = found.mismatches * marks
    close = rigid <= _CLOSE * rigid.min()
    left = _deformed(subject, template, found.rotations[close], found.shifts[close])[0]
    # The others are taken to gain as little from a deformation as any close rival did.
    mismatches = found.mismatches * (left / found.mismatches[close]).max()
    mismatches[close] = left
    return replace(found, mismatches=mismatches * marks)


def registered(subject: Cloud, pose: Similarity, template: Cloud) -> Cloud:
    """The template's samples on the posed subject."""
    _, points, normals = _deformed(subject, template, pose.rotation[None], pose.shift[None])
    marks = None if subject.landmarks is None else pose(subject.landmarks)
    return Cloud(points[0], normals[0], template.parts[: points.shape[1]], marks)


def _deformed(
    subject: Cloud, template: Cloud, rotations: Array, shifts: Array
) -> tuple[Array, Array, Array]:
    """For each of P poses, the mismatch and the template's (N, 3) points and normals there."""
    own = template.keys(TEMPLATE_SIZE).astype(np.float32)
    count, normals = len(own), unit(own[:, 3:6])
    basis = _basis(own[:, :3])
    design = np.einsum("mnd,nd->nm", basis, normals)
    posed = np.repeat(subject.keys(len(subject.points))[None], len(rotations), 0).astype(np.float32)
    posed[..., :3] = posed[..., :3] @ rotations + shifts[:, None]
    posed[..., 3:6] = posed[..., 3:6] @ rotations
    facing, moving = unit(posed[..., 3:6]), np.repeat(own[None], len(rotations), 0)
    rows = np.arange(len(rotations))[:, None]
    every = np.broadcast_to(np.arange(count), (len(rotations), count))
    coefficients = np.zeros((len(rotations), len(basis)), np.float32)
    for remaining in range(_ITERATIONS, -1, -1):
        moving[..., :3] = own[:, :3] + np.tensordot(coefficients, basis, 1)
        ahead, back = nearest(moving, posed), nearest(posed[:, :count], moving)
        sources, targets = np.hstack([every, back]), np.hstack([ahead, every[:, : back.shape[1]]])
        # Along the mean of the two normals, curvature between the samples adds no gap.
        across = (facing[rows, targets] + normals[sources]) / 2
        gaps = np.einsum(
            "pkd,pkd->pk", posed[rows, targets, :3] - moving[rows, sources, :3], across
        )
        weights = 1 / (1 + (gaps / _ODD_GAP) ** 2)
        if not remaining:
            break
        slots, size = (sources + rows * count).ravel(), len(rotations) * count
        mass, pulls = (
            np.bincount(slots, each.ravel() / gaps.shape[1], size).reshape(-1, count).astype("f4")
            for each in (weights, weights * gaps)
        )
        system = (design.T * mass[:, None]) @ design + _STIFFNESS * np.eye(len(basis))
        forces = pulls @ design - _STIFFNESS * coefficients
        coefficients += np.linalg.solve(system, forces[..., None])[..., 0]
    mismatches = -(_ODD_GAP**2) * np.log(weights).mean(1) + _STIFFNESS * (coefficients**2).sum(1)
    points = moving[..., :3] + gaps[:, :count, None] * normals
    return mismatches + _NOISE**2, points, facing[rows, ahead]


def _basis(points: Array) -> Array:
    """(B, N, 3) displacements of (N, 3) points, each the step of a unit coefficient."""
    bumps = np.exp(-((points[:_KERNELS, None] - points) ** 2).sum(2) / (2 * _KERNEL_WIDTH**2))
    bumps /= np.sqrt((bumps**2).sum(0).mean())
    heights = np.vstack([np.full(len(points), _RIGID), _AFFINE * points.T, bumps])
    steps = [
        (heights[:, None, :, None] * np.eye(3)[:, None]).reshape(-1, *points.shape),
        _RIGID * np.array([points, *(np.cross(axis, points) for axis in np.eye(3))]),
    ]
    return np.concatenate(steps, dtype=np.float32)

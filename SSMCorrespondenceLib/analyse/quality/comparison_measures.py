"""Measures of a correspondence that need only its points, and so hold for any tool's."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...geometry.measures import lengths
from ...shapes import Array

PILED = 0.25
"""A point has piled up when its nearest neighbour is within this share of the usual distance."""
_NEIGHBOURS = 8
# A ridge penalty, which keeps a landmark's weights small where its neighbours lie in a line or a
# plane.
_RIDGE = 0.1


def pile_up(points: Array, mean: Array) -> float:
    """The share of (S, N, 3) points that have piled up.

    Neighbours are found on the (N, 3) `mean`, so two fingers that touch in one subject do not
    count. The usual distance is the root mean square within the subject, which piled-up points
    hardly lower.
    """
    neighbours = KDTree(mean).query(mean, 2)[1]
    gaps = lengths(points[:, neighbours[:, 1]] - points[:, neighbours[:, 0]])
    return float(np.mean(gaps <= PILED * np.sqrt((gaps**2).mean(1, keepdims=True))))


def landmark_errors(points: Array, landmarks: Array) -> Array:
    """(S, K) mm from each of the (S, K, 3) landmarks to its prediction by the other subjects.

    Each landmark is written as a weighted average of the nearest of its subject's (S, N, 3) points.
    The same weights, applied to another subject's points, predict the landmark on that subject.
    """
    count, marks = min(_NEIGHBOURS, points.shape[1]), np.arange(landmarks.shape[1])[:, None]
    total, own_blends = np.zeros((len(marks), points.shape[1])), np.empty_like(landmarks)
    for subject, (own, given) in enumerate(zip(points, landmarks, strict=True)):
        reach, near = KDTree(own).query(given, count)
        offsets = own[near] - given[:, None]
        ridge = _RIDGE * reach**2 + 1e-12 * own.var(0).sum()
        system = offsets @ offsets.mT + ridge[..., None] * np.eye(count)
        weights = np.linalg.solve(system, np.ones(count))
        weights /= weights.sum(1, keepdims=True)
        total[marks, near] += weights
        own_blends[subject] = np.einsum("kn,knd->kd", weights, own[near])
    return lengths((total @ points - own_blends) / (len(points) - 1) - landmarks)

"""Generalised Procrustes alignment."""

import numpy as np

from ..geometry.similarity import MIRROR, best_turn, rms_radius
from ..shapes import Array

_MOST_ROUNDS = 100


def procrustes(points: Array, mirrored: Array | bool = False, *, scaling: bool = True) -> Array:
    """Align (S, N, 3) corresponding points, reflecting the subjects where `mirrored` (S,) says.

    The result is (S, N, 3) in mm. It stands at the unmirrored subjects' average position and
    orientation, so the mean appears among its subjects; with `scaling`, at their mean size.
    """
    flipped = np.broadcast_to(mirrored, len(points))
    centres = points.mean(1)
    shapes = points - centres[:, None]
    shapes[flipped] = shapes[flipped] @ MIRROR
    if scaling:
        sizes = rms_radius(shapes)
        shapes *= (sizes.mean() / sizes)[:, None, None]
    mean = shapes[0]
    for _ in range(_MOST_ROUNDS):
        turns = best_turn(shapes.transpose(0, 2, 1) @ mean)
        aligned = shapes @ turns
        previous, mean = mean, aligned.mean(0)
        if np.abs(mean - previous).max() <= 1e-11 * np.abs(mean).max():
            break
    as_given = flipped if flipped.all() else ~flipped
    turns_back = turns[as_given].sum(0).T
    if not shapes[..., 2].any():
        turns_back[2, 2] = 0
    return aligned @ best_turn(turns_back) + centres[as_given].mean(0)

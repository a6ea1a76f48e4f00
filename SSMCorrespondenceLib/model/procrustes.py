"""Generalised Procrustes alignment."""

import numpy as np

from ..geometry.similarity import MIRROR, kabsch, rms_radius
from ..preprocess.units import unit_factors
from ..shapes import Array

_MOST_ROUNDS = 100
_MOST_COMPARED = 64


def procrustes(points: Array, mirrored: Array | bool = False, *, scaling: bool = True) -> Array:
    """Align (S, N, 3) corresponding points, reflecting the subjects where `mirrored` (S,) says.

    The result is (S, N, 3) in LPS mm. It has the average position and orientation of the unmirrored
    subjects, so the mean is displayed among them. With `scaling`, every shape has the subjects'
    mean size. A subject that is in other units is left out of these averages.
    """
    flipped = np.broadcast_to(mirrored, len(points))
    centres = points.mean(1)
    shapes = points - centres[:, None]
    shapes[flipped] = shapes[flipped] @ MIRROR
    sizes = rms_radius(shapes)
    usual = unit_factors(sizes) == 1
    if scaling:
        shapes *= (sizes[usual].mean() / sizes)[:, None, None]
    mean = shapes[0]
    for _ in range(_MOST_ROUNDS):
        rotations = kabsch(shapes.transpose(0, 2, 1) @ mean)
        aligned = shapes @ rotations
        previous, mean = mean, aligned.mean(0)
        if np.abs(mean - previous).max() <= 1e-11 * np.abs(mean).max():
            break
    as_given = usual if flipped[usual].all() else usual & ~flipped
    to_given = rotations[as_given].sum(0).T
    if not shapes[..., 2].any():
        to_given[2, 2] = 0
    # If every subject is mirrored, the mean is placed across the midline from them.
    centre = centres[as_given].mean(0) @ (MIRROR if flipped[usual].all() else np.eye(3))
    return aligned @ kabsch(to_given) + centre


def standardise(points: Array) -> Array:
    """(..., N, 3) points about their centroid, with a root-mean-square radius of one."""
    centred = points - points.mean(-2, keepdims=True)
    return centred / np.maximum(rms_radius(centred), np.finfo(float).tiny)[..., None, None]


def find_medoid(points: Array) -> int:
    """The index of the most typical of (S, N, 3) corresponding shapes.

    That is the shape most like the nearer half of the others, allowing reflections.
    """
    numbers = np.unique(np.linspace(0, len(points) - 1, _MOST_COMPARED).round().astype(int))
    shapes = standardise(points[numbers])
    covariances = np.tensordot(shapes, shapes, (1, 1)).swapaxes(1, 2)
    likeness = np.sort(np.linalg.svd(covariances, compute_uv=False).sum(2))
    return int(numbers[likeness[:, (len(numbers) - 1) // 2 :].sum(1).round(9).argmax()])


def orthogonal_procrustes(shapes: Array, targets: Array) -> Array:
    """(..., 3, 3) rotations or reflections that best take centred (..., N, 3) shapes to targets."""
    left, _, right = np.linalg.svd(shapes.swapaxes(-1, -2) @ targets)
    # Shapes in the plane z = 0 stay exactly in it.
    is_flat = not (shapes[..., 2].any() or targets[..., 2].any())
    return left @ right * [1, 1, not is_flat]


def rms_distance(offsets: Array) -> Array:
    """(...,) the root-mean-square length of (..., N, 3) offsets between corresponding points."""
    return np.sqrt((offsets**2).sum(-1).mean(-1))

"""Whether the landmarks that a user gave can belong to their subject."""

from collections.abc import Sequence

import numpy as np

from ..geometry.measures import lengths
from ..geometry.similarity import rms_radius
from ..shapes import Array, Mask, Structure

# How far the median landmark, and the furthest, may lie outside the subject's bounding box, as
# shares of its radius. One may mark a neighbouring structure, but most must be on the subject.
_MAX_MEDIAN_GAP, _MAX_GAP = 0.1, 1.0


def stray_distance(landmarks: Array, structures: Sequence[Structure]) -> float:
    """How far, in mm, (K, 3) LPS landmarks lie from the subject, or 0 if they are near enough.

    Distances are measured to the bounding box along the subject's principal axes. Its surface would
    not do, since a landmark may well lie inside it.
    """
    points = np.vstack(list(map(spanning_points, structures)))
    centre = points.mean(0)
    axes = np.linalg.eigh((points - centre).T @ (points - centre))[1]
    own, given = (points - centre) @ axes, (landmarks - centre) @ axes
    gaps, radius = lengths(given - given.clip(own.min(0), own.max(0))), rms_radius(points)
    strayed = np.median(gaps) > _MAX_MEDIAN_GAP * radius or gaps.max() > _MAX_GAP * radius
    return float(gaps.max()) if strayed else 0.0


def spanning_points(structure: Structure) -> Array:
    """(V, 3) LPS mm that span the structure: for a mask, the ends of its rows of voxels."""
    if not isinstance(structure, Mask):
        return structure.vertices
    voxels = structure.voxels
    rows = np.argwhere(voxels.any(0))
    ends = voxels.argmax(0) - 0.5, len(voxels) - 0.5 - voxels[::-1].argmax(0)
    indices = np.vstack([np.column_stack([end[tuple(rows.T)], rows]) for end in ends])
    return indices @ structure.to_physical[:3, :3].T + structure.to_physical[:3, 3]

"""Whether the landmarks that a user gave can belong to their subject."""

from collections.abc import Sequence

import numpy as np

from ..geometry.measures import lengths
from ..geometry.similarity import rms_radius
from ..shapes import Array, Mask, Structure

# Shares of the subject's radius that most landmarks, and any one, may lie outside its box.
_MOST, _ANY = 0.1, 1.0


def stray_distance(landmarks: Array, structures: Sequence[Structure]) -> float:
    """How many mm (K, 3) landmarks lie away from the subject, or 0 if they are near enough.

    They are held against its box along its own axes, since a landmark may well lie inside it.
    """
    points = np.vstack(list(map(spanning_points, structures)))
    centre = points.mean(0)
    axes = np.linalg.eigh((points - centre).T @ (points - centre))[1]
    own, marks = (points - centre) @ axes, (landmarks - centre) @ axes
    gaps, radius = lengths(marks - marks.clip(own.min(0), own.max(0))), rms_radius(points)
    strayed = np.median(gaps) > _MOST * radius or gaps.max() > _ANY * radius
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

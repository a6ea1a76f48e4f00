"""Even samples of a partial shape, and which of them may lie on the face where it was cut."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.connectivity import boundary_vertices
from ...geometry.form import Form
from ...geometry.measures import outward_normals, unit
from ...geometry.sampling import farthest_points
from ...shapes import Array

_SAMPLES = 800
_CURVE_SAMPLES = 200
# As fractions of the samples: the least that make a flat face, and the most that all faces together
# may hold.
_LEAST_FACE, _MOST_CUT = 0.015, 0.6
# Depths below a plane, in sample spacings: of a voxelised face, of its rounded edge, and of the
# body behind it.
_NEAR, _EDGE, _FAR = 0.9, 1.3, 2.7
# The cross-section at _NEAR divided by that at _FAR is a third on a ball, and one on a cut
# cylinder. Above this ratio, the end is taken for a cut. Some naturally flat sides pass too, and
# are restored once the fit agrees with them.
_BLUNT = 0.6


@dataclass(frozen=True, eq=False)
class PartSamples:
    """Samples of a partial shape, in farthest-point order so that any first few are well spread.

    Attributes:
        points: (K, 3) in the subject's LPS mm.
        directions: (K, 3) unit normals or tangents.
        normals: (K, 3) unit, outward.
        faces: (K,) the number of the flat face that each is on, or 0. A face is taken for a cut
            until the fit shows otherwise.
        extent: the area in mm², or length in mm, that each sample represents.
    """

    points: Array
    directions: Array
    normals: Array
    faces: Array
    extent: float

    @classmethod
    def of(cls, part: Form) -> PartSamples:
        chosen = farthest_points(part.points, _SAMPLES if part.is_surface else _CURVE_SAMPLES)
        points, extent = part.points[chosen], float(part.extents.sum() / len(chosen))
        directions = unit(part.blurred(part.directions))[chosen]
        if part.is_surface:
            closed = not boundary_vertices(part.cells.triangles).any()
            normals, spacing = directions, extent**0.5
        else:
            closed = len(part.cells.lines) == len(part.points)
            normals, spacing = outward_normals(part.points, part.cells)[chosen], extent
        faces = _cut_faces(points, normals, spacing) if closed else np.zeros(len(chosen), int)
        return cls(points, directions, normals, faces, extent)

    def without_cut_faces(self, count: int) -> PartSamples:
        """Up to `count` of the samples that lie on no flat face, representing all of those."""
        uncut = np.flatnonzero(self.faces == 0)
        kept = uncut[:count]
        extent = self.extent * len(uncut) / len(kept)
        return PartSamples(
            self.points[kept], self.directions[kept], self.normals[kept], self.faces[kept], extent
        )

    def face_vectors(self) -> Array:
        """(F, 3) each flat face's outward normal times its area or length, from face 1 on."""
        return (self.faces == np.c_[1 : self.faces.max() + 1]) @ self.normals * self.extent


def _cut_faces(points: Array, normals: Array, spacing: float) -> Array:
    """(K,) the number of the cut face that each sample lies on or beside, or else 0.

    Below a natural end, the cross-section grows gradually with depth. Below a cut, it has its full
    size at once.
    """
    facing, planes = normals @ normals.T > 0.8, normals
    for _ in range(2):
        heights = planes @ points.T - (planes * points).sum(1, keepdims=True)
        planes = unit((facing & (np.abs(heights) < spacing / 2)) @ normals)
    heights = planes @ points.T / spacing
    depths = heights.max(1, keepdims=True) - heights
    projected_areas = np.maximum(planes @ normals.T, 0) / len(points)
    near, far = ((projected_areas * (depths < depth)).sum(1) for depth in (_NEAR, _FAR))
    bluntness = (near > _LEAST_FACE) * near / np.maximum(far, _LEAST_FACE)
    faces = np.zeros(len(points), int)
    for plane in np.argsort(-bluntness, kind="stable")[: (bluntness > _BLUNT).sum()]:
        taken, beside = faces > 0, depths[plane] < _EDGE
        if taken[depths[plane] < _NEAR].mean() < 0.5 and (taken | beside).mean() < _MOST_CUT:
            faces[beside & ~taken] = faces.max() + 1
    return faces

"""Where one subject's points lie before they are optimised."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...geometry.walker import BarycentricPoints
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...shapes import Array
from .sliding import SurfacePoints


@dataclass(frozen=True, eq=False)
class InitialCorrespondence:
    """One subject's points as `locations` on the triangles of its `feature_mesh`.

    They slide over `sphere` (V, 3) if there is one. If the mesh is `wrapped`, it is a smooth
    skin over the subject, not the subject's own mesh.
    """

    feature_mesh: FeatureMesh
    locations: BarycentricPoints
    sphere: Array | None = None
    wrapped: bool = False


def place_points(initials: Sequence[InitialCorrespondence]) -> SurfacePoints:
    meshes = [
        (
            each.feature_mesh.vertices if each.sphere is None else each.sphere,
            each.feature_mesh.triangles,
        )
        for each in initials
    ]
    return SurfacePoints.on(
        meshes,
        [each.feature_mesh.values for each in initials],
        [each.locations for each in initials],
    )

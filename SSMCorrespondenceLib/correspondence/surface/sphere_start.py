"""A first correspondence through spheres, for closed pieces without handles."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...geometry.closest import locate_closest
from ...geometry.sampling import nearest
from ...geometry.similarity import kabsch
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...runtime.workers import Workers
from ...shapes import Array
from . import tuning
from .initial import InitialCorrespondence
from .sphere import sphere_map


def start_on_spheres(
    feature_meshes: Sequence[FeatureMesh],
    reference: FeatureMesh,
    directions: Array,
    limit: float,
    workers: Workers,
) -> list[InitialCorrespondence] | None:
    """Points at the (N, 3) `directions` of each sphere; None if a map stretches past the limit."""
    try:
        first = _on_sphere(reference, None, directions, limit)
        allowed = tuning.STRETCH_ALLOWANCE * limit
        work = partial(_on_sphere, reference=first, directions=directions, limit=allowed)
        return workers.map("Mapping", work, feature_meshes)
    except _UnmappableError:
        return None


class _UnmappableError(Exception):
    """Raised, not returned, so that the first failure spares the other subjects the work."""


def _on_sphere(
    feature_mesh: FeatureMesh,
    reference: InitialCorrespondence | None,
    directions: Array,
    limit: float,
) -> InitialCorrespondence:
    sphere = sphere_map(feature_mesh.vertices, feature_mesh.triangles, limit)
    if sphere is None:
        raise _UnmappableError
    if reference and reference.sphere is not None:
        keys = feature_mesh.cloud.keys()
        alike = reference.feature_mesh.samples[nearest(keys, reference.feature_mesh.cloud.keys())]
        sphere = sphere @ kabsch(
            sphere[feature_mesh.samples[: len(keys)]].T @ reference.sphere[alike]
        )
    return InitialCorrespondence(
        feature_mesh, locate_closest(sphere, feature_mesh.triangles, directions), sphere
    )

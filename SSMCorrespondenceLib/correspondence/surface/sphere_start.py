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
from .sphere import conformal_map, equalise_areas, stretch


def start_on_spheres(
    feature_meshes: Sequence[FeatureMesh],
    reference: FeatureMesh,
    directions: Array,
    limit: float,
    workers: Workers,
) -> list[InitialCorrespondence] | None:
    """Points at the (N, 3) `directions` of each sphere; None if a map stretches past the limit."""
    allowed = tuning.STRETCH_ALLOWANCE * limit
    try:
        # Conformal maps are quick, and show most failures before any is equalised.
        maps = workers.map("Mapping", partial(_conformal, limit=allowed), feature_meshes)
        first = _on_sphere((reference, _conformal(reference, limit)), None, directions, limit)
        work = partial(_on_sphere, reference=first, directions=directions, limit=allowed)
        return workers.map("Mapping", work, list(zip(feature_meshes, maps, strict=True)))
    except _UnmappableError:
        return None


class _UnmappableError(Exception):
    """Raised, not returned, so that the first failure spares the other subjects the work."""


def _conformal(feature_mesh: FeatureMesh, limit: float) -> Array:
    mesh = feature_mesh.vertices, feature_mesh.triangles
    sphere = conformal_map(*mesh)
    if sphere is None or stretch(sphere, *mesh) > tuning.MOST_CONFORMAL_STRETCH * limit:
        raise _UnmappableError
    return sphere


def _on_sphere(
    task: tuple[FeatureMesh, Array],
    reference: InitialCorrespondence | None,
    directions: Array,
    limit: float,
) -> InitialCorrespondence:
    feature_mesh, conformal = task
    mesh = feature_mesh.vertices, feature_mesh.triangles
    sphere = equalise_areas(conformal, *mesh)
    if stretch(sphere, *mesh) > limit:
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

"""A first correspondence through spheres, for closed pieces without handles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.edits import flip_to_delaunay
from ...geometry.measures import triangle_areas
from ...geometry.sampling import nearest
from ...geometry.similarity import kabsch
from ...geometry.voronoi import voronoi_dual
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...runtime.workers import Workers
from ...shapes import Array
from ...shapes.channels import DIRECTION, POSITION
from . import tuning
from .initial import InitialCorrespondence
from .registration import locate_facing
from .sphere import conformal_map, equalise_areas, stretch


def start_on_spheres(
    feature_meshes: Sequence[FeatureMesh],
    reference: FeatureMesh,
    directions: Array,
    limit: float,
    workers: Workers,
) -> list[InitialCorrespondence] | None:
    """Points at the (N, 3) `directions` of each sphere; None if a map stretches past the limit.

    They lie on coarser meshes than the subjects' own, since a few points need no more.
    """
    allowed = tuning.STRETCH_ALLOWANCE * limit
    try:
        # Conformal maps are quick, and show most failures before any is equalised.
        maps = workers.map("Mapping", partial(_conformal, limit=allowed), feature_meshes)
        first = _equalised(_conformal(reference, limit), None, directions, limit)
        work = partial(_equalised, reference=first, directions=directions, limit=allowed)
        return workers.map("Mapping", work, maps)
    except _UnmappableError:
        return None


def off_sphere(feature_mesh: FeatureMesh, values: Array) -> InitialCorrespondence:
    """On the subject's own mesh, the points that have these (N, C) values on its coarser one."""
    return InitialCorrespondence(
        feature_mesh,
        locate_facing(
            feature_mesh, values[:, POSITION], values[:, DIRECTION], np.zeros(len(values))
        ),
    )


class _UnmappableError(Exception):
    """Raised, not returned, so that the first failure spares the other subjects the work."""


def _meshes(whole: FeatureMesh) -> Iterator[FeatureMesh]:
    """A coarser mesh, unless it passes over clefts or thin parts, and then the whole one."""
    area = triangle_areas(whole.vertices, whole.triangles).sum()
    edge = tuning.SPHERE_EDGE * np.sqrt(area)
    # A turn of the normal counts as distance, so that tips and ridges keep their vertices.
    lifted = np.hstack([whole.vertices, tuning.SPHERE_NORMAL_EDGES * edge * whole.normals])
    kept, triangles = voronoi_dual(lifted, whole.triangles, edge)
    vertices = whole.vertices[kept]
    triangles = flip_to_delaunay(vertices, triangles, rounds=2)
    if triangle_areas(vertices, triangles).sum() > tuning.LEAST_AREA_KEPT * area:
        yield FeatureMesh.template(whole.values[kept], triangles, whole.parts[kept], None)
    yield FeatureMesh.template(whole.values, whole.triangles, whole.parts, None)


def _conformal(whole: FeatureMesh, limit: float) -> tuple[FeatureMesh, Array]:
    # A coarse triangle may be overturned on the sphere, though the subject itself maps well.
    for mapped in _meshes(whole):
        mesh = mapped.vertices, mapped.triangles
        if (sphere := conformal_map(*mesh)) is not None:
            break
    if sphere is None or stretch(sphere, *mesh) > tuning.MOST_CONFORMAL_STRETCH * limit:
        raise _UnmappableError
    return mapped, sphere


def _equalised(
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

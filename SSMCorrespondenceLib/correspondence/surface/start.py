"""A first correspondence, through spheres where they suit the cohort, else as free surfaces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...errors import InputError
from ...geometry.closest import locate_closest
from ...geometry.sampling import nearest
from ...geometry.similarity import kabsch
from ...geometry.walker import BarycentricPoints
from ...geometry.welding import Welding
from ...options import Options
from ...preprocess.surface.feature_mesh import FeatureMesh, with_parts_apart
from ...preprocess.surface.shared_topology import Topology
from ...runtime.workers import Workers
from ...shapes import Array
from ...shapes.channels import POSITION
from ...wording import counted
from . import tuning
from .consensus import consensus
from .registration import project_to_surface
from .skin import Skin
from .sliding import SurfacePoints
from .sphere import fibonacci_sphere, sphere_map
from .spreading import spread_points
from .template import TemplateMesh
from .untangle import relax, untangle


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


@dataclass(frozen=True, eq=False)
class CohortStart:
    """Each subject's start, the points' `cells` (T, 3) and `parts` (N,), the domain and why.

    An intricate cohort also has the `consensus` that was warped onto each subject, and
    one whose structures touch has the `welding` of its points.
    """

    initials: list[InitialCorrespondence]
    cells: Array
    parts: Array
    domain: str
    reason: str
    consensus: Skin | None = None
    welding: Welding | None = None


def start_cohort(
    feature_meshes: Sequence[FeatureMesh],
    reference: FeatureMesh,
    topology: Topology,
    options: Options,
    points: int,
    workers: Workers,
) -> CohortStart:
    """`points` is the size of a free surface's template."""
    obstacle = sphere_obstacle(topology, options)
    if not obstacle and not all(each.manifold for each in feature_meshes):
        obstacle = "Some subjects have too many handles to be repaired."
    if not obstacle:
        limit = np.inf if options.domain == "sphere" else tuning.MOST_STRETCH
        directions, cells = fibonacci_sphere(tuning.SPHERE_POINTS)
        try:
            first = _on_sphere(reference, None, directions, limit)
            work = partial(
                _on_sphere,
                reference=first,
                directions=directions,
                limit=tuning.STRETCH_ALLOWANCE * limit,
            )
            initials = workers.map("Mapping", work, feature_meshes)
        except _UnmappableError:
            obstacle = "Some subjects are too long or too deeply indented to map well to a sphere."
        else:
            reason = "Every subject is one closed piece without handles, and maps well to a sphere."
            return CohortStart(initials, cells, np.zeros(len(directions), int), "sphere", reason)
    if options.domain == "sphere" and options.method != "closest":
        raise _no_sphere(obstacle)
    if topology.by_consensus:
        reference = consensus(feature_meshes, reference, topology.touching, workers)
    locations, cells, welding = spread_points(
        reference.values, reference.triangles, points, reference.welding
    )
    parts = reference.parts[reference.triangles[locations.triangle, 0]]
    skin = Skin(reference, locations)
    if not topology.intricate:
        values = locations.interpolate(reference.triangles, reference.values)
        if welding:
            values[:, POSITION] = welding.tied(values[:, POSITION])
        skin = Skin.of(FeatureMesh.template(values, cells, parts, reference.landmarks, welding))
    _ = skin.warp  # Once here, and not in every worker.
    work = partial(start_free, skin=skin, options=options)
    initials = workers.map("Registering", work, feature_meshes)
    shared = replace(skin) if topology.intricate else None
    return CohortStart(initials, cells, parts, "free", obstacle, shared, welding)


def sphere_obstacle(topology: Topology, options: Options) -> str:
    """Why spheres are not to be tried, or "". Raises InputError if they were asked for in vain."""
    if options.domain == "free" or options.method == "closest":
        return "The free-surface domain was asked for."
    found = [counted(sum(topology.pieces), "separate piece")] * (sum(topology.pieces) > 1)
    found += [counted(topology.boundary_loops, "open rim")] * bool(topology.boundary_loops)
    found += [counted(topology.handles, "handle")] * bool(topology.handles)
    obstacle = f"The subjects share {' and '.join(found)}, which a sphere lacks." if found else ""
    if topology.intricate:
        obstacle = "The subjects have many handles, and differ in them, so none was repaired."
    if topology.touching:
        obstacle = (
            "The structures touch, so they share the points of their common boundaries. "
            "If they move against each other, as in a joint, use --align-each."
        )
    if obstacle and options.domain == "sphere":
        raise _no_sphere(obstacle)
    return obstacle


def _no_sphere(obstacle: str) -> InputError:
    return InputError("The sphere domain", obstacle, "Let the domain be chosen automatically.")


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


def start_free(feature_mesh: FeatureMesh, skin: Skin, options: Options) -> InitialCorrespondence:
    """Warp the skin onto a posed subject, and let its points step onto the subject's own mesh.

    If that mesh was not repaired, or they fold on it beyond repair, they slide on the skin instead.
    """
    template, target = skin.mesh, (feature_mesh.dense_cloud, feature_mesh.openings)
    if options.method == "closest":
        return _at_closest(feature_mesh, skin)
    points = skin.warp.settle(skin.warp.onto(*target), *target)
    if feature_mesh.manifold and (initial := _on_own_mesh(feature_mesh, template, points)):
        return initial
    wrapped = feature_mesh.remeshed(points, template.triangles, template.parts)
    return InitialCorrespondence(wrapped, skin.locations, wrapped=True)


def _on_own_mesh(
    feature_mesh: FeatureMesh, template: FeatureMesh, points: Array
) -> InitialCorrespondence | None:
    initial = InitialCorrespondence(
        feature_mesh, project_to_surface(template, points, feature_mesh)
    )
    template_mesh = TemplateMesh(template.vertices.astype(np.float32), template.triangles)
    rest = template_mesh.strain.rest_shape(template.values[None].astype(np.float32))
    placement = place_points([initial])
    if len(template_mesh.on_boundary):
        # The cohort cannot step back from its boundary later: together, its steps sum to zero.
        placement = relax(
            placement, template_mesh, rest, template_mesh.on_boundary, *tuning.BOUNDARY_RELAXATION
        )
    if template_mesh.strain.folded(placement.values).mean() > tuning.MOST_FOLDED:
        placement = untangle(placement, template_mesh, rest)
    if template_mesh.strain.folded(placement.values).mean() <= tuning.MOST_FOLDED:
        return replace(initial, locations=placement.own_locations()[0])
    return None


def _at_closest(feature_mesh: FeatureMesh, skin: Skin) -> InitialCorrespondence:
    """The baseline of thesis 4.3: the closest point to each of the undeformed template's."""
    own, theirs = (with_parts_apart(e.vertices, e.parts) for e in (feature_mesh, skin.mesh))
    theirs = skin.locations.interpolate(skin.mesh.triangles, theirs)
    return InitialCorrespondence(feature_mesh, locate_closest(own, feature_mesh.triangles, theirs))

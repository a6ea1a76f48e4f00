"""A first correspondence, through spheres where they suit the cohort, else as free surfaces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...errors import InputError
from ...geometry.welding import Welding
from ...options import Options
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.shared_topology import Topology
from ...runtime.workers import Workers
from ...shapes import Array
from ...shapes.channels import POSITION
from ...wording import counted
from . import tuning
from .consensus import consensus
from .free_start import start_free
from .initial import InitialCorrespondence
from .skin import Skin
from .sphere import fibonacci_sphere
from .sphere_start import start_on_spheres
from .spreading import spread_points


@dataclass(frozen=True, eq=False)
class CohortStart:
    """Each subject's start, the points' `cells` (T, 3) and `parts` (N,), the domain and why.

    An intricate cohort also has the `consensus` that was warped onto each subject, and one
    whose structures touch has the `welding` of its points.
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
        if initials := start_on_spheres(feature_meshes, reference, directions, limit, workers):
            reason = "Every subject is one closed piece without handles, and maps well to a sphere."
            return CohortStart(initials, cells, np.zeros(len(directions), int), "sphere", reason)
        obstacle = "Some subjects are too long or too deeply indented to map well to a sphere."
    if options.domain == "sphere" and options.method != "closest":
        raise _no_sphere(obstacle)
    # A vote could lose a thin handle or a rim that the repaired subjects have.
    is_plain = topology.pieces == (1,) and not (topology.handles or topology.boundary_loops)
    if topology.by_consensus or (is_plain and options.method != "closest"):
        reference = consensus(feature_meshes, reference, topology, points, workers)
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

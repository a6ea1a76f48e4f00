"""A first correspondence, through spheres where they suit the cohort, else as free surfaces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ...correspond.lattice import Lattice
from ...correspond.untangle import relaxed, untangled
from ...errors import InputError
from ...geometry.closest import closest_spots
from ...geometry.remesh import resampled
from ...geometry.sampling import nearest
from ...geometry.similarity import best_turn
from ...geometry.terrain import Spots
from ...map.registration import bent, landed
from ...map.sliding import Sliding
from ...map.sphere import sphere_lattice, sphere_map
from ...options import Options
from ...prepare.patch import Patch, described
from ...prepare.shared_topology import Topology
from ...shapes import Array
from ...wording import counted
from ..workers import Workers

_SPHERE_POINTS = 400
# Beyond this mean stretch (1 is none), turning two spheres together no longer lines anatomy up.
_MOST_STRETCH = 3.0
# More folded triangles than this share mean that the surface has nooks that no landmark can follow.
_TANGLED = 0.002


@dataclass(frozen=True, eq=False)
class Seat:
    """One subject's landmarks as `spots` on the triangles of its `patch`.

    They slide over `sphere` (V, 3) if there is one. A patch that is `wrapped` is a smooth skin
    over the subject, not the subject's own mesh.
    """

    patch: Patch
    spots: Spots
    sphere: Array | None = None
    wrapped: bool = False


def seated(seats: Sequence[Seat]) -> Sliding:
    meshes = [
        (each.patch.vertices if each.sphere is None else each.sphere, each.patch.triangles)
        for each in seats
    ]
    return Sliding.on(meshes, [each.patch.values for each in seats], [each.spots for each in seats])


@dataclass(frozen=True, eq=False)
class Start:
    """Everyone's seat, the landmarks' `cells` (T, 3) and `parts` (N,), the domain and why."""

    seats: list[Seat]
    cells: Array
    parts: Array
    domain: str
    reason: str


def start_cohort(
    patches: Sequence[Patch],
    reference: Patch,
    topology: Topology,
    options: Options,
    points: int,
    workers: Workers,
) -> Start:
    """`points` is the size of a free surface's template."""
    closest = options.method == "closest"
    domain = "free" if closest else options.domain
    obstacle = "The free-surface domain was asked for." if domain == "free" else _obstacle(topology)
    if not obstacle:
        limit = np.inf if domain == "sphere" else _MOST_STRETCH
        directions, cells = sphere_lattice(_SPHERE_POINTS)
        try:
            first = _on_sphere(reference, None, directions, limit)
            work = partial(_on_sphere, reference=first, directions=directions, limit=1.5 * limit)
            seats = workers.map("Mapping", work, patches)
        except _UnmappableError:
            obstacle = "Some subjects are too long or too deeply indented to map well to a sphere."
        else:
            reason = "Every subject is one closed piece without handles, and maps well to a sphere."
            return Start(seats, cells, np.zeros(len(directions), int), "sphere", reason)
    if domain == "sphere":
        raise InputError("The sphere domain", obstacle, "Let the domain be chosen automatically.")
    spots, cells = resampled(reference.vertices, reference.triangles, reference.normals, points)
    parts = reference.parts[reference.triangles[spots.triangle, 0]]
    template = Patch.template(
        spots.blend(reference.triangles, reference.values), cells, parts, reference.landmarks
    )
    return Start(
        workers.map(
            "Registering",
            partial(at_closest if closest else on_surface, template=template),
            patches,
        ),
        cells,
        parts,
        "free",
        obstacle,
    )


def _obstacle(topology: Topology) -> str:
    found = [counted(sum(topology.pieces), "separate piece")] * (sum(topology.pieces) > 1)
    found += [counted(topology.rims, "open rim")] * bool(topology.rims)
    found += [counted(topology.handles, "handle")] * bool(topology.handles)
    return f"The subjects share {' and '.join(found)}, which a sphere lacks." if found else ""


class _UnmappableError(Exception):
    """Raised, not returned, so that the first failure spares the other subjects the work."""


def _on_sphere(patch: Patch, reference: Seat | None, directions: Array, limit: float) -> Seat:
    sphere = sphere_map(patch.vertices, patch.triangles, limit)
    if sphere is None:
        raise _UnmappableError
    if reference and reference.sphere is not None:
        keys = patch.cloud.keys()
        alike = reference.patch.samples[nearest(keys, reference.patch.cloud.keys())]
        sphere = sphere @ best_turn(sphere[patch.samples[: len(keys)]].T @ reference.sphere[alike])
    return Seat(patch, closest_spots(sphere, patch.triangles, directions), sphere)


def on_surface(patch: Patch, template: Patch) -> Seat:
    """Register the template. If it folds beyond repair, it is itself the seat."""
    points = bent(template, patch)
    seat = Seat(patch, landed(template, points, patch))
    lattice = Lattice(template.vertices.astype(np.float32), template.triangles)
    rest = lattice.strain.rest_shape(template.values[None].astype(np.float32))
    placement = seated([seat])
    if len(lattice.on_rim):
        # The cohort cannot step back from its rims later: together, its steps sum to zero.
        placement = relaxed(placement, lattice, rest, lattice.on_rim, rings=3, softness=0.3)
    if lattice.strain.folded(placement.values).mean() > _TANGLED:
        placement = untangled(placement, lattice, rest)
    if lattice.strain.folded(placement.values).mean() <= _TANGLED:
        return replace(seat, spots=placement.own_spots()[0])
    return _wrapped(patch, template, points)


def at_closest(patch: Patch, template: Patch) -> Seat:
    """The baseline of thesis 4.3: the closest point to each of the unbent template's."""
    own, theirs = (
        np.column_stack([each.vertices, 10.0 * each.parts]) for each in (patch, template)
    )
    return Seat(patch, closest_spots(own, patch.triangles, theirs))


def _wrapped(patch: Patch, template: Patch, points: Array) -> Seat:
    """A seat on the template, `bent` to these (N, 3) points, which bridges the patch's nooks."""
    cells = template.triangles
    values = described(points, cells)
    if patch.values.shape[1] > values.shape[1]:
        optional = patch.values[KDTree(patch.vertices).query(points)[1], values.shape[1] :]
        values = np.hstack([values, optional])
    skin = replace(template, values=values, frame=patch.frame, landmarks=patch.landmarks)
    return Seat(skin, Spots.at_vertices(cells, np.arange(len(points))), wrapped=True)

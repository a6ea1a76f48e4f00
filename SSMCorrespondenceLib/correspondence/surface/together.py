"""A cohort of up to a hundred surfaces, brought into correspondence all at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.measures import unit
from ...geometry.remesh import resampled
from ...geometry.walker import BarycentricPoints
from ...model import Member
from ...options import SURFACE_POINTS, Options
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.shared_topology import Topology
from ...runtime.workers import Workers
from ...shapes import Array
from ...shapes.channels import DIRECTION, POSITION
from ..atlas import Atlas
from ..terms import Alignment
from .joining import Frozen
from .posing import pose_cohort
from .preparation import Prepared
from .resampling import Layout, finished
from .sliding import SurfacePoints
from .start import Start, place_points, start_cohort
from .surfaces import COARSE, FINE, mean_values, slide_together

# Fewer landmarks than this cannot follow thin parts, and more add time but no correspondence.
# The model's points are then placed among them.
_WORKING_POINTS = (1024, 4096)


@dataclass(frozen=True, eq=False)
class Together:
    """The members, in order; what a newcomer needs to join them; and the model's record."""

    members: tuple[Member, ...]
    frozen: Frozen
    record: dict[str, Any]


def together(
    subjects: Sequence[Prepared],
    topology: Topology,
    options: Options,
    workers: Workers,
    master: int | None,
) -> Together:
    points = options.points or SURFACE_POINTS
    working = int(np.clip(points, *_WORKING_POINTS))
    oriented, number, side = pose_cohort(subjects, options, workers)
    reference = subjects[number].feature_mesh.moved(oriented.poses[number])
    feature_meshes = [
        each.feature_mesh.moved(pose).with_pieces_as_parts(reference)
        for each, pose in zip(subjects, oriented.poses, strict=True)
    ]
    start = start_cohort(
        feature_meshes, feature_meshes[number], topology, options, working, workers
    )
    placement, atlas, convergence = _optimised(start, working, options, workers, master)
    misfits = _misfits(placement.values)
    structures = reference.parts[np.unique(feature_meshes[number].parts, return_index=True)[1]]
    layout = _layout(atlas, points, structures)
    subjects = [
        each.posed(choice.doubting(*[_MISFIT] * (at in misfits)))
        for at, (each, choice) in enumerate(zip(subjects, oriented.choices, strict=True))
    ]
    initials = [
        replace(initial, locations=locations)
        for initial, locations in zip(start.initials, placement.own_locations(), strict=True)
    ]
    members = workers.map(
        "Finishing",
        partial(finished, layout=layout, options=options),
        list(zip(subjects, initials, strict=True)),
    )
    record = {"domain": start.domain, "reason": start.reason, "convergence": convergence}
    return Together(tuple(members), Frozen(layout, topology, oriented.prior, side), record)


_MISFIT = "It matches the others poorly in every pose that was tried; check its shape and side."


def _optimised(
    start: Start, working: int, options: Options, workers: Workers, master: int | None
) -> tuple[SurfacePoints, Atlas, dict[str, list[float]]]:
    convergence: dict[str, list[float]] = {"cost": [], "level": []}
    total = len(COARSE) + len(FINE)

    def watch(first: int, number: int, cost: float) -> None:
        if first + number not in convergence["level"]:
            workers.progress("Optimising", first + number, total)
        convergence["cost"].append(cost)
        convergence["level"].append(first + number)

    workers.progress("Optimising", 0, total)
    guides = _guides([initial.feature_mesh for initial in start.initials])
    cells, parts = start.cells, start.parts
    placement = slide_together(
        place_points(start.initials), cells, COARSE, options, guides, master, partial(watch, 0)
    )
    if start.domain == "sphere":
        # Landmarks that are even on the sphere are not even on the shape, which is known only now.
        locations, even_cells = _spread_over(mean_values(placement), cells, working)
        placement, cells = placement.carried(cells, locations), even_cells
        parts = np.zeros(len(locations.triangle), int)
    placement = slide_together(
        placement, cells, FINE, options, guides, master, partial(watch, len(COARSE))
    )
    workers.progress("Optimising", total, total)
    return placement, Atlas.of(placement.values, cells, parts, options, guides), convergence


def _spread_over(mean: Array, cells: Array, count: int) -> tuple[BarycentricPoints, Array]:
    values = mean.astype(float)
    return resampled(values[:, POSITION].copy(), cells, unit(values[:, DIRECTION]), count)


def _layout(atlas: Atlas, points: int, structures: Array) -> Layout:
    if points == len(atlas.mean):
        return Layout(atlas, atlas.cells, None, structures)
    locations, cells = _spread_over(atlas.mean, atlas.cells, points)
    if len(locations.triangle) > points:
        cause = f"{points} points cannot form a surface with this cohort's pieces and holes."
        raise InputError("points", cause, f"Ask for at least {4 * len(locations.triangle)}.")
    return Layout(atlas, cells, locations, structures)


def _guides(feature_meshes: Sequence[FeatureMesh]) -> Array | None:
    """(S, K, 3) landmarks, NaN for subjects without; None unless two subjects have them."""
    given = [each.landmarks for each in feature_meshes if each.landmarks is not None]
    if len(given) < 2:
        return None
    return np.array(
        [given[0] * np.nan if each.landmarks is None else each.landmarks for each in feature_meshes]
    )


def _misfits(values: Array) -> list[int]:
    """The subjects whose normals differ far more than usual from the cohort's."""
    normals = Alignment(values)(values)[..., DIRECTION]
    # Normals within about six degrees of the usual ones agree, however uniform the cohort.
    logs = np.log(((normals - np.median(normals, 0)) ** 2).sum(2).mean(1) + 0.1**2)
    middle = np.median(logs)
    margin = max(np.log(3), 4 * np.median(np.abs(logs - middle)))
    return np.flatnonzero(logs > middle + margin).tolist()

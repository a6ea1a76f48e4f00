"""Keeps each opening of the points' mesh on the same opening of every subject."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.closest import closest_points
from ...geometry.connectivity import boundary_sides
from ...geometry.measures import lengths
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.openings import match_openings, opening_vertices, places_of
from ...shapes import Array, Surface
from ...shapes.channels import POSITION
from ..cost import Constraint
from ..terms import Alignment, Term
from . import tuning


def opening_constraints(
    meshes: Sequence[FeatureMesh], points: Array, cells: Array
) -> list[Constraint]:
    """Hold the centres of the openings among (S, N, 3) `points` on those of the posed `meshes`.

    Holding each point near the boundary is not enough. All those round a small hole could gather on
    one side of it, and leave it under a triangle.
    """
    if not (loops := opening_vertices(cells)):
        return []
    centres = np.full((len(meshes), len(loops), 3), np.nan)
    for found, mesh, own in zip(centres, meshes, points, strict=True):
        places = places_of(mesh.openings)
        for loop, number in match_openings(places_of([own[each] for each in loops]), places):
            found[loop] = places[number, :3]
    # A long rim leaves its points free to slide along it, as the anatomy needs.
    weights = [tuning.OPENING_WEIGHT / (len(meshes) * len(each) ** 2) for each in loops]

    def constraint(alignment: Alignment) -> Term:
        goals = alignment.uncentred(centres).swapaxes(0, 1)

        def term(values: Array, gradient: Array) -> float:
            total = 0.0
            for loop, goal, weight in zip(loops, goals, weights, strict=True):
                offsets = np.nan_to_num(values[:, loop, POSITION].mean(1) - goal)
                gradient[:, loop, POSITION] += 2 * weight / len(loop) * offsets[:, None]
                total += weight * float((offsets**2).sum())
            return total

        return term

    return [constraint]


def closest_on_boundary(surface: Surface, points: Array) -> tuple[Array, Array]:
    """The places on a surface's boundary nearest to (K, 3) `points`, and the (K,) distances."""
    starts, ends = boundary_sides(surface.triangles) if len(points) else ((), ())
    if not len(starts):
        return points, np.full(len(points), np.inf)
    feet = closest_points(surface.vertices, np.column_stack([starts, ends, ends]), points)
    return feet, lengths(feet - points)


def opening_miss(surface: Surface, points: Array, cells: Array) -> float:
    """Mean mm from the worst opening of a mesh to the `surface`'s boundary, if it has one."""
    loops = opening_vertices(cells)
    gaps, rim = np.zeros(len(points)), np.concatenate([np.empty(0, np.intp), *loops])
    gaps[rim] = closest_on_boundary(surface, points[rim])[1]
    return float(max(filter(np.isfinite, (gaps[each].mean() for each in loops)), default=0))

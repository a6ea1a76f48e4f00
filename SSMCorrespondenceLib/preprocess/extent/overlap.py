"""Two parts of a structure laid on each other by what they share, wherever each was cut."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.measures import lengths, unit
from ...geometry.sampling import farthest_points, nearest
from ...geometry.similarity import MIRROR, Similarity, angle_between, rms_radius, unmirrored
from ...options import Options
from ...shapes import Array
from ..pose.partial_search import DIRECTION_WEIGHT, find_candidate_poses
from . import tuning
from .cuts import Cut
from .mesh import Mesh


@dataclass(frozen=True, eq=False)
class Part:
    """Samples of a surface without its cut faces, so ordered that any first few are well spread.

    `points` and unit normal `directions` are (K, 3), and `at_cut` (K,) marks those beside a cut.
    `thickness` is the whole's volume over its area.
    """

    points: Array
    directions: Array
    at_cut: Array
    area: float
    thickness: float

    @classmethod
    def of(cls, mesh: Mesh, cuts: Sequence[Cut], thickness: float) -> Part:
        """Of what the `cuts` leave."""
        spacing = float(np.sqrt(mesh.areas.sum() / tuning.SAMPLES))
        gone, near = np.zeros((2, len(mesh.vertices)), bool)
        for cut in cuts:
            gone |= cut.face(mesh)
            near |= cut.shifted(-tuning.EDGE_SPACINGS * spacing).face(mesh)
        kept = np.flatnonzero(~gone | gone.all())
        chosen = kept[farthest_points(mesh.vertices[kept], tuning.SAMPLES)]
        area = float(mesh.areas[kept].sum())
        return cls(mesh.vertices[chosen], mesh.normals[chosen], near[chosen], area, thickness)

    @cached_property
    def radius(self) -> float:
        return float(rms_radius(self.points))

    def moved(self, pose: Similarity) -> Part:
        area, thickness = self.area * pose.scale**2, self.thickness * pose.scale
        points, directions = pose(self.points), self.directions @ pose.rotation
        return Part(points, directions, self.at_cut, area, thickness)


class _Matches(NamedTuple):
    """K pairs: the moving (K, 3) `points`, and the (K,) `gaps` along the (K, 3) `normals`.

    Lengths are in radii of the template. Pairs that reach past a cut are not `shared` (K,), and
    have no `weights` (K,).
    """

    points: Array
    normals: Array
    gaps: Array
    shared: Array
    weights: Array

    @property
    def misfit(self) -> float:
        """The mean gap where both have a surface, in radii."""
        return float(np.abs(self.gaps[self.shared]).mean()) + tuning.LEAST_GAP


def find_pose(part: Part, template: Part, options: Options) -> Similarity:
    """What lays a part in mm on a `template` at the origin, from any pose and side."""
    ratio, usual = template.thickness / part.thickness, tuning.USUAL_THICKNESS_RATIO
    scale = ratio / float(np.clip(ratio, 1 / usual, usual))
    rivals = []
    for mirrored in (False, True)[: 1 + (options.mirror == "auto")]:
        hint = MIRROR if mirrored else np.eye(3)
        # The search needs the one to lie within the other.
        if part.area * scale**2 < template.area:
            rivals += find_candidate_poses(
                part, template, scale, mirrored, hint, tuning.SEARCH_ROUNDS
            )
        else:
            found = find_candidate_poses(
                template, part, 1 / scale, mirrored, hint, tuning.SEARCH_ROUNDS
            )
            rivals += [each.inverse() for each in found]
    rivals = [refine_pose(part, template, each, tuning.ROUGH_FIT) for each in rivals]
    turns = np.array([angle_between(unmirrored(e.rotation), np.eye(3)) for e in rivals])
    costs = np.array([_cost(part.moved(each), template) for each in rivals])
    favour = tuning.AS_SCANNED_FAVOUR if options.orientation == "auto" else 1e6
    costs[turns < tuning.AS_SCANNED_DEGREES] /= favour
    return refine_pose(part, template, rivals[int(costs.argmin())])


def refine_pose(
    part: Part, template: Part, pose: Similarity, effort: tuple[int, int] = tuning.FINE_FIT
) -> Similarity:
    """Point-to-plane ICP with scaling. Unlike matching points, it has no pull along a shaft."""
    count, rounds = effort
    for _ in range(rounds):
        found = _match(part.moved(pose), template, count)
        points, normals = found.points, found.normals
        design = np.column_stack([np.cross(points, normals), normals, (points * normals).sum(1)])
        step = _solve(design, found.gaps, found.weights)
        turn = Rotation.from_rotvec(step[:3]).as_matrix().T
        pose = pose.then(Similarity(turn, float(np.exp(step[6])), template.radius * step[3:6]))
    return pose


def stretched_misfit(part: Part, template: Part, pins: Sequence[tuple[Cut, float]] = ()) -> float:
    """The misfit of a posed part after an affine map.

    Each of the `pins` is an end of the template, and how far beyond it the part ends. The map must
    bring those ends together.
    """
    places = np.array([cut.shifted(excess).centre for cut, excess in pins]).reshape(-1, 3)
    facing = np.array([cut.normal for cut, _ in pins]).reshape(-1, 3)
    goals = np.array([cut.centre @ cut.normal for cut, _ in pins])
    count, rounds = tuning.FINE_FIT
    for _ in range(rounds):
        found = _match(part, template, count)
        points, normals = (
            np.vstack([found.points, places / template.radius]),
            np.vstack([found.normals, facing]),
        )
        products = (points[:, :, None] * normals[:, None]).reshape(-1, 9)
        gaps = np.append(found.gaps, (goals - (places * facing).sum(1)) / template.radius)
        weights = np.append(found.weights, np.full(len(pins), tuning.PIN_WEIGHT))
        step = _solve(np.hstack([products, normals]), gaps, weights)
        linear, shift = np.eye(3) + step[:9].reshape(3, 3), template.radius * step[9:]
        directions = unit(part.directions @ np.linalg.pinv(linear).T)
        part = replace(part, points=part.points @ linear + shift, directions=directions)
        places = places @ linear + shift
    return _match(part, template, count).misfit


def mean_part(template: Part, parts: Sequence[Part]) -> Part:
    """The template, moved along its normals to the mean of the posed `parts` that reach there."""
    gaps, counts = np.zeros((2, len(template.points)))
    directions = template.directions * 1e-6
    for part in parts:
        found = nearest(_keys(template, template.radius), _keys(part, template.radius))
        shared = ~part.at_cut[found] | template.at_cut
        gaps += shared * ((part.points[found] - template.points) * template.directions).sum(1)
        directions, counts = directions + shared[:, None] * part.directions[found], counts + shared
    points = template.points + (gaps / np.maximum(counts, 1))[:, None] * template.directions
    return replace(template, points=points, directions=unit(directions))


def _keys(part: Part, radius: float) -> Array:
    return np.hstack([part.points / radius, DIRECTION_WEIGHT * part.directions])


def _match(part: Part, template: Part, count: int) -> _Matches:
    """The nearest neighbours of the first `count` samples of each among those of the other."""
    own, theirs = _keys(part, template.radius), _keys(template, template.radius)
    ahead, back = (
        nearest(own[:count], theirs[: 3 * count]),
        nearest(theirs[:count], own[: 3 * count]),
    )
    first, second = np.append(np.arange(len(ahead)), back), np.append(ahead, np.arange(len(back)))
    shared = ~part.at_cut[first] & ~template.at_cut[second]
    shared |= not shared.any()
    normals = unit(part.directions[first] + template.directions[second])
    offsets = theirs[second] - own[first]
    gaps, distances = (offsets[:, :3] * normals).sum(1), lengths(offsets)
    # Geman and McClure's weights ignore what only one of the shapes has.
    usual = tuning.OUTLIER_GAPS * np.median(distances[shared]) + tuning.LEAST_GAP
    weights = shared * (1 + (distances / usual) ** 2) ** -2
    return _Matches(own[first, :3], normals, gaps, shared, weights / weights.sum())


def _cost(part: Part, template: Part) -> float:
    """A pose's misfit, raised if it leaves little in common: any two shafts fit end to end."""
    found = _match(part, template, 2 * tuning.ROUGH_FIT[0])
    overlap = max(each.mean() for each in np.array_split(found.shared, 2))
    return found.misfit / float(overlap)


def _solve(design: Array, gaps: Array, weights: Array) -> Array:
    weighted = design.T * weights
    system = weighted @ design + tuning.DAMPING * np.eye(design.shape[1])
    return np.linalg.solve(system, weighted @ gaps)

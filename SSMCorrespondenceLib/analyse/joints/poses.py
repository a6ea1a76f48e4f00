"""Each structure's rotation and shift against a reference structure, from the mean pose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...errors import InputError
from ...geometry.similarity import Similarity
from ...model import Member, ShapeModel
from ...model.grouping import Grouping
from ...model.procrustes import procrustes
from ...model.regrouping import KEEP_APART, WELDED
from ...shapes import Array
from .variance import is_joint

# The share of a structure's points that face its neighbour, and the fewest. Averaging over them
# evens out the error of single points.
_FACING_SHARE, _FEWEST_FACING = 0.05, 3
# Degrees and mm are rounded to so many decimals, so that rounding error is never tested as a pose.
_DECIMALS = 8


class PoseVariable(NamedTuple):
    """One column of poses, and its (S,) values. `axis` is "x", "y", "z", or "" for the total."""

    structure: str
    motion: str
    axis: str
    unit: str
    values: Array

    @property
    def name(self) -> str:
        """Its heading in a table, such as talus_rotation_x_degrees."""
        words = [*self.structure.split(), self.motion, *self.axis, self.unit]
        return "_".join(words)


@dataclass(frozen=True, eq=False)
class Poses:
    """How K `structures` lie against the `reference` one, in each of S `subjects`.

    Zero is the cohort's mean pose. The axes are the LPS axes of the model's mean, and a mirrored
    subject is reflected first, so that one movement has one sign on both sides of the body.

    Attributes:
        rotations: (S, K, 3) rotation vectors in degrees, by the right-hand rule.
        shifts: (S, K, 3) in the subject's own mm, where the structure faces the reference.
        flat: whether the shapes lie in the plane z = 0.
    """

    subjects: tuple[str, ...]
    reference: str
    structures: tuple[str, ...]
    rotations: Array
    shifts: Array
    flat: bool

    @property
    def variables(self) -> list[PoseVariable]:
        """For each structure, the components and the total of its rotation and of its shift."""
        motions = (
            ("rotation", "degrees", self.rotations, "z" if self.flat else "xyz"),
            ("shift", "mm", self.shifts, "xy" if self.flat else "xyz"),
        )
        found = []
        for at, structure in enumerate(self.structures):
            for motion, unit, vectors, axes in motions:
                columns = {axis: vectors[:, at, "xyz".index(axis)] for axis in axes}
                columns[""] = np.linalg.norm(vectors[:, at], axis=1)
                found += [PoseVariable(structure, motion, a, unit, v) for a, v in columns.items()]
        return found

    @property
    def columns(self) -> dict[str, Array]:
        """(S,) values by the headings of poses.csv."""
        return {each.name: each.values for each in self.variables}


def relative_poses(model: ShapeModel, subjects: Sequence[Member] | None = None) -> Poses:
    """The poses of the model's members, or of `subjects` that were fitted to it.

    The reference is the structure that the model is aligned on, or else the first.
    """
    if model.cells.welded:
        raise InputError("The model", WELDED, KEEP_APART)
    if not is_joint(model):
        cause = "It does not have several structures whose poses could be compared."
        remedy = "Build it with --separate, or from a table with a file for each structure."
        raise InputError("The model", cause, remedy)
    names, grouping = model.cells.names, Grouping.of(model.cells.structures)
    first = _reference(model)
    base, numbers = grouping.anchor_numbers[first], grouping.anchor_numbers
    others = [own for at, own in enumerate(numbers) if at != first]

    def on_reference(member: Member, target: Array) -> Array:
        points, mirrored = member.points, member.mirrored
        return Similarity.between(points[base], target[base], scaling=False, mirrored=mirrored)(
            points
        )

    members = [model.members[at] for at in model.counted]
    neutral = _mean_pose(np.array([on_reference(each, model.mean) for each in members]), grouping)
    cohort = np.array([on_reference(each, neutral) for each in members])
    subjects = model.members if subjects is None else subjects
    shapes = np.reshape([on_reference(each, neutral) for each in subjects], (-1, *neutral.shape))
    # Where size is removed, a larger subject is expected to have a wider gap at the joint.
    sizes = grouping.size(shapes) / grouping.size(cohort).mean()
    sizes = sizes if model.alignment == "similarity" else np.ones(len(shapes))
    rotations, shifts = np.zeros((2, len(shapes), len(others), 3))
    for at, own in enumerate(others):
        for row, shape in enumerate(shapes):
            turn = Similarity.between(neutral[own], shape[own]).rotation
            rotations[row, at] = Rotation.from_matrix(turn.T).as_rotvec(degrees=True)
        # The gap at the joint, unlike that between centroids, ignores the lengths of the shafts.
        near, facing = _facing_points(neutral, own, base)
        usual, gaps = ((e[:, near] - e[:, facing]).mean(1) for e in (cohort, shapes))
        shifts[:, at] = gaps - sizes[:, None] * usual.mean(0)
    return Poses(
        tuple(each.name for each in subjects),
        names[first],
        names[:first] + names[first + 1 :],
        rotations.round(_DECIMALS) + 0.0,
        shifts.round(_DECIMALS) + 0.0,
        not model.mean[:, 2].any(),
    )


def _reference(model: ShapeModel) -> int:
    """The first structure that holds any anchors."""
    structures = model.cells.structures
    return int(structures[model.grouping.anchors].min()) if model.grouping else 0


def _mean_pose(shapes: Array, grouping: Grouping) -> Array:
    """(N, 3) each structure's mean shape, at its average place among the (S, N, 3) `shapes`."""
    mean = np.empty(shapes.shape[1:])
    for own in grouping.anchor_numbers:
        mean[own] = procrustes(shapes[:, own], scaling=False).mean(0)
    return mean


def _facing_points(shape: Array, own: Array, base: Array) -> tuple[Array, Array]:
    """Those of the points `own` that lie nearest to the points `base`, and the nearest to each."""
    distances, nearest = KDTree(shape[base]).query(shape[own])
    chosen = np.argsort(distances, kind="stable")
    chosen = chosen[: max(_FEWEST_FACING, round(_FACING_SHARE * len(own)))]
    return own[chosen], base[nearest[chosen]]

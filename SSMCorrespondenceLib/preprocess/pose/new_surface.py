"""The pose and side of one more surface, on a cohort that stays as it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.measures import lengths, vertex_areas
from ...geometry.similarity import Similarity
from ...shapes import Array, Surface
from ..surface.feature_mesh import FeatureMesh
from .choice import Choice, RivalPoses, Stated
from .prior import MOST_SHARPNESS, PosePrior
from .rigid_search import Cloud
from .surfaces import Search

# With this margin from shape alone, no member could change the choice.
_PLAIN = 5.0
_MEMBERS_TRIED = 3
# A member that leaves under this share of the mean's mismatch is the same anatomy. Among kidneys,
# a subject's own member leaves at most 0.4, and any other at least 0.8.
_SAME = 0.55


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Members as (S, N, 3) `shapes` on the mean, with its `triangles` and (N,) `parts`."""

    shapes: Array
    triangles: Array
    parts: Array
    moments: Array

    @classmethod
    def of(cls, shapes: Array, triangles: Array, parts: Array) -> Exemplars:
        moments = np.array([_moments(each, triangles) for each in shapes])
        return cls(shapes.astype(np.float32), triangles, parts, moments)

    def like(self, subject: FeatureMesh) -> list[Cloud]:
        """The few whose proportions are nearest to the subject's."""
        gaps = lengths(self.moments - _moments(subject.vertices, subject.triangles))
        clouds = []
        for shape in self.shapes[np.argsort(gaps)[:_MEMBERS_TRIED]]:
            feature_mesh = FeatureMesh.of(Surface(shape, self.triangles), [0] * len(shape))
            clouds.append(replace(feature_mesh, parts=self.parts).cloud)
        return clouds


def pose_newcomer(
    subject: FeatureMesh,
    mean: Cloud,
    members: Exemplars | None,
    prior: PosePrior,
    stated: Stated,
    may_mirror: bool,
) -> tuple[Similarity, Choice]:
    """Lay a subject on the `mean`, in whose frame the `members` lie and the `prior` holds.

    A second scan of a member matches that member's own oddities, which settle what the mean cannot.
    """
    reflections, usual = prior.reflections(stated.mirrored) if may_mirror else (False,), np.eye(3)
    prior, found = prior.for_newcomers(), Search(subject.cloud, mean, reflections, usual).run()
    rival_poses = RivalPoses(found.rotations, found.mismatches, stated)
    if (
        members
        and rival_poses.choose(replace(prior, shares=PosePrior().shares), usual).margin < _PLAIN
    ):
        for member in members.like(subject):
            own = Search(
                subject.cloud, replace(member, landmarks=mean.landmarks), reflections, usual
            ).run()
            if own.mismatches.min() < _SAME * found.mismatches.min():
                found, prior = own, replace(prior, sharpness=MOST_SHARPNESS, floor=0.0)
                break
    choice = RivalPoses(found.rotations, found.mismatches, stated).choose(prior, usual)
    return found.pose(choice.number), choice


def _moments(vertices: Array, triangles: Array) -> Array:
    """(6,) a surface's spread and skew along its own axes, whatever its pose, size and side."""
    areas = vertex_areas(vertices, triangles)
    variances, axes = np.linalg.eigh(np.cov(vertices.T, aweights=areas, ddof=0))
    along = (vertices - np.average(vertices, 0, areas)) @ axes / np.sqrt(variances.sum())
    skews = np.average(along * (along**2).sum(1, keepdims=True), 0, areas)
    return np.concatenate([np.sqrt(np.abs(variances) / variances.sum()), np.abs(skews) / 3])

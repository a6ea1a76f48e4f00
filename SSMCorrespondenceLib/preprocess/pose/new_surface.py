"""The pose and side of a new subject's surface, relative to an existing model."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.measures import lengths, vertex_areas
from ...geometry.similarity import Similarity
from ...shapes import Array, Surface
from ..surface.feature_mesh import FeatureMesh
from . import tuning
from .choice import Choice, RivalPoses, Stated
from .prior import PosePrior
from .rigid_search import Cloud
from .surfaces import Search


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
        """The few members whose proportions are nearest to the subject's."""
        gaps = lengths(self.moments - _moments(subject.vertices, subject.triangles))
        clouds = []
        for shape in self.shapes[np.argsort(gaps)[: tuning.MEMBERS_TRIED]]:
            feature_mesh = FeatureMesh.of(Surface(shape, self.triangles), [0] * len(shape))
            clouds.append(replace(feature_mesh, parts=self.parts).cloud)
        return clouds


def pose_new_subject(
    subject: FeatureMesh,
    mean: Cloud,
    members: Exemplars | None,
    prior: PosePrior,
    stated: Stated,
    may_mirror: bool,
) -> tuple[Similarity, Choice]:
    """Align a new subject with the `mean`, in whose frame the `members` and the `prior` are given.

    If the mean leaves the pose unclear, similar members are tried too. A second scan of a member
    matches that member's individual features, which settles the pose.
    """
    reflections, usual = prior.reflections(stated.mirrored) if may_mirror else (False,), np.eye(3)
    if prior.mirrored_share:
        # The floor guards against chance asymmetry, and one that tells left from right is real.
        prior = replace(prior, floor=0.0)
    prior, found = prior.for_new_subjects(), Search(subject.cloud, mean, reflections, usual).run()
    rivals = RivalPoses(found.rotations, found.mismatches, stated)
    by_shape = replace(prior, shares=PosePrior().shares)
    if members and rivals.choose(by_shape, usual).margin < tuning.NEW_SUBJECT_CLEAR_MARGIN:
        for member in members.like(subject):
            own = Search(
                subject.cloud, replace(member, landmarks=mean.landmarks), reflections, usual
            ).run()
            if own.mismatches.min() < tuning.SAME_ANATOMY_RATIO * found.mismatches.min():
                found, prior = own, replace(prior, sharpness=tuning.MAX_SHARPNESS, floor=0.0)
                rivals = RivalPoses(found.rotations, found.mismatches, stated)
                break
    choice = rivals.choose(prior, usual)
    return found.pose(choice.number), choice


def _moments(vertices: Array, triangles: Array) -> Array:
    """(6,) a surface's spread and skew along its own axes, whatever its pose, size and side."""
    areas = vertex_areas(vertices, triangles)
    variances, axes = np.linalg.eigh(np.cov(vertices.T, aweights=areas, ddof=0))
    along = (vertices - np.average(vertices, 0, areas)) @ axes / np.sqrt(variances.sum())
    skews = np.average(along * (along**2).sum(1, keepdims=True), 0, areas)
    return np.concatenate(
        [np.sqrt(np.abs(variances) / variances.sum()), np.abs(skews) / tuning.SKEW_DIVISOR]
    )

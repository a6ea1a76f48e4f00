"""One pose and side for every surface, decided with the whole cohort in view."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...geometry.measures import area_vectors, lengths, unit
from ...geometry.similarity import MIRROR, Similarity, angle_between, is_mirroring
from ...shapes import Array, Surface
from . import tuning
from .choice import SIDE_IN_DOUBT, Choice, RivalPoses, Stated, estimate_prior, spread_doubt
from .deformation import register_template, score_poses
from .prior import PosePrior, hinted_rotations
from .rigid_search import Candidates, Cloud, search_poses
from .surface_sides import Sidedness

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Runs a function on each of some tasks, perhaps in parallel."""


def most_typical(surfaces: Sequence[Surface], eligible: Sequence[bool]) -> int:
    """The eligible subject whose proportions are closest to all others', smooth ones preferred."""
    proportions, roughness = map(np.array, zip(*map(_proportions, surfaces), strict=True))
    distances = lengths(proportions[:, None] - proportions).mean(1)
    return int(np.where(eligible, distances + tuning.ROUGHNESS_WEIGHT * roughness, np.inf).argmin())


def _proportions(surface: Surface) -> tuple[Array, float]:
    """The spreads of points and of normals along their own axes, and the log area at unit size."""
    vectors = area_vectors(surface.vertices, surface.triangles)
    areas = lengths(vectors)
    points, normals = (
        np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(each.T, aweights=areas, ddof=0))))
        for each in (surface.vertices[surface.triangles].mean(1), unit(vectors))
    )
    size = np.linalg.norm(points)
    return np.concatenate([points / size, normals]), float(np.log(areas.sum() / size**2))


@dataclass(frozen=True, eq=False)
class Search:
    """The search for the poses of a `subject` on a `template`.

    `usual` (3, 3) is the rotation that takes a subject in the usual pose onto the template.
    """

    subject: Cloud
    template: Cloud
    reflections: tuple[bool, ...]
    usual: Array

    def run(self) -> Candidates:
        found = search_poses(
            self.subject, self.template, self.reflections, hinted_rotations() @ self.usual
        )
        return score_poses(found, self.subject, self.template)


@dataclass(frozen=True, eq=False)
class Orientation:
    """Each subject's pose and how it was chosen, in a frame in which the `prior` holds."""

    poses: list[Similarity]
    choices: list[Choice]
    prior: PosePrior

    def mirror_image(self) -> Orientation:
        poses = [pose.then(Similarity(MIRROR, 1.0, np.zeros(3))) for pose in self.poses]
        share = self.prior.mirrored_share
        prior = replace(self.prior, mirrored_share=share and 1 - share)
        return Orientation(poses, self.choices, prior)


def orient(
    clouds: Sequence[Cloud], reference: int, stated: Sequence[Stated], may_mirror: bool, run: Map
) -> Orientation:
    """Align each subject with the `reference`, then with the mean of the others until none changes.

    The sides that were `stated` are relative to that stated for the reference.
    """
    prior = PosePrior(mirrored_share=0.5 * may_mirror)
    reflections = prior.reflections(None)
    found = run(
        Search.run, [Search(each, clouds[reference], reflections, np.eye(3)) for each in clouds]
    )
    # The reference fits itself perfectly, which is no evidence.
    typical = np.median([e.mismatches.min() for n, e in enumerate(found) if n != reference])
    found = [
        replace(
            each, mismatches=np.maximum(each.mismatches, typical * tuning.MIN_REFERENCE_MISMATCH)
        )
        for each in found
    ]
    if swapped := may_mirror and _reference_is_mislabelled(found, stated):
        stated = [e if e.mirrored is None else replace(e, mirrored=not e.mirrored) for e in stated]
    first = _Round(clouds, stated, clouds[reference], found, prior, np.eye(3), reference).decide()
    latest, doubts = first.search_again(run, tuning.CLEAR_MARGIN), {}
    if may_mirror:
        sides = latest.sidedness()
        if sides.worth_a_second_look:
            latest = latest.search_again(run, tuning.CLEAR_MARGIN)
            sides = latest.sidedness()
        latest, doubts = latest.with_mirrored_share(sides.mirrored_share), sides.doubts
        pairs = zip(latest.earlier, stated, strict=True)
        if not sides.mirrored_share and any(e.mirrored != bool(own.mirrored) for e, own in pairs):
            # That mean includes wrongly mirrored subjects, and would favour wrong rotations.
            latest = first.with_mirrored_share(0.0).search_again(run, tuning.CLEAR_MARGIN)
    for _ in range(tuning.MAX_EXTRA_ROUNDS):
        if latest.settled:
            break
        latest = latest.search_again(run, tuning.SETTLED_MARGIN)
    if may_mirror and _prone_may_hide_sides(latest.prior):
        doubts |= {n: SIDE_IN_DOUBT for n, each in enumerate(stated) if each.mirrored is None}
    choices = [e.doubting(doubts[n]) if n in doubts else e for n, e in enumerate(latest.choices)]
    upright = Similarity(latest.usual.T, 1.0, np.zeros(3))
    poses = [pose.then(upright) for pose in latest.poses]
    result = Orientation(poses, spread_doubt(choices), latest.prior)
    return result.mirror_image() if swapped else result


@dataclass(frozen=True, eq=False)
class _Round:
    """The poses that were `found` on one `template`, and the `choices` among them.

    `usual` is the rotation of a subject in the usual pose, and `earlier` are the poses that made
    the template. `reference` is the subject that is itself the template, if any. The cohort is
    `sided` once it has shown a clear left and right.
    """

    clouds: Sequence[Cloud]
    stated: Sequence[Stated]
    template: Cloud
    found: list[Candidates]
    prior: PosePrior
    usual: Array
    reference: int | None
    choices: Sequence[Choice] = ()
    earlier: Sequence[Similarity] = ()
    sided: bool = False

    @property
    def poses(self) -> list[Similarity]:
        return [e.pose(choice.number) for e, choice in zip(self.found, self.choices, strict=True)]

    @property
    def settled(self) -> bool:
        return all(map(_is_same_pose, self.poses, self.earlier))

    def decide(self) -> _Round:
        pairs = zip(self.found, self.stated, strict=True)
        cohort_rivals = [RivalPoses(each.rotations, each.mismatches, own) for each, own in pairs]
        # The floor guards against chance asymmetry, and one that tells left from right is real.
        ordinary = 0.0 if self.sided else tuning.ORDINARY_SURFACE_MISMATCH
        prior, usual = estimate_prior(cohort_rivals, self.prior, self.usual, ordinary)
        choices = [each.choose(prior, usual) for each in cohort_rivals]
        return replace(self, prior=prior, usual=usual, choices=choices)

    def with_mirrored_share(self, share: float) -> _Round:
        prior = replace(self.prior, mirrored_share=share)
        return replace(self, prior=prior, sided=share > 0).decide()

    def sidedness(self) -> Sidedness:
        return Sidedness.of(self.found, self.stated, self.prior, self.usual)

    def search_again(self, run: Map, margin: float) -> _Round:
        """Search again, on the mean of the others, for each subject below this `margin`."""
        poses, found = self.poses, list(self.found)
        again = [n for n, e in enumerate(self.choices) if e.margin < margin or n == self.reference]
        if not again:
            return replace(self, earlier=poses)
        tasks = [(*pair, self.template) for pair in zip(self.clouds, poses, strict=True)]
        template, means = _means(run(_register, tasks))
        reflections = [self.prior.reflections(each.mirrored) for each in self.stated]
        searches = [Search(self.clouds[n], means[n], reflections[n], self.usual) for n in again]
        for number, each in zip(again, run(Search.run, searches), strict=True):
            found[number] = each
        return replace(self, template=template, found=found, reference=None, earlier=poses).decide()


def _reference_is_mislabelled(found: Sequence[Candidates], stated: Sequence[Stated]) -> bool:
    """Whether most subjects with a stated side clearly fit the reference as the other one."""
    gains = []
    for each, own in zip(found, stated, strict=True):
        if own.mirrored is not None:
            agrees = is_mirroring(each.rotations) == own.mirrored
            gains.append(np.log(each.mismatches[agrees].min() / each.mismatches[~agrees].min()))
    return len(gains) >= tuning.MIN_STATED_SIDES and bool(
        np.median(gains) > tuning.MISMATCH_SCATTER
    )


def _prone_may_hide_sides(prior: PosePrior) -> bool:
    """Whether no sides were found, but some subjects were taken for prone.

    A prone right kidney is much like a supine left one. Each mistake of that kind makes the mean
    more symmetric, until it shows no sides at all.
    """
    return not prior.mirrored_share and prior.shares[1] > tuning.NOTABLE_PRONE_SHARE


def _is_same_pose(first: Similarity, second: Similarity) -> bool:
    return first.mirrored == second.mirrored and bool(
        angle_between(first.rotation, second.rotation) < tuning.SETTLED_DEGREES
    )


def _register(task: tuple[Cloud, Similarity, Cloud]) -> Cloud:
    return register_template(*task)


def _means(shapes: Sequence[Cloud]) -> tuple[Cloud, list[Cloud]]:
    """The mean of corresponding clouds, and for each the mean of the others."""
    points, normals = (
        np.array([getattr(e, name) for e in shapes]) for name in ("points", "normals")
    )
    marks = [each.landmarks for each in shapes if each.landmarks is not None]
    landmarks, parts = np.mean(marks, 0) if marks else None, shapes[0].parts
    others = zip(points.sum(0) - points, normals.sum(0) - normals, strict=True)
    return Cloud(points.mean(0), unit(normals.sum(0)), parts, landmarks), [
        Cloud(sums / (len(shapes) - 1), unit(facing), parts, landmarks) for sums, facing in others
    ]

"""One pose and side for every surface, decided with the whole cohort in view."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from ..geometry.measures import area_vectors, lengths, unit
from ..geometry.similarity import MIRROR, Similarity, angle_between, is_mirroring
from ..shapes import Array, Surface
from .deformation import judged, registered
from .pose import Candidates, Cloud, search_poses
from .pose_choice import SIDE_IN_DOUBT, Ballot, Choice, Stated, prior_of, with_shared_doubt
from .pose_prior import LEAST_SHARPNESS, SCATTER, PosePrior, hinted_turns

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Runs a function on each of some tasks, perhaps side by side."""

_MOST_ROUNDS = 5
# A subject with this margin is not posed again when the mean changes.
_SETTLED = 3.0
# Evidence for a subject's side: the medians from which a sharper mean is worth a second look, from
# which a structure may have sides, and from which it has; and what settles it in nearly all.
_HINT_OF_SIDES, _FAINTLY_SIDED, _SIDED, _PLAINLY_SIDED = 1.5, 2.5, 3.0, 6.0


def most_typical(surfaces: Sequence[Surface], eligible: Sequence[bool]) -> int:
    """The eligible subject whose proportions are closest to all others', smooth ones preferred."""
    proportions, roughness = map(np.array, zip(*map(_proportions, surfaces), strict=True))
    distances = lengths(proportions[:, None] - proportions).mean(1)
    return int(np.where(eligible, distances + 0.5 * roughness, np.inf).argmin())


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
    """Lays a `subject` on a `template`, on which the usual subject has the (3, 3) turn `usual`."""

    subject: Cloud
    template: Cloud
    hands: tuple[bool, ...]
    usual: Array

    def run(self) -> Candidates:
        found = search_poses(self.subject, self.template, self.hands, hinted_turns() @ self.usual)
        return judged(found, self.subject, self.template)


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
    """Lay everyone on the `reference`, and then on the mean of the others until nothing changes.

    The sides that were `stated` are relative to that stated for the reference.
    """
    template, usual = clouds[reference], np.eye(3)
    prior = PosePrior(mirrored_share=0.5 * may_mirror)
    found = run(Search.run, [Search(each, template, prior.hands(None), usual) for each in clouds])
    # The reference fits itself perfectly, which is no evidence.
    typical = np.median([e.mismatches.min() for n, e in enumerate(found) if n != reference])
    found = [replace(each, mismatches=np.maximum(each.mismatches, typical / 2)) for each in found]
    if swapped := may_mirror and _reference_is_mislabelled(found, stated):
        stated = [e if e.mirrored is None else replace(e, mirrored=not e.mirrored) for e in stated]
    earlier: list[Similarity] = []
    unsure: list[int] = []
    sides_are_open = may_mirror
    for round_ in range(_MOST_ROUNDS):
        ballots = [Ballot(e.turns, e.mismatches, own) for e, own in zip(found, stated, strict=True)]
        prior, usual = prior_of(ballots, prior, usual)
        if sides_are_open and round_:
            sides = _Sides.of(ballots, prior, usual)
            sides_are_open = round_ == 1 and sides.worth_a_second_look
            if not sides_are_open:
                prior, unsure = replace(prior, mirrored_share=sides.mirrored_share), sides.unsure
        choices = [each.choose(prior, usual) for each in ballots]
        poses = [each.pose(choice.number) for each, choice in zip(found, choices, strict=True)]
        unchanged = bool(earlier) and all(map(_alike, poses, earlier))
        if round_ == _MOST_ROUNDS - 1 or (unchanged and not sides_are_open):
            break
        shapes = run(_registered, [(*pair, template) for pair in zip(clouds, poses, strict=True)])
        template, means_of_others = _means(shapes)
        again = [
            n for n, e in enumerate(choices) if sides_are_open or not round_ or e.margin < _SETTLED
        ]
        hands = [prior.hands(each.mirrored) for each in stated]
        searches = [Search(clouds[n], means_of_others[n], hands[n], usual) for n in again]
        for number, each in zip(again, run(Search.run, searches), strict=True):
            found[number] = each
        earlier = poses
    for number in unsure:
        choices[number] = choices[number].doubting(SIDE_IN_DOUBT)
    upright = Similarity(usual.T, 1.0, np.zeros(3))
    result = Orientation([pose.then(upright) for pose in poses], with_shared_doubt(choices), prior)
    return result.mirror_image() if swapped else result


@dataclass(frozen=True, eq=False)
class _Sides:
    """What shape says of sides, on a mean in which all subjects were laid as one side.

    A symmetric structure always fits a little better one way, and mirroring by that would fold
    real variation away. True sides leave few subjects between them.

    `leanings` (S,) are the evidence that each subject is mirrored, and `stated` (S,) is 1 if the
    user said so, -1 if the user said not, and otherwise 0.
    """

    leanings: Array
    stated: Array

    @classmethod
    def of(cls, ballots: Sequence[Ballot], prior: PosePrior, usual: Array) -> _Sides:
        plain, leanings = replace(prior, sharpness=LEAST_SHARPNESS), []
        for each in ballots:
            evidence = plain.evidence(each.turns @ usual.T, each.mismatches)
            mirrored = is_mirroring(each.turns)
            leanings.append(evidence[mirrored].max() - evidence[~mirrored].max())
        signs = {True: 1, False: -1, None: 0}
        return cls(np.array(leanings), np.array([signs[e.stated.mirrored] for e in ballots]))

    def _quantile(self, share: float) -> float:
        own = np.where(self.stated, self.stated * self.leanings, np.abs(self.leanings))
        return float(np.quantile(own, share))

    @property
    def _distinct(self) -> bool:
        low, middle = self._quantile(0.16), self._quantile(0.5)
        return middle > _SIDED and low > min(middle / 3, _PLAINLY_SIDED)

    @property
    def worth_a_second_look(self) -> bool:
        return not self._distinct and self._quantile(0.5) > _HINT_OF_SIDES

    @property
    def mirrored_share(self) -> float:
        share = 0.5
        for _ in range(10):
            chances = np.where(self.stated, self.stated > 0, expit(self.leanings + logit(share)))
            share = (chances.sum() + 0.2) / (len(chances) + 0.4)
        return float(share) if self._distinct else 0.0

    @property
    def unsure(self) -> list[int]:
        """Those who lean far to the rarer side, where that is too weak a reason to mirror them."""
        if self._distinct or self._quantile(0.5) <= _FAINTLY_SIDED:
            return []
        rarer = self.leanings * (1 if np.mean(self.leanings > 0) <= 0.5 else -1)
        return np.flatnonzero((rarer > _HINT_OF_SIDES) & (self.stated == 0)).tolist()


def _reference_is_mislabelled(found: Sequence[Candidates], stated: Sequence[Stated]) -> bool:
    """Whether most subjects with a stated side clearly fit the reference as the other one."""
    gains = []
    for each, own in zip(found, stated, strict=True):
        if own.mirrored is not None:
            agrees = is_mirroring(each.turns) == own.mirrored
            gains.append(np.log(each.mismatches[agrees].min() / each.mismatches[~agrees].min()))
    return len(gains) > 2 and bool(np.median(gains) > SCATTER)


def _alike(first: Similarity, second: Similarity) -> bool:
    return first.mirrored == second.mirrored and bool(angle_between(first.turn, second.turn) < 30)


def _registered(task: tuple[Cloud, Similarity, Cloud]) -> Cloud:
    return registered(*task)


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

"""One pose and side for every subject, decided with the whole cohort in view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.measures import area_vectors, lengths, unit
from ..geometry.sampling import nearest
from ..geometry.similarity import MIRROR
from ..shapes import Array, Surface
from .pose import Cloud, Match, angle_between

# Degrees within which a subject still lies as the scanner saw it.
_AS_SCANNED = 55
# A pose whose mismatch is within this factor of the best is a real rival.
_RIVAL = 1.3
# The `_leaning` from which a structure has two sides.
_HANDED = 0.2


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


def allowed_hands(side: str | None, model_side: str | None, may_mirror: bool) -> tuple[bool, ...]:
    """Whether a subject may enter as it is (False), mirrored (True), or either way."""
    if not may_mirror:
        return (False,)
    return (side != model_side,) if side and model_side else (False, True)


@dataclass(frozen=True)
class Habits:
    """What a cohort's poses say about it.

    Attributes:
        scanned_alike: most subjects lie as they were given, so that pose wins a close call.
        handed: the structure differs clearly from its mirror image, so shape may decide the side.
    """

    scanned_alike: bool
    handed: bool

    @classmethod
    def of(cls, searches: Sequence[Sequence[Match]]) -> Habits:
        """From each subject's matches, best first, the reference's own left out."""
        upright = [any(map(_as_scanned, _rivals(matches))) for matches in searches]
        scanned_alike = bool(np.mean(upright) >= 0.9)
        leanings = [_leaning(searches)]
        if scanned_alike:
            # A kidney turned over passes for its mirror image, but nobody is scanned that way.
            leanings.append(_leaning([list(filter(_as_scanned, matches)) for matches in searches]))
        return cls(scanned_alike, max(leanings) > _HANDED)

    def _weighed(self, matches: Sequence[Match]) -> list[tuple[float, Match]]:
        def handicap(match: Match) -> float:
            turned = _RIVAL if self.scanned_alike and not _as_scanned(match) else 1
            # A subject that is itself symmetric stays as it is.
            return turned * (1.03 if match.pose.mirrored else 1)

        return [(match.mismatch * handicap(match) + 1e-4, match) for match in matches]

    def ranked(self, matches: Sequence[Match]) -> list[tuple[float, Match]]:
        """The matches that these habits allow, best first, each with its weighed mismatch."""
        unmirrored = [match for match in matches if not match.pose.mirrored]
        allowed = matches if self.handed or not unmirrored else unmirrored
        return sorted(self._weighed(allowed), key=lambda each: each[0])

    def choose(self, matches: Sequence[Match]) -> Match:
        return self.ranked(matches)[0][1]

    def in_doubt(self, matches: Sequence[Match]) -> bool:
        """Whether a quite different pose fits nearly as well as the chosen one."""
        (least, best), *others = self.ranked(matches)
        return any(
            value < _RIVAL * least
            and (
                other.pose.mirrored != best.pose.mirrored
                or angle_between(other.pose.turn, best.pose.turn) > 30
            )
            for value, other in others
        )


def _leaning(searches: Sequence[Sequence[Match]]) -> float:
    """The typical log ratio between a subject's mismatches as itself and as its mirror image."""
    leanings = []
    for matches in searches:
        hands = [
            [m.widespread + 1e-4 for m in matches if m.pose.mirrored == hand]
            for hand in (False, True)
        ]
        leanings.append(abs(np.log(min(hands[0]) / min(hands[1]))) if all(hands) else 1.0)
    return float(np.median(leanings))


def _rivals(matches: Sequence[Match]) -> list[Match]:
    return [match for match in matches if match.mismatch <= _RIVAL * matches[0].mismatch]


def _as_scanned(match: Match) -> bool:
    upright = MIRROR if match.pose.mirrored else np.eye(3)
    return bool(angle_between(match.pose.turn, upright) < _AS_SCANNED)


def average_cloud(reference: Cloud, posed: Sequence[Cloud]) -> Cloud:
    """The reference's samples, moved to the mean of what they match in the posed subjects."""
    cloud = reference
    for _ in range(2):
        found = [nearest(cloud.keys(), each.keys()) for each in posed]
        points = np.mean([each.points[near] for each, near in zip(posed, found, strict=True)], 0)
        normals = np.mean([each.normals[near] for each, near in zip(posed, found, strict=True)], 0)
        cloud = Cloud(points, unit(normals), reference.parts, reference.landmarks)
    return cloud

"""One lie for every outline, decided with the whole cohort in view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.measures import lengths
from ..shapes import Array
from .outline import Outline
from .outline_pose import ROUNDING, Lie, Sketch, search_lies
from .outline_sides import mirroring_toll
from .pose_choice import Ballot, Choice, Stated, prior_of, with_shared_doubt
from .pose_prior import PosePrior

Hands = Sequence[bool]
# About what real outlines leave at equal spacing and unit size, as `Customs.rivals` counts it.
_ORDINARY_MISMATCH = 0.02


@dataclass(frozen=True)
class Customs:
    """What a cohort's lies say about it.

    Attributes:
        usual: the median mismatch.
        toll: the mismatch that mirroring must save; None where shape may not decide the side.
    """

    usual: float = 0.0
    toll: float | None = 0.0

    def rivals(self, lies: Sequence[Lie], kept: bool) -> tuple[Sequence[Lie], Ballot]:
        """Those of the likelier side, from lies that are sorted best first."""
        given, mirrored = ([lie for lie in lies if lie.mirrored == hand] for hand in (False, True))
        if given and mirrored:
            gain = given[0].mismatch - mirrored[0].mismatch
            lies = mirrored if self.toll is not None and gain > self.toll else given
        # At equal spacing, a good part of any mismatch is ordinary variation.
        mismatches = np.array([lie.mismatch for lie in lies]) + self.usual + ROUNDING
        turns = np.array([lie.turn for lie in lies])
        return lies, Ballot(turns, mismatches, Stated(lies[0].mirrored, kept))


@dataclass(frozen=True, eq=False)
class Orientation:
    """Each outline's lie on the `target`, which began as outline number `reference`."""

    lies: list[Lie]
    choices: list[Choice]
    target: Sketch
    customs: Customs
    prior: PosePrior
    reference: int


def orient(
    outlines: Sequence[Outline],
    hands: Sequence[Hands],
    reference: int,
    *,
    two_faced: bool,
    kept: bool,
) -> Orientation:
    """`hands` say for each outline whether it may enter as it is (False) or mirrored (True).

    `two_faced` outlines were given with either face up, so there is no given side to keep.
    Their orientation is `kept` if the user said that they lie alike.
    """
    sketches = list(map(Sketch.of, outlines))
    closed = [line.closed for line in outlines[0].lines]

    def searched(target: Sketch, allowed: Sequence[Hands]) -> list[list[Lie]]:
        pairs = zip(sketches, allowed, strict=True)
        return [search_lies(sketch, target, closed, own, kept) for sketch, own in pairs]

    def averaged(lies: Sequence[Lie]) -> Sketch:
        return Sketch.average(list(map(Sketch.of, map(Lie.applied, lies, outlines))), reference)

    target, both = Sketch.of(_anticlockwise(outlines[reference])), [(False, True)] * len(hands)
    target = target.mirror_image() if all(hands[reference]) else target
    folded = averaged([lies[0] for lies in searched(target, hands)])
    toll = 0.0 if two_faced else mirroring_toll(sketches, searched(folded, both), folded, closed)
    if toll is None:
        hands = [own[:1] for own in hands]
    elif not kept:
        target = folded
    planar = not any(each.keys[..., 2].any() for each in sketches)
    prior = PosePrior(mirrored_share=0.5 * (toll is not None), planar=planar)
    for _ in range(2):
        searches = searched(target, hands)
        if 2 * sum(lies[0].mirrored for lies in searches) > len(hands) and all(
            len(own) > 1 for own in hands
        ):
            searches = searched(target.mirror_image(), hands)
        customs = Customs(float(np.median([lies[0].mismatch for lies in searches])), toll)
        rivals, ballots = zip(*(customs.rivals(each, kept) for each in searches), strict=True)
        prior, usual = prior_of(ballots, prior, np.eye(3), _ORDINARY_MISMATCH)
        choices = [each.choose(prior, usual) for each in ballots]
        chosen = [lies[each.number] for lies, each in zip(rivals, choices, strict=True)]
        chosen = [replace(lie, turn=lie.turn @ usual.T) for lie in chosen]
        target = averaged(chosen)
    return Orientation(chosen, with_shared_doubt(choices), target, customs, prior, reference)


def most_typical(outlines: Sequence[Outline], eligible: Sequence[bool]) -> int:
    """The eligible outline closest to all others, by a measure that needs no correspondence."""
    spectra = np.array([_spectrum(each) for each in outlines])
    distances = lengths(spectra[:, None] - spectra).mean(1)
    return int(np.where(eligible, distances.round(9), np.inf).argmin())


def _spectrum(outline: Outline) -> Array:
    waves = np.fft.rfft(outline.working(outline.samples), axis=1)[:, :12]
    return lengths(np.abs(waves)).ravel()


def _anticlockwise(outline: Outline) -> Outline:
    lines = [
        line.reversed()
        if line.closed and np.cross(points[:-1], points[1:])[:, 2].sum() < 0
        else line
        for line, points in zip(outline.lines, outline.working(outline.samples), strict=True)
    ]
    return replace(outline, lines=tuple(lines))

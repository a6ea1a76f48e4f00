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

Hands = Sequence[bool]


@dataclass(frozen=True)
class Customs:
    """What a cohort's lies say about it.

    Attributes:
        usual: the median mismatch.
        scanned_alike: most outlines lie as they were given, so that lie wins a close call.
        toll: the mismatch that mirroring must save; None where shape may not decide the side.
    """

    usual: float = 0.0
    scanned_alike: bool = False
    toll: float | None = 0.0

    def choose(self, lies: Sequence[Lie]) -> Lie:
        """From lies that are sorted best first."""
        given, mirrored = ([lie for lie in lies if lie.mirrored == hand] for hand in (False, True))
        if given and mirrored:
            gain = given[0].mismatch - mirrored[0].mismatch
            lies = mirrored if self.toll is not None and gain > self.toll else given
        return (self.scanned_alike and self.upright(lies)) or lies[0]

    def upright(self, lies: Sequence[Lie]) -> Lie | None:
        """The lie as it was given, if that is a real rival of the best."""
        limit = 2 * lies[0].mismatch + 2 * self.usual + ROUNDING
        return next((lie for lie in lies if lie.upright and lie.mismatch <= limit), None)


@dataclass(frozen=True, eq=False)
class Orientation:
    """Each outline's lie on the `target`, which began as outline number `reference`."""

    lies: list[Lie]
    target: Sketch
    customs: Customs
    reference: int


def orient(
    outlines: Sequence[Outline], hands: Sequence[Hands], reference: int, *, two_faced: bool
) -> Orientation:
    """`hands` say for each outline whether it may enter as it is (False) or mirrored (True).

    `two_faced` outlines were given with either face up, so there is no given side to keep.
    """
    sketches = list(map(Sketch.of, outlines))
    closed = [line.closed for line in outlines[0].lines]

    def searched(target: Sketch, allowed: Sequence[Hands]) -> list[list[Lie]]:
        pairs = zip(sketches, allowed, strict=True)
        return [search_lies(sketch, target, closed, own) for sketch, own in pairs]

    def averaged(lies: Sequence[Lie]) -> Sketch:
        return Sketch.average(list(map(Sketch.of, map(Lie.applied, lies, outlines))), reference)

    target, both = Sketch.of(_anticlockwise(outlines[reference])), [(False, True)] * len(hands)
    folded = averaged([lies[0] for lies in searched(target, hands)])
    toll = 0.0 if two_faced else mirroring_toll(sketches, searched(folded, both), folded, closed)
    if toll is None:
        hands = [own[:1] for own in hands]
    else:
        target = folded
    for _ in range(2):
        searches = searched(target, hands)
        if 2 * sum(lies[0].mirrored for lies in searches) > len(hands) and all(
            len(own) > 1 for own in hands
        ):
            searches = searched(target.mirror_image(), hands)
        customs = Customs(float(np.median([lies[0].mismatch for lies in searches])), False, toll)
        alike = np.mean([customs.upright(lies) is not None for lies in searches]) >= 0.85
        customs = replace(customs, scanned_alike=bool(alike))
        chosen = list(map(customs.choose, searches))
        target = averaged(chosen)
    return Orientation(chosen, target, customs, reference)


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

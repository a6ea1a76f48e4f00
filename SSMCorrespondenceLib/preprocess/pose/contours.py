"""One lie for every outline, decided with the whole cohort in view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.measures import lengths
from ...shapes import Array
from ..curve.outline import Outline
from .choice import Choice, RivalPoses, Stated, prior_of, with_shared_doubt
from .contour_search import ROUNDING, ContourPose, ContourSamples, search_contour_poses
from .contour_sides import mirroring_toll
from .prior import PosePrior

Reflections = Sequence[bool]
# About what real outlines leave at equal spacing and unit size, as `MirrorRule.rivals` counts it.
_ORDINARY_MISMATCH = 0.02


@dataclass(frozen=True)
class MirrorRule:
    """What a cohort's lies say about it.

    Attributes:
        usual: the median mismatch.
        toll: the mismatch that mirroring must save; None where shape may not decide the side.
    """

    usual: float = 0.0
    toll: float | None = 0.0

    def rivals(
        self, contour_poses: Sequence[ContourPose], kept: bool
    ) -> tuple[Sequence[ContourPose], RivalPoses]:
        """Those of the likelier side, from lies that are sorted best first."""
        given, mirrored = (
            [contour_pose for contour_pose in contour_poses if contour_pose.mirrored == hand]
            for hand in (False, True)
        )
        if given and mirrored:
            gain = given[0].mismatch - mirrored[0].mismatch
            contour_poses = mirrored if self.toll is not None and gain > self.toll else given
        # At equal spacing, a good part of any mismatch is ordinary variation.
        mismatches = (
            np.array([contour_pose.mismatch for contour_pose in contour_poses])
            + self.usual
            + ROUNDING
        )
        rotations = np.array([contour_pose.rotation for contour_pose in contour_poses])
        return contour_poses, RivalPoses(
            rotations, mismatches, Stated(contour_poses[0].mirrored, kept)
        )


@dataclass(frozen=True, eq=False)
class Orientation:
    """Each outline's lie on the `target`, which began as outline number `reference`."""

    contour_poses: list[ContourPose]
    choices: list[Choice]
    target: ContourSamples
    mirror_rule: MirrorRule
    prior: PosePrior
    reference: int


def orient(
    outlines: Sequence[Outline],
    reflections: Sequence[Reflections],
    reference: int,
    *,
    two_faced: bool,
    kept: bool,
) -> Orientation:
    """`reflections` say for each outline whether it may enter as it is (False) or mirrored (True).

    `two_faced` outlines were given with either face up, so there is no given side to keep.
    Their orientation is `kept` if the user said that they lie alike.
    """
    contour_samples = list(map(ContourSamples.of, outlines))
    closed = [line.closed for line in outlines[0].lines]

    def searched(target: ContourSamples, allowed: Sequence[Reflections]) -> list[list[ContourPose]]:
        pairs = zip(contour_samples, allowed, strict=True)
        return [
            search_contour_poses(samples_of_contour, target, closed, own, kept)
            for samples_of_contour, own in pairs
        ]

    def averaged(contour_poses: Sequence[ContourPose]) -> ContourSamples:
        return ContourSamples.average(
            list(map(ContourSamples.of, map(ContourPose.applied, contour_poses, outlines))),
            reference,
        )

    target, both = (
        ContourSamples.of(_anticlockwise(outlines[reference])),
        [(False, True)] * len(reflections),
    )
    target = target.mirror_image() if all(reflections[reference]) else target
    folded = averaged([contour_poses[0] for contour_poses in searched(target, reflections)])
    toll = (
        0.0
        if two_faced
        else mirroring_toll(contour_samples, searched(folded, both), folded, closed)
    )
    if toll is None:
        reflections = [own[:1] for own in reflections]
    elif not kept:
        target = folded
    planar = not any(each.keys[..., 2].any() for each in contour_samples)
    prior = PosePrior(mirrored_share=0.5 * (toll is not None), planar=planar)
    for _ in range(2):
        searches = searched(target, reflections)
        if 2 * sum(contour_poses[0].mirrored for contour_poses in searches) > len(
            reflections
        ) and all(len(own) > 1 for own in reflections):
            searches = searched(target.mirror_image(), reflections)
        mirror_rule = MirrorRule(
            float(np.median([contour_poses[0].mismatch for contour_poses in searches])), toll
        )
        rivals, cohort_rivals = zip(
            *(mirror_rule.rivals(each, kept) for each in searches), strict=True
        )
        prior, usual = prior_of(cohort_rivals, prior, np.eye(3), _ORDINARY_MISMATCH)
        choices = [each.choose(prior, usual) for each in cohort_rivals]
        chosen = [
            contour_poses[each.number] for contour_poses, each in zip(rivals, choices, strict=True)
        ]
        chosen = [
            replace(contour_pose, rotation=contour_pose.rotation @ usual.T)
            for contour_pose in chosen
        ]
        target = averaged(chosen)
    return Orientation(chosen, with_shared_doubt(choices), target, mirror_rule, prior, reference)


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

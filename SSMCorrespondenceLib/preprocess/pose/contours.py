"""One contour pose for every outline, decided with the whole cohort in view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.measures import lengths
from ...shapes import Array
from ..curve.outline import Outline
from . import tuning
from .choice import Choice, RivalPoses, Stated, estimate_prior, spread_doubt
from .contour_search import ContourPose, ContourSamples, search_contour_poses
from .contour_sides import estimate_mirroring_cost
from .prior import PosePrior

Reflections = Sequence[bool]


@dataclass(frozen=True)
class MirrorRule:
    """When an outline is mirrored, as learnt from a cohort's contour poses.

    Attributes:
        usual: the median mismatch.
        mirroring_cost: the mismatch that mirroring must save; None where shape may not decide the
            side.
    """

    usual: float = 0.0
    mirroring_cost: float | None = 0.0

    def rivals(
        self, contour_poses: Sequence[ContourPose], kept: bool
    ) -> tuple[Sequence[ContourPose], RivalPoses]:
        """The poses of the likelier side, from contour poses that are sorted best first."""
        poses = contour_poses
        given, mirrored = (
            [pose for pose in poses if pose.mirrored == reflection] for reflection in (False, True)
        )
        if given and mirrored:
            gain = given[0].mismatch - mirrored[0].mismatch
            poses = (
                mirrored
                if self.mirroring_cost is not None and gain > self.mirroring_cost
                else given
            )
        # At equal spacing, a good part of any mismatch is ordinary variation.
        mismatches = (
            np.array([pose.mismatch for pose in poses]) + self.usual + tuning.SAMPLING_MISMATCH
        )
        rotations = np.array([pose.rotation for pose in poses])
        return poses, RivalPoses(rotations, mismatches, Stated(poses[0].mirrored, kept))


@dataclass(frozen=True, eq=False)
class Orientation:
    """Each outline's pose on the `target`, which began as outline number `reference`."""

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
    """Choose each outline's start, direction, rotation and side.

    `reflections` say for each outline whether it may be used as it is (False) or mirrored (True).
    `two_faced` outlines were given with either face up, so there is no given side to keep. Their
    orientation is `kept` if the user said that they all have the same one.
    """
    contour_samples = list(map(ContourSamples.of, outlines))
    closed = [line.closed for line in outlines[0].lines]

    def search_all(
        target: ContourSamples, allowed: Sequence[Reflections]
    ) -> list[list[ContourPose]]:
        pairs = zip(contour_samples, allowed, strict=True)
        return [search_contour_poses(samples, target, closed, own, kept) for samples, own in pairs]

    def average(poses: Sequence[ContourPose]) -> ContourSamples:
        return ContourSamples.average(
            list(map(ContourSamples.of, map(ContourPose.applied, poses, outlines))),
            reference,
        )

    target, both = (
        ContourSamples.of(_anticlockwise(outlines[reference])),
        [(False, True)] * len(reflections),
    )
    target = target.mirror_image() if all(reflections[reference]) else target
    one_sided_mean = average([poses[0] for poses in search_all(target, reflections)])
    mirroring_cost = (
        0.0
        if two_faced
        else estimate_mirroring_cost(
            contour_samples, search_all(one_sided_mean, both), one_sided_mean, closed
        )
    )
    if mirroring_cost is None:
        reflections = [own[:1] for own in reflections]
    elif not kept:
        target = one_sided_mean
    planar = not any(each.keys[..., 2].any() for each in contour_samples)
    prior = PosePrior(mirrored_share=0.5 * (mirroring_cost is not None), planar=planar)
    for _ in range(tuning.CONTOUR_ROUNDS):
        searches = search_all(target, reflections)
        if 2 * sum(poses[0].mirrored for poses in searches) > len(reflections) and all(
            len(own) > 1 for own in reflections
        ):
            searches = search_all(target.mirror_image(), reflections)
        mirror_rule = MirrorRule(
            float(np.median([poses[0].mismatch for poses in searches])), mirroring_cost
        )
        rivals, cohort_rivals = zip(
            *(mirror_rule.rivals(each, kept) for each in searches), strict=True
        )
        prior, usual = estimate_prior(
            cohort_rivals, prior, np.eye(3), tuning.ORDINARY_CONTOUR_MISMATCH
        )
        choices = [each.choose(prior, usual) for each in cohort_rivals]
        chosen = [poses[each.number] for poses, each in zip(rivals, choices, strict=True)]
        chosen = [replace(pose, rotation=pose.rotation @ usual.T) for pose in chosen]
        target = average(chosen)
    return Orientation(chosen, spread_doubt(choices), target, mirror_rule, prior, reference)


def most_typical(outlines: Sequence[Outline], eligible: Sequence[bool]) -> int:
    """The eligible outline closest to all others, by a measure that needs no correspondence."""
    spectra = np.array([_spectrum(each) for each in outlines])
    distances = lengths(spectra[:, None] - spectra).mean(1)
    return int(np.where(eligible, distances.round(9), np.inf).argmin())


def _spectrum(outline: Outline) -> Array:
    waves = np.fft.rfft(outline.working(outline.samples), axis=1)[:, : tuning.SPECTRUM_HARMONICS]
    return lengths(np.abs(waves)).ravel()


def _anticlockwise(outline: Outline) -> Outline:
    lines = [
        line.reversed()
        if line.closed and np.cross(points[:-1], points[1:])[:, 2].sum() < 0
        else line
        for line, points in zip(outline.lines, outline.working(outline.samples), strict=True)
    ]
    return replace(outline, lines=tuple(lines))

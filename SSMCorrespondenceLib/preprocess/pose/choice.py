"""Each subject's likeliest pose, the odds against its best rival, and the warnings if in doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.similarity import angle_between, is_mirroring, unmirrored
from ...shapes import Array
from . import tuning
from .prior import PosePrior, learn_prior

SIDE_IN_DOUBT = (
    "Its shape does not show clearly whether it is a left or a right, so it may be matched as the "
    "wrong side. Give each subject's side in a side column, or use --mirror never."
)
_ROTATION_IN_DOUBT = (
    "Its shape does not show clearly which way round it lies, so it may be matched end for end. "
    "Give three or more landmarks for each subject. If all already have the same orientation, use "
    "--orientation keep."
)
SIDE_DISPUTED = "It fits the others better as the other side. Check its side in the table."
_ROTATION_DISPUTED = (
    "It fits the others much better when turned, but its orientation was kept. "
    "Turn it to lie like the others, or leave out --orientation keep."
)
_SCANNER_DISPUTED = (
    "Its shape fits the others better when rotated far from the pose that its scan gives it, so it "
    "may be matched end for end. Check that it is not upside down. If it is not, use --orientation "
    "keep; otherwise give three or more landmarks for each subject."
)
DOUBTS = (SIDE_IN_DOUBT, _ROTATION_IN_DOUBT, SIDE_DISPUTED, _ROTATION_DISPUTED, _SCANNER_DISPUTED)


@dataclass(frozen=True)
class Stated:
    """What the user said of a subject: whether it is `mirrored`, and whether it is `upright`.

    `mirrored` is None if the side is unknown. An upright subject keeps its orientation.
    """

    mirrored: bool | None = None
    upright: bool = False


@dataclass(frozen=True)
class Choice:
    """The `number` of the chosen pose, and any `doubts` about it, as sentences for the user.

    `margin` is the common logarithm of the odds against the best rival pose. `rotation_margin` is
    the same against the best rival of the same side.
    """

    number: int
    margin: float
    rotation_margin: float
    doubts: tuple[str, ...] = ()

    def doubting(self, *more: str) -> Choice:
        return replace(self, doubts=tuple(sorted({*self.doubts, *more})))


@dataclass(frozen=True, eq=False)
class RivalPoses:
    """One subject's rival `rotations` (P, 3, 3), their `mismatches` (P,), and what was `stated`."""

    rotations: Array
    mismatches: Array
    stated: Stated

    def sides(self, prior: PosePrior) -> tuple[Array, Array]:
        """(P,) evidence for the side of each rotation, and (P,) whether that side may be chosen."""
        mirrored, share = is_mirroring(self.rotations), prior.mirrored_share
        if self.stated.mirrored is None and share:
            share = np.clip(share, tuning.MIN_SIDE_SHARE, 1 - tuning.MIN_SIDE_SHARE)
            return np.log(np.where(mirrored, share, 1 - share)), np.ones(len(mirrored), bool)
        allowed = mirrored == bool(self.stated.mirrored)
        return np.where(allowed, 0, -np.log(tuning.STATED_ODDS) if share else -np.inf), allowed

    def choose(self, prior: PosePrior, usual: Array) -> Choice:
        """Pick the likeliest pose. `usual` (3, 3) is the rotation of a usually posed subject."""
        rotations, (sides, allowed) = self.rotations @ usual.T, self.sides(prior)
        evidence = prior.evidence(rotations, self.mismatches) + sides
        if self.stated.upright:
            angles = angle_between(unmirrored(rotations), np.eye(3))
            upright = angles <= max(tuning.KEPT_ORIENTATION_DEGREES, angles[allowed].min())
            evidence, allowed = evidence - np.log(tuning.STATED_ODDS) * ~upright, allowed & upright
        best = int(np.where(allowed, evidence, -np.inf).argmax())
        other_side = is_mirroring(rotations) != is_mirroring(rotations[best])
        refined = self._refine(best, allowed & ~other_side)
        apart = angle_between(rotations, rotations[[best, refined], None]).min(0)
        rotated = ~other_side & (apart > tuning.DISTINCT_POSE_DEGREES)
        side_odds, rotation_odds = (
            np.min(evidence[best] - evidence[each], initial=np.log(tuning.MAX_ODDS))
            for each in (other_side, rotated)
        )
        doubts = []
        if side_odds < np.log(tuning.DOUBT_ODDS):
            doubts.append(SIDE_IN_DOUBT if self.stated.mirrored is None else SIDE_DISPUTED)
        if rotation_odds < np.log(tuning.DOUBT_ODDS):
            doubts.append(_ROTATION_DISPUTED if self.stated.upright else _ROTATION_IN_DOUBT)
        elif not self.stated.upright:
            by_shape = replace(prior, sharpness=tuning.MIN_SHARPNESS).shape_evidence(
                self.mismatches
            )
            if (by_shape[rotated] > by_shape[refined] + np.log(tuning.SHAPE_DISPUTE_ODDS)).any():
                doubts.append(_SCANNER_DISPUTED)
        margins = np.array([min(side_odds, rotation_odds), rotation_odds]) / np.log(10)
        return Choice(refined, *margins.tolist()).doubting(*doubts)

    def _refine(self, number: int, allowed: Array) -> int:
        """That pose, or an `allowed` one nearby that fits clearly better.

        A search from the scanner's pose may stop part of the way round a long bone. The prior
        favours that pose, though another search has gone all the way.
        """
        near = angle_between(self.rotations, self.rotations[number]) < tuning.REFINEMENT_DEGREES
        better = self.mismatches < self.mismatches[number] * np.exp(-tuning.MISMATCH_SCATTER)
        rivals = np.flatnonzero(allowed & near & better)
        return int(rivals[self.mismatches[rivals].argmin()]) if len(rivals) else number


def estimate_prior(
    cohort_rivals: Sequence[RivalPoses], prior: PosePrior, usual: Array, ordinary: float
) -> tuple[PosePrior, Array]:
    """Update the pose prior and the (3, 3) usual rotation from a cohort's rival poses.

    If the subjects were scanned in the same pose, a gain far below the `ordinary` mismatch of real
    anatomy never turns one round, however clean the shapes are. Otherwise every chance asymmetry
    would be made to point the same way, and that variation would be lost.
    """
    typical = np.median([each.mismatches.min() for each in cohort_rivals])
    floored = _fit_sharpness_and_prior(
        cohort_rivals, replace(prior, floor=max(ordinary - float(typical), 0)), usual
    )
    if floored[0].floor and floored[0].shares[3] > tuning.MAX_UNIFORM_SHARE:
        return _fit_sharpness_and_prior(cohort_rivals, replace(prior, floor=0.0), usual)
    return floored


def _fit_sharpness_and_prior(
    cohort_rivals: Sequence[RivalPoses], prior: PosePrior, usual: Array
) -> tuple[PosePrior, Array]:
    flat = PosePrior(
        mirrored_share=0.5 * bool(prior.mirrored_share), sharpness=1.0, floor=prior.floor
    )
    sides, leads = [each.sides(prior) for each in cohort_rivals], []
    for each, (_, allowed) in zip(cohort_rivals, sides, strict=True):
        by_shape = RivalPoses(
            each.rotations[allowed], each.mismatches[allowed], Stated(each.stated.mirrored)
        )
        leads.append(by_shape.choose(flat, usual).margin * np.log(10))
    # If the right pose leads by m, a lead of g has the odds exp(2 m g / scatter²) of being right.
    sharpness = np.clip(
        2 * np.quantile(leads, tuning.SHARPNESS_QUANTILE) / tuning.MISMATCH_SCATTER**2,
        tuning.MIN_SHARPNESS,
        tuning.MAX_SHARPNESS,
    )
    prior = replace(prior, sharpness=float(sharpness))
    evidence = [
        np.where(allowed, side + prior.shape_evidence(each.mismatches), -np.inf)
        for each, (side, allowed) in zip(cohort_rivals, sides, strict=True)
    ]
    kept = all(each.stated.upright for each in cohort_rivals)
    return learn_prior(prior, [each.rotations for each in cohort_rivals], evidence, usual, kept)


def spread_doubt(choices: Sequence[Choice]) -> list[Choice]:
    """Flag every subject if many rotations are in doubt, because the mean may then be wrong."""
    weak = np.mean([each.rotation_margin < np.log10(tuning.WEAK_ODDS) for each in choices])
    kept = any(_ROTATION_DISPUTED in each.doubts for each in choices)
    overruled = sum(_SCANNER_DISPUTED in each.doubts for each in choices)
    many = overruled >= max(tuning.MIN_DISPUTED, tuning.MAX_WEAK_SHARE * len(choices))
    if kept or not (many or weak > tuning.MAX_WEAK_SHARE):
        return list(choices)
    return [each.doubting(_ROTATION_IN_DOUBT) for each in choices]

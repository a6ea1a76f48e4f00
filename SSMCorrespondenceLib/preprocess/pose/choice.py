"""Each subject's likeliest pose, the odds against its best rival, and what to say if in doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.similarity import angle_between, is_mirroring, unmirrored
from ...shapes import Array
from .prior import LEAST_SHARPNESS, MOST_SHARPNESS, SCATTER, PosePrior, learn_prior

# Degrees between two poses from which sliding points no longer mends the difference.
_DISTINCT = 45
# Odds against a rival: below the first, a pose is in doubt; below the second, it is weakly held;
# above the third, they say no more.
_SURE, _FIRM, _CERTAIN = 20, 50, 1e10
# If more than this share of the turns is weakly held, the mean may be of wrongly laid shapes.
_MOST_WEAK = 0.25
# The odds at which the user's word on a side or an orientation is taken.
_STATED = 2000
# Degrees within which a subject keeps its orientation.
_KEPT = 60
# The least share of the other side, where there is one.
_RARE_SIDE = 0.01

SIDE_IN_DOUBT = (
    "Its shape does not show clearly whether it is a left or a right, so it may be matched as the "
    "wrong side. Give each subject's side in a side column, or use --mirror never."
)
_TURN_IN_DOUBT = (
    "Its shape does not show clearly which way round it lies, so it may be matched end for end. "
    "Give three or more landmarks for each subject, or use --orientation keep if all lie alike."
)
_SIDE_DISPUTED = "It fits the others much better as the other side. Check its side in the table."
_TURN_DISPUTED = (
    "It fits the others much better when turned, but its orientation was kept. "
    "Turn it to lie like the others, or leave out --orientation keep."
)
DOUBTS = (SIDE_IN_DOUBT, _TURN_IN_DOUBT, _SIDE_DISPUTED, _TURN_DISPUTED)


@dataclass(frozen=True)
class Stated:
    """What the user said of a subject: whether it is `mirrored`, and that it lies as usual."""

    mirrored: bool | None = None
    upright: bool = False


@dataclass(frozen=True)
class Choice:
    """The `number` of a pose, and any `doubts` about it, as sentences.

    `margin` is the common logarithm of the odds against the best rival, and `turn_margin` against
    the best rival of the same side.
    """

    number: int
    margin: float
    turn_margin: float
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
        """(P,) evidence for the side of each turn, and (P,) whether that side may be chosen."""
        mirrored, share = is_mirroring(self.rotations), prior.mirrored_share
        if self.stated.mirrored is None and share:
            share = np.clip(share, _RARE_SIDE, 1 - _RARE_SIDE)
            return np.log(np.where(mirrored, share, 1 - share)), np.ones(len(mirrored), bool)
        allowed = mirrored == bool(self.stated.mirrored)
        return np.where(allowed, 0, -np.log(_STATED) if share else -np.inf), allowed

    def choose(self, prior: PosePrior, usual: Array) -> Choice:
        """`usual` (3, 3) is the turn of a subject that lies as usual."""
        rotations, (sides, allowed) = self.rotations @ usual.T, self.sides(prior)
        evidence = prior.evidence(rotations, self.mismatches) + sides
        if self.stated.upright:
            angles = angle_between(unmirrored(rotations), np.eye(3))
            upright = angles <= max(_KEPT, angles[allowed].min())
            evidence, allowed = evidence - np.log(_STATED) * ~upright, allowed & upright
        best = int(np.where(allowed, evidence, -np.inf).argmax())
        other_side = is_mirroring(rotations) != is_mirroring(rotations[best])
        turned = ~other_side & (angle_between(rotations, rotations[best]) > _DISTINCT)
        side_odds, turn_odds = (
            np.min(evidence[best] - evidence[each], initial=np.log(_CERTAIN))
            for each in (other_side, turned)
        )
        doubts = []
        if side_odds < np.log(_SURE):
            doubts.append(SIDE_IN_DOUBT if self.stated.mirrored is None else _SIDE_DISPUTED)
        if turn_odds < np.log(_SURE):
            doubts.append(_TURN_DISPUTED if self.stated.upright else _TURN_IN_DOUBT)
        margins = np.array([min(side_odds, turn_odds), turn_odds]) / np.log(10)
        return Choice(best, *margins.tolist()).doubting(*doubts)


def prior_of(
    cohort_rivals: Sequence[RivalPoses], prior: PosePrior, usual: Array, ordinary: float
) -> tuple[PosePrior, Array]:
    """The prior that a cohort supports, and its usual turn, starting from the present ones.

    Where subjects lie alike, a gain far below the `ordinary` mismatch of real anatomy never turns
    one round, however clean the shapes. Chance asymmetry would otherwise be folded away.
    """
    typical = np.median([each.mismatches.min() for each in cohort_rivals])
    floored = _learnt(cohort_rivals, replace(prior, floor=max(ordinary - float(typical), 0)), usual)
    if floored[0].floor and floored[0].shares[3] > 0.5:
        return _learnt(cohort_rivals, replace(prior, floor=0.0), usual)
    return floored


def _learnt(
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
    sharpness = np.clip(2 * np.quantile(leads, 0.25) / SCATTER**2, LEAST_SHARPNESS, MOST_SHARPNESS)
    prior = replace(prior, sharpness=float(sharpness))
    evidence = [
        np.where(allowed, side + prior.shape_evidence(each.mismatches), -np.inf)
        for each, (side, allowed) in zip(cohort_rivals, sides, strict=True)
    ]
    kept = all(each.stated.upright for each in cohort_rivals)
    return learn_prior(prior, [each.rotations for each in cohort_rivals], evidence, usual, kept)


def with_shared_doubt(choices: Sequence[Choice]) -> list[Choice]:
    """Where many turns are weakly held, all are in doubt: the mean itself may be wrong."""
    weak = np.mean([each.turn_margin < np.log10(_FIRM) for each in choices])
    disputed = any(_TURN_DISPUTED in each.doubts for each in choices)
    if weak <= _MOST_WEAK or disputed:
        return list(choices)
    return [each.doubting(_TURN_IN_DOUBT) for each in choices]

"""Whether a cohort of surfaces has two sides that shape alone can tell apart.

Even a symmetric structure fits a mean slightly better on one side than on the other. Mirroring
subjects for that reason would hide real variation, and their mean would then seem to confirm it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from ...geometry.similarity import is_mirroring
from ...shapes import Array
from . import tuning
from .choice import SIDE_DISPUTED, SIDE_IN_DOUBT, Stated
from .prior import PosePrior
from .rigid_search import Candidates


@dataclass(frozen=True, eq=False)
class Sidedness:
    """The evidence for left and right, from a mean in which all surfaces were posed as one side.

    Attributes:
        mirror_evidence: (S,) the evidence that each subject is mirrored.
        stated: (S,) 1 if the user said that it is, -1 if the user said not, and otherwise 0.
        broad: whether sides differ in more than one bump.
        well_separated: whether they are so well separated that even one bump may decide.
    """

    mirror_evidence: Array
    stated: Array
    broad: bool
    well_separated: bool

    @classmethod
    def of(
        cls, found: Sequence[Candidates], stated: Sequence[Stated], prior: PosePrior, usual: Array
    ) -> Sidedness:
        cautious = replace(prior, sharpness=tuning.MIN_SHARPNESS)

        def weigh_sides(rotations: Array, mismatches: Array) -> float:
            evidence, mirrored = (
                cautious.evidence(rotations @ usual.T, mismatches),
                is_mirroring(rotations),
            )
            return evidence[mirrored].max() - evidence[~mirrored].max()

        mirror_evidence = np.array([weigh_sides(each.rotations, each.mismatches) for each in found])
        broad = np.median([abs(weigh_sides(each.rotations, each.trimmed)) for each in found])
        gains = np.expm1(np.abs(mirror_evidence) / tuning.MIN_SHARPNESS) * [
            e.mismatches.min() for e in found
        ]
        signs = np.array([{True: 1, False: -1, None: 0}[each.mirrored] for each in stated])
        return cls(
            mirror_evidence,
            signs,
            broad > tuning.SIDE_TRIMMED_EVIDENCE,
            _measure_separation(gains) > tuning.SIDE_SEPARATION,
        )

    @property
    def worth_a_second_look(self) -> bool:
        """Whether a sharper mean might yet show sides."""
        return self.broad and not self._distinct and self._quantile(0.5) > tuning.SIDE_HINT_EVIDENCE

    @property
    def mirrored_share(self) -> float:
        """The share of subjects of the other side, or 0 if shape may not decide a side."""
        share = 0.5
        for _ in range(tuning.SIDE_SHARE_ITERATIONS):
            chances = np.where(
                self.stated, self.stated > 0, expit(self.mirror_evidence + logit(share))
            )
            share = (chances.sum() + tuning.SIDE_PSEUDO_COUNT) / (
                len(chances) + 2 * tuning.SIDE_PSEUDO_COUNT
            )
        return float(share) if self._distinct else 0.0

    @property
    def doubts(self) -> dict[int, str]:
        """By subject: those whose shape speaks against their stated side, and those that seem to be
        of the rarer side, but too weakly to be mirrored."""
        if not self.broad or self._quantile(0.5) <= tuning.SIDE_FAINT_EVIDENCE:
            return {}
        against = self.stated * self.mirror_evidence < 0
        doubts = dict.fromkeys(np.flatnonzero(against).tolist(), SIDE_DISPUTED)
        if not self._distinct:
            rarer = self.mirror_evidence * (1 if np.mean(self.mirror_evidence > 0) <= 0.5 else -1)
            unsure = (rarer > tuning.SIDE_HINT_EVIDENCE) & (self.stated == 0)
            doubts |= dict.fromkeys(np.flatnonzero(unsure).tolist(), SIDE_IN_DOUBT)
        return doubts

    @property
    def _distinct(self) -> bool:
        low, middle = self._quantile(tuning.LOW_QUANTILE), self._quantile(0.5)
        clear = middle > tuning.SIDE_CLEAR_EVIDENCE and low > min(
            middle * tuning.MIN_LOW_EVIDENCE_SHARE, tuning.SIDE_CLEAR_EVIDENCE
        )
        return bool(clear and (self.broad or self.well_separated))

    def _quantile(self, share: float) -> float:
        own = np.where(
            self.stated, self.stated * self.mirror_evidence, np.abs(self.mirror_evidence)
        )
        return float(np.quantile(own, share))


def _measure_separation(gains: Array) -> float:
    """How far (S,) gains are from zero, as their 16th percentile divided by their median.

    This is 0.3 for chance asymmetry, and near 1 where few subjects lie between the two sides. What
    a small cohort may gain by luck is subtracted. Gains are differences of mismatches, which unlike
    their ratios are linear in the asymmetry.
    """
    low, middle = np.quantile(gains, [tuning.LOW_QUANTILE, 0.5])
    return float(
        low / max(middle, np.finfo(float).tiny) - tuning.SEPARATION_ALLOWANCE / np.sqrt(len(gains))
    )

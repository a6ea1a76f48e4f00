"""Whether a cohort of surfaces has two sides that shape alone can tell apart.

A symmetric structure always fits a mean a little better one way. Mirroring subjects by that would
fold real variation away, and the folded mean would then confirm it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from ...geometry.similarity import is_mirroring
from ...shapes import Array
from .choice import Stated
from .prior import LEAST_SHARPNESS, PosePrior
from .rigid_search import Candidates

# Median evidence for a subject's side: from which a sharper mean is worth a second look, from
# which a structure may have sides, and from which it has. Molars reach 5, and prostates 0.5.
_HINT_OF_SIDES, _FAINTLY_SIDED, _SIDED = 1.5, 2.75, 3.5
# The same from the broad mismatches, and the `_separation` from which those are not needed.
_BROADLY_SIDED, _PLAINLY_SIDED = 2.5, 0.48


@dataclass(frozen=True, eq=False)
class Sidedness:
    """What shape says of sides, on a mean in which all surfaces were laid as one side.

    Attributes:
        leanings: (S,) the evidence that each subject is mirrored.
        stated: (S,) 1 if the user said that it is, -1 if the user said not, and otherwise 0.
        broad: whether sides differ in more than one bump.
        plain: whether they are so well separated that even one bump may decide.
    """

    leanings: Array
    stated: Array
    broad: bool
    plain: bool

    @classmethod
    def of(
        cls, found: Sequence[Candidates], stated: Sequence[Stated], prior: PosePrior, usual: Array
    ) -> Sidedness:
        blunt = replace(prior, sharpness=LEAST_SHARPNESS)

        def leaning(rotations: Array, mismatches: Array) -> float:
            evidence, mirrored = (
                blunt.evidence(rotations @ usual.T, mismatches),
                is_mirroring(rotations),
            )
            return evidence[mirrored].max() - evidence[~mirrored].max()

        leanings = np.array([leaning(each.rotations, each.mismatches) for each in found])
        broad = np.median([abs(leaning(each.rotations, each.broad)) for each in found])
        gains = np.expm1(np.abs(leanings) / LEAST_SHARPNESS) * [e.mismatches.min() for e in found]
        signs = np.array([{True: 1, False: -1, None: 0}[each.mirrored] for each in stated])
        return cls(leanings, signs, broad > _BROADLY_SIDED, _separation(gains) > _PLAINLY_SIDED)

    @property
    def worth_a_second_look(self) -> bool:
        """Whether a sharper mean might yet show sides."""
        return self.broad and not self._distinct and self._quantile(0.5) > _HINT_OF_SIDES

    @property
    def mirrored_share(self) -> float:
        """That of subjects of the other side, or 0 if shape may not decide a side."""
        share = 0.5
        for _ in range(10):
            chances = np.where(self.stated, self.stated > 0, expit(self.leanings + logit(share)))
            share = (chances.sum() + 0.2) / (len(chances) + 0.4)
        return float(share) if self._distinct else 0.0

    @property
    def unsure(self) -> list[int]:
        """Those who lean to the rarer side, where that is too weak a reason to mirror them."""
        if self._distinct or not self.broad or self._quantile(0.5) <= _FAINTLY_SIDED:
            return []
        rarer = self.leanings * (1 if np.mean(self.leanings > 0) <= 0.5 else -1)
        return np.flatnonzero((rarer > _HINT_OF_SIDES) & (self.stated == 0)).tolist()

    @property
    def _distinct(self) -> bool:
        low, middle = self._quantile(0.16), self._quantile(0.5)
        clear = middle > _SIDED and low > min(middle / 4, _SIDED)
        return bool(clear and (self.broad or self.plain))

    def _quantile(self, share: float) -> float:
        own = np.where(self.stated, self.stated * self.leanings, np.abs(self.leanings))
        return float(np.quantile(own, share))


def _separation(gains: Array) -> float:
    """How clear of zero (S,) gains stand: the 16th percentile over the median.

    It is 0.3 for chance asymmetry, and near 1 where few subjects lie between the two sides. What a
    small cohort may add by luck is taken off. Gains are differences of mismatches, which unlike
    their ratios are linear in the asymmetry.
    """
    low, middle = np.quantile(gains, [0.16, 0.5])
    return float(low / max(middle, np.finfo(float).tiny) - 0.5 / np.sqrt(len(gains)))

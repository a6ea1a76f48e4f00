"""The claims of the thesis, and whether an experiment bears them out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..analyse.quality.comparison import MEASURES, Comparison
from .race import Race

PAIRS = {
    True: ("mdl:anatomy=0", "mem:anatomy=0"),
    False: ("mdl:anatomy=0,guards=no", "mem:anatomy=0,guards=no"),
}
"""The methods that are set against each other, with the guards on and off."""
CLAIMS = {
    "generalisation": "MEM generalises at least 5% better than MDL",
    "specificity": "MEM is more specific than MDL",
    "compactness": "MEM is slightly less compact than MDL",
    "speed": "Gradient descent converges at least twice as fast as local search",
    "pile-up": "MEM avoids pile-up unaided",
}
UNITS = {**dict.fromkeys(MEASURES, "%"), "speed": "times", "pile-up": "% of points"}
# The thesis's models were 2% to 9% less compact in variance, and ours measures its root.
_HOLDS = {
    "generalisation": lambda percent: percent <= -5,
    "specificity": lambda percent: percent < 0,
    "compactness": lambda percent: 0 < percent <= 5,
}
# Of the points. The thesis counts two marks of 64 that meet as a pile-up.
_MOST_PILED = 0.01
# The search's last passes gain next to nothing, and are not held against it.
_CONVERGED = 0.99


class Finding(NamedTuple):
    """What one cohort says of one of the `CLAIMS`, in its `UNITS`."""

    claim: str
    cohort: str
    guards: bool
    value: float
    holds: bool


@dataclass(frozen=True, eq=False)
class Experiment:
    """One cohort's `comparison` of the `PAIRS`, and for outlines the optimisers' `race` on MEM."""

    comparison: Comparison
    race: Race | None

    def findings(self, cohort: str) -> Iterator[Finding]:
        for guards, (mdl, mem) in PAIRS.items():
            for measure in MEASURES:
                percent = self.comparison.percent(mem, measure, mdl)
                holds = _HOLDS[measure](percent)
                yield Finding(measure, cohort, guards, percent, holds)
        if self.race:
            lead = self.race.lead(self.race.coarse_gradient, _CONVERGED)
            yield Finding("speed", cohort, True, lead, lead >= 2)
        piled = self.comparison.entries[PAIRS[False][1]].pile_up
        yield Finding("pile-up", cohort, False, 100 * piled, piled <= _MOST_PILED)

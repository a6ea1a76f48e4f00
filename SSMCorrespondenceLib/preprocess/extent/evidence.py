"""Whether flat ends are cuts at different levels, or anatomy of subjects that differ in length.

If they are anatomy, stretching each subject until its ends meet the reference's brings the rest
into line too. If they are cuts, that stretch spoils the fit.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial import ConvexHull

from ...geometry.form import frames
from ...shapes import Array
from ..pose.surfaces import Map
from . import tuning
from .cuts import Cut
from .overlap import Part, stretched_misfit
from .specimen import Specimen


@dataclass(frozen=True, eq=False)
class Evidence:
    """S `parts` that are posed on a `reference`, and reach (S, E) `excesses` beyond its `ends`.

    `domes` is what `are_domes` says of the cohort.
    """

    reference: Specimen
    ends: Sequence[Cut]
    parts: Sequence[Part]
    excesses: Array
    domes: bool
    run: Map

    def differing_cuts(self, subjects: Sequence[int]) -> list[Cut]:
        """The ends at which these subjects are cut at different levels."""
        radius, spreads = self.reference.part.radius, self.excesses[subjects].std(0)
        differing = [
            end
            for end, spread in zip(self.ends, spreads, strict=True)
            if spread > max(tuning.AGREEING_RADII * radius, tuning.AGREEING_DEPTHS * end.depth)
        ]
        # A featureless tube may have slid along the reference, which the sum of its ends cancels.
        scatter = self.excesses[subjects].sum(1).std(ddof=1) / radius
        needed = np.interp(scatter, tuning.SCATTER_RADII, (tuning.STRETCH_MISFIT, 1))
        needed = tuning.BASE_STRETCH_MISFIT if self.domes else needed
        if not differing or needed == 1:
            return differing
        # Those who end where the reference does fit equally well either way.
        telling = sorted(subjects, key=lambda n: -np.abs(self.excesses[n] - self._own).sum())
        misfit = self._stretch_misfit(telling[: min(tuning.MOST_STRETCHED, -(-len(telling) // 2))])
        return differing if misfit > needed else []

    def is_cut_short(self, subject: int) -> bool:
        """For a short subject among others whose ends agree."""
        return not self.domes and self._stretch_misfit([subject]) > tuning.STRETCH_MISFIT

    @cached_property
    def _own(self) -> Array:
        """(E,) the reference's own excesses."""
        return np.array([self.reference.excess(end) for end in self.ends])

    def _stretch_misfit(self, subjects: Sequence[int]) -> float:
        """The typical factor by which these subjects fit worse with their ends held together."""
        ends = list(map(Cut.shifted, self.ends, self._own))
        tasks = [
            (self.parts[each], list(zip(ends, self.excesses[each] - self._own, strict=True)))
            for each in subjects
        ]
        return float(np.exp(np.log(self.run(partial(_ratio, self.reference.part), tasks)).mean()))


def are_domes(cohort: Sequence[Specimen]) -> bool:
    """Whether most subjects with a flat end stand on it like a dome, as a ventricle does."""
    verdicts = [any(_is_base(cut, each) for cut in each.cuts) for each in cohort if each.cuts]
    return 2 * sum(verdicts) >= len(verdicts)


def _is_base(cut: Cut, own: Specimen) -> bool:
    vertices, across = own.surface.vertices, frames(cut.normal[None])[0, 1:].T
    # Repeated and joggled, even a rim of one point has a hull.
    face, shadow = (
        ConvexHull(each @ across, qhull_options="QJ").volume
        for each in (np.vstack([cut.rim] * 3), vertices)
    )
    is_low = np.ptp(cut.heights(vertices)) < tuning.BASE_HEIGHT * np.sqrt(face)
    return bool(is_low and face > tuning.BASE_SHARE * shadow)


def _ratio(template: Part, task: tuple[Part, Sequence[tuple[Cut, float]]]) -> float:
    held, free = stretched_misfit(task[0], template, task[1]), stretched_misfit(task[0], template)
    floor = max(tuning.LEAST_MISFIT - free, 0)
    return (held + floor) / (free + floor)

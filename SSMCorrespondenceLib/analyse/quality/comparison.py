"""Several correspondences of the same subjects, measured alike (thesis chapter 6)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry.similarity import rms_radius
from ...io.names import listing
from ...model import ShapeModel
from ...shapes import Array
from .comparison_inputs import FEWEST_SHAPES
from .comparison_measures import landmark_errors, pile_up
from .evaluation import Curve, Evaluation, evaluate

MEASURES = ("generalisation", "specificity", "compactness")


@dataclass(frozen=True, eq=False)
class Entry:
    """One method's `model` and its measures.

    Attributes:
        seconds: the time that its build took; None for points that were supplied.
        curves: by measure, over the same numbers of modes for every method.
        pile_up: the share of its points that have piled up.
        landmark_errors: (L,) mean mm for each subject that has landmarks, at the model's size.
    """

    model: ShapeModel
    seconds: float | None
    curves: Mapping[str, Curve]
    pile_up: float
    landmark_errors: Array | None

    def area(self, measure: str) -> tuple[float, float]:
        """The sum of a curve over the modes, and of its standard errors, in mm."""
        curve = self.curves[measure]
        return float(curve.values.sum()), float(curve.errors.sum())


class Contrast(NamedTuple):
    """One method compared with the baseline in one `measure`.

    `modes` is the number of modes, or None for the sum over all numbers.

    `percent` is negative where the method is better. `f` and `p_anova` treat the two methods'
    samples as unrelated, as the thesis does, while `p_paired` is of a paired t-test.
    """

    method: str
    measure: str
    modes: int | None
    percent: float
    f: float
    p_anova: float
    p_paired: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """`entries` by name, of which the first is the baseline, and `notes` for the reader."""

    entries: Mapping[str, Entry]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        models: Mapping[str, ShapeModel],
        seconds: Mapping[str, float],
        landmarks: Mapping[str, Array],
        seed: int = 0,
        notes: tuple[str, ...] = (),
    ) -> Comparison:
        """Measure `models` that have the same members in the same order.

        `landmarks` are (K, 3) by subject, in its own LPS mm.
        """
        # Samples pair up only if every method is measured on the same subjects. Most methods must
        # agree on a copy, since one whose points pile up makes different subjects look alike.
        names = next(iter(models.values())).names
        votes = Counter(name for model in models.values() for name in model.copies)
        copies = [name for name in names if 2 * votes[name] > len(models)]
        kept = np.flatnonzero(~np.isin(names, copies))
        if copies and len(kept) < FEWEST_SHAPES:
            cause = f"Too few of its subjects differ, as these are copies: {listing(copies)}."
            raise InputError(
                "The cohort", cause, f"Give at least {FEWEST_SHAPES} different shapes."
            )
        if copies:
            notes = (*notes, f"Not measured, as copies of other subjects: {listing(copies)}.")
        measured = {name: each.of_members(kept) if votes else each for name, each in models.items()}
        evaluations = {name: evaluate(model, seed=seed) for name, model in measured.items()}
        entries = {
            name: Entry(
                model,
                seconds.get(name),
                {each: _extended(evaluations, name, each) for each in MEASURES},
                pile_up(np.array([member.points for member in model.members]), model.mean),
                _mean_landmark_errors(measured[name], landmarks),
            )
            for name, model in models.items()
        }
        return cls(entries, notes)

    @property
    def baseline(self) -> str:
        return next(iter(self.entries))

    @property
    def unit(self) -> str:
        """Of the distances."""
        return self.entries[self.baseline].model.unit

    def percent(self, name: str, measure: str, against: str | None = None) -> float:
        """How much larger one method's area is than another's, or than the baseline's."""
        first, second = (self.entries[e].area(measure)[0] for e in (name, against or self.baseline))
        return percent_difference(first, second)

    def samples(self, name: str, measure: str) -> Array | None:
        """(S,) each subject's or random shape's area, or for "landmarks" its error, if any."""
        entry = self.entries[name]
        if measure == "landmarks":
            return entry.landmark_errors
        return entry.curves[measure].samples.sum(1)

    def ranking(self, measure: str) -> list[Contrast]:
        """Each method against the best in one measure, from that best one to the worst."""
        samples = {n: own for n in self.entries if (own := self.samples(n, measure)) is not None}
        order = sorted(samples, key=lambda name: samples[name].mean())
        return [_contrast(e, measure, None, samples[e], samples[order[0]]) for e in order]

    def contrasts(self) -> list[Contrast]:
        """Tests of each method against the baseline. Compactness has no samples, so it has none."""
        base, *others = self.entries
        found = []
        for name, measure in product(others, (*MEASURES[:2], "landmarks")):
            own, usual = self.samples(name, measure), self.samples(base, measure)
            if own is not None and usual is not None:
                found.append(_contrast(name, measure, None, own, usual))
            if measure in MEASURES:
                by_mode = (self.entries[each].curves[measure].samples.T for each in (name, base))
                pairs = enumerate(zip(*by_mode, strict=True), 1)
                found += [_contrast(name, measure, modes, *pair) for modes, pair in pairs]
        return found


def percent_difference(value: float, other: float) -> float:
    """Relative to their mean, as in the thesis's tables.

    >>> round(percent_difference(29.9393, 31.5736), 2)
    -5.31
    """
    return 200 * (value - other) / (value + other) if value + other else 0.0


def _contrast(name: str, measure: str, modes: int | None, own: Array, usual: Array) -> Contrast:
    from scipy.special import fdtrc

    count, squared = len(own), (own.mean() - usual.mean()) ** 2
    spreads = np.array([own.var(ddof=1) + usual.var(ddof=1), (own - usual).var(ddof=1)])
    # Two methods that agree to within rounding do not differ, however consistently.
    unpaired, paired = count * squared / (spreads + (1e-6 * usual.mean()) ** 2 + 1e-300)
    p_values = float(fdtrc(1, 2 * count - 2, unpaired)), float(fdtrc(1, count - 1, paired))
    percent = percent_difference(float(own.mean()), float(usual.mean()))
    return Contrast(name, measure, modes, percent, float(unpaired), *p_values)


def _extended(evaluations: Mapping[str, Evaluation], name: str, measure: str) -> Curve:
    """A model that has fewer modes than another keeps its last value."""
    curve = evaluations[name].curves[measure]
    modes = np.arange(max(len(each.curves[measure].modes) for each in evaluations.values()))
    kept = np.minimum(modes, len(curve.modes) - 1)
    return Curve(modes + 1, curve.values[kept], curve.errors[kept], curve.samples[:, kept])


def _mean_landmark_errors(model: ShapeModel, landmarks: Mapping[str, Array]) -> Array | None:
    members = [each for each in model.members if each.name in landmarks]
    if len(members) < 2:
        return None
    points = np.array([each.points for each in members])
    errors = landmark_errors(points, np.array([landmarks[each.name] for each in members])).mean(1)
    sizes = rms_radius(points)
    return errors * sizes.mean() / sizes if model.alignment == "similarity" else errors

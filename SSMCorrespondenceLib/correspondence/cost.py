"""The whole cost: of a cohort that moves together, and of new subjects beside a frozen one.

A new term is written here and given its weight in `options.py`. One that compares subjects with
each other also says, in `Atlas.of`, what a new subject should feel of it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..options import Options
from ..shapes import Array
from ..shapes.channels import POSITION
from .objectives import OBJECTIVES
from .residuals import Residuals, frozen_modes, frozen_shape_term, shape_term
from .template import Calibration, Template
from .terms import Alignment, Cost, Term, frozen_variance_term, variance_term

Constraint = Callable[[Alignment], Term]
"""A term that ties points to places on each subject, once it is known how they are aligned."""


class CostFunction(Protocol):
    """What a schedule minimises."""

    @property
    def template(self) -> Template[Any]: ...

    def at(self, values: Array, softness: float) -> Cost:
        """The cost for one level, with the subjects aligned as their (S, N, C) values are now."""

    def allowed(self, steps: Array) -> Array:
        """The subjects' steps, projected onto those that may be taken."""


@dataclass(frozen=True, eq=False)
class GroupwiseCost:
    """The cost of all subjects together.

    Attributes:
        template: how their points are joined.
        options: the method and the weights.
        landmarks: see `stack_landmarks`.
        master: the number of a subject whose points stay where they are.
        evidence: aligned values that fix the adaptive weights. Without them, the weights follow
            the subjects from level to level.
        constraints: further guards, of the domain's own.
    """

    template: Template[Any]
    options: Options
    landmarks: Array | None = None
    master: int | None = None
    evidence: Array | None = None
    constraints: Sequence[Constraint] = ()

    def at(self, values: Array, softness: float) -> Cost:
        template, options = self.template, self.options
        alignment = Alignment(values)
        aligned = alignment(values)
        evidence = aligned if self.evidence is None else self.evidence
        residuals = _residuals(template, aligned.mean(0), options)
        terms = [shape_term(OBJECTIVES[options.method], residuals)]
        if options.guards:
            terms += template.regularisers(template.calibrate(evidence, options.anatomy), softness)
            terms += [each(alignment) for each in self.constraints]
        if options.anatomy:
            terms.append(template.anatomy_term(evidence, options.anatomy))
        if options.node_cost:
            terms.append(template.node_term(options.node_cost))
        if options.curvature_cost:
            terms.append(variance_term(template.channels.curvature, options.curvature_cost))
        if self.landmarks is not None:
            anchors = template.landmark_anchors(values, self.landmarks, alignment)
            terms.append(template.landmark_term(anchors, alignment.uncentred(self.landmarks)))
        return alignment.cost(terms)

    def allowed(self, steps: Array) -> Array:
        if self.master is not None:
            free = steps.copy()
            free[self.master] = 0
            return free
        if self.options.guards and not self.options.node_cost:
            return self.template.without_drift(steps)
        return steps


@dataclass(frozen=True, eq=False)
class Atlas:
    """An optimised cohort, reduced to what the cost of one more subject needs. At unit size.

    Attributes:
        mean: (N, C) values.
        precisions: (N, C) what a squared difference from the mean costs in each channel.
        modes, stiffness: see `frozen_modes`.
        calibration: of the regularisers.
        anchors: see `Template.landmark_anchors`. It has no rows if the cohort had no landmarks.
    """

    mean: Array
    precisions: Array
    modes: Array
    stiffness: Array
    calibration: Calibration
    anchors: Array

    @classmethod
    def of(cls, values: Array, cost: GroupwiseCost) -> Atlas:
        """From the (S, N, C) values that minimised that cost."""
        options, alignment = cost.options, Alignment(values)
        aligned = alignment(values)
        mean = aligned.mean(0)
        template = cost.template.on(mean)
        anatomy = template.anatomy_term(aligned, options.anatomy)
        precisions = anatomy.precisions(aligned).astype(mean.dtype)
        if options.curvature_cost:
            precisions[:, template.channels.curvature] += options.curvature_cost / len(mean)
        # A baseline has no objective, but its model file has the same entries as any other.
        objective = OBJECTIVES.get(options.method, OBJECTIVES["blend"])
        landmarks = np.empty((len(values), 0, 3)) if cost.landmarks is None else cost.landmarks
        return cls(
            mean,
            precisions,
            *frozen_modes(objective, _residuals(template, mean, options)(aligned)),
            template.calibrate(aligned, options.anatomy),
            template.landmark_anchors(values, landmarks, alignment),
        )

    def arrays(self, anchors_key: str) -> dict[str, Array]:
        """For the model file, which calls the anchors by a key of each domain's own."""
        return {
            "mean": self.mean,
            "precisions": self.precisions,
            "modes": self.modes,
            "stiffness": self.stiffness,
            anchors_key: self.anchors,
            **self.calibration,
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Array], anchors_key: str, calibration_keys: Sequence[str]
    ) -> Atlas:
        return cls(
            arrays["mean"],
            arrays["precisions"],
            arrays["modes"],
            arrays["stiffness"],
            {key: arrays[key] for key in calibration_keys},
            arrays[anchors_key],
        )


@dataclass(frozen=True, eq=False)
class FittingCost:
    """The mean cost of new subjects beside an `atlas`. No subject's cost depends on another."""

    template: Template[Any]
    options: Options
    atlas: Atlas
    landmarks: Array | None = None
    constraints: Sequence[Constraint] = ()

    def at(self, values: Array, softness: float) -> Cost:
        template, atlas, count = self.template, self.atlas, len(values)
        shape = np.ascontiguousarray(atlas.mean[:, POSITION])
        alignment = Alignment(values, shape)
        residuals = _residuals(template, atlas.mean, self.options)
        terms = [
            frozen_shape_term(residuals, shape, atlas.modes, atlas.stiffness / count),
            frozen_variance_term(atlas.mean, atlas.precisions / count),
        ]
        if self.options.guards:
            terms += template.regularisers(atlas.calibration, softness)
            terms += [each(alignment) for each in self.constraints]
        if self.landmarks is not None and len(atlas.anchors):
            terms.append(template.landmark_term(atlas.anchors, alignment.uncentred(self.landmarks)))
        return alignment.cost(terms)

    def allowed(self, steps: Array) -> Array:
        return steps


def stack_landmarks(landmarks: Sequence[Array | None], least: int) -> Array | None:
    """(S, K, 3) from each subject's (K, 3), NaN for those without; None unless `least` have any."""
    given = [each for each in landmarks if each is not None]
    if len(given) < least:
        return None
    return np.array([given[0] * np.nan if each is None else each for each in landmarks])


def _residuals(template: Template[Any], mean: Array, options: Options) -> Residuals:
    return Residuals.of(mean, template, options.appearance)

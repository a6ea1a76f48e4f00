"""The lines that join the nodes on outlines, and the terms of the cost that are laid on them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...shapes import Array
from ...shapes.channels import CURVE, DETAIL, POSITION
from ..template import Calibration, Level
from ..terms import Alignment, Cost, FeatureVariance, Term, reliability
from ..tuning import DRIFT
from . import tuning
from .lbfgs import minimise
from .nodes import Nodes, Parameterisation
from .smoothing import compliance

ANATOMY_WEIGHT = "anatomy"
"""The key of a curve's `Calibration`: the weight that the anatomy term was given."""


@dataclass(frozen=True, eq=False)
class CurveTemplate:
    """The curves' `Template`. With a `depth`, only nodes down to that level of the hierarchy move.

    Each term is a mean over the subjects.
    """

    parameterisation: Parameterisation
    depth: int | None = None

    channels = CURVE

    @property
    def shares(self) -> Array:
        count = len(self.parameterisation.start)
        return np.full(count, 1 / count)

    @property
    def bodies(self) -> Array:
        return np.zeros(len(self.parameterisation.start), int)

    def on(self, mean: Array) -> CurveTemplate:
        return self

    def calibrate(self, aligned: Array, anatomy: float) -> Calibration:
        return {ANATOMY_WEIGHT: np.array(anatomy * _trust(aligned))}

    def regularisers(self, calibration: Calibration, softness: float) -> list[Term]:
        """Nodes cannot pass each other, so there is no fold and `softness` has no use."""
        anatomy = float(calibration[ANATOMY_WEIGHT])
        strain = self._strain_term(1 + tuning.ANATOMY_STRAIN_WEIGHT * anatomy)
        return [strain, self._trim_term()] if self.parameterisation.trims.any() else [strain]

    def _strain_term(self, weight: float) -> Term:
        """The squared log stretch of the gaps, which grows without limit as nodes pile up."""
        parameterisation = self.parameterisation
        starts, ends = parameterisation.edges.T

        def term(values: Array, gradient: Array) -> float:
            gaps = np.maximum(parameterisation.gaps(values[..., CURVE.place]), 1e-12)
            logs = np.log(gaps / parameterisation.even_gaps)
            forces = 2 * weight / logs.size * logs / gaps
            gradient[:, ends, CURVE.place] += forces
            gradient[:, starts, CURVE.place] -= forces
            return weight * float((logs**2).mean())

        return term

    def _trim_term(self) -> Term:
        """What free ends pay for the length that they leave out."""
        parameterisation = self.parameterisation
        signs, lines = np.zeros(len(parameterisation.start)), 0
        for line, own in zip(parameterisation.lines, parameterisation.nodes, strict=True):
            if line.ends == "free":
                signs[own.start], signs[own.stop - 1], lines = 1, -1, lines + 1

        def term(values: Array, gradient: Array) -> float:
            gradient[..., CURVE.place] += tuning.TRIM_WEIGHT * signs / len(values)
            return tuning.TRIM_WEIGHT * (lines + float(values[..., CURVE.place].mean(0) @ signs))

        return term

    def anatomy_term(self, aligned: Array, weight: float) -> FeatureVariance:
        """Agreement in how the outlines bend, which a finger keeps when it swings about its root.

        Nodes count for less where the subjects truly differ, as in how far a notch is open.
        """
        weight *= _trust(aligned)
        variances = aligned[..., DETAIL].var(0).sum(1)
        emphasis = 1 / (variances + variances.mean() + 1e-12)
        groups = [
            (DETAIL, weight * tuning.DETAIL_WEIGHT),
            (slice(CURVE.curvature, CURVE.curvature + 1), weight * tuning.CURVATURE_WEIGHT),
        ]
        return FeatureVariance(groups, emphasis / emphasis.mean())

    def node_term(self, weight: float) -> Term:
        weight /= DRIFT**2

        def term(values: Array, gradient: Array) -> float:
            drift = values[..., CURVE.place].mean(0) - self.parameterisation.start
            gradient[..., CURVE.place] += 2 * weight * drift / (len(values) * len(drift))
            return weight * float((drift**2).mean())

        return term

    def landmark_anchors(self, values: Array, landmarks: Array, alignment: Alignment) -> Array:
        """(K, N) weights on the two nodes between which each landmark lies, on average."""
        edges, marked = self.parameterisation.edges, ~np.isnan(landmarks).any((1, 2))
        starts, ends = (values[marked][:, column, POSITION] for column in edges.T)
        offsets, steps = landmarks[marked][:, :, None] - starts[:, None], ends - starts
        reach, squares = np.einsum("sked,sed->ke", offsets, steps), (steps**2).sum((0, 2))
        shares = np.clip(reach / np.maximum(squares, 1e-30), 0, 1)
        nearest = ((offsets**2).sum((0, 3)) - 2 * shares * reach + shares**2 * squares).argmin(1)
        anchors = np.zeros((len(nearest), values.shape[1]))
        for row, edge in enumerate(nearest):
            anchors[row, edges[edge]] = 1 - shares[row, edge], shares[row, edge]
        return anchors

    def landmark_term(self, anchors: Array, targets: Array) -> Term:
        weight = tuning.LANDMARK_WEIGHT

        def term(values: Array, gradient: Array) -> float:
            offsets = np.nan_to_num(anchors @ values[..., POSITION] - targets)
            gradient[..., POSITION] += anchors.T @ (2 * weight / len(values) * offsets)
            return weight * float((offsets**2).sum()) / len(values)

        return term

    def without_drift(self, steps: Array) -> Array:
        """Free ends may still move together, since the trim term holds them."""
        return steps - steps.mean(0) * ~self.parameterisation.trims

    def descend(
        self,
        placement: Nodes,
        cost: Cost,
        allowed: Callable[[Array], Array],
        level: Level,
        watch: Callable[[Nodes, float], None],
    ) -> Nodes:
        depths = self.parameterisation.depths
        movable = np.flatnonzero(depths <= (self.depth or depths.max()))
        matrix = compliance(placement, cost, tuning.REACHES[level.fineness], movable)
        return minimise(
            placement,
            cost,
            lambda gradient: allowed(gradient) @ matrix,
            iterations=level.iterations,
            watch=watch,
        )

    def level_starter(self, placement: Nodes) -> Callable[[Nodes, Level], tuple[Nodes, bool]]:
        return lambda nodes, _: (nodes, True)


def _trust(aligned: Array) -> float:
    """From 0 to 1: how far the outlines' bends are the anatomy's, not the tracing's own noise."""
    return min(1.0, (reliability(aligned) / tuning.RELIABLE) ** 2)

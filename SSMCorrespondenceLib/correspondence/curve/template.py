"""The terms of the cost that only curves have. Each is a mean over the subjects."""

from __future__ import annotations

import numpy as np

from ...shapes import Array
from ...shapes.channels import DETAIL, POSITION
from ..additions import DRIFT
from ..anatomy import FeatureVariance, reliability
from ..terms import Term
from .nodes import CURVATURE, PLACE, Parameterisation

# One set of weights for every cohort; docs/outlines.md says how they were chosen.
_DETAIL_WEIGHT, _CURVATURE_WEIGHT, _STRAIN_WEIGHT, _TRIM_WEIGHT = 1.0, 0.4, 15.0, 3.0
_RELIABLE = 0.8
GUIDE_WEIGHT = 3000.0


def anatomy_term(aligned: Array, weight: float) -> FeatureVariance:
    """Agreement in how the outlines bend, which a finger that swings about its root keeps.

    Nodes count for less where the subjects truly differ, as in how far a notch is open.
    """
    variances = aligned[..., DETAIL].var(0).sum(1)
    emphasis = 1 / (variances + variances.mean() + 1e-12)
    curvature = slice(CURVATURE, CURVATURE + 1)
    groups = [(DETAIL, weight * _DETAIL_WEIGHT), (curvature, weight * _CURVATURE_WEIGHT)]
    return FeatureVariance(groups, emphasis / emphasis.mean())


def trust(aligned: Array) -> float:
    """From 0 to 1: how far the outlines' bends are the anatomy's, not the tracing's own noise."""
    return min(1.0, (reliability(aligned) / _RELIABLE) ** 2)


def guards(parameterisation: Parameterisation, anatomy: float) -> list[Term]:
    """The terms that keep nodes from piling up, and free ends from shrinking the curve.

    Where an `anatomy` term of that weight pins nodes, the strain carries that to those between.
    """
    strain = strain_term(parameterisation, 1 + _STRAIN_WEIGHT * anatomy)
    return [strain, trim_term(parameterisation)] if parameterisation.trims.any() else [strain]


def strain_term(parameterisation: Parameterisation, weight: float) -> Term:
    """The squared log stretch of the gaps, which grows without limit as nodes pile up."""
    starts, ends = parameterisation.edges.T

    def term(values: Array, gradient: Array) -> float:
        gaps = np.maximum(parameterisation.gaps(values[..., PLACE]), 1e-12)
        logs = np.log(gaps / parameterisation.even_gaps)
        forces = 2 * weight / logs.size * logs / gaps
        gradient[:, ends, PLACE] += forces
        gradient[:, starts, PLACE] -= forces
        return weight * float((logs**2).mean())

    return term


def trim_term(parameterisation: Parameterisation) -> Term:
    """What free ends pay for the length that they leave out."""
    signs, lines = np.zeros(len(parameterisation.start)), 0
    for line, own in zip(parameterisation.lines, parameterisation.nodes, strict=True):
        if line.ends == "free":
            signs[own.start], signs[own.stop - 1], lines = 1, -1, lines + 1

    def term(values: Array, gradient: Array) -> float:
        gradient[..., PLACE] += _TRIM_WEIGHT * signs / len(values)
        return _TRIM_WEIGHT * (lines + float(values[..., PLACE].mean(0) @ signs))

    return term


def node_term(parameterisation: Parameterisation, weight: float) -> Term:
    """Thodberg's node cost (thesis 5.5), on the drift of the average nodes along the curve."""
    weight /= DRIFT**2

    def term(values: Array, gradient: Array) -> float:
        drift = values[..., PLACE].mean(0) - parameterisation.start
        gradient[..., PLACE] += 2 * weight * drift / (len(values) * len(drift))
        return weight * float((drift**2).mean())

    return term


def guide_blend(values: Array, guides: Array, parameterisation: Parameterisation) -> Array:
    """(K, N) picks the place among the nodes that is nearest to the subjects' (S, K, 3) guides."""
    guided = ~np.isnan(guides).any((1, 2))
    starts, ends = (values[guided][:, column, POSITION] for column in parameterisation.edges.T)
    offsets, steps = guides[guided][:, :, None] - starts[:, None], ends - starts
    reach, squares = np.einsum("sked,sed->ke", offsets, steps), (steps**2).sum((0, 2))
    shares = np.clip(reach / np.maximum(squares, 1e-30), 0, 1)
    edges = ((offsets**2).sum((0, 3)) - 2 * shares * reach + shares**2 * squares).argmin(1)
    blend = np.zeros((len(edges), values.shape[1]))
    for row, edge in enumerate(edges):
        blend[row, parameterisation.edges[edge]] = 1 - shares[row, edge], shares[row, edge]
    return blend

"""The linear model of a study, and the permutations that are valid under the null hypothesis.

Repeated measures are first reduced to one stratum, as in a split-plot analysis: to differences
within blocks, or to the blocks' means.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ..choices import check_choice
from .study import Study

_FEWEST_DEGREES = 2
# Fewer blocks than this have too few patterns of signs for a useful p-value.
_FEWEST_BLOCKS_TO_FLIP = 10
_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class Design:
    """A regression of R rows on K columns for the effect, adjusted for Q nuisance columns.

    Attributes:
        stratum: "subjects", "within" or "between".
        blocks: (S,) each subject's block.
        weights: (R,) scale each row to a common variance.
        nuisance: (R, Q) orthonormal.
        effect: (R, K) the effect's columns, with the nuisance columns regressed out.
        degrees: the residual degrees of freedom.
    """

    stratum: str
    blocks: Array
    weights: Array
    nuisance: Array
    effect: Array
    degrees: int

    def residuals(self, values: Array) -> Array:
        """(R, C) the subjects' (S, C) values, with the nuisance columns regressed out."""
        rows = _reduced(values, self.stratum, self.blocks) * self.weights[:, None]
        return _without(rows, self.nuisance)

    @property
    def basis(self) -> Array:
        """(R, K + Q) orthonormal columns, the effect's first."""
        return np.hstack([np.linalg.qr(self.effect)[0], self.nuisance])

    @property
    def influence(self) -> Array:
        """(R,) the weights of the squared residuals in the variance of the estimated effect.

        They are those of the HC2 sandwich estimator, and are all equal in a balanced design.
        """
        squares = self.basis**2
        leverage = squares.sum(1)
        if self.stratum == "within":
            leverage += 1 / np.bincount(self.blocks)[self.blocks]
        return squares[:, : self.effect.shape[1]].mean(1) / np.maximum(1 - leverage, _ROUNDING)

    @cached_property
    def flips_blocks(self) -> bool:
        """Whether the test flips the signs of whole blocks, rather than permuting rows."""
        informative = (
            set(self.blocks[np.abs(self.effect).max(1) > _ROUNDING])
            if self.stratum == "within"
            else ()
        )
        return len(informative) >= _FEWEST_BLOCKS_TO_FLIP

    def rearranged(self, columns: Array, count: int, random: np.random.Generator) -> Array:
        """(count, R, C) random rearrangements of (R, C) `columns`, exchangeable under the null."""
        if self.flips_blocks:
            # Flipping the sign of a whole block preserves any correlation between its measures,
            # such as over time.
            signs = random.choice([-1.0, 1.0], (count, self.blocks.max() + 1))
            return signs[:, self.blocks, None] * columns
        strata = self.blocks if self.stratum == "within" else np.zeros(len(columns), int)
        return columns[permute_within(strata, count, random)]


def permute_within(strata: Array, count: int, random: np.random.Generator) -> Array:
    """(count, R) permutations that keep each row among those of its stratum, given by (R,)."""
    mixed = np.argsort(strata + random.random((count, len(strata))), axis=1)
    return mixed[:, np.argsort(np.argsort(strata, kind="stable"))]


def build_design(study: Study, shapes: Array, compare: str = "auto") -> Design:
    """The design for (S, C) `shapes`, which serve only to weigh blocks of unequal size."""
    effect, blocks = study.variable.columns, study.units
    effect = effect - effect.mean(0)
    others = [each.columns - each.columns.mean(0) for each in study.adjust]
    scaled = [each / each.std(0) for each in others]
    nuisance = np.hstack([np.ones((len(blocks), 1)), *scaled])
    stratum = _stratum(study, effect, compare)

    reduced = _reduced(nuisance, stratum, blocks)
    weights = (
        _block_weights(shapes, blocks, nuisance) if stratum == "between" else np.ones(len(blocks))
    )
    basis = _basis(reduced * weights[:, None])
    remaining = _without(_reduced(effect, stratum, blocks) * weights[:, None], basis)
    degrees = len(weights) - basis.shape[1] - effect.shape[1]
    degrees -= (stratum == "within") * (blocks.max() + 1)

    name = f'Column "{study.variable.name}"'
    separable = _basis(remaining / effect.std(0)).shape[1] == effect.shape[1]
    if degrees < _FEWEST_DEGREES and (separable or stratum != "within"):
        cause = "There are too few independent subjects for this many groups and covariates."
        raise InputError(name, cause, "Add subjects, or adjust for fewer columns.")
    if not separable:
        confounders = [f'"{each.name}"' for each in (*study.adjust, study.blocks) if each]
        cause = f"Its effect cannot be told apart from that of {' or '.join(confounders)}."
        remedy = "Drop a column that determines it"
        remedy += ", or pick two groups with --group, or use --compare." if study.blocks else "."
        raise InputError(name, cause, remedy)
    return Design(stratum, blocks, weights, basis, remaining, int(degrees))


def _stratum(study: Study, effect: Array, compare: str) -> str:
    check_choice("compare", compare, ("auto", "within", "between"))
    if not study.blocks:
        if compare == "within":
            raise InputError("compare", "There are no repeated measures.", "Give --block too.")
        return "subjects"
    if compare != "auto":
        return compare
    # A design with half of its pairs complete has half of its variation within them.
    share = (_reduced(effect, "within", study.units) ** 2).sum() / (effect**2).sum()
    return "within" if share >= 1 / 3 else "between"


def _reduced(values: Array, stratum: str, blocks: Array) -> Array:
    if stratum == "subjects":
        return values
    sizes = np.bincount(blocks)
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(values[np.argsort(blocks, kind="stable")], starts) / sizes[:, None]
    return means if stratum == "between" else values - means[blocks]


def _block_weights(shapes: Array, blocks: Array, nuisance: Array) -> Array:
    """(B,) one over the SD of each block's mean, by variance components that ignore the effect."""
    sizes = np.bincount(blocks)
    variances = []
    for stratum, rows in (("within", len(blocks) - len(sizes)), ("between", len(sizes))):
        basis = _basis(_reduced(nuisance, stratum, blocks))
        left = _without(_reduced(shapes, stratum, blocks), basis)
        variances.append((left**2).sum() / max(rows - basis.shape[1], 1))
    within, of_means = variances
    between = max(of_means - within * np.mean(1 / sizes), _ROUNDING * shapes.var(0).sum())
    weights = (between + within / sizes) ** -0.5
    return weights / np.sqrt(np.mean(weights**2))


def _basis(columns: Array) -> Array:
    """Orthonormal columns that span those given, whose entries are of the order of one."""
    left, spreads, _ = np.linalg.svd(columns, full_matrices=False)
    return left[:, spreads > _ROUNDING * np.sqrt(len(columns))]


def _without(values: Array, basis: Array) -> Array:
    return values - basis @ (basis.T @ values)

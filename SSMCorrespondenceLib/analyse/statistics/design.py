"""The linear model of a study, and the permutations that are valid under the null hypothesis.

Repeated measures are first reduced to one stratum, as in a split-plot analysis: to differences
within blocks, or to the blocks' means.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import InputError
from ...io.tables.variables import Variable
from ...shapes import Array
from . import tuning
from .study import Study

COMPARISONS = ("auto", "within", "between")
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
        step: the change in the effect's columns for which results are given. It is one for groups,
            and one SD of a number: of what is left of it, if that is little.
        share_left: the share of the effect's variance in this stratum that the nuisance leaves.
        least_error: a lower bound on the standard error of a slope, for values that are inexact.
    """

    stratum: str
    blocks: Array
    weights: Array
    nuisance: Array
    effect: Array
    degrees: int
    step: float = 1.0
    share_left: float = 1.0
    least_error: float = 0.0

    @classmethod
    def of_pairs(cls, count: int, least_error: float) -> Design:
        """The paired test of `count` rows against the `count` rows that precede them."""
        effect = np.repeat([-0.5, 0.5], count)[:, None]
        blocks, none = np.tile(np.arange(count), 2), np.empty((2 * count, 0))
        return cls(
            "within", blocks, np.ones(2 * count), none, effect, count - 1, least_error=least_error
        )

    def residuals(self, values: Array) -> Array:
        """(R, C) the subjects' (S, C) values, with the nuisance columns regressed out."""
        rows = _reduced(values, self.stratum, self.blocks) * self.weights[:, None]
        return _without(rows, self.nuisance)

    def slopes(self, values: Array) -> Array:
        """(K, ...) the regression of the subjects' (S, ...) `values` on the effect's columns."""
        flat = np.linalg.pinv(self.effect) @ self.residuals(values.reshape(len(values), -1))
        return flat.reshape(-1, *values.shape[1:])

    def sums_of_squares(self, values: Array, wider: Sequence[Variable]) -> tuple[float, float, int]:
        """Those of the effect and of the residual, and the residual's degrees of freedom.

        The residual of the (S, C) `values` is what the `wider` terms leave too.
        """
        rows, own = self.residuals(values), self.basis[:, : self.effect.shape[1]]
        more = _basis(_without(self.residuals(_standardised(wider, len(values))), own))
        # A block's mean stands for all of its subjects.
        scale = len(values) / len(rows)
        term, residual = own.T @ rows, _without(rows, np.hstack([own, more]))
        return scale * (term**2).sum(), scale * (residual**2).sum(), self.degrees - more.shape[1]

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

    def extended(self, basis: Array, columns: Array) -> Array:
        """An orthonormal (R, B) `basis`, and further columns until it spans the (R, C) `columns`.

        Constants are left out if they are orthogonal to all `residuals`, however rearranged.
        """
        if self.stratum == "within":
            columns = _reduced(columns, self.stratum, self.blocks)
        elif not np.ptp(self.weights):
            columns = columns - columns.mean(0)
        return np.hstack([basis, _basis(_without(columns, basis) * np.sqrt(len(columns)))])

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


def build_designs(study: Study, shapes: Array, compare: str, notes: list[str]) -> list[Design]:
    """A design for each way of comparing that the study allows, the main one first.

    Sentences on those that are strained, or that cannot be made, are added to `notes`.
    """
    first = _stratum(study, compare)
    other = {"within": "between", "between": "within"}.get(first) if compare == "auto" else None
    designs, failures = [], {}
    for stratum in (first, *([other] if other and varies(study, other) else ())):
        try:
            designs.append(build_design(study, shapes, stratum))
        except InputError as error:
            failures[stratum] = error
    if not designs:
        raise failures[first]
    name = study.variable.name
    for stratum, failure in failures.items():
        notes.append(f'"{name}" was not tested {stratum} blocks. {failure.problems[0].cause}')
    for design in (each for each in designs if each.share_left < tuning.STRAINED_SHARE):
        notes.append(
            f'"{name}" is nearly confounded with {_confounder(study, design)}: only '
            f"{design.share_left:.1%} of its variance is its own. Its effect is therefore "
            f"{design.share_left**-0.5:.0f} times as uncertain, and a real one may be missed."
        )
    return designs


def build_design(study: Study, shapes: Array, compare: str = "auto") -> Design:
    """The design for (S, C) `shapes`, which serve only to weigh blocks of unequal size."""
    variable, blocks = study.variable, study.units
    effect = variable.columns - variable.columns.mean(0)
    nuisance = _standardised(study.adjust, len(blocks))
    stratum = compare if compare == "subjects" else _stratum(study, compare)
    weights = (
        _block_weights(shapes, blocks, nuisance) if stratum == "between" else np.ones(len(blocks))
    )
    basis = _basis(_reduced(nuisance, stratum, blocks) * weights[:, None])
    remaining = _without(_reduced(effect, stratum, blocks) * weights[:, None], basis)
    degrees = len(weights) - basis.shape[1] - effect.shape[1]
    degrees -= (stratum == "within") * (blocks.max() + 1)

    name, spreads = f'Column "{variable.name}"', np.where(effect.any(0), effect.std(0), 1)
    separable = _basis(remaining / spreads).shape[1] == effect.shape[1]
    if degrees < _FEWEST_DEGREES and (separable or stratum != "within"):
        cause = "There are too few independent subjects for this many groups and covariates."
        raise InputError(name, cause, "Add subjects, or adjust for fewer columns.")
    if not separable:
        confounders = [f'"{each.name}"' for each in (*study.adjust, study.blocks) if each]
        cause = f"Its effect cannot be told apart from that of {' or '.join(confounders)}."
        remedy = "Drop a column that determines it"
        remedy += ", or pick two groups with --group, or use --compare." if study.blocks else "."
        raise InputError(name, cause, remedy)

    is_number, step = variable.values.ndim == 1 and not variable.groups, 1.0
    if not variable.groups:
        # A slope that was seen over a small range must not be stretched to the whole one.
        seen = float(np.mean(remaining**2) / np.mean(effect**2))
        step = seen**0.5 if seen < tuning.STRAINED_SHARE else 1.0
        step *= float(effect.std(ddof=1)) if is_number else 1.0
    design = Design(stratum, blocks, weights, basis, remaining, int(degrees), step)
    share = _share_left(design, variable, study.adjust)
    if share < (tuning.FEWEST_LEFT_OF_NUMBER if is_number else tuning.FEWEST_LEFT_OF_GROUPS):
        cause = (
            f"It is almost determined by {_confounder(study, design)}, which leaves "
            f"{100 * share:.2g}% of its variance, so their effects cannot be told apart."
        )
        remedy = "Leave one of them out, or add subjects in whom they do not go together."
        raise InputError(name, cause, remedy)
    return replace(design, share_left=share)


def _share_left(design: Design, variable: Variable, adjust: Sequence[Variable]) -> float:
    """The least share of variance that the `adjust` columns leave of any contrast of `variable`."""

    def rows(variables: Sequence[Variable]) -> Array:
        columns = _standardised(variables, len(design.blocks))
        return _reduced(columns, design.stratum, design.blocks) * design.weights[:, None]

    own = _basis(_without(rows([variable]), _basis(rows([]))))
    return float(np.linalg.svd(_without(own, _basis(rows(adjust))), compute_uv=False).min() ** 2)


def _confounder(study: Study, design: Design) -> str:
    """The covariate that nearly determines the variable, or all if no one does."""
    shares = {each.name: _share_left(design, study.variable, [each]) for each in study.adjust}
    worst = min(shares, key=shares.__getitem__)
    names = [worst] if shares[worst] < tuning.STRAINED_SHARE else shares
    return " and ".join(f'"{name}"' for name in names)


def _standardised(variables: Sequence[Variable], count: int) -> Array:
    """(S, Q) a column of ones, and the variables' columns in standard deviations."""
    columns = [each.columns - each.columns.mean(0) for each in variables]
    scaled = (each / np.maximum(each.std(0), np.finfo(float).tiny) for each in columns)
    return np.hstack([np.ones((count, 1)), *scaled])


def _stratum(study: Study, compare: str) -> str:
    if not study.blocks:
        if compare == "within":
            raise InputError("compare", "There are no repeated measures.", "Give --block too.")
        return "subjects"
    if compare != "auto":
        return compare
    within, between = (_variation(study, each).sum() for each in ("within", "between"))
    return "within" if within >= tuning.WITHIN_SHARE * (within + between) else "between"


def varies(study: Study, stratum: str) -> bool:
    """Whether the variable varies in this stratum, and in more than an odd block or two."""
    squares = _variation(study, stratum)
    if squares.sum() <= _ROUNDING * study.variable.columns.var(0).sum():
        return False
    return bool(squares.sum() ** 2 >= tuning.FEWEST_INFORMATIVE_BLOCKS * (squares**2).sum())


def _variation(study: Study, stratum: str) -> Array:
    """(B,) each block's part in the variable's sum of squares in a stratum."""
    columns, blocks = study.variable.columns, study.units
    squares = (_reduced(columns - columns.mean(0), stratum, blocks) ** 2).sum(1)
    return np.bincount(blocks, squares) if stratum == "within" else squares * np.bincount(blocks)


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

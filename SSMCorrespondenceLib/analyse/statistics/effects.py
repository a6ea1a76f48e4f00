"""Does shape, or a map on it, depend on a variable, where, and by how much?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...io.tables.memory import TableLike
from ...io.tables.variables import Variable
from ...model import ShapeModel
from ...model.pca import principal_components
from ...progress import Progress, silent
from ...shapes import Array, Cells
from ..choices import check_choice
from .amounts import Amount
from .covariates import covariate_table
from .design import COMPARISONS, Design, build_design, build_designs, varies
from .permutation import check_permutations, tail_probabilities
from .point_tests import Permutations, PointTest, combined_p, explained, permute
from .pose_effects import PoseEffect, analyse_poses
from .response import Response, plan_response
from .study import Study
from .terms import Formula, Interaction


@dataclass(frozen=True)
class SumsOfSquares:
    """A term's row of a Procrustes ANOVA. The `residual` is what all the terms together leave."""

    term: float
    residual: float
    total: float
    residual_degrees: int


@dataclass(frozen=True, eq=False, repr=False)
class Effect:
    """The result of `analyse_effect` for one term. Shapes are in the model's frame, in LPS mm.

    Attributes:
        response: what was tested.
        slopes: (K, N, 3) adjusted change of shape from the first group to each other one, or per
            unit. It is None if a map was tested.
        p_global: for any effect. It combines `p_procrustes` and the least family-wise p-value.
        partial_r2: the effect's share of the variation that the covariates leave.
        null_whole, null_peak: (permutations + 1,) the statistic of the whole shape, and the
            largest of any point; the first is the observed one.
        maps: the tests at each point: "main", and for shape also "size_free" and "area".
        amounts: the change in one number for each subject, such as "volume" or "size".
        poses: the same test of a joint's relative poses, if there is one.
        others: the other terms of a formula, and the same term compared in the other way.
        notes: sentences on what was chosen for the user, or could not be tested.
    """

    study: Study
    design: Design
    response: Response
    seed: int
    slopes: Array | None
    p_global: float
    partial_r2: float
    squares: SumsOfSquares
    null_whole: Array
    null_peak: Array
    maps: dict[str, PointTest]
    amounts: dict[str, Amount]
    poses: PoseEffect | None
    notes: tuple[str, ...]
    others: tuple[Effect, ...] = ()

    def __repr__(self) -> str:
        return f"<Effect of {self.study.variable.name}: p_global {self.p_global:.3g}>"

    @property
    def terms(self) -> tuple[Effect, ...]:
        """This effect and the `others`, in the order of the formula."""
        name = self.study.variable.name
        before = [each for each in self.others if each.study.variable.name != name]
        return (*before, self, *(each for each in self.others if each not in before))

    @property
    def cells(self) -> Cells:
        return self.response.model.cells

    @property
    def mean(self) -> Array:
        """(N, 3) of the subjects in the study."""
        return self.response.mean

    @property
    def normals(self) -> Array | None:
        """(N, 3) along which points were tested; None if all directions were."""
        return self.response.normals

    @property
    def p_procrustes(self) -> float:
        """For the whole shape or map, over all its values."""
        return float(tail_probabilities(self.null_whole, self.null_whole[0]))

    @property
    def p_floor(self) -> float:
        """The smallest `p_procrustes` that these permutations could have given."""
        return float(tail_probabilities(self.null_whole, self.null_whole.max()))

    @property
    def p_size(self) -> float | None:
        """For the subjects' centroid size before alignment; None if a map was tested."""
        return self.amounts["size"].p_value if "size" in self.amounts else None

    @property
    def effect_mm(self) -> Array:
        """(K, N) the main map's effects: `steps` along the outward normals, or their lengths."""
        return self.maps["main"].effects

    @property
    def p_uncorrected(self) -> Array:
        return self.maps["main"].p_uncorrected

    @property
    def p_fwe(self) -> Array:
        return self.maps["main"].p_fwe

    @property
    def p_fdr(self) -> Array:
        return self.maps["main"].p_fdr

    @property
    def step_size(self) -> float:
        """One for groups, and otherwise the SD of the variable, as far as the study can see it."""
        return self.design.step

    @property
    def steps(self) -> Array | None:
        """(K, N, 3) the differences between groups, or the change per `step_size`."""
        return None if self.slopes is None else self.slopes * self.step_size

    @property
    def has_shapes(self) -> bool:
        """Whether the variable's values stand for shapes, as `group_means` or `shape_at`."""
        is_plain = not (self.study.visits or isinstance(self.study.variable, Interaction))
        return is_plain and self.slopes is not None

    @property
    def group_means(self) -> dict[str, Array]:
        """Each group's (N, 3) mean, at the whole study's values of the other covariates."""
        if self.slopes is None or not self.has_shapes:
            return {}
        return self._by_group(self.mean, self.slopes)

    @property
    def group_maps(self) -> dict[str, Array]:
        """Likewise each group's (N,) mean of the main map, such as its mean change."""
        main = self.response.main
        means = self._by_group(main.values.mean(0), self.design.slopes(main.values))
        return {group: main.shown(values) for group, values in means.items()}

    @property
    def value_range(self) -> tuple[float, float, float]:
        """The lowest, mean and highest value of a continuous variable that the test speaks for."""
        values = self.study.variable.values
        offsets = (values - values.mean()) * self.step_size / values.std(ddof=1)
        return values.mean() + offsets.min(), values.mean(), values.mean() + offsets.max()

    def shape_at(self, value: float) -> Array:
        """The (N, 3) shape that is expected at a value of a continuous variable."""
        if self.slopes is None or not self.has_shapes:
            cause = "It is of a map, a change or an interaction, so it gives no shape."
            raise InputError("The effect", cause, "Use its maps.")
        return self.mean + (value - self.study.variable.values.mean()) * self.slopes[0]

    @property
    def permutations(self) -> int:
        return len(self.null_whole) - 1

    @property
    def degrees(self) -> tuple[int, int]:
        """The degrees of freedom of `f`."""
        return self.design.effect.shape[1], self.squares.residual_degrees

    @property
    def f(self) -> float:
        """Goodall's F, the classical ratio over all coordinates."""
        squares, (own, left) = self.squares, self.degrees
        residual = max(squares.residual, np.finfo(float).eps * squares.total, np.finfo(float).tiny)
        return squares.term / own / (residual / max(left, 1))

    @property
    def z(self) -> float:
        """The effect size: the log of the whole shape's statistic, in SD of its permutations."""
        logs = np.log(np.maximum(self.null_whole, np.finfo(float).tiny))
        return float((logs[0] - logs.mean()) / (logs.std() or 1))

    def _by_group(self, mean: Array, slopes: Array) -> dict[str, Array]:
        variable = self.study.variable
        if not variable.groups:
            return {}
        offsets = np.eye(len(variable.groups))[:, 1:] - variable.columns.mean(0)
        return dict(zip(variable.groups, mean + np.tensordot(offsets, slopes, 1), strict=True))


def analyse_effect(
    model: ShapeModel,
    effect: str,
    table: TableLike | None = None,
    *,
    permutations: int = 5000,
    seed: int = 0,
    compare: str = "auto",
    progress: Progress = silent,
    **choices: Any,
) -> Effect:
    """Test the column `effect`, or each term of a formula such as "sex*age", by permutation.

    The result is that of the last term, and its `terms` has them all. `choices` are those of
    `plan_study`, as `adjust` and `change`, and of `plan_response`, as `map` and `size`.

    With repeated measures, `compare` is "within" or "between" blocks; "auto" takes each way in
    which the term varies.
    """
    check_permutations(permutations, seed, fewest=19)
    check_choice("compare", compare, COMPARISONS)
    formula = Formula.parse(effect, covariate_table(model, table)[0].find)
    if choices.get("size", "auto") == "auto" and any(map(is_size, formula.columns)):
        choices["size"] = "remove"
    response = plan_response(model, formula.columns, table, progress=progress, **choices)
    tested = response.main.values
    if response.choice is None:
        tested = response.offsets(response.tests_size)
    whole, run = _compact_rows(tested), Permutations(permutations, seed, progress)
    effects, notes = [], [*response.notes, *response.size_notes]
    for study, wider in formula.studies(response.study):
        # In group*time, the group has no variation within a patient, and must still be tested.
        is_moot = (
            formula.terms[1:] and study.blocks and compare != "auto" and not varies(study, compare)
        )
        designs = build_designs(study, whole, "auto" if is_moot else compare, notes)
        own = [_test(study, design, wider, response, whole, run) for design in designs]
        effects += own
    notes += [note for each in effects for note in each.notes]
    others = tuple(each for each in effects if each is not own[0])
    return replace(own[0], others=others, notes=tuple(dict.fromkeys(notes)))


def is_size(column: str) -> bool:
    """Whether a column or term is the subjects' own centroid size, whose effect is allometry."""
    return column.casefold().removeprefix("log(").startswith("centroid_size")


def _test(
    study: Study,
    design: Design,
    wider: Sequence[Variable],
    response: Response,
    whole: Array,
    run: Permutations,
) -> Effect:
    """One term in one stratum. `wider` are the terms that contain it."""
    quantities, keeps_size = response.quantities, response.request.keeps_size
    numbers = [each.values[:, None] for each in quantities.values()]
    maps, (null_whole, *nulls) = permute(design, response.maps, [whole, *numbers], run)
    notes: list[str] = []
    if len(study.variable.groups) > 2:
        maps = _with_pairs(maps, study, design.stratum, response, whole, run, notes)
    null_peak = maps["main" if response.tests_size == keeps_size else "size_free"].null_peak
    amounts = {
        name: Amount.of(quantity, design, float(tail_probabilities(null, null[0])))
        for (name, quantity), null in zip(quantities.items(), nulls, strict=True)
    }
    is_shape = response.choice is None
    term, residual, degrees = design.sums_of_squares(whole, wider)
    return Effect(
        study,
        design,
        response,
        run.seed,
        slopes=design.slopes(response.offsets(keeps_size)) if is_shape else None,
        p_global=combined_p(null_whole, null_peak),
        partial_r2=float(explained(design, whole[:, None])[0]),
        squares=SumsOfSquares(term, residual, float((whole**2).sum()), degrees),
        null_whole=null_whole,
        null_peak=null_peak,
        maps=maps,
        amounts=amounts,
        poses=analyse_poses(response.model, study, design, run) if is_shape else None,
        notes=tuple(notes),
    )


def _with_pairs(
    maps: dict[str, PointTest],
    study: Study,
    stratum: str,
    response: Response,
    whole: Array,
    run: Permutations,
    notes: list[str],
) -> dict[str, PointTest]:
    """The `maps`, with each group tested against the first on the subjects of those two alone."""
    groups = study.variable.groups
    p_values = np.ones((len(maps), 2, len(groups) - 1, len(response.mean)))
    for step, group in enumerate(groups[1:]):
        rows = np.isin(study.variable.values, (0, step + 1))
        pair = study.of_rows(rows)
        try:
            design = build_design(pair, whole[rows], stratum if pair.blocks else "subjects")
        except InputError as error:
            cause = error.problems[0].cause
            notes.append(f"{group} could not be tested against {groups[0]} alone. {cause}")
            continue
        own = {name: replace(e, values=e.values[rows]) for name, e in response.maps.items()}
        tests = permute(design, own, [], run)[0].values()
        p_values[:, :, step] = [(each.p_fwe, each.p_fdr) for each in tests]
    return {
        name: replace(test, step_fwe=fwe, step_fdr=fdr)
        for (name, test), (fwe, fdr) in zip(maps.items(), p_values, strict=True)
    }


def _compact_rows(values: Array) -> Array:
    """(S, M) principal coordinates of the (S, N, D) values, which keep their distances; M < S."""
    mean, modes, _ = principal_components(values)
    if not len(modes):
        cause = "It is the same in every subject."
        raise InputError("What is tested", cause, "Check the inputs.")
    return np.tensordot(values - mean, modes, ((1, 2), (1, 2)))

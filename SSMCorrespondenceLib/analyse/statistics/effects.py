"""Does shape depend on a variable, where, and by how many millimetres?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control

from ...geometry.measures import lengths, outward_normals
from ...io.tables.memory import TableLike
from ...model import ShapeModel
from ...model.pca import principal_components
from ...progress import Progress, silent
from ...shapes import Array, Cells
from .design import Design, build_design
from .permutation import TIE, check_permutations, f_ratios, tail_probabilities
from .pose_effects import PoseEffect, analyse_poses
from .study import Study, plan_study


@dataclass(frozen=True, eq=False, repr=False)
class Effect:
    """The result of `analyse_effect`. Shapes are in the model's frame, in LPS mm.

    Attributes:
        mean: (N, 3) of the subjects in the study.
        slopes: (K, N, 3) adjusted change from the first group to each other one, or per unit.
        normals: (N, 3) along which points were tested; None if all directions were.
        p_global: for any effect on shape. It combines `p_procrustes` and the least `p_fwe`.
        p_procrustes: for the whole shape, over all coordinates.
        p_size: for the subjects' size before alignment.
        p_floor: the smallest `p_procrustes` that these permutations could have given.
        partial_r2: the effect's share of the variation that the covariates leave.
        null_whole, null_peak: (permutations + 1,) the statistic of the whole shape, and the
            largest of any point; the first is the observed one.
        r2_map, p_uncorrected, p_fwe, p_fdr: (N,) at each point.
        poses: the same test of a joint's relative poses, if there is one.
    """

    study: Study
    design: Design
    cells: Cells
    seed: int
    mean: Array
    slopes: Array
    normals: Array | None
    p_global: float
    p_procrustes: float
    p_size: float
    p_floor: float
    partial_r2: float
    null_whole: Array
    null_peak: Array
    r2_map: Array
    p_uncorrected: Array
    p_fwe: Array
    p_fdr: Array
    poses: PoseEffect | None = None

    def __repr__(self) -> str:
        return f"<Effect of {self.study.variable.name}: p_global {self.p_global:.3g}>"

    @property
    def steps(self) -> Array:
        """(K, N, 3) the differences between groups, or the change per SD of a variable."""
        return self.slopes * self.step_size

    @property
    def step_size(self) -> float:
        """One for groups, and otherwise the SD of the variable."""
        variable = self.study.variable
        return 1.0 if variable.groups else float(variable.values.std(ddof=1))

    @property
    def effect_mm(self) -> Array:
        """(K, N) `steps` along the outward normals, or their lengths where there are none."""
        return lengths(self.steps) if self.normals is None else (self.steps * self.normals).sum(2)

    @property
    def group_means(self) -> dict[str, Array]:
        """Each group's (N, 3) mean, at the whole study's values of the other covariates."""
        variable = self.study.variable
        if not variable.groups:
            return {}
        offsets = np.eye(len(variable.groups))[:, 1:] - variable.columns.mean(0)
        means = self.mean + np.tensordot(offsets, self.slopes, 1)
        return dict(zip(variable.groups, means, strict=True))

    def shape_at(self, value: float) -> Array:
        """The (N, 3) shape that is expected at a value of a continuous variable."""
        return self.mean + (value - self.study.variable.values.mean()) * self.slopes[0]

    @property
    def permutations(self) -> int:
        return len(self.null_whole) - 1

    @property
    def f(self) -> float:
        """Goodall's F, the classical ratio over all coordinates."""
        left = max(1 - self.partial_r2, np.finfo(float).eps)
        return float(self.partial_r2 / left * self.design.degrees / len(self.slopes))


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
    """Test the column `effect` by permutation. `choices` are those of `plan_study`, as `adjust`.

    With repeated measures, `compare` is "within" or "between" blocks; "auto" goes by where the
    effect varies.
    """
    check_permutations(permutations, seed, fewest=19)
    study = plan_study(model, effect, table, **choices)
    shapes = model.aligned[study.chosen]
    mean = shapes.mean(0)
    offsets = shapes - mean
    whole = _compact_rows(offsets)
    design = build_design(study, whole, compare)

    # Sliding along a surface is no change of shape. Landmarks and space curves have no one normal.
    has_normals = len(model.cells.triangles) or (len(model.cells.lines) and _is_flat(mean))
    normals = outward_normals(mean, model.cells) if has_normals else None
    local = offsets if normals is None else (offsets * normals).sum(2, keepdims=True)
    sizes = np.array([model.radius(model.members[index]) for index in study.chosen])
    responses = [whole[:, None], np.log(sizes)[:, None, None], local]

    batches = f_ratios(design, responses, permutations, seed, progress)
    overall, size, (observed,) = next(batches)
    summaries, exceeded = (
        [np.array([[overall.item(), size.item(), observed.max()]])],
        np.ones(len(mean)),
    )
    for overall, size, maps in batches:
        summaries.append(np.column_stack([overall, size, maps.max(1)]))
        exceeded += (maps >= observed * TIE).sum(0)
    null_whole, null_size, null_peak = np.vstack(summaries).T
    # A broad change shows in the overall F, and a small patch in the peak F. The smaller of the two
    # p-values is itself compared with the permutations, which corrects for making two tests.
    p_overall = tail_probabilities(null_whole, null_whole)
    better = np.minimum(p_overall, tail_probabilities(null_peak, null_peak))
    p_uncorrected = exceeded / (permutations + 1)
    slopes = np.linalg.pinv(design.effect) @ design.residuals(offsets.reshape(len(shapes), -1))
    return Effect(
        study,
        design,
        model.cells,
        seed,
        mean,
        slopes.reshape(-1, *mean.shape),
        normals,
        p_global=float(np.mean(better <= better[0])),
        p_procrustes=float(p_overall[0]),
        p_size=float(tail_probabilities(null_size, null_size[0])),
        p_floor=float(p_overall.min()),
        partial_r2=float(_explained(design, whole[:, None])[0]),
        null_whole=null_whole,
        null_peak=null_peak,
        r2_map=_explained(design, local),
        p_uncorrected=p_uncorrected,
        p_fwe=tail_probabilities(null_peak, observed),
        p_fdr=false_discovery_control(p_uncorrected),
        poses=analyse_poses(model, study, design, permutations, seed, progress),
    )


def _explained(design: Design, response: Array) -> Array:
    """(T,) partial R² of an (S, T, D) response, pooled over D."""
    rows = design.residuals(response.reshape(len(response), -1))
    fits = design.basis[:, : design.effect.shape[1]].T @ rows
    part, total = ((each**2).sum(0).reshape(response.shape[1:]).sum(1) for each in (fits, rows))
    return part / np.maximum(total, np.finfo(float).tiny)


def _compact_rows(shapes: Array) -> Array:
    """(S, M) principal coordinates of the (S, N, 3) shapes, which keep their distances; M < S."""
    mean, modes, _ = principal_components(shapes)
    return np.tensordot(shapes - mean, modes, ((1, 2), (1, 2)))


def _is_flat(points: Array) -> bool:
    spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
    return bool(spreads[2] <= 1e-4 * spreads[0])

"""The poses of a joint in a study: does each depend on the study's variable?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model import ShapeModel
from ...shapes import Array
from ..joints.poses import PoseVariable, relative_poses
from ..joints.variance import is_joint
from .design import Design
from .permutation import TIE, f_ratios, tail_probabilities
from .point_tests import Permutations
from .study import Study


@dataclass(frozen=True, eq=False)
class PoseEffect:
    """How the P pose `variables` of a joint depend on a study's variable.

    Attributes:
        reference: the structure that the poses are relative to.
        slopes: (K, P) degrees or mm, from the first group to each other one, or per unit.
        p_uncorrected: (P,) for each variable by itself.
        p_fwe: (P,) corrected for testing all of them.
    """

    reference: str
    variables: tuple[PoseVariable, ...]
    slopes: Array
    p_uncorrected: Array
    p_fwe: Array

    @property
    def p_global(self) -> float:
        """For any effect on pose."""
        return float(self.p_fwe.min())


def analyse_poses(
    model: ShapeModel, study: Study, design: Design, run: Permutations
) -> PoseEffect | None:
    """Test each component of rotation and shift, under the same design as the shape.

    There is no test without a joint, or if the study's own variables include a pose.
    """
    if not is_joint(model):
        return None
    poses = relative_poses(model)
    if any(each.name in poses.columns for each in (study.variable, *study.adjust)):
        return None
    variables = tuple(each for each in poses.variables if each.axis)
    values = study.rows(np.column_stack([each.values[study.chosen] for each in variables]))
    ratios = np.vstack(
        [e[0] for e in f_ratios(design, [values[..., None]], run.count, run.seed, run.progress)]
    )
    return PoseEffect(
        poses.reference,
        variables,
        design.slopes(values),
        (ratios >= ratios[0] * TIE).mean(0),
        tail_probabilities(ratios.max(1), ratios[0]),
    )

"""How far a new subject lies from a cohort, and where.

The optimiser slides each member's points along its surface to suit the cohort. Members therefore
look closer to the cohort than new subjects do, even when they are left out of the PCA. The
optimiser cannot move the surface itself, so only displacement perpendicular to the surface is
compared. The new subject is added to the members and each is scored against all the others, which
makes its rank among them fair.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import orth
from scipy.spatial.distance import pdist, squareform

from ...errors import Problem
from ...geometry.form import Form
from ...geometry.measures import lengths, outward_normals
from ...model import Member, ShapeModel
from ...model.grouping import Grouping
from ...shapes import Array, Cells
from ...shapes.record import PassedOver
from .normative_model import NormativeModel, percentile_among

UNUSUAL = 95.0
"""The percentile from which a subject or a place is called unusual."""
# The time for each new subject grows with the cube of this, and more members would hardly change a
# percentile.
_MOST_MEMBERS = 400
# Two shapes belong to one subject if they are closer than this fraction of the usual distance
# between nearest members.
_SAME_SUBJECT = 0.35


@dataclass(frozen=True, eq=False)
class SubjectAssessment:
    """One subject compared with a cohort.

    Percentiles run from 0 to 100, and are NaN if the cohort has fewer than five subjects.

    Attributes:
        member: its corresponding points.
        scores: (M,) standard deviations along the model's modes.
        percentile: the percentage of new subjects from the cohort's population that are less
            unusual, considering both the whole shape and its most unusual place.
        distance: from the cohort, in mm; variation that the cohort shows counts for less.
        whole_percentile: of `distance` alone.
        local_percentile: of the largest of `z` alone.
        size_percentile: of its root-mean-square radius.
        from_mean: (N,) mm from the mean shape, positive outwards.
        unexpected: (N,) mm from the position that the rest of its shape predicts, smoothed, and
            positive outwards.
        z: (N,) `unexpected` in the standard deviations of held-out members at that point.
        z_limit: the largest `z` that is not unusual, corrected for testing every point. It is
            exceeded exactly if `local_percentile` is above `UNUSUAL`.
        twin: the member with nearly the same shape, which was left out of the comparison.
    """

    member: Member
    scores: Array
    percentile: float
    distance: float
    whole_percentile: float
    local_percentile: float
    size_percentile: float
    from_mean: Array
    unexpected: Array
    z: Array
    z_limit: float
    twin: str | None

    @property
    def peak(self) -> int:
        """The number of its most unusual point."""
        return int(np.abs(self.z).argmax())


@dataclass(frozen=True, eq=False)
class Assessment:
    """The assessment of each usable subject, in order, as `standings`.

    `skipped` says why the others were left out, and `inputs` are the files that were read.
    `changes` are the options that differed from the model's. `passed_over` names the files
    among the inputs that were not used.
    """

    model: ShapeModel
    standings: tuple[SubjectAssessment, ...]
    skipped: tuple[Problem, ...]
    inputs: tuple[str, ...] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)
    passed_over: tuple[PassedOver, ...] = ()

    @property
    def members(self) -> tuple[Member, ...]:
        return tuple(each.member for each in self.standings)


def assess_subjects(model: ShapeModel, fitted: Sequence[Member]) -> tuple[SubjectAssessment, ...]:
    """Compare each subject that `fit` returned with the model's members, ignoring copies."""
    form = Form(model.mean, model.cells)
    across, outward = form.across(), outward_normals(model.mean, model.cells)
    poses = _pose_basis(model, across)

    def normal_displacement(aligned: Array) -> Array:
        # Sliding points also shift the alignment, so whatever a change of pose can explain is
        # removed.
        row = np.einsum("nc,ndc->nd", aligned - model.mean, across).ravel()
        return (row - poses @ (row @ poses)).reshape(across.shape[:2])

    distinct = model.distinct
    chosen = np.linspace(0, len(distinct) - 1, min(len(distinct), _MOST_MEMBERS))
    numbers = distinct[chosen.round().astype(int)]
    fields = np.array([normal_displacement(each) for each in model.aligned[numbers]])
    rows = fields.reshape(len(fields), -1)
    twin_limit = (
        _SAME_SUBJECT * np.median(np.sort(squareform(pdist(rows)))[:, 1]) if len(rows) > 2 else 0
    )
    sizes = np.array([model.radius(each) for each in model.members])
    standings = []
    for member in fitted:
        aligned = model.align(member)
        own = normal_displacement(aligned)
        gaps = lengths(rows - own.ravel())
        twins = [gaps.argmin()] if gaps.min() < twin_limit else []
        normative = NormativeModel.of(np.concatenate([np.delete(fields, twins, 0), [own]]), form)
        unexpected = _signed(normative.unexplained[-1], across, outward)
        percentile, whole, local = normative.percentiles_of_last()
        others = sizes[np.setdiff1d(distinct, numbers[twins])]
        standings.append(
            SubjectAssessment(
                member,
                model.coefficients(aligned),
                percentile,
                float(normative.distances[-1]),
                whole,
                local,
                percentile_among(model.radius(member), others),
                _signed(own, across, outward),
                unexpected,
                np.copysign(normative.z[-1], unexpected),
                normative.z_at(UNUSUAL),
                model.names[numbers[twins[0]]] if twins else None,
            )
        )
    return tuple(standings)


def _pose_basis(model: ShapeModel, across: Array) -> Array:
    """(N * D, P) orthonormal displacements along (N, D, 3) `across` that the alignment removes.

    A group that is aligned on only a part of itself has none: the rest may truly have moved.
    """
    grouping = model.grouping or Grouping.whole(len(model.mean))
    motions, growth = [np.zeros((1, *model.mean.shape))], np.zeros_like(model.mean)
    for number, own in enumerate(grouping.anchor_numbers):
        if len(own) == (grouping.groups == number).sum():
            *rigid, growth[own] = Form(model.mean[own], Cells()).motions(scaling=True)
            motions.append(np.zeros((len(rigid), *model.mean.shape)))
            motions[-1][:, own] = rigid
    motions += [growth[None]] * (model.alignment == "similarity")
    normal = np.einsum("pnc,ndc->ndp", np.concatenate(motions), across)
    return orth(normal.reshape(-1, normal.shape[2]), rcond=1e-3)


def _signed(field: Array, across: Array, outward: Array) -> Array:
    """(N,) lengths of an (N, D) field, negative where it points inward."""
    return np.copysign(lengths(field), np.einsum("nd,ndc,nc->n", field, across, outward))

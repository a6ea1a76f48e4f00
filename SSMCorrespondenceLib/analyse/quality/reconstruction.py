"""How closely a model's first modes follow the surface of a subject that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import Problem
from ...geometry.form import Form
from ...model import Member, ShapeModel
from ...options import Options
from ...preprocess.raw_shape import raw_shape
from ...preprocess.reading import OpenedSubject
from ...runtime.workers import Workers
from ...shapes import Array
from ...shapes.length_units import MILLIMETRES, common_unit
from ...shapes.record import PassedOver
from .evaluation import Curve, mean_curve
from .validation_folds import Fold

_MODE_COUNTS = np.array([*range(11), 12, 15, 20, 25, 30, 40, 50, 70, 100])
_PROBES = 1000


class FoldErrors(NamedTuple):
    """The `size` and `rank` of one fold's model, and each held-out subject's `surface_errors`."""

    size: int
    rank: int
    errors: Mapping[str, Array]
    unit: str = MILLIMETRES


@dataclass(frozen=True, eq=False)
class Validation:
    """Symmetric mean surface distances of held-out subjects, in their own mm.

    Attributes:
        names: of the subjects.
        folds: (S,) each one's fold, from 1.
        modes: (K,) the numbers of modes, from 0 for the mean alone.
        distances: (S, K) from each subject to its reconstruction.
        floors: (S,) from each subject to the mesh of its own corresponding points. This is the
            error of sampling alone, which remains even with a perfect model.
        built_from: the number of subjects in each fold's model.
        skipped: why subjects were left out.
        copies: the name of each copy's original, by the copy's name.
        unit: of the distances.
        last_model: that of the last fold, which tells how they were all built.
        passed_over: the files among the inputs that were not used.
    """

    names: tuple[str, ...]
    folds: Array
    modes: Array
    distances: Array
    floors: Array
    built_from: tuple[int, ...]
    skipped: tuple[Problem, ...]
    copies: Mapping[str, str] = field(default_factory=dict)
    unit: str = MILLIMETRES
    last_model: ShapeModel | None = field(default=None, repr=False)
    passed_over: tuple[PassedOver, ...] = ()

    @classmethod
    def of(
        cls,
        folds: Sequence[FoldErrors],
        counts: Array,
        originals: Mapping[str, str],
        skipped: Sequence[Problem],
    ) -> Validation:
        """Join the folds, at those of the (K,) `counts` of modes that all their models have.

        `originals` names each subject's original, in the order of the cohort.
        """
        fold_of = {name: at for at, fold in enumerate(folds) for name in fold.errors}
        names = tuple(name for name in originals if name in fold_of)
        table = np.array([folds[fold_of[name]].errors[name] for name in names])
        usable = counts <= min(fold.rank for fold in folds)
        return cls(
            names,
            np.array([fold_of[name] + 1 for name in names]),
            counts[usable],
            table[:, :-1][:, usable],
            table[:, -1],
            tuple(fold.size for fold in folds),
            tuple(skipped),
            {name: own for name, own in originals.items() if own != name},
            common_unit(fold.unit for fold in folds),
        )

    @property
    def distinct(self) -> Array:
        """(S,) which subjects count in an average, as copies do not."""
        return np.array([name not in self.copies for name in self.names])

    @property
    def mean_floor(self) -> float:
        """The mean of `floors` over the distinct subjects, in mm."""
        return float(self.floors[self.distinct].mean())

    @property
    def curve(self) -> Curve:
        """The mean over distinct subjects, and its standard error."""
        means = mean_curve(self.distances[self.distinct])
        return Curve(self.modes, means.values, means.errors, self.distances)


def mode_counts(rank: int) -> Array:
    """The numbers of modes at which errors are measured, for models of this rank.

    >>> mode_counts(17).tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 17]
    """
    return np.unique(np.minimum(_MODE_COUNTS, rank))


def measure_fold(
    fold: Fold, model: ShapeModel, fitted: Sequence[Member], counts: Array, workers: Workers
) -> FoldErrors:
    """Reconstruct the fold's `fitted` subjects from its `model`, with (K,) `counts` of modes."""
    opened = {each.subject.name: each for each in fold.held_out}
    # Attachments are large, and the worker processes do not need them.
    bare = replace(model, attachments={})
    work = partial(_measure_subject, model=bare, counts=counts, options=fold.options)
    errors = workers.map("Measuring", work, [(opened[each.name], each) for each in fitted])
    by_name = {each.name: own for each, own in zip(fitted, errors, strict=True)}
    return FoldErrors(len(model.members), model.rank, by_name, model.unit)


def _measure_subject(
    task: tuple[OpenedSubject, Member], model: ShapeModel, counts: Array, options: Options
) -> Array:
    opened, member = task
    given = raw_shape(opened.structures(options), Form(model.mean, model.cells))
    return surface_errors(model, member, given, counts)


def surface_errors(model: ShapeModel, member: Member, given: Form, counts: Array) -> Array:
    """(K + 1,) mm from the `given` shape to its reconstructions.

    The first K use the (K,) `counts` of modes, and the last is the member's own points.

    Each is the average of the two directions' mean closest-point distances, weighted by area.
    """
    pose = model.pose(member.points, member.mirrored)
    scores = model.coefficients(pose(member.points))
    shapes = [*(pose.inverse()(model.instance(scores[:count])) for count in counts), member.points]
    onward = given.distances(np.vstack(shapes)).reshape(len(shapes), -1)
    # Equal steps through the cumulative area sample the vertices in proportion to their area.
    areas = given.extents.cumsum()
    probes = given.points[areas.searchsorted((np.arange(_PROBES) + 0.5) * areas[-1] / _PROBES)]
    forms = [Form(shape, model.cells) for shape in shapes]
    return np.array(
        [
            (np.average(gaps, weights=form.extents) + form.distances(probes).mean()) / 2
            for gaps, form in zip(onward, forms, strict=True)
        ]
    )

"""New subjects brought into correspondence with a finished model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..analyse.quality.verdicts import with_faults
from ..correspondence.curve.cohort import join_outlines
from ..correspondence.curve.joining import FrozenOutlines
from ..correspondence.surface.cohort import join_all
from ..correspondence.surface.joining import Frozen
from ..errors import InputError, Problem
from ..model import Member, ShapeModel
from ..options import Options
from ..preprocess.reading import CohortKind, open_subjects
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers, running
from ..shapes import Subject


def fit(
    model: ShapeModel, cohort: Iterable[Subject], workers: Workers | None = None, **changes: Any
) -> tuple[Member, ...]:
    """The model's points on each subject. The model is unchanged, and no subject sways another.

    Subjects are read with the model's own options; keywords change them, as in `labels=[17]`.
    """
    return fit_or_skip(model, cohort, workers, **changes)[0]


def fit_or_skip(
    model: ShapeModel, cohort: Iterable[Subject], workers: Workers | None, **changes: Any
) -> tuple[tuple[Member, ...], tuple[Problem, ...]]:
    """What `fit` gives, and the problems of those whom `skip_bad` left out."""
    if not {"topology", "outlines"} & model.record.keys():
        cause = (
            "It was made from points that were already in correspondence, and cannot place more."
        )
        raise InputError("The model", cause, "Build a model from the shapes themselves.")
    options = replace(Options(**model.record["options"]), **{"skip_bad": False, **changes})
    rejections = Rejections(options.skip_bad)
    frozen = FrozenOutlines.of(model) if "outlines" in model.record else Frozen.of(model)
    labels, marks = (tuple(model.record.get(key, ())) for key in ("labels", "landmark_labels"))
    shared = labels, model.record.get("landmarks", 0), marks
    if isinstance(frozen, Frozen):
        sort = CohortKind("surface", len(frozen.topology.pieces), *shared)
    else:
        sort = CohortKind("outline", len(frozen.layout.ends), *shared)
    with running(workers) as workers:
        opened, problems = open_subjects(tuple(cohort), options, workers, sort)
        rejections.add(problems, len(opened), needed=1)
        if isinstance(frozen, Frozen):
            members = join_all(opened, frozen, options, workers, rejections)
        else:
            placed = join_outlines(opened, frozen, options, workers, rejections)
            members = {each: found.member for each, found in placed.items()}
    named = [each.named(member) for each, member in members.items()]
    return with_faults(named, model), tuple(rejections.problems)

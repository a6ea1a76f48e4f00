"""Partial shapes, completed by a model."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from ..analyse.completion.completer import Completer, Completion, Completions
from ..analyse.completion.subjects import complete_subject
from ..errors import InputError
from ..geometry.form import Form
from ..io.cohorts.reader import CohortLike, as_cohort, cohort_files
from ..io.names import name_key
from ..model import ShapeModel
from ..options import Options
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers, running
from .option_validation import options_for_new_subjects

# The other options decide how a model is built, and play no part in completing a shape.
_CHANGEABLE = ("labels", "separate", "spacing", "mirror", "skip_bad")


def complete(
    model: ShapeModel,
    cohort: CohortLike,
    workers: Workers | None = None,
    *,
    jobs: int | None = None,
    **changes: Any,
) -> Completions:
    """The most probable whole shape for each partial mesh, label volume or outline.

    Each result is in its subject's own LPS mm, where the part lies. The model of a region completes
    the whole shape from any part of it, and returns the region.

    Subjects are read with the model's own options. The keywords `labels`, `separate`, `spacing`,
    `mirror` and `skip_bad` change those, as in `labels=[17]`. The model fixes the others.
    """
    # A part may lack whole structures, so those that it has are not told apart.
    own = replace(Options(**model.record.get("options", {})), separate=False)
    options = options_for_new_subjects(own, changes, _CHANGEABLE)
    subjects = as_cohort(cohort, options.labels)
    if len({name_key(each.name) for each in subjects}) < len(subjects):
        raise InputError("The cohort", "Some subjects share a name.", "Give each its own.")
    completer, side = Completer(model.whole if model.region else model), model.record.get("side")
    work = partial(complete_subject, completer=completer, side=side, options=options)
    with running(workers, jobs) as workers:
        results = workers.map("Completing", work, subjects)
    wholes = tuple(each for each in results if isinstance(each, Completion))
    if model.region:
        wholes = tuple(each.within(model.region, Form(model.mean, model.cells)) for each in wholes)
    rejections = Rejections(options.skip_bad)
    errors = (each for each in results if isinstance(each, InputError))
    rejections.add((problem for each in errors for problem in each.problems), len(wholes), needed=1)
    files = tuple(cohort_files(subjects))
    return Completions(model, wholes, tuple(rejections.problems), files, subjects.passed_over)

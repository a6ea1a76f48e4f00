"""Generalisation to subjects that neither the correspondence nor the PCA has seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from ..analyse.quality.reconstruction import FoldErrors, Validation, measure_fold, mode_counts
from ..analyse.quality.validation_folds import (
    FEWEST_TO_BUILD,
    Fold,
    find_identical_inputs,
    merge_copies,
    plan_folds,
)
from ..errors import InputError, Problem
from ..io.cohorts.reader import CohortLike, as_cohort
from ..model import Member, ShapeModel
from ..options import Options
from ..preprocess.reading import open_subjects
from ..preprocess.rejections import Rejections
from ..progress import Progress
from ..runtime.workers import Workers, running
from .build import build
from .fit import fit_or_skip


def validate(
    cohort: CohortLike,
    options: Options | None = None,
    workers: Workers | None = None,
    *,
    folds: int | None = None,
    block: str | None = None,
    jobs: int | None = None,
    **changes: Any,
) -> Validation:
    """Build a model without each fold in turn, fit the fold to it, and measure what is missed.

    Subjects with the same value of the covariate `block`, such as a patient's two kidneys, stay in
    one fold. A copy of a subject is held out with it, and enters neither a model nor the mean
    error. Other keywords are fields of `Options`. The fold that holds out the `master` is built
    without a master.
    """
    options = Options.of(options, changes)
    with running(workers, jobs) as workers:
        subjects = as_cohort(cohort, options.labels)
        opened, problems = open_subjects(subjects, options, workers)
        originals = find_identical_inputs(opened)
        # A fold's points may reveal further copies. The folds are then drawn and run again.
        while True:
            rejections = Rejections(options.skip_bad)
            rejections.add(problems, len(set(originals.values())), FEWEST_TO_BUILD + 1)
            plan = plan_folds(opened, originals, folds, block, options)
            counts = mode_counts(min(len(fold.training) for fold in plan) - 1)
            results: list[FoldErrors] = []
            for number, fold in enumerate(plan, 1):
                with _titled_progress(workers, f"Fold {number} of {len(plan)}"):
                    model, fitted = _build_and_fit(fold, workers, rejections)
                    if (merged := merge_copies(originals, model, fitted)) != originals:
                        originals = merged
                        break
                    results.append(measure_fold(fold, model, fitted, counts, workers))
            else:
                measured = {name for each in results for name in each.errors}
                rejections.add((), len(measured.intersection(originals.values())))
                found = Validation.of(results, counts, originals, rejections.problems)
                return replace(found, last_model=model, passed_over=subjects.passed_over)


def _build_and_fit(
    fold: Fold, workers: Workers, rejections: Rejections
) -> tuple[ShapeModel, tuple[Member, ...]]:
    """The fold's model, and its points on the held-out subjects."""
    options, held_out = fold.options, tuple(each.subject for each in fold.held_out)
    model = build([each.for_correspondence(options) for each in fold.training], options, workers)
    problems: Sequence[Problem]
    try:
        fitted, problems = fit_or_skip(model, held_out, workers, False, skip_bad=options.skip_bad)
    except InputError as error:
        if not options.skip_bad:
            raise
        # None of this fold's subjects is usable, but those of the other folds may be.
        fitted, problems = (), [each for each in error.problems if each.subject != "The cohort"]
    rejections.add(problems, len(fitted), needed=0)
    return model, fitted


@contextmanager
def _titled_progress(workers: Workers, title: str) -> Iterator[None]:
    """Put `title` before the name of every stage that is reported within the block."""
    progress = workers.progress
    workers.progress = partial(_report, progress, title)
    try:
        yield
    finally:
        workers.progress = progress


def _report(progress: Progress, title: str, stage: str, done: int, total: int) -> None:
    progress(f"{title}: {stage}", done, total)

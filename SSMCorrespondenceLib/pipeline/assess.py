"""New subjects fitted to a model, and compared with its cohort."""

from __future__ import annotations

from typing import Any

from ..analyse.normative.assessment import Assessment, assess_subjects
from ..io.cohorts.reader import CohortLike, as_cohort, cohort_files
from ..model import ShapeModel
from ..options import as_names
from ..runtime.workers import Workers, running
from .fit import fit_or_skip


def assess(
    model: ShapeModel,
    cohort: CohortLike,
    workers: Workers | None = None,
    *,
    jobs: int | None = None,
    **changes: Any,
) -> Assessment:
    """Fit each subject, and compute its scores, percentiles and maps. Keywords are as for `fit`."""
    with running(workers, jobs) as workers:
        subjects = as_cohort(cohort, as_names(changes.get("labels", model.labels)))
        members, skipped = fit_or_skip(model, subjects, workers, **changes)
        workers.progress("Comparing", 0, 1)
        standings = assess_subjects(model, members)
        workers.progress("Comparing", 1, 1)
    files = tuple(cohort_files(subjects))
    return Assessment(model, standings, skipped, files, changes, subjects.passed_over)

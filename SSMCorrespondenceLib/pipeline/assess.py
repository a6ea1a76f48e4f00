"""New subjects fitted to a model, and compared with its cohort."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..analyse.normative.assessment import Assessment, assess_subjects
from ..io.cohorts.reader import cohort_files
from ..model import ShapeModel
from ..runtime.workers import Workers, running
from ..shapes import Subject
from .fit import fit_or_skip


def assess(
    model: ShapeModel, cohort: Iterable[Subject], workers: Workers | None = None, **changes: Any
) -> Assessment:
    """Fit each subject, and compute its scores, percentiles and maps. Keywords are as for `fit`."""
    with running(workers) as workers:
        members, skipped = fit_or_skip(model, cohort := tuple(cohort), workers, **changes)
        workers.progress("Comparing", 0, 1)
        standings = assess_subjects(model, members)
        workers.progress("Comparing", 1, 1)
    return Assessment(model, standings, skipped, tuple(cohort_files(cohort)))

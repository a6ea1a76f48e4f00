"""One cohort through several methods, under the same conditions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ..analyse.quality.comparison import Comparison
from ..analyse.quality.comparison_inputs import (
    check_method_names,
    check_subject_count,
    model_supplied_points,
    restrict_to_shared_subjects,
)
from ..errors import InputError
from ..io.cohorts.reader import CohortLike, as_cohort
from ..io.files import PathLike
from ..io.names import listing
from ..io.storage.result_list import holds_model
from ..model import Member
from ..options import Options, as_names
from ..preprocess.reading import open_subjects
from ..runtime.workers import Workers, running
from .build import build
from .compare_methods import DEFAULT_METHODS, method_options
from .import_ import import_points
from .option_validation import refuse_inapplicable_options


def compare(
    cohort: CohortLike,
    methods: Sequence[str] = DEFAULT_METHODS,
    options: Options | None = None,
    workers: Workers | None = None,
    *,
    others: Mapping[str, PathLike | Sequence[Member]] | None = None,
    jobs: int | None = None,
    **changes: Any,
) -> Comparison:
    """Build a model by each method, and measure them all against the first.

    A method may carry options of its own, as in "mdl:anatomy=0,guards=no". `others` gives points
    from other tools by name, each as a folder or as members. The subjects' landmarks are hidden
    from the methods, and used only to measure their error.
    """
    options, others = Options.of(options, changes), others or {}
    cohort = as_cohort(cohort, options.labels)
    methods = as_names(methods)
    check_method_names([*methods, *others])
    if others and options.align_each:
        cause = "The points of other tools are aligned as a whole, so they could not be compared."
        raise InputError("align_each", cause, "Leave it out.")
    chosen = {method: method_options(method, options) for method in methods}
    # Scans are dropped unless a method uses them, since learning their appearance would only add to
    # the measured time.
    scanned = any(each.appearance for each in chosen.values())
    cohort = tuple(replace(e, image=e.image if scanned else None) for e in cohort)
    models, seconds = {}, {}
    with running(workers, jobs) as workers:
        opened, problems = open_subjects(cohort, options, workers)
        if problems and not options.skip_bad:
            raise InputError.of(problems)
        check_subject_count(names := [each.subject.name for each in opened])
        subjects = [each.subject for each in opened]
        landmarks = {e.name: np.asarray(e.landmarks) for e in subjects if e.landmarks is not None}
        for own in chosen.values():
            refuse_inapplicable_options(own, opened[0].kind, opened[0].count)
        supplied = {
            name: model_supplied_points(name, _members(each, options), names, options.alignment)
            for name, each in others.items()
        }
        for number, (method, own) in enumerate(chosen.items()):
            workers.progress(f"Method {number + 1} of {len(chosen)}", 0, 1)
            started = perf_counter()
            without_landmarks = [
                replace(each.for_correspondence(own), landmarks=None, landmark_labels=())
                for each in opened
            ]
            models[method] = build(without_landmarks, own, workers)
            seconds[method] = perf_counter() - started
    models = restrict_to_shared_subjects(models, supplied, names, landmarks)
    compared = set(next(iter(models.values())).names)
    left_out = [each.name for each in cohort if each.name not in compared]
    notes = [f"Left out of every method, as unusable: {listing(left_out)}."] * bool(left_out)
    return Comparison.of(models, seconds, landmarks, options.seed, tuple(notes))


def _members(source: PathLike | Sequence[Member], options: Options) -> Sequence[Member]:
    """The members as they were given, or those imported from a folder."""
    if isinstance(source, Sequence) and not isinstance(source, str):
        return source
    folder = Path(source)
    points = folder / "points" if holds_model(folder) else folder
    return import_points(points, mirror=options.mirror).members

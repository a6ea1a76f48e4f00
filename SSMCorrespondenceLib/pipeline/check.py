"""Every subject's problems, found by the first stages of `build`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..correspondence.domains import DOMAINS
from ..correspondence.preparation import Core, Remarks
from ..errors import InputError, Problem
from ..io.cohorts.reader import CohortLike, as_cohort
from ..model.given import correspond_given
from ..options import Options
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections, TooShort
from ..preprocess.scans import open_with_scans
from ..preprocess.units import CONVERT, other_units, unit_factors
from ..runtime.workers import Workers, running
from .option_validation import refuse_inapplicable_options


@dataclass(frozen=True)
class Findings:
    """`problems` stop a build. By usable subject: `notes` on repairs, and `warnings` to look at."""

    problems: tuple[Problem, ...]
    notes: Mapping[str, tuple[str, ...]]
    warnings: Mapping[str, tuple[str, ...]]


def check(
    cohort: CohortLike,
    options: Options | None = None,
    workers: Workers | None = None,
    *,
    jobs: int | None = None,
    **changes: Any,
) -> Findings:
    """Read and repair each subject as `build` would, and say what was found."""
    options = Options.of(options, changes)
    with running(workers, jobs) as workers:
        opened, problems = open_with_scans(as_cohort(cohort, options.labels), options, workers)
        remarks: dict[OpenedSubject, Remarks] = {}
        if opened:
            with _collected_in(problems):
                refuse_inapplicable_options(options, opened[0].kind, opened[0].count)
            with _collected_in(problems):
                remarks = _remarks(opened, options, workers, problems)
    notes, warnings = {}, {}
    factors = unit_factors(np.array([each.radius for each in opened]))
    for each, factor in zip(opened, factors, strict=True):
        if each in remarks:
            name = each.subject.name
            notes[name], warnings[name] = remarks[each]
            if factor != 1:
                warnings[name] += (f"{other_units(factor)} {CONVERT}",)
    for short in [each for each in problems if isinstance(each, TooShort)]:
        problems.remove(short)
        warnings[short.subject] = (f"{short.cause} It would be left out. {short.remedy}",)
    return Findings(tuple(problems), notes, warnings)


def _remarks(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, problems: list[Problem]
) -> dict[OpenedSubject, Remarks]:
    rejections = Rejections(True, problems, needed=1)
    if options.method == "given":
        members = correspond_given(opened, options, workers, rejections).members
        return {each: (own.notes, own.warnings) for each, own in members.items()}
    core = Core.of(DOMAINS[opened[0].kind], opened, options, workers, rejections)
    with _collected_in(problems):
        core.check_options(options)
    return core.remarks(options, workers, rejections)


@contextmanager
def _collected_in(problems: list[Problem]) -> Iterator[None]:
    """What would stop a build is listed, and the check goes on."""
    try:
        yield
    except InputError as error:
        known = set(problems)
        problems += [each for each in error.problems if each not in known]

"""The first stages of every build, fit and check: who is usable, and what the subjects share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..errors import InputError, Problem
from ..options import Options
from ..preprocess.extent.limits import Extent
from ..preprocess.extent.trimming import trim_new_subject
from ..preprocess.pose.sides import shown_side
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..runtime.cache import digest
from ..runtime.workers import Workers
from . import tuning
from .domain import AnyDomain, Prepared

Remarks = tuple[tuple[str, ...], tuple[str, ...]]
"""A subject's notes on repairs, and its warnings."""


@dataclass(frozen=True, eq=False)
class Core:
    """The usable subjects that are optimised together, with their `surveys`, and the `rest`.

    The surveys are of the common `extent` alone.
    """

    domain: AnyDomain
    surveys: dict[OpenedSubject, Any]
    shared: Any
    extent: Extent
    rest: list[OpenedSubject]

    @classmethod
    def of(
        cls,
        domain: AnyDomain,
        opened: Sequence[OpenedSubject],
        options: Options,
        workers: Workers,
        rejections: Rejections,
    ) -> Core:
        drawn, rest = select_core(opened, options)
        settings = options.points, options.align_each, options.trim
        keys = [[each.content, *settings, each.structure_names(options)] for each in drawn]
        work = partial(_survey, domain, options)
        results = workers.map(
            domain.survey_stage, work, drawn, keys if domain.caches_surveys else None
        )
        surveys = rejections.keep(drawn, results)
        extent, trimmed = domain.trim(surveys, options, workers)
        surveys = rejections.keep(list(surveys), trimmed)
        shared = domain.agree(list(surveys.values()), options)
        verdicts = [domain.refuse(*each, shared, options) or each[1] for each in surveys.items()]
        return cls(domain, rejections.keep(list(surveys), verdicts), shared, extent, rest)

    def check_options(self, options: Options) -> None:
        """Raises InputError for options that this cohort cannot meet, before any long work."""
        self.master(options)
        shown_side([each.subject.side for each in self.surveys], options)
        self.domain.check_options(self.shared, options)

    def master(self, options: Options) -> int | None:
        """The number, among the core, of the subject whose points stay where they start."""
        names = [each.subject.name for each in self.surveys]
        if options.master and options.master not in names:
            cause = f"No usable subject is named {options.master!r}."
            raise InputError("master", cause, f"Give a subject's name, such as {names[0]!r}.")
        return names.index(options.master) if options.master else None

    def prepare(self, options: Options, workers: Workers) -> list[Any]:
        """The core's prepared subjects, in order. Their surveys are given up, to save memory."""
        work, tasks = partial(_prepare, self.domain, self.shared, options), [*self.surveys.items()]
        self.surveys.update(dict.fromkeys(self.surveys))
        return workers.map(self.domain.prepare_stage, work, tasks)

    def remarks(
        self, options: Options, workers: Workers, rejections: Rejections
    ) -> dict[OpenedSubject, Remarks]:
        """What preparing each usable subject finds, in the core and beyond it."""
        tasks = [*self.surveys.items(), *((each, None) for each in self.rest)]
        work = partial(_remarks, self.domain, self.shared, self.extent, options)
        results = workers.map(self.domain.prepare_stage, work, tasks)
        return rejections.keep([each for each, _ in tasks], results, needed=0)


def select_core(
    opened: Sequence[OpenedSubject], options: Options
) -> tuple[list[OpenedSubject], list[OpenedSubject]]:
    """The core, which includes any master and the subjects of any stated pose, and the rest.

    The draw depends only on the shapes, so the order and names of subjects change nothing. A
    subject that is added to a large cohort seldom enters the core, so little has to be redone.
    """
    drawn = sorted(opened, key=lambda each: digest([options.seed, each.content]))
    size = len(drawn) if len(drawn) <= tuning.MOST_GROUPWISE else tuning.CORE_SIZE
    posed = {e.subject.name: e.subject.pose_like[0] for e in opened if e.subject.pose_like}
    needed = {options.master, *posed, *posed.values()}
    core = set(sorted(drawn, key=lambda each: each.subject.name not in needed)[:size])
    return [e for e in drawn if e in core], [e for e in drawn if e not in core]


def prepare_new_subject(
    domain: AnyDomain, shared: Any, extent: Extent, options: Options, opened: OpenedSubject
) -> Prepared | Problem:
    """For a subject that had no say in what the cohort shares."""
    survey = _survey(domain, replace(options, trim=bool(extent)), opened)
    if extent and not isinstance(survey, Problem):
        survey = trim_new_subject(opened, survey, extent, options)
    if isinstance(survey, Problem):
        return survey
    refusal = domain.refuse(opened, survey, shared, options)
    return refusal or _prepare(domain, shared, options, (opened, survey))


def _survey(domain: AnyDomain, options: Options, opened: OpenedSubject) -> Any:
    try:
        return domain.survey(opened, options)
    except InputError as error:
        return opened.problem(error.problems[0].cause, error.problems[0].remedy)


def _prepare(
    domain: AnyDomain, shared: Any, options: Options, task: tuple[OpenedSubject, Any]
) -> Prepared:
    return domain.prepare(*task, shared, options)


def _remarks(
    domain: AnyDomain,
    shared: Any,
    extent: Extent,
    options: Options,
    task: tuple[OpenedSubject, Any],
) -> Remarks | Problem:
    opened, survey = task
    found = (
        prepare_new_subject(domain, shared, extent, options, opened)
        if survey is None
        else _prepare(domain, shared, options, task)
    )
    return found if isinstance(found, Problem) else (found.notes, found.warnings)

"""A cohort of surfaces of any size: a core optimised together, which the rest then join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from ...errors import InputError, Problem
from ...model import Member
from ...options import Options
from ...preprocess.reading import OpenedSubject
from ...preprocess.rejections import Correspondence, Rejections
from ...preprocess.surface.shared_topology import Topology
from ...preprocess.surface.survey import Survey
from ...runtime.cache import digest
from ...runtime.workers import Workers
from ...shapes import Cells
from .joining import Frozen, joined
from .preparation import Prepared, lacking, surveyed
from .together import Together, together

# Up to this many subjects are optimised together; a larger cohort has a core of `CORE`.
MOST_TOGETHER, CORE = 100, 80


def correspond_surfaces(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, rejections: Rejections
) -> Correspondence:
    drawn, rest = select_core(opened, options)
    core, topology = survey_cohort(drawn, options, workers, rejections)
    master = master_among(list(core), options)

    def work() -> Together:
        prepare = partial(Prepared.of, topology=topology, options=options)
        subjects = workers.map("Repairing", prepare, list(core.items()))
        return together(subjects, topology, options, workers, master)

    settings = asdict(options) | {"alignment": None, "skip_bad": None, "master": master}
    result = workers.remember("Together", [settings, [each.key(options) for each in core]], work)
    members = dict(zip(core, result.members, strict=True))
    if rest:
        members |= join_all(rest, result.frozen, options, workers, rejections)
    record = {**result.record, **result.frozen.record(), "optimised_together": len(core)}
    cells = Cells(result.frozen.layout.cells)
    return Correspondence(
        tuple(map(members.get, opened)), cells, record, result.frozen.attachments()
    )


def select_core(
    opened: Sequence[OpenedSubject], options: Options
) -> tuple[list[OpenedSubject], list[OpenedSubject]]:
    """The core, and the rest.

    The lot goes by content alone, so the order and names of subjects change nothing, and one that
    is added to a large cohort seldom enters the core and forces everything to be redone.
    """
    drawn = sorted(opened, key=lambda each: digest([options.seed, each.content]))
    size = len(drawn) if len(drawn) <= MOST_TOGETHER else CORE
    drawn[size - 1 :] = sorted(drawn[size - 1 :], key=lambda e: e.subject.name != options.master)
    return drawn[:size], drawn[size:]


def master_among(core: Sequence[OpenedSubject], options: Options) -> int | None:
    names = [each.subject.name for each in core]
    if options.master and options.master not in names:
        cause = f"No usable subject is named {options.master!r}."
        raise InputError("master", cause, f"Give a subject's name, such as {names[0]!r}.")
    return names.index(options.master) if options.master else None


def survey_cohort(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, rejections: Rejections
) -> tuple[dict[OpenedSubject, Survey], Topology]:
    """The usable subjects' surveys, and the topology that they share."""
    keys = [[each.content, options.points, each.structure_names(options)] for each in opened]
    results = workers.map("Surfacing", partial(surveyed, options=options), opened, keys)
    surveys = {
        each: found
        for each, found in zip(opened, results, strict=True)
        if isinstance(found, Survey)
    }
    rejections.add((each for each in results if isinstance(each, Problem)), len(surveys))
    topology = Topology.shared_by(list(surveys.values()))
    lacks = {
        each: problem
        for each, found in surveys.items()
        if (problem := lacking(each, found, topology))
    }
    rejections.add(lacks.values(), len(surveys) - len(lacks))
    return {each: found for each, found in surveys.items() if each not in lacks}, topology


def join_all(
    opened: Sequence[OpenedSubject],
    frozen: Frozen,
    options: Options,
    workers: Workers,
    rejections: Rejections,
) -> dict[OpenedSubject, Member]:
    common = digest([frozen, asdict(options) | {"alignment": None, "skip_bad": None}])
    work = partial(joined, frozen=frozen.ready(), options=options)
    results = workers.map("Fitting", work, opened, [[common, each.key(options)] for each in opened])
    members = {
        each: found
        for each, found in zip(opened, results, strict=True)
        if isinstance(found, Member)
    }
    rejections.add((each for each in results if isinstance(each, Problem)), len(members), needed=0)
    return members

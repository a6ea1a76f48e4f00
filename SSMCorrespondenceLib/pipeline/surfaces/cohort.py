"""A cohort of surfaces of any size: a core optimised together, which the rest then join."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from ...errors import Problem
from ...model import Member
from ...options import Options
from ...prepare.repair import Topology
from ...prepare.survey import Survey
from ...shapes import Cells
from ..cache import digest
from ..outcome import Correspondence, Rejections
from ..reading import Opened
from ..workers import Workers
from .joining import Frozen, joined
from .preparing import Prepared, lacking, surveyed
from .together import Together, together

MOST_TOGETHER = 150


def correspond_surfaces(
    opened: Sequence[Opened], options: Options, workers: Workers, rejections: Rejections
) -> Correspondence:
    # A lottery on content alone: the order and names of subjects change nothing, and a subject
    # that is added to a large cohort seldom enters the core and forces everything to be redone.
    drawn = sorted(opened, key=lambda each: digest([options.seed, each.content]))
    core, topology = survey_cohort(drawn[:MOST_TOGETHER], options, workers, rejections)

    def work() -> Together:
        subjects = workers.map(
            "Repairing", partial(Prepared.of, topology=topology), list(core.items())
        )
        return together(subjects, topology, options, workers)

    settings = asdict(options) | {"alignment": None, "skip_bad": None}
    result = workers.remember("Together", [settings, [each.key for each in core]], work)
    members = dict(zip(core, result.members, strict=True))
    if rest := drawn[MOST_TOGETHER:]:
        members |= join_all(rest, result.frozen, options, workers, rejections)
    record = {**result.record, **result.frozen.record(), "optimised_together": len(core)}
    cells = Cells(result.frozen.layout.cells)
    return Correspondence(
        tuple(map(members.get, opened)), cells, record, result.frozen.attachments()
    )


def survey_cohort(
    opened: Sequence[Opened], options: Options, workers: Workers, rejections: Rejections
) -> tuple[dict[Opened, Survey], Topology]:
    """The usable subjects' surveys, and the topology that they share."""
    keys = [[each.content, options.points] for each in opened]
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
    opened: Sequence[Opened],
    frozen: Frozen,
    options: Options,
    workers: Workers,
    rejections: Rejections,
) -> dict[Opened, Member]:
    common = digest([frozen, options.mirror, options.points])
    work = partial(joined, frozen=frozen.ready(), options=options)
    results = workers.map("Fitting", work, opened, [[common, each.key] for each in opened])
    members = {
        each: found
        for each, found in zip(opened, results, strict=True)
        if isinstance(found, Member)
    }
    rejections.add((each for each in results if isinstance(each, Problem)), len(members), needed=0)
    return members

"""The core of a cohort, brought into correspondence all at once and then frozen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ..options import BASELINES, Options
from ..runtime.workers import Workers
from ..shapes.record import BuildRecord, Convergence
from .cost import Atlas, GroupwiseCost, stack_landmarks
from .descent import Iterate
from .domain import Frozen, Resampled
from .preparation import Core


@dataclass(frozen=True, eq=False)
class GroupwiseResult:
    """The core's `subjects` in order, the `frozen` cohort that others are fitted to, and how."""

    subjects: Sequence[Resampled]
    frozen: Frozen
    record: BuildRecord


def optimise_groupwise(core: Core, options: Options, workers: Workers) -> GroupwiseResult:
    master = core.master(options)
    start = core.domain.start(core.prepare(options, workers), core.shared, options, workers, master)
    landmarks = stack_landmarks(start.landmarks, least=2)
    convergence = Convergence(cost=[], level=[])
    total, reported = sum(each.steps for each in start.schedules), {0}

    def watch(first: int, iterate: Iterate) -> None:
        if (step := first + iterate.step) not in reported:
            reported.add(step)
            workers.progress("Optimising", step, total)
        start.observe(iterate.placement)
        convergence["cost"].append(iterate.cost)
        convergence["level"].append(first + iterate.level)

    workers.progress("Optimising", 0, total)
    placement, template, first = start.placement, start.template, 0
    for schedule in start.schedules:
        if first:
            placement, template = start.refine(placement, template)
        cost = GroupwiseCost(template, options, landmarks, master, constraints=start.constraints)
        if options.method not in BASELINES:
            placement = schedule.run(placement, cost, partial(watch, first))
        first += schedule.steps
    workers.progress("Optimising", total, total)
    atlas = Atlas.of(placement.values, cost)
    frozen, subjects, record = start.finish(placement, template, atlas, workers)
    return GroupwiseResult(subjects, frozen, {**record, "convergence": convergence})

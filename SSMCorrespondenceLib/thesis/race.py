"""The gradient optimiser against the thesis's local search, on one cost from one start."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import process_time

import numpy as np

from ..correspondence.cost import GroupwiseCost
from ..correspondence.curve.domain import CurveDomain
from ..correspondence.curve.nodes import Nodes
from ..correspondence.curve.probing import SEARCH_DEPTH, Search
from ..correspondence.curve.tuning import DESCENT
from ..correspondence.descent import Schedule
from ..correspondence.preparation import Core
from ..correspondence.terms import Alignment
from ..options import Options
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers
from ..shapes import Array


@dataclass(frozen=True, eq=False)
class Race:
    """Each run as (I, 2) CPU seconds and the cost reached by then, from the start on.

    `gradient` moves every node, and `coarse_gradient` only those that the `search` moves.
    """

    search: Array
    gradient: Array
    coarse_gradient: Array

    def lead(self, run: Array, share: float = 1.0) -> float:
        """How many times sooner than the search a run makes that share of the search's gain.

        It is NaN if the run never does.
        """
        first, last = self.search[0, 1], self.search[:, 1].min()
        goal = last + (1 - share) * (first - last)
        slow, quick = (each[each[:, 1] <= goal, 0] for each in (self.search, run))
        return float(slow[0] / quick[0]) if len(quick) and quick[0] else np.nan


def race(opened: Sequence[OpenedSubject], options: Options, workers: Workers) -> Race:
    domain = CurveDomain()
    core = Core.of(domain, opened, options, workers, Rejections(options.skip_bad))
    start = domain.start(core.prepare(options, workers), core.shared, options, workers, None)
    first = start.placement
    # Weights that followed each run would make their costs incomparable.
    evidence = Alignment(first.values)(first.values)

    def run(schedule: Schedule, depth: int | None = None) -> Array:
        cost = GroupwiseCost(replace(start.template, depth=depth), options, evidence=evidence)
        steps, began = [(0.0, first.parameters)], process_time()
        schedule.run(
            first, cost, lambda at: steps.append((process_time() - began, at.placement.parameters))
        )
        # Each placement is judged freshly aligned, and off the clock.
        visited = (Nodes(first.parameterisation, first.tables, each).values for _, each in steps)
        costs = [cost.at(values, 0)(values)[0] for values in visited]
        return np.column_stack([[seconds for seconds, _ in steps], costs])

    return Race(run(Search()), run(DESCENT), run(DESCENT, SEARCH_DEPTH))

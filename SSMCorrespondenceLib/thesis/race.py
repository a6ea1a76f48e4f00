"""The gradient optimiser against the thesis's local search, on one cost from one start."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from time import process_time

import numpy as np

from ..correspondence.curve.cohort import prepare_core
from ..correspondence.curve.curves import SEARCH_DEPTH, CurveProblem
from ..correspondence.curve.joining import first_nodes
from ..correspondence.curve.nodes import Nodes
from ..correspondence.curve.together import Posed
from ..correspondence.probing import Race
from ..correspondence.terms import Alignment
from ..options import Options
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers
from ..shapes import Array


def race(opened: Sequence[OpenedSubject], options: Options, workers: Workers) -> Race:
    core, ends = prepare_core(opened, options, workers, Rejections(options.skip_bad))
    posed = Posed.of(list(core.values()), ends, options, None)
    parameterisation, outlines = (
        posed.layout.parameterisation,
        [each.outline for each in posed.subjects],
    )
    start = first_nodes(outlines, parameterisation, posed.orientation.target, None, options)
    # Weights that followed each run would make their costs incomparable.
    aligned = Alignment(start.values)(start.values)

    def run(optimiser: str, depth: int | None = None) -> Array:
        problem = CurveProblem(
            parameterisation, replace(options, optimiser=optimiser), weighed_on=aligned
        )
        steps, began = [(0.0, start.parameters)], process_time()
        problem.solve(
            start, lambda _, at, __: steps.append((process_time() - began, at.parameters)), depth
        )
        # Each placement is judged freshly aligned, and off the clock.
        visited = (Nodes(parameterisation, start.tables, parameters) for _, parameters in steps)
        costs = [problem.cost_at(each)(each.values)[0] for each in visited]
        return np.column_stack([[seconds for seconds, _ in steps], costs])

    return Race(run("search"), run("gradient"), run("gradient", SEARCH_DEPTH))

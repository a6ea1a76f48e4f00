"""The thesis's experiments: MEM against MDL, with the guards on and as the thesis ran them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..model import Member
from ..options import Options
from ..pipeline.compare import compare
from ..preprocess.reading import open_subjects
from ..runtime.workers import Workers, running
from ..samples.box_bump import box_bumps
from ..samples.cuboids import cuboids
from ..shapes import Cohort
from .claims import PAIRS, Experiment
from .race import race

SUBJECTS = 21
"""Taken from each cohort that is given: as many as the thesis had hippocampi."""
_GENERATED = {"box-bump": box_bumps, "cuboids": cuboids}
# The thesis's marks on an outline and on a surface.
_POINTS = {"outline": 64, "surface": 642}


def replicate(
    cohorts: Mapping[str, Cohort] | None = None,
    workers: Workers | None = None,
    subjects: int = SUBJECTS,
    seed: int = 0,
) -> dict[str, Experiment]:
    """By name: on box-bumps, on cuboids, and on the first `subjects` of each of the `cohorts`."""
    experiments = {}
    with running(workers) as workers:
        for name, generate in _GENERATED.items():
            known = generate(seed=seed)
            rows = list(zip(known.cohort, known.points, known.landmarks, strict=True))
            judged = tuple(replace(each, landmarks=marks) for each, _, marks in rows)
            truth = [Member(each.name, points) for each, points, _ in rows]
            experiments[name] = experiment(judged, workers, seed, {"truth": truth})
        for name, cohort in (cohorts or {}).items():
            experiments[name] = experiment(cohort[:subjects], workers, seed)
    return experiments


def experiment(
    cohort: Cohort, workers: Workers, seed: int, others: Mapping[str, list[Member]] | None = None
) -> Experiment:
    unguided = tuple(replace(each, landmarks=None) for each in cohort)
    opened, _ = open_subjects(unguided, Options(), workers)
    kind = opened[0].kind if opened else "surface"
    options = Options(points=_POINTS[kind], seed=seed)
    methods = [*PAIRS[True], *PAIRS[False], "blend", "even"]
    comparison = compare(cohort, methods, options, workers, others=others)
    if kind == "surface":
        return Experiment(comparison, None)
    workers.progress("Searching", 0, 1)
    return Experiment(comparison, race(opened, replace(options, method="mem", anatomy=0), workers))

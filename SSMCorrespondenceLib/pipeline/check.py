"""Every subject's problems, without building anything."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..correspondence.curve.cohort import outline_remarks
from ..correspondence.surface.cohort import select_core, survey_cohort
from ..correspondence.surface.preparation import lacking, surveyed
from ..errors import Problem
from ..options import Options
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..preprocess.scans import open_with_scans
from ..preprocess.surface.repair import repaired
from ..preprocess.surface.shared_topology import Topology
from ..preprocess.surface.survey import Survey
from ..preprocess.units import CONVERT, other_units, unit_factors
from ..runtime.workers import Workers, running
from ..shapes import Subject


@dataclass(frozen=True)
class Findings:
    """`problems` stop a build. By usable subject: `notes` on repairs, and `warnings` to look at."""

    problems: tuple[Problem, ...]
    notes: Mapping[str, tuple[str, ...]]
    warnings: Mapping[str, tuple[str, ...]]


def check(
    cohort: Iterable[Subject],
    options: Options | None = None,
    workers: Workers | None = None,
    **changes: Any,
) -> Findings:
    """Read and repair each subject as `build` would, and say what was found."""
    options = replace(options or Options(), **changes)
    with running(workers) as workers:
        opened, problems = open_with_scans(tuple(cohort), options, workers)
        remarks: list[Any] = [((), ())] * len(opened)
        if opened and opened[0].kind == "surface":
            core, rest = select_core(opened, options)
            rejections = Rejections(True, problems, needed=0)
            surveys, topology = survey_cohort(core, options, workers, rejections)
            tasks = [*surveys.items(), *((each, None) for each in rest)]
            work = partial(_remarks, topology=topology, options=options)
            found = dict(zip([*surveys, *rest], workers.map("Repairing", work, tasks), strict=True))
            opened = [each for each in opened if each in found]
            remarks = [found[each] for each in opened]
        elif opened:
            remarks = outline_remarks(opened, options, workers)
    problems += [each for each in remarks if isinstance(each, Problem)]
    usable = {
        each.subject.name: said
        for each, said in zip(opened, remarks, strict=True)
        if not isinstance(said, Problem)
    }
    notes, warnings = ({name: said[part] for name, said in usable.items()} for part in (0, 1))
    for each, factor in zip(
        opened, unit_factors(np.array([e.radius for e in opened])), strict=True
    ):
        if factor != 1 and each.subject.name in warnings:
            warnings[each.subject.name] += (f"{other_units(factor)} {CONVERT}",)
    return Findings(tuple(problems), notes, warnings)


def _remarks(
    task: tuple[OpenedSubject, Survey | None], topology: Topology, options: Options
) -> tuple[tuple[str, ...], tuple[str, ...]] | Problem:
    opened, known = task
    found = known or surveyed(opened, options)
    if isinstance(found, Problem):
        return found
    if problem := lacking(opened, found, topology):
        return problem
    mended = repaired(found, topology)
    return mended.notes, mended.warnings

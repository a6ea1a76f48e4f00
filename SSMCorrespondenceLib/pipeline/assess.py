"""Raw new subjects fitted to a model, and compared with its cohort."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ..analyse.standing import Standing, compare
from ..errors import InputError, Problem
from ..model import Member, ShapeModel
from ..progress import silent
from ..shapes import Cohort, Subject
from .fit import fit
from .workers import Workers, running


@dataclass(frozen=True, eq=False)
class Assessment:
    """A standing for each usable subject, in order, and why others were `skipped`."""

    model: ShapeModel
    standings: tuple[Standing, ...]
    skipped: tuple[Problem, ...]

    @property
    def members(self) -> tuple[Member, ...]:
        return tuple(each.member for each in self.standings)


def assess(
    model: ShapeModel, cohort: Iterable[Subject], workers: Workers | None = None, **changes: Any
) -> Assessment:
    """`fit`, whose keywords it takes, then each subject's scores, percentile and maps."""
    with running(workers) as workers:
        members, skipped = fit_or_skip(model, tuple(cohort), workers, **changes)
        workers.progress("Comparing", 0, 1)
        standings = compare(model, members)
        workers.progress("Comparing", 1, 1)
    return Assessment(model, standings, skipped)


def fit_or_skip(
    model: ShapeModel, cohort: Cohort, workers: Workers, **changes: Any
) -> tuple[tuple[Member, ...], tuple[Problem, ...]]:
    """What `fit` gives, and the problems of those whom `skip_bad` left out."""
    members = fit(model, cohort, workers, **changes)
    done = {each.name: each for each in members}
    problems: list[Problem] = []
    alone = replace(workers, jobs=1, progress=silent, scheduler=None)
    for subject in (each for each in cohort if each.name not in done):
        try:
            done[subject.name] = fit(model, [subject], alone, **changes | {"skip_bad": False})[0]
        except InputError as error:
            problems += error.problems
    return tuple(done[each.name] for each in cohort if each.name in done), tuple(problems)

"""Generalisation to subjects that neither the correspondence nor the PCA has seen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..analyse.folds import assign_folds
from ..analyse.reconstruction import Validation, mode_counts, surface_errors
from ..errors import InputError, Problem
from ..geometry.form import Form
from ..io.names import listing
from ..io.variables import group_key, missing_cells
from ..model import Member, ShapeModel
from ..options import Options
from ..prepare.forms import given_form
from ..progress import Progress
from ..shapes import Array, Subject
from .build import build
from .cache import digest
from .fit import fit_or_skip
from .outcome import Rejections
from .reading import Opened, open_subjects
from .workers import Workers, running

FOLDS = 5
_FEWEST_TO_BUILD = 3


def validate(
    cohort: Iterable[Subject],
    options: Options | None = None,
    workers: Workers | None = None,
    *,
    folds: int | None = None,
    block: str | None = None,
    **changes: Any,
) -> Validation:
    """Build a model without each fold in turn, fit the fold to it, and measure what is missed.

    Subjects who share their cell of the covariate `block`, such as a patient's two kidneys, stay
    in one fold. Other keywords are fields of `Options`.
    """
    options = replace(options or Options(), **changes)
    rejections = Rejections(options.skip_bad)
    rows: dict[str, tuple[int, Array]] = {}
    with running(workers) as workers:
        opened, problems = open_subjects(tuple(cohort), options, workers)
        rejections.add(problems, len(opened), needed=_FEWEST_TO_BUILD + 1)
        drawn = sorted(opened, key=lambda each: digest([options.seed, each.content]))
        homes, progress = _folds(drawn, folds, block, options.seed), workers.progress
        sizes, ranks, count = [], [], int(homes.max()) + 1
        counts = mode_counts(len(drawn) - np.bincount(homes).max() - 1)
        try:
            for fold in range(count):
                workers.progress = partial(_staged, progress, f"Fold {fold + 1} of {count}")
                held = {e.subject.name: e for e, h in zip(drawn, homes, strict=True) if h == fold}
                others = [
                    e.for_correspondence(options) for e in drawn if e.subject.name not in held
                ]
                model = build(others, options, workers)
                sizes.append(len(model.members))
                ranks.append(model.rank)
                members = _held_out(model, list(held.values()), options, workers, rejections)
                work = partial(
                    _errors, model=replace(model, attachments={}), counts=counts, options=options
                )
                errors = workers.map("Measuring", work, [(held[e.name], e) for e in members])
                rows |= {m.name: (fold, e) for m, e in zip(members, errors, strict=True)}
        finally:
            workers.progress = progress
    rejections.add((), len(rows))
    names = tuple(each.subject.name for each in opened if each.subject.name in rows)
    table = np.array([rows[name][1] for name in names])
    usable = counts <= min(ranks)
    return Validation(
        names,
        np.array([rows[name][0] + 1 for name in names]),
        counts[usable],
        table[:, :-1][:, usable],
        table[:, -1],
        tuple(sizes),
        tuple(rejections.problems),
    )


def _folds(drawn: Sequence[Opened], folds: int | None, block: str | None, seed: int) -> Array:
    """(S,) from zero. Copies of one shape stay together too."""
    keys = [each.content for each in drawn] if block is None else _blocks(drawn, block)
    units = np.unique(keys, return_inverse=True)[1]
    count = int(units.max()) + 1
    if folds is not None and not 2 <= folds <= count:
        raise InputError("folds", f"{folds} is out of range.", f"Give a number from 2 to {count}.")
    homes = assign_folds(units, folds or max(2, min(FOLDS, count)), np.random.default_rng(seed))
    if len(drawn) - np.bincount(homes).max() < _FEWEST_TO_BUILD:
        cause = f"Fewer than {_FEWEST_TO_BUILD} subjects would be left to build a model from."
        raise InputError("folds", cause, "Give more subjects or more folds.")
    return homes


def _blocks(drawn: Sequence[Opened], block: str) -> list[Any]:
    rows = [{k.casefold(): v for k, v in each.subject.covariates.items()} for each in drawn]
    if not any(block.casefold() in row for row in rows):
        columns = list(dict.fromkeys(name for each in drawn for name in each.subject.covariates))
        remedy = f"Choose from: {listing(columns)}." if columns else "Give a table as an input."
        raise InputError(block, "The subjects have no such column.", remedy)
    cells = [row.get(block.casefold(), "") for row in rows]
    gaps = zip(drawn, missing_cells(cells), strict=True)
    if empty := [each.subject.name for each, gap in gaps if gap]:
        raise InputError(block, f"It is empty for {listing(empty)}.", "Fill in those cells.")
    return [str(group_key(cell)) for cell in cells]


def _held_out(
    model: ShapeModel,
    held: Sequence[Opened],
    options: Options,
    workers: Workers,
    rejections: Rejections,
) -> tuple[Member, ...]:
    problems: Sequence[Problem]
    try:
        subjects = tuple(each.subject for each in held)
        members, problems = fit_or_skip(model, subjects, workers, skip_bad=options.skip_bad)
    except InputError as error:
        if not options.skip_bad:
            raise
        members, problems = (), [each for each in error.problems if each.subject != "The cohort"]
    rejections.add(problems, len(members), needed=0)
    return members


def _errors(
    task: tuple[Opened, Member], model: ShapeModel, counts: Array, options: Options
) -> Array:
    given = given_form(task[0].structures(options), Form(model.mean, model.cells))
    return surface_errors(model, task[1], given, counts)


def _staged(progress: Progress, fold: str, stage: str, done: int, total: int) -> None:
    progress(f"{fold}: {stage}", done, total)

"""Generalisation to subjects that neither the correspondence nor the PCA has seen."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from ..analyse.quality.reconstruction import Validation, mode_counts, surface_errors
from ..analyse.statistics.folds import assign_folds
from ..errors import InputError, Problem
from ..geometry.form import Form
from ..io.names import listing
from ..io.tables.variables import group_key, missing_cells
from ..model import Member, ShapeModel
from ..model.copies import joined_by_copies
from ..options import Options
from ..preprocess.raw_shape import raw_shape
from ..preprocess.reading import OpenedSubject, open_subjects
from ..preprocess.rejections import Rejections
from ..progress import Progress
from ..runtime.cache import digest
from ..runtime.workers import Workers, running
from ..shapes import Array, Subject
from .build import build
from .fit import fit_or_skip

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
    in one fold. A copy of a subject is held out with it, and enters neither a model nor the
    mean error. Other keywords are fields of `Options`.
    """
    options = replace(options or Options(), **changes)
    with running(workers) as workers:
        opened, problems = open_subjects(tuple(cohort), options, workers)
        firsts: dict[str, str] = {}
        for each in opened:
            firsts.setdefault(each.content, each.subject.name)
        originals = {each.subject.name: firsts[each.content] for each in opened}
        progress = workers.progress
        try:
            while True:
                rejections = Rejections(options.skip_bad)
                rejections.add(problems, len(set(originals.values())), _FEWEST_TO_BUILD + 1)
                found = _cross_validate(
                    opened, originals, folds, block, options, workers, rejections, progress
                )
                if isinstance(found, Validation):
                    return found
                originals = {name: found.get(own, own) for name, own in originals.items()}
        finally:
            workers.progress = progress


def _cross_validate(
    opened: Sequence[OpenedSubject],
    originals: Mapping[str, str],
    folds: int | None,
    block: str | None,
    options: Options,
    workers: Workers,
    rejections: Rejections,
    progress: Progress,
) -> Validation | dict[str, str]:
    """The result, or else any copies beyond the known `originals`, with which to start again.

    A copy in another format shows only in corresponding points. Every fold gives each subject
    such points, so looking for copies costs no build unless there are some.
    """
    drawn = sorted(opened, key=lambda each: digest([options.seed, each.content]))
    homes = _folds(drawn, originals, folds, block, options.seed)
    copies = {name: own for name, own in originals.items() if own != name}
    is_distinct = np.array([each.subject.name not in copies for each in drawn])
    built_from = [list(compress(drawn, is_distinct & (homes != at))) for at in np.unique(homes)]
    if min(map(len, built_from)) < _FEWEST_TO_BUILD:
        cause = f"Fewer than {_FEWEST_TO_BUILD} subjects would be left to build a model from."
        raise InputError("folds", cause, "Give more subjects or more folds.")
    counts = mode_counts(min(map(len, built_from)) - 1)
    rows: dict[str, tuple[int, Array]] = {}
    sizes, ranks = [], []
    for fold, others in enumerate(built_from):
        workers.progress = partial(_staged, progress, f"Fold {fold + 1} of {len(built_from)}")
        held = {each.subject.name: each for each in compress(drawn, homes == fold)}
        model = build([each.for_correspondence(options) for each in others], options, workers)
        sizes.append(len(model.members))
        ranks.append(model.rank)
        members = _held_out(model, list(held.values()), options, workers, rejections)
        placed = {each.name: each for each in (*model.members, *members) if each.name not in copies}
        everyone = tuple(placed[name] for name in originals if name in placed)
        if more := replace(model, members=everyone, record={}).copies:
            return more
        work = partial(
            _errors, model=replace(model, attachments={}), counts=counts, options=options
        )
        errors = workers.map("Measuring", work, [(held[each.name], each) for each in members])
        rows |= {m.name: (fold, e) for m, e in zip(members, errors, strict=True)}
    rejections.add((), len(rows.keys() - copies.keys()))
    names = tuple(name for name in originals if name in rows)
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
        copies,
    )


def _folds(
    drawn: Sequence[OpenedSubject],
    originals: Mapping[str, str],
    folds: int | None,
    block: str | None,
    seed: int,
) -> Array:
    """(S,) from zero. Copies of one shape stay together, and so do the blocks that hold them."""
    places = {each.subject.name: at for at, each in enumerate(drawn)}
    own = np.array([places[originals[name]] for name in places])
    keys = [drawn[at].content for at in own] if block is None else _blocks(drawn, block)
    joined = joined_by_copies(np.unique(keys, return_inverse=True)[1], own)
    units = np.unique(joined, return_inverse=True)[1]
    count = int(units.max()) + 1
    if count < 2:
        cause = "All subjects share one value of it, or are linked by copies of a shape."
        raise InputError(block, cause, "Choose a column that tells unrelated subjects apart.")
    if folds is not None and not 2 <= folds <= count:
        raise InputError("folds", f"{folds} is out of range.", f"Give a number from 2 to {count}.")
    return assign_folds(units, folds or min(FOLDS, count), np.random.default_rng(seed))


def _blocks(drawn: Sequence[OpenedSubject], block: str) -> list[Any]:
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
    held: Sequence[OpenedSubject],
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
    task: tuple[OpenedSubject, Member], model: ShapeModel, counts: Array, options: Options
) -> Array:
    given = raw_shape(task[0].structures(options), Form(model.mean, model.cells))
    return surface_errors(model, task[1], given, counts)


def _staged(progress: Progress, fold: str, stage: str, done: int, total: int) -> None:
    progress(f"{fold}: {stage}", done, total)

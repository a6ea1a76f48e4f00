"""Which subjects each fold of `validate` builds its model from, and which it holds out.

A copy of a subject is held out with its original, and enters no model. Throughout, `originals`
maps each subject's name to the name of the subject that it copies, or else to its own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ...errors import InputError
from ...io.names import listing
from ...io.tables.variables import group_key, missing_cells
from ...model import Member, ShapeModel
from ...model.copies import merge_blocks_by_copies
from ...options import Options
from ...preprocess.reading import OpenedSubject
from ...runtime.cache import digest
from ...shapes import Array
from ..statistics.folds import assign_folds

FEWEST_TO_BUILD = 3
_USUAL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """A model is built from `training` with `options`, and tested on `held_out`."""

    training: tuple[OpenedSubject, ...]
    held_out: tuple[OpenedSubject, ...]
    options: Options


def find_identical_inputs(opened: Sequence[OpenedSubject]) -> dict[str, str]:
    """The `originals`, as far as identical voxels or vertices show them."""
    firsts: dict[str, str] = {}
    return {
        each.subject.name: firsts.setdefault(each.content, each.subject.name) for each in opened
    }


def merge_copies(
    originals: Mapping[str, str], model: ShapeModel, fitted: Sequence[Member]
) -> dict[str, str]:
    """The `originals`, with any further copies among a fold's members and `fitted` subjects.

    A copy that was saved in another format shows only in its corresponding points. Every fold
    gives each subject such points, so this search needs no build of its own.
    """
    placed = {each.name: each for each in (*model.members, *fitted)}
    distinct = [placed[name] for name, own in originals.items() if own == name and name in placed]
    copies = replace(model, members=tuple(distinct), record={}).copies
    return {name: copies.get(own, own) for name, own in originals.items()}


def plan_folds(
    opened: Sequence[OpenedSubject],
    originals: Mapping[str, str],
    count: int | None,
    block: str | None,
    options: Options,
) -> list[Fold]:
    """Split the subjects into `count` folds, keeping those of one `block` together.

    The split depends on the subjects' shapes and the seed, and not on their order. The fold that
    holds out the `master` is built without a master, since its model must not see that subject.
    """
    subjects = sorted(opened, key=lambda each: digest([options.seed, each.content]))
    fold_of = _assign(subjects, originals, count, block, options.seed)
    is_distinct = np.array([originals[e.subject.name] == e.subject.name for e in subjects])
    master, folds = originals.get(options.master, options.master), []
    for number in np.unique(fold_of):
        training = tuple(compress(subjects, is_distinct & (fold_of != number)))
        if len(training) < FEWEST_TO_BUILD:
            cause = f"Fewer than {FEWEST_TO_BUILD} subjects would be left to build a model from."
            raise InputError("folds", cause, "Give more subjects or more folds.")
        held_out = tuple(compress(subjects, fold_of == number))
        holds_master = any(each.subject.name == master for each in held_out)
        folds.append(
            Fold(training, held_out, replace(options, master="" if holds_master else master))
        )
    return folds


def _assign(
    subjects: Sequence[OpenedSubject],
    originals: Mapping[str, str],
    folds: int | None,
    block: str | None,
    seed: int,
) -> Array:
    """(S,) each subject's fold, from 0. Copies share a fold, as do the blocks that hold them."""
    places = {each.subject.name: at for at, each in enumerate(subjects)}
    own = np.array([places[originals[name]] for name in places])
    keys = [subjects[at].content for at in own] if block is None else _block_keys(subjects, block)
    joined = merge_blocks_by_copies(np.unique(keys, return_inverse=True)[1], own)
    units = np.unique(joined, return_inverse=True)[1]
    count = int(units.max()) + 1
    if count < 2:
        cause = "All subjects share one value of it, or are linked by copies of a shape."
        raise InputError(block, cause, "Choose a column that tells unrelated subjects apart.")
    if folds is not None and not 2 <= folds <= count:
        raise InputError("folds", f"{folds} is out of range.", f"Give a number from 2 to {count}.")
    return assign_folds(units, folds or min(_USUAL_FOLDS, count), np.random.default_rng(seed))


def _block_keys(subjects: Sequence[OpenedSubject], block: str) -> list[str]:
    rows = [{k.casefold(): v for k, v in each.subject.covariates.items()} for each in subjects]
    if not any(block.casefold() in row for row in rows):
        columns = list(dict.fromkeys(name for each in subjects for name in each.subject.covariates))
        remedy = f"Choose from: {listing(columns)}." if columns else "Give a table as an input."
        raise InputError(block, "The subjects have no such column.", remedy)
    cells = [row.get(block.casefold(), "") for row in rows]
    gaps = zip(subjects, missing_cells(cells), strict=True)
    if empty := [each.subject.name for each, gap in gaps if gap]:
        raise InputError(block, f"It is empty for {listing(empty)}.", "Fill in those cells.")
    return [str(group_key(cell)) for cell in cells]

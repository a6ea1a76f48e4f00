"""Which structure each of a model's points belongs to, and what the structures are called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..io.names import listing
from ..shapes import Array, Cells, Subject
from ..shapes.member import Member
from ..shapes.member_measures import renamed_measures
from ..wording import about


def with_structures(
    cells: Cells, names: Sequence[str], record: Mapping[str, Any], attachments: Mapping[str, Array]
) -> Cells:
    """The cells with their structures, which are read from the frozen cohort if they lack them.

    Structures are numbered unless there are as many `names`.
    """
    structures = cells.structures if cells.names else _frozen_structures(record, attachments)
    if not structures.any():
        return cells
    count = len(cells.with_structures(structures).names)
    return cells.with_structures(structures, names if len(names) == count else cells.names)


def find_structure(cells: Cells, name: object) -> int:
    """The number of the structure with this name or label value. Raises `InputError` if none."""
    if (number := cells.structure_named(name)) is None:
        names = listing(cells.names)
        remedy = f"Give one of: {names}." if names else "Leave it out, since there is only one."
        raise InputError(name, "The model has no such structure.", remedy)
    return number


def label_names(record: Mapping[str, Any]) -> tuple[str, ...]:
    """The names of the labels that a build kept apart, in order."""
    options = record.get("options", {})
    chosen = options.get("labels") if options.get("separate") else ()
    labels = dict.fromkeys(record.get("labels") or chosen or ())
    return tuple(f"label {each}" if each.isdecimal() else each for each in labels if each)


def with_structure_names(member: Member, before: Sequence[str], names: Sequence[str]) -> Member:
    """The member with the model's `names` in its measures and remarks, in place of `before`."""
    if len(before) != len(names) or len(names) < 2:
        return member
    pairs = dict(zip(before, names, strict=True))

    def renamed(sentence: str) -> str:
        for old, new in pairs.items():
            if sentence.startswith(prefix := about(old, "")):
                return about(new, sentence.removeprefix(prefix))
        return sentence

    return replace(
        member,
        measures=renamed_measures(member.measures, pairs),
        notes=tuple(map(renamed, member.notes)),
        warnings=tuple(map(renamed, member.warnings)),
    )


def in_structure_order(subject: Subject, names: Sequence[str]) -> Subject:
    """The subject with its files in the order of `names`, if it has the same names in another."""
    own, wanted = ([name.casefold() for name in each] for each in (subject.structure_names, names))
    if own == wanted or sorted(own) != sorted(wanted):
        return subject
    order = [own.index(name) for name in wanted]

    def ordered(values: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(values[at] for at in order) if len(values) == len(order) else values

    files, structures = ordered(subject.files), ordered(subject.structures)
    return replace(subject, files=files, structures=structures, structure_names=tuple(names))


def _frozen_structures(record: Mapping[str, Any], attachments: Mapping[str, Array]) -> Array:
    """(N,) each point's structure; empty if the model has no frozen cohort."""
    if "outlines" in record:
        counts = record["outlines"]["layout"]["points"]
        return np.repeat(np.arange(len(counts)), counts)
    if "topology" not in record:
        return np.empty(0, int)
    working = attachments["atlas/structures"][attachments["atlas/parts"]]
    if "atlas/spot_triangles" in attachments:
        working = working[attachments["atlas/cells"][attachments["atlas/spot_triangles"], 0]]
    return np.unique(working, return_inverse=True)[1]

"""The shapes that a model's members were made from, which hold more detail than their points."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...io.cohorts.structures import shape_files
from ...io.names import listing, name_key
from ...model import Member, ShapeModel
from ...model.structures import in_structure_order
from ...shapes import Subject


def member_subjects(
    model: ShapeModel, cohort: Sequence[Subject] | None, required: bool
) -> list[Subject] | None:
    """A subject for each member: from the `cohort` by name, or else from the member's own files.

    None if some have no file, unless they are `required` or a cohort was given.
    """
    found = map(_from_files, model.members) if cohort is None else cohort
    known = {name_key(each.name): each for each in found if each}
    if not (missing := [name for name in model.names if name_key(name) not in known]):
        return [in_structure_order(known[name_key(e)], model.cells.names) for e in model.names]
    if cohort is None and not required:
        return None
    cause = "New points must be placed on their own surfaces, which were not found."
    raise InputError(listing(missing), cause, "Give the inputs that the model was built from.")


def _from_files(member: Member) -> Subject | None:
    files = tuple(map(Path, shape_files(member.files)))
    return Subject(member.name, files) if files and all(map(Path.exists, files)) else None

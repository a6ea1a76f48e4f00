"""A cohort's points that are already in correspondence, read so that a crash names its subject."""

from collections.abc import Sequence
from contextlib import nullcontext

from ..errors import InputError
from ..io import formats
from ..io.exchange.points import (
    PointSet,
    find_disagreements,
    in_usual_order,
    listed_point_sets,
    read_point_set,
)
from ..io.names import listing
from ..progress import Progress, silent
from ..runtime.workers import Workers
from ..shapes import Subject


def read_point_sets(subjects: Sequence[Subject], progress: Progress = silent) -> list[PointSet]:
    """Each subject's points. One `InputError` names all that are unreadable or laid out unalike."""
    results = read_each_point_set(subjects, progress)
    found = [each for each in results if isinstance(each, PointSet)]
    problems = [p for each in results if isinstance(each, InputError) for p in each.problems]
    if problems := problems or find_disagreements(subjects, found):
        raise InputError.of(dict.fromkeys(problems))
    return found


def read_each_point_set(
    subjects: Sequence[Subject], progress: Progress = silent
) -> list[PointSet | InputError]:
    """Each subject's points, or why they cannot be read. Several files are joined in order."""
    listed = listed_point_sets(subjects)
    unread = [each for each, own in zip(subjects, listed, strict=True) if own is None]
    # Only VTK's readers can crash, so other files are not worth a process.
    kinds = {formats.extension(file) for each in unread for file in each.files}
    workers = Workers(1, progress, isolated=True)
    with nullcontext() if kinds.isdisjoint(formats.VTK_MESHES) else workers:
        read = iter(workers.map("Reading", read_point_set, unread, crashed=_crashed))
    return in_usual_order(subjects, [next(read) if own is None else own for own in listed])


def _crashed(subject: Subject) -> PointSet | InputError:
    cause = f"Reading {listing([each.name for each in subject.files])} crashed its worker."
    return InputError(subject.name, cause, "Export it again, or leave this subject out.")

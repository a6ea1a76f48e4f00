"""Every subject opened once before any long work, so that all bad files are named together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError, Problem
from ..io.structures import file_hashes, read_structures
from ..model import Member
from ..options import Options
from ..shapes import Array, Cohort, Contour, Mask, Structure, Subject
from ..wording import counted
from .cache import digest
from .workers import Workers

MOST_SUBJECTS = 50_000
# Bytes of structures kept for the whole cohort. Larger subjects are read again when needed.
_KEPT_BYTES = 300e6


@dataclass(frozen=True, eq=False)
class Opened:
    """A subject that can be read.

    Attributes:
        subject: with its structures, if there is room to keep them.
        kind: "surface" or "outline".
        count: of its structures.
        hashes: SHA-256 by file.
        content: a digest of its shape, wherever that is stored.
        labels: of its masks; see `Mask.label`.
    """

    subject: Subject
    kind: str
    count: int
    hashes: dict[str, str]
    content: str
    labels: tuple[str, ...] = ()

    def key(self, options: Options) -> object:
        """All that the subject's correspondence can depend on."""
        subject, scan = self.subject, self.scan(options)
        scanned = file_hashes(Subject(subject.name, (scan,) if scan else ()))
        return self.content, subject.side, subject.landmarks, list(scanned.values())

    def scan(self, options: Options) -> Path | None:
        """The subject's scan, if its intensities count in the correspondence."""
        if options.appearance and self.subject.image is None:
            cause = "It has no scan, but appearance is part of the correspondence."
            raise InputError(self.subject.name, cause, "Give the scans with --images.")
        return self.subject.image if options.appearance else None

    def structures(self, options: Options) -> tuple[Structure, ...]:
        return read_structures(self.subject, options.labels, options.separate)

    def for_correspondence(self, options: Options) -> Subject:
        """Without a scan that would not move its points, so that no search is trained in vain."""
        return replace(self.subject, image=self.scan(options))

    def named(self, member: Member) -> Member:
        """The member with this subject's name, files and covariates, which no cache holds."""
        subject = self.subject
        return replace(
            member, name=subject.name, files=self.hashes, covariates=dict(subject.covariates)
        )

    def problem(self, cause: str, remedy: str) -> Problem:
        return Problem(self.subject.name, cause, remedy)


def open_subjects(
    cohort: Cohort, options: Options, workers: Workers, sort: tuple[str, int] | None = None
) -> tuple[list[Opened], list[Problem]]:
    """The readable subjects of one sort, in order, and what is wrong with the others.

    The `sort` is a kind and a count of structures: a model's, or else that of most subjects.
    """
    if len(cohort) > MOST_SUBJECTS:
        cause = f"It has {len(cohort):,} subjects, and the limit is {MOST_SUBJECTS:,}."
        raise InputError("The cohort", cause, "Build from a part of it, and `fit` the rest.")
    for name, count in Counter(subject.name.casefold() for subject in cohort).items():
        if count > 1:
            raise InputError(name, f"{count} subjects have this name.", "Give each its own.")
    work = partial(_open, options=options, room=_KEPT_BYTES / max(len(cohort), 1))
    # One file may hold thousands of outlines, and is hashed once for them all.
    holders = {subject.files: subject for subject in cohort if subject.structures}
    known = {files: file_hashes(subject) for files, subject in holders.items()}
    results = workers.map("Reading", work, [(each, known.get(each.files)) for each in cohort])
    opened = [each for each in results if isinstance(each, Opened)]
    problems = [
        problem for each in results if isinstance(each, InputError) for problem in each.problems
    ]
    odd = _odd_ones(opened, sort)
    return [each for each in opened if each not in odd], problems + list(odd.values())


def _open(
    task: tuple[Subject, dict[str, str] | None], options: Options, room: float
) -> Opened | InputError:
    return open_subject(task[0], options, room, task[1])


def open_subject(
    subject: Subject, options: Options, room: float, hashes: dict[str, str] | None = None
) -> Opened | InputError:
    """Its structures are kept if they fit in `room` bytes. `hashes` are given if already known."""
    try:
        structures = read_structures(subject, options.labels, options.separate)
        hashes = hashes or file_hashes(subject)
    except InputError as error:
        return error
    arrays = [each.voxels if isinstance(each, Mask) else each.vertices for each in structures]
    if not all(np.isfinite(array).all() and array.any() for array in arrays):
        return InputError(subject.name, "Its shape is empty or not finite.", "Leave it out.")
    if sum(array.nbytes * (1 if array.dtype == bool else 3) for array in arrays) <= room:
        subject = replace(subject, structures=structures)
    kind = "outline" if all(map(_is_outline, structures)) else "surface"
    if kind == "surface" and any(isinstance(each, Contour) for each in structures):
        return InputError(subject.name, "It mixes outlines with surfaces.", "Model them apart.")
    labels = tuple(each.label for each in structures if isinstance(each, Mask) and each.label)
    return Opened(subject, kind, len(structures), hashes, digest(structures), labels)


def _is_outline(structure: Structure) -> bool:
    return isinstance(structure, Contour) or (
        isinstance(structure, Mask) and 1 in structure.voxels.shape
    )


def _odd_ones(opened: Sequence[Opened], sort: tuple[str, int] | None) -> dict[Opened, Problem]:
    """Subjects that differ from most in kind, or in their number of structures or landmarks."""
    if not opened:
        return {}
    others = "the model's subjects" if sort else "most subjects"
    kind, count = sort or Counter((each.kind, each.count) for each in opened).most_common(1)[0][0]
    guided = [each for each in opened if each.subject.landmarks is not None]
    marks = Counter(len(_marks(each)) for each in guided).most_common(1)
    labels = Counter(each.labels for each in opened if each.count == count).most_common(1)
    odd = {}
    for each in opened:
        if each.kind != kind:
            cause = (
                f"It is {'flat' if kind == 'surface' else 'a surface'}, but {others} are {kind}s."
            )
            odd[each] = each.problem(cause, "Check that it is whole, or leave it out.")
        elif each.count != count:
            cause = f"It has {counted(each.count, 'structure')}, but {others} have {count}."
            odd[each] = each.problem(cause, "Name the labels to use, or leave it out.")
        elif each.labels and labels[0][0] and each.labels != labels[0][0]:
            own, usual = (", ".join(names) for names in (each.labels, labels[0][0]))
            cause = f"It holds labels {own}, but most subjects hold {usual}."
            odd[each] = each.problem(cause, "Give each structure one label in all subjects.")
        elif each.subject.landmarks is not None and len(_marks(each)) != marks[0][0]:
            cause = f"It has {counted(len(_marks(each)), 'landmark')}, but most have {marks[0][0]}."
            odd[each] = each.problem(cause, "Place the same landmarks, in order, on each subject.")
    return odd


def _marks(opened: Opened) -> Array:
    return np.asarray(opened.subject.landmarks)

"""Opens every subject before any long work starts, so that all bad files are reported together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mode

import numpy as np

from ..errors import InputError, Problem
from ..geometry.similarity import rms_radius
from ..io.cohorts.structures import file_hashes, read_structures
from ..io.points.landmark_labels import landmark_order, usual_labels
from ..options import Options
from ..runtime.cache import digest
from ..runtime.workers import Workers
from ..shapes import Cohort, Contour, Mask, Structure, Subject
from ..shapes.length_units import MILLIMETRES
from ..shapes.member import Member
from ..wording import counted
from .landmarks import spanning_points, stray_distance
from .units import length_unit, unit_problems

# The largest cohort that is opened at once. Further subjects can be fitted to its model.
MOST_SUBJECTS = 50_000
# Bytes of structures kept for the whole cohort. Larger subjects are read again when needed.
_KEPT_BYTES = 150e6
# A mesh has about twice as many triangles as vertices, so it takes three times its vertices'
# memory.
_MESH_BYTES_PER_VERTEX_BYTE = 3

CRASH_REMEDY = "The file is probably damaged. Export it again, in another format if this recurs."


@dataclass(frozen=True, eq=False)
class OpenedSubject:
    """A subject that can be read.

    Attributes:
        subject: with its structures, if there is room to keep them.
        kind: "surface" or "outline".
        count: the number of its structures.
        hashes: SHA-256 by file.
        content: a digest of its shape, wherever that is stored.
        radius: its approximate root-mean-square radius, in mm.
        labels: the labels of its masks; see `Mask.label`.
        unit: what its lengths are in; see `ShapeModel.unit`.
    """

    subject: Subject
    kind: str
    count: int
    hashes: dict[str, str]
    content: str
    radius: float
    labels: tuple[str, ...] = ()
    unit: str = MILLIMETRES

    @property
    def name(self) -> str:
        return self.subject.name

    def key(self, options: Options) -> object:
        """The cache key: everything that the subject's correspondence can depend on."""
        subject, scan = self.subject, self.scan(options)
        scanned = file_hashes(Subject(subject.name, (scan,) if scan else ()))
        known = subject.side, subject.landmarks, self.structure_names(options)
        return self.content, *known, list(scanned.values()), *(subject.pose_like or ())

    def scan(self, options: Options) -> Path | None:
        """The subject's scan, if its intensities count in the correspondence."""
        if options.appearance and self.subject.image is None:
            cause = "It has no scan, but appearance is part of the correspondence."
            raise InputError(self.subject.name, cause, "Give the scans with --images.")
        return self.subject.image if options.appearance else None

    def structures(self, options: Options) -> tuple[Structure, ...]:
        return read_structures(self.subject, options.labels, options.separate, options.spacing)

    def structure_names(self, options: Options) -> tuple[str, ...]:
        """Names for messages and tables. A subject's only structure has an empty name."""
        if self.count == 1:
            return ("",)
        if len(listed := self.subject.structure_names) == self.count:
            return listed
        labels = tuple(dict.fromkeys(options.labels)) if options.separate else ()
        for known in (self.labels, labels):
            if len(set(known)) == len(known) == self.count:
                return tuple(f"label {each}" if each.isdecimal() else each for each in known)
        return tuple(f"structure {number + 1}" for number in range(self.count))

    def for_correspondence(self, options: Options) -> Subject:
        """The subject, without its scan unless the correspondence uses it.

        This avoids training an image search that would not be used.
        """
        return replace(self.subject, image=self.scan(options))

    def named(self, member: Member) -> Member:
        """The member with this subject's name, files and covariates, which no cache holds."""
        subject = self.subject
        return replace(
            member, name=subject.name, files=self.hashes, covariates=dict(subject.covariates)
        )

    def problem(self, cause: str, remedy: str) -> Problem:
        return Problem(self.subject.name, cause, remedy)


@dataclass(frozen=True)
class CohortKind:
    """What the subjects of one cohort must have in common.

    These are their `kind`, their `labels`, and their numbers of `structures` and `landmarks`.
    Labels and landmarks are compared only between subjects that have any. `landmark_labels` give
    the order that labelled landmarks are put in.
    """

    kind: str
    structures: int
    labels: tuple[str, ...] = ()
    landmarks: int = 0
    landmark_labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, opened: Sequence[OpenedSubject]) -> CohortKind:
        """The kind that most of the subjects have."""
        kind, count = mode((each.kind, each.count) for each in opened)
        landmark_counts = [
            len(e.subject.landmarks) for e in opened if e.subject.landmarks is not None
        ]
        labels = mode(each.labels for each in opened if each.count == count)
        size = mode(landmark_counts or [0])
        named = (each.subject.landmark_labels for each in opened)
        return cls(kind, count, labels, size, usual_labels(e for e in named if len(e) == size))


def open_subjects(
    cohort: Cohort, options: Options, workers: Workers, required: CohortKind | None = None
) -> tuple[list[OpenedSubject], list[Problem]]:
    """The readable subjects of one kind, in order, and what is wrong with the others.

    The `required` kind is a model's, or else that of most subjects.
    Landmarks are put in that kind's order.
    """
    if len(cohort) > MOST_SUBJECTS:
        cause = f"It has {len(cohort):,} subjects, and the limit is {MOST_SUBJECTS:,}."
        raise InputError("The cohort", cause, "Build from a part of it, and `fit` the rest.")
    for name, count in Counter(subject.name.casefold() for subject in cohort).items():
        if count > 1:
            raise InputError(name, f"{count} subjects have this name.", "Give each its own name.")
    work = partial(_open, options=options, room=_KEPT_BYTES / max(len(cohort), 1))
    # One file may hold thousands of outlines, and is hashed once for them all.
    holders = {subject.files: subject for subject in cohort if subject.structures}
    known = {files: file_hashes(subject) for files, subject in holders.items()}
    tasks = [(each, known.get(each.files)) for each in cohort]
    results = workers.map("Reading", work, tasks, crashed=_crashed)
    opened = [each for each in results if isinstance(each, OpenedSubject)]
    problems = [
        problem for each in results if isinstance(each, InputError) for problem in each.problems
    ]
    if not opened:
        return [], problems
    usual, others = (
        required or CohortKind.of(opened),
        "the model's subjects" if required else "most subjects",
    )
    alike = []
    for each in opened:
        try:
            if problem := _find_mismatch(each, usual, others):
                problems.append(problem)
            else:
                alike.append(
                    replace(each, subject=_order_landmarks(each.subject, usual.landmark_labels))
                )
        except InputError as error:
            problems += error.problems
    if required is None and options.alignment == "rigid":
        names = [each.subject.name for each in alike]
        odd = {
            each.subject: each for each in unit_problems(names, np.array([e.radius for e in alike]))
        }
        return [each for each in alike if each.subject.name not in odd], [*problems, *odd.values()]
    return alike, problems


def _order_landmarks(subject: Subject, usual: Sequence[str]) -> Subject:
    if subject.landmarks is None or not (labels := subject.landmark_labels):
        return subject
    order = landmark_order(labels, usual, subject.name)
    landmarks = np.asarray(subject.landmarks, float)[order]
    return replace(subject, landmarks=landmarks, landmark_labels=tuple(labels[at] for at in order))


def _open(
    task: tuple[Subject, dict[str, str] | None], options: Options, room: float
) -> OpenedSubject | InputError:
    return open_subject(task[0], options, room, task[1])


def _crashed(task: tuple[Subject, object]) -> OpenedSubject | InputError:
    subject = task[0]
    files = ", ".join(map(str, subject.files)) or "it"
    return InputError(subject.name, f"Reading {files} crashed its worker.", CRASH_REMEDY)


def open_subject(
    subject: Subject, options: Options, room: float, hashes: dict[str, str] | None = None
) -> OpenedSubject | InputError:
    """Read one subject, or return the error that prevents it.

    Its structures are kept in memory if they fit in `room` bytes. Pass the files' `hashes` if they
    are already known.
    """
    try:
        structures = read_structures(subject, options.labels, options.separate, options.spacing)
        hashes = hashes or file_hashes(subject)
    except InputError as error:
        return error
    arrays = [each.voxels if isinstance(each, Mask) else each.vertices for each in structures]
    if not all(np.isfinite(array).all() and array.any() for array in arrays):
        return InputError(subject.name, "Its shape is empty or not finite.", "Leave it out.")
    unit = length_unit(structures)
    if subject.landmarks is not None and (gap := stray_distance(subject.landmarks, structures)):
        cause = f"Its landmarks lie up to {gap:,.4g} {unit} away from it."
        remedy = "Check that they are its own, and LPS rather than RAS if given as plain text."
        return InputError(subject.name, cause, remedy)
    if (
        sum(
            array.nbytes * (1 if array.dtype == bool else _MESH_BYTES_PER_VERTEX_BYTE)
            for array in arrays
        )
        <= room
    ):
        subject = replace(subject, structures=structures)
    kind = "outline" if all(map(_is_outline, structures)) else "surface"
    if kind == "surface" and any(isinstance(each, Contour) for each in structures):
        return InputError(
            subject.name, "It mixes outlines with surfaces.", "Build a separate model of each kind."
        )
    labels = tuple(each.label for each in structures if isinstance(each, Mask) and each.label)
    radius = float(rms_radius(np.vstack(list(map(spanning_points, structures)))))
    content = digest(structures)
    return OpenedSubject(subject, kind, len(structures), hashes, content, radius, labels, unit)


def _is_outline(structure: Structure) -> bool:
    return isinstance(structure, Contour) or (
        isinstance(structure, Mask) and 1 in structure.voxels.shape
    )


def _find_mismatch(each: OpenedSubject, want: CohortKind, others: str) -> Problem | None:
    """How a subject differs from the kind that we `want`. `others` names those that have it."""
    own = CohortKind.of([each])
    if own.kind != want.kind:
        cause = f"It is {'flat' if own.kind == 'outline' else 'a surface'}, but {others} are"
        return each.problem(
            f"{cause} {want.kind}s.", f"Give it as a whole {want.kind}, or leave it out."
        )
    if own.structures != want.structures:
        cause = (
            f"It has {counted(own.structures, 'structure')}, but {others} have {want.structures}."
        )
        return each.problem(
            cause, "Name the labels to use, or list its files as file, file2... in a table."
        )
    if own.labels and want.labels and own.labels != want.labels:
        cause = (
            f"It holds labels {', '.join(own.labels)}, but {others} hold {', '.join(want.labels)}."
        )
        return each.problem(cause, "Give each structure the same label in all subjects.")
    if own.landmarks and want.landmarks and own.landmarks != want.landmarks:
        cause = f"It has {counted(own.landmarks, 'landmark')}, but {others} have {want.landmarks}."
        return each.problem(cause, "Place the same landmarks on each subject.")
    return None

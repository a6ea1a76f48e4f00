"""From files, folders and tables to a cohort. Volumes and meshes are not opened here."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ...errors import InputError, Problem
from ...shapes import Cohort, Subject
from .. import formats
from ..files import PathLike, as_paths, companions, visible_entries
from ..names import listing, name_key, unique_names
from ..points.markups import read_curves
from ..points.outlines import Outlines, read_tps, table_outlines
from ..tables.memory import IN_MEMORY, TableLike, as_table, is_table
from ..tables.reader import read_table
from .discovery import Role, folder_inputs, role
from .subject_tables import join_covariates, table_subjects, with_landmarks

CohortLike = Iterable[Subject] | Iterable[PathLike] | TableLike


def read_cohort(
    inputs: PathLike | Iterable[PathLike],
    *,
    landmarks: PathLike | None = None,
    images: PathLike | None = None,
) -> Cohort:
    """The subjects in one or several files, folders and tables, in the order given.

    `landmarks` and `images` are folders with a file for each subject, named after it. A subject's
    own file is opened only by `read_structures`, so it may yet prove missing or bad.
    """
    entries = _entries(as_paths(inputs))
    found: dict[Path, list[Subject]] = {}
    problems: list[Problem] = []
    for path, its in entries.items():
        try:
            found[path] = _subjects(path, its)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    # A file that a table lists is already that table's subject, so it is not added again.
    listed = {
        file.resolve()
        for path, its in entries.items()
        if its is Role.FILE_TABLE
        for subject in found[path]
        for file in (*subject.files, subject.image)
        if file
    }
    found = {path: own for path, own in found.items() if path.resolve() not in listed}
    subjects = [subject for own in found.values() for subject in own]
    if not subjects:
        for path in (path for path, its in entries.items() if its is Role.COVARIATE_TABLE):
            read_table(path).column("file")
        remedy = "Give label volumes, meshes or outlines, or a table with a file column."
        raise InputError(listing(list(entries)) or "inputs", "No shapes were given.", remedy)
    subjects = _uniquely_named(subjects)
    for path in (path for path, its in entries.items() if its is Role.COVARIATE_TABLE):
        subjects = _with_covariates(subjects, path, entries)
    if images is not None:
        subjects = with_scans(subjects, Path(images))
    if landmarks is not None:
        subjects = _with_landmarks(subjects, Path(landmarks))
    _check_landmark_counts(subjects)
    return tuple(subjects)


def with_scans(subjects: Sequence[Subject], folder: Path) -> list[Subject]:
    """The subjects, each with the scan in `folder` that is named after it."""
    scans = _matching_files(subjects, folder, "scan", formats.VOLUMES + formats.PICTURES)
    return [replace(each, image=scan) for each, scan in zip(subjects, scans, strict=True)]


def as_cohort(given: CohortLike) -> Cohort:
    """Subjects as they are, or else those in files, folders or a table with a `file` column."""
    if is_table(given):
        subjects = _uniquely_named(table_subjects(as_table(cast(TableLike, given))))
        _check_landmark_counts(subjects)
        return tuple(
            replace(each, described_by=tuple(e for e in each.described_by if e != IN_MEMORY))
            for each in subjects
        )
    several = isinstance(given, Iterable) and not isinstance(given, str)
    items: list[Any] = list(cast(Iterable[Any], given)) if several else [given]
    if all(isinstance(each, Subject) for each in items):
        return tuple(items)
    if odd := [each for each in items if not isinstance(each, str | os.PathLike)]:
        remedy = "Give only files, folders and tables, or only instances of Subject."
        raise InputError("cohort", f"It holds a value of type {type(odd[0]).__name__}.", remedy)
    return read_cohort(items)


def cohort_files(cohort: Iterable[Subject]) -> list[str]:
    """The absolute path of every file that the subjects come from, usable or not."""
    paths = {
        Path(path).absolute()
        for each in cohort
        for path in (*each.files, each.image, *each.described_by)
        if path
    }
    for path in list(paths):
        with suppress(InputError):
            paths.update(companions(path))
    return sorted(map(str, paths))


def _uniquely_named(subjects: Sequence[Subject]) -> list[Subject]:
    names = unique_names([each.name for each in subjects], [each.files[0] for each in subjects])
    return [replace(each, name=name) for each, name in zip(subjects, names, strict=True)]


def _entries(paths: Sequence[Path]) -> dict[Path, Role]:
    """The files that the inputs stand for, each once."""
    entries: dict[Path, tuple[Path, Role]] = {}
    for path in paths:
        for file, its in folder_inputs(path) if path.is_dir() else [(path, role(path))]:
            entries.setdefault(file.resolve(), (file, its))
    return dict(entries.values())


def _subjects(path: Path, its: Role) -> list[Subject]:
    ending = formats.extension(path)
    if its is Role.COVARIATE_TABLE or (ending, path.suffix.lower()) == ("", ".fce"):
        return []
    if its is Role.FILE_TABLE:
        return table_subjects(read_table(path))
    if its is Role.LONG_TABLE:
        return _outline_subjects(table_outlines(read_table(path)), path)
    if ending == ".tps":
        return _outline_subjects(read_tps(path), path)
    if its is Role.OTHER and ending in (".csv", ".tsv"):
        # Neither points nor a known table: say which column it lacks.
        read_table(path).column("file")
    if not ending and not path.exists():
        raise InputError(
            path, "There is no such file or folder.", "Check the path and its spelling."
        )
    if ending in formats.MARKUPS:
        # A bad file is reported later, together with all the others.
        with suppress(InputError):
            if len(curves := read_curves(path)) > 1:
                named: Outlines = [
                    (name or f"{formats.stem(path)}_{number}", (contour,))
                    for number, (name, contour) in enumerate(curves, 1)
                ]
                return _outline_subjects(named, path)
    return [Subject(formats.stem(path), (path,))]


def _outline_subjects(outlines: Outlines, path: Path) -> list[Subject]:
    """The file is kept beside the outlines, so that the model can record where they came from."""
    return [Subject(name, (path,), contours) for name, contours in outlines]


def _with_covariates(
    subjects: list[Subject], path: Path, entries: dict[Path, Role]
) -> list[Subject]:
    """Join a table to all subjects or, if several folders have tables, to those in its folder."""
    folders = {table.parent for table, its in entries.items() if its is Role.COVARIATE_TABLE}
    near = [each for each in subjects if each.files[0].parent == path.parent]
    described = near if near and len(folders) > 1 else subjects
    joined = dict(zip(described, join_covariates(described, read_table(path)), strict=True))
    return [joined.get(each, each) for each in subjects]


def _matching_files(
    subjects: Sequence[Subject], folder: Path, what: str, endings: tuple[str, ...]
) -> list[Path]:
    """For each subject, the file in `folder` with its name, or else with its own file's name."""
    files = defaultdict(list)
    for path in visible_entries(folder.expanduser()):
        if formats.extension(path) in endings:
            files[name_key(formats.stem(path))].append(path)
    stems = [name_key(formats.stem(subject.files[0])) for subject in subjects]
    uses = Counter(stems)
    matches, problems = [], []
    for subject, stem in zip(subjects, stems, strict=True):
        own = files[name_key(subject.name)] or (files[stem] if uses[stem] == 1 else [])
        matches += own
        if not own:
            cause = f"{folder} has no {what} file for it."
            remedy = f"Add one named {subject.name}{endings[0]}, or in another supported format."
            problems.append(Problem(subject.name, cause, remedy))
        elif len(own) > 1:
            cause = f"{folder} has several {what} files for it: {listing([p.name for p in own])}."
            problems.append(Problem(subject.name, cause, "Keep only one of them there."))
    if problems:
        raise InputError.of(problems)
    return matches


def _with_landmarks(subjects: Sequence[Subject], folder: Path) -> list[Subject]:
    marked = []
    problems: list[Problem] = []
    paths = _matching_files(subjects, folder, "landmark", formats.LANDMARKS)
    for subject, path in zip(subjects, paths, strict=True):
        try:
            marked.append(with_landmarks(subject, path))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    return marked


def _check_landmark_counts(subjects: Sequence[Subject]) -> None:
    counts = {each.name: len(each.landmarks) for each in subjects if each.landmarks is not None}
    if len(set(counts.values())) > 1:
        usual = Counter(counts.values()).most_common(1)[0][0]
        remedy = "Give every subject the same landmarks."
        raise InputError.of(
            Problem(name, f"It has {count} landmarks, and most subjects have {usual}.", remedy)
            for name, count in counts.items()
            if count != usual
        )

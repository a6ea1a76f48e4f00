"""From files, folders and tables to a cohort. Volumes and meshes are not opened here."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ...errors import InputError, Problem
from ...options import as_names
from ...shapes import Subject
from ...shapes.record import PassedOver
from .. import formats
from ..files import PathLike, as_paths, companions
from ..names import listing
from ..points.markups import read_curves
from ..points.outlines import Outlines, table_outlines
from ..points.tps import read_tps
from ..tables.memory import IN_MEMORY, TableLike, as_table, is_table
from ..tables.reader import read_table
from .choice import choose_files, choose_if_plain
from .covariate_tables import with_covariates
from .discovery import DESCRIBING, FolderInputs, Role, folder_inputs, role
from .file_names import title
from .further_files import with_landmark_files, with_nnunet_scans, with_scans
from .listed import ListedCohort, passed, passed_over_sentences
from .subject_names import file_subject, named_after_folders, uniquely_named
from .subject_tables import table_subjects
from .trees import folder_subjects

CohortLike = Iterable[Subject] | Iterable[PathLike] | TableLike


def read_cohort(
    inputs: PathLike | Iterable[PathLike],
    *,
    landmarks: PathLike | None = None,
    images: PathLike | None = None,
    labels: object = None,
) -> ListedCohort:
    """The subjects in one or several files, folders, wildcards and tables, in the order given.

    `landmarks` and `images` are folders or wildcards with a file for each subject, named after it
    or in its folder. Where a subject's folder holds several shapes, `labels` choose among them.
    Without `labels`, that is left to the command that is given the cohort. A subject's own file is
    opened only by `read_structures`, so it may yet prove missing or bad.
    """
    paths = as_paths(inputs)
    entries, passed_over = _entries(paths)
    subjects = _subjects_of(entries, passed_over)
    cohort = _chosen(subjects, labels)
    subjects = uniquely_named(named_after_folders(cohort))
    tables = {path: its for path, its in entries.items() if its in DESCRIBING}
    subjects, unjoined = with_covariates(subjects, tables)
    if images is None and len(paths) == 1:
        subjects = with_nnunet_scans(subjects, paths[0])
    elif images is not None:
        subjects = with_scans(subjects, images)
    if landmarks is not None:
        subjects = with_landmark_files(subjects, landmarks)
    _check_landmark_counts(subjects)
    # A file that was passed over as a shape may have been used as a scan or as landmarks.
    paths_used = [
        Path(e) for each in subjects for e in (*each.files, each.image, *each.described_by) if e
    ]
    used = {
        name for path in paths_used for name in (path.name, title(path), f"{path.parent.name}/")
    }
    unused = [each for each in (*passed_over, *cohort.passed_over) if each["name"] not in used]
    return ListedCohort(subjects, [*unused, *unjoined])


def as_cohort(given: CohortLike, labels: Sequence[str] = ()) -> ListedCohort:
    """Subjects, or those in files, folders or a table, with the files that `labels` choose."""
    if is_table(given):
        subjects = uniquely_named(table_subjects(as_table(cast(TableLike, given))))
        _check_landmark_counts(subjects)
        given = [
            replace(each, described_by=tuple(e for e in each.described_by if e != IN_MEMORY))
            for each in subjects
        ]
    several = isinstance(given, Iterable) and not isinstance(given, str)
    items: list[Any] = list(cast(Iterable[Any], given)) if several else [given]
    if all(isinstance(each, Subject) for each in items):
        cohort = choose_files(items, labels)
        return ListedCohort(cohort, [*getattr(given, "passed_over", ()), *cohort.passed_over])
    if odd := [each for each in items if not isinstance(each, str | os.PathLike)]:
        remedy = "Give only files, folders and tables, or only instances of Subject."
        raise InputError("cohort", f"It holds a value of type {type(odd[0]).__name__}.", remedy)
    return read_cohort(items, labels=labels)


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


def _entries(paths: Sequence[Path]) -> FolderInputs:
    """The files that the inputs stand for, each once."""
    entries: dict[Path, tuple[Path, Role]] = {}
    passed_over = []
    for path in paths:
        roles, unused = folder_inputs(path) if path.is_dir() else ({path: role(path)}, [])
        passed_over += unused
        for file, its in roles.items():
            # A table that is named must fit, though it was also found in a folder.
            if entries.setdefault(key := file.resolve(), (file, its))[1] is Role.POSSIBLE_TABLE:
                entries[key] = file, its
    return FolderInputs(dict(entries.values()), passed_over)


def _subjects_of(entries: dict[Path, Role], passed_over: list[PassedOver]) -> list[Subject]:
    """The subjects of all the files. Points that they lack are added to `passed_over`."""
    found: dict[Path, list[Subject]] = {}
    problems: list[Problem] = []
    for path, its in entries.items():
        try:
            found[path] = _subjects(path, its, passed_over)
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
    subjects = [e for path, own in found.items() if path.resolve() not in listed for e in own]
    if not subjects:
        for path in (path for path, its in entries.items() if its is Role.COVARIATE_TABLE):
            read_table(path).column("file")
        cause = " ".join(["No shapes were given.", *passed_over_sentences(passed_over)])
        remedy = "Give label volumes, meshes or outlines, or a table with a file column."
        raise InputError(listing(list(entries)) or "inputs", cause, remedy)
    return subjects


def _chosen(subjects: Sequence[Subject], labels: object) -> ListedCohort:
    if labels is not None:
        return choose_files(subjects, as_names(labels))
    return choose_if_plain(subjects)


def _subjects(path: Path, its: Role, passed_over: list[PassedOver]) -> list[Subject]:
    ending = formats.extension(path)
    if its is Role.SUBJECT_FOLDERS:
        return folder_subjects(path)
    if its in DESCRIBING or (ending, path.suffix.lower()) == ("", ".fce"):
        return []
    if its is Role.FILE_TABLE:
        return table_subjects(read_table(path))
    if its is Role.LONG_TABLE:
        return _outline_subjects(table_outlines(read_table(path)), path)
    if ending == ".tps":
        specimens = read_tps(path)
        gaps = (f"point {own} of {e.name}" for e in specimens if (own := e.missing(True)))
        reason = f"A point that {path.name} marks as missing is left out of its outline."
        passed_over += passed(gaps, reason)
        return [Subject(e.name, (path,), e.outlines, alias=e.alias) for e in specimens]
    if ending in formats.WORKBOOKS and its is Role.UNREADABLE:
        read_table(path)
    if its is Role.OTHER and ending in (".csv", ".tsv", *formats.WORKBOOKS):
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
    return [file_subject(path)]


def _outline_subjects(outlines: Outlines, path: Path) -> list[Subject]:
    """The file is kept beside the outlines, so that the model can record where they came from."""
    return [Subject(name, (path,), contours) for name, contours in outlines]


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

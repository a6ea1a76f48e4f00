"""Which of a subject's several files hold the structures that were asked for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...shapes import Subject
from ...shapes.record import PassedOver
from .. import formats
from ..names import listing, natural_order
from .discovery import Role, role, unread_files
from .file_names import (
    INNER_FOLDERS,
    has_digit,
    is_generic,
    is_scan,
    owner_beside,
    title,
    words,
)
from .label_names import FREESURFER_LABELS
from .listed import ListedCohort, passed, passed_over_sentences
from .loose_files import gather_loose_files
from .trees import files_within, is_solid

# TotalSegmentator writes 117 structures, and a user must be able to find each in the message.
_MOST_LISTED = 120
# The kinds of shape that are looked for in subjects' folders. Only the first that is found is used.
_KINDS: tuple[Callable[[Path], bool], ...] = (
    is_solid,
    lambda path: role(path) is Role.OUTLINE,
    lambda path: formats.extension(path) in formats.PICTURES,
)
_WILDCARD = 'give the files themselves, as in "study/*/liver.nii.gz"'


def choose_files(subjects: Sequence[Subject], labels: Sequence[str]) -> ListedCohort:
    """The subjects, with the files that `labels` choose in place of any folders.

    A label chooses the file that is named after it. If none does, a subject's folder must have
    only one segmentation. Subjects that lack a file are passed over.
    """
    together = gather_loose_files(subjects, labels)
    folders = {each: _files(each) for each in together if _is_unchosen(each)}
    if not folders:
        return together
    offered = _shapes(folders)
    choosers = {label: rule for label in labels if (rule := _chooser(label, offered))}
    chosen: dict[Subject, Subject] = {}
    passed_over = list(together.passed_over)
    for subject, files in offered.items():
        picks = {label: list(filter(rule, files)) for label, rule in choosers.items()}
        picks = picks or {"segmentation": _segmentations(files, labels)}
        for own in (own for own in picks.values() if len(own) > 1):
            raise _unclear(subject, own, labels, bool(choosers))
        if lacking := [label for label, own in picks.items() if not own]:
            passed_over += passed([subject.name], f"The folder has no {listing(lacking)} file.")
            passed_over += unread_files(folders[subject], subject.name)
            continue
        used = tuple(dict.fromkeys(own for (own,) in picks.values()))
        chosen[subject] = replace(subject, files=used, structure_names=())
    if not chosen:
        raise _nothing_chosen(offered, passed_over)
    titles = sorted({title(file) for each in chosen.values() for file in each.files})
    unused = {title(e) for each in chosen for e in offered[each] if e not in chosen[each].files}
    reason = f"From each subject's folder, only {listing(titles, 3)} is read."
    passed_over += passed(sorted(unused - set(titles), key=natural_order), reason)
    kept = (chosen.get(each, each) for each in together if each in chosen or each not in folders)
    return ListedCohort(kept, passed_over)


def choose_if_plain(subjects: Sequence[Subject]) -> ListedCohort:
    """As `choose_files` before the labels are known. Where they matter, the folders stay."""
    offered = _shapes({each: _files(each) for each in subjects if _is_unchosen(each)})
    if all(len(files) < 2 for files in offered.values()):
        return choose_files(subjects, ())
    empty = [each for each, files in offered.items() if not files]
    unused = passed((each.name for each in empty), "The folder holds no shapes.")
    return ListedCohort((each for each in subjects if offered.get(each, True)), unused)


def _is_unchosen(subject: Subject) -> bool:
    """Whether a subject's `files` are still folders."""
    is_folder = bool(subject.files) and not subject.structures and subject.files[0].is_dir()
    return is_folder and not is_solid(subject.files[0])


def _files(subject: Subject) -> list[Path]:
    return [file for folder in subject.files for file in files_within(folder)]


def _shapes(folders: dict[Subject, list[Path]]) -> dict[Subject, list[Path]]:
    for is_kind in _KINDS:
        shapes = {subject: list(filter(is_kind, files)) for subject, files in folders.items()}
        if any(shapes.values()):
            break
    return shapes


def _chooser(label: str, offered: dict[Subject, list[Path]]) -> Callable[[Path], bool] | None:
    """The test for the file that a label names, if it names any. A whole title comes first."""

    def is_named(path: Path) -> bool:
        return owner_beside(label, path) is not None

    def is_titled(path: Path) -> bool:
        return is_named(path) and words(title(path)) == words(label)

    rules = (is_titled, is_named)
    return next((rule for rule in rules if any(any(map(rule, e)) for e in offered.values())), None)


def _segmentations(files: list[Path], labels: Sequence[str]) -> list[Path]:
    """The files that may be meant, if no label names one."""
    if labels and (standard := [each for each in files if each.name == FREESURFER_LABELS]):
        return standard
    others = [each for each in files if not is_scan(each)]
    # Beside p1_seg, a volume that is called only p1 is its scan.
    stems = {each: formats.stem(each) for each in others}
    for path, stem in stems.items() if len(others) == 2 else ():
        (other,) = (each for each in others if each != path)
        is_bare = stem == path.parent.name or stems[other].startswith(stem)
        if is_bare and (rest := title(other).removeprefix(stem)) and is_generic(rest):
            return [other]
    return others


def _unclear(
    subject: Subject, files: list[Path], labels: Sequence[str], is_named: bool
) -> InputError:
    folder, titles = subject.files[0], list(map(title, files))
    if len(set(titles)) < len(titles):
        cause = f"It has several files that could be its shape: {listing(files)}."
        return InputError(folder, cause, f"Give a folder further down, or {_WILDCARD}.")
    cause = f"It holds several shapes: {listing(titles, _MOST_LISTED)}."
    if labels and not is_named:
        cause += f" None of them is named {' or '.join(labels)}."
    remedy = f"Choose one with --label, or {_WILDCARD}."
    home, *others = {each.parent for each in files}
    if not others and (home.name not in INNER_FOLDERS or all(map(has_digit, titles))):
        remedy += f" If each file is a subject, give the folder {home}."
    return InputError(folder, cause, remedy)


def _nothing_chosen(
    offered: dict[Subject, list[Path]], passed_over: list[PassedOver]
) -> InputError:
    first = next(iter(offered)).files[0]
    cause = "No subject's folder holds the shapes."
    if held := sorted({title(each) for files in offered.values() for each in files}):
        cause += f" They hold: {listing(held, _MOST_LISTED)}."
    cause = " ".join([cause, *passed_over_sentences(passed_over)[:3]])
    remedy = "Give label volumes, meshes or outlines, and name the file to use with --label."
    return InputError(first.parent if len(offered) > 1 else first, cause, remedy)

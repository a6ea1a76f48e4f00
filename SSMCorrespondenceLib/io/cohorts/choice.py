"""Which of a subject's several files hold the structures that were asked for."""

import re
from collections import defaultdict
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
    Words,
    has_digit,
    identifier,
    is_generic,
    is_scan,
    owner_beside,
    title,
    words,
)
from .label_names import FREESURFER_LABELS
from .listed import ListedCohort, passed, passed_over_sentences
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
    together = _gathered(subjects, labels)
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
    return bool(subject.files) and not subject.structures and subject.files[0].is_dir()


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
    # Beside a segmentation, a volume that is named only after the subject is its scan.
    named = [
        each
        for each in others
        if identifier(title(each)) != words(title(each))
        or not all(map(has_digit, words(title(each))))
        or formats.extension(each) not in formats.VOLUMES
    ]
    return named if len(named) == 1 and is_generic(words(title(named[0]))[-1]) else others


def _unclear(
    subject: Subject, files: list[Path], labels: Sequence[str], is_named: bool
) -> InputError:
    folder, titles = subject.files[0], list(map(title, files))
    if len(set(titles)) < len(titles):
        cause = f"It has several files that could be its shape: {listing(files)}."
        return InputError(folder, cause, f"Give the folder of only one tool, or {_WILDCARD}.")
    cause = f"It holds several shapes: {listing(titles, _MOST_LISTED)}."
    if labels and not is_named:
        cause += f" None of them is named {' or '.join(labels)}."
    remedy = f"Choose one with --label, or {_WILDCARD}."
    if len({each.parent for each in files}) == 1:
        remedy += f" If each file is a subject, give the folder {files[0].parent}."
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


def _gathered(subjects: Sequence[Subject], labels: Sequence[str]) -> ListedCohort:
    """Files such as p1_liver and p1_spleen as one subject, with those that `labels` name."""
    loose = [
        each
        for each in subjects
        if len(each.files) == 1 and not each.described_by and is_solid(each.files[0])
    ]
    owned: dict[tuple[Path, Words], list[Subject]] = defaultdict(list)
    for label in labels:
        for each in loose:
            if (owner := owner_beside(label, each.files[0])) is not None:
                owned[each.files[0].parent, owner].append(each)
    # One file called "liver" among numbered subjects is a template, not the only subject's liver.
    numbered = sum(has_digit(title(each.files[0])) for each in loose)
    if sum(not owner for _, owner in owned) == 1 and 2 * numbered > len(loose):
        owned = {key: own for key, own in owned.items() if key[1]}
    named = {each for own in owned.values() for each in own}
    spare = {e for e in loose if owned and e not in named and not owned.keys().isdisjoint(_keys(e))}
    # Two files of one structure, such as p1_liver.nii and p1_liver.stl, stay two subjects.
    whole = {k: own for k, own in owned.items() if len(set(own)) == len(labels) or len(own) == 1}
    if not spare and all(len(own) == 1 for own in whole.values()):
        return ListedCohort(subjects)
    merged = {own[0]: _merged(own, *key) for key, own in whole.items()}
    gone = spare | {each for own in whole.values() for each in own[1:]} - set(merged)
    unused = passed(
        (each.files[0].name for each in loose if each in spare),
        f"Only the files named after {' or '.join(labels)} are read.",
    )
    return ListedCohort((merged.get(each, each) for each in subjects if each not in gone), unused)


def _keys(subject: Subject) -> list[tuple[Path, Words]]:
    """Each owner that a file may have: the words at the start or at the end of its name."""
    own, folder = words(formats.stem(subject.files[0])), subject.files[0].parent
    return [(folder, part) for at in range(len(own)) for part in (own[:at], own[at + 1 :])]


def _merged(own: list[Subject], folder: Path, owner: Words) -> Subject:
    folder = folder.absolute()
    name = (folder.parent if folder.name in INNER_FOLDERS else folder).name
    if owner:
        pattern = r"[\W_]+".join(owner)
        name = next(iter(re.findall(pattern, own[0].files[0].name, re.I)), "_".join(owner))
    return replace(own[0], name=name, files=tuple(dict.fromkeys(each.files[0] for each in own)))

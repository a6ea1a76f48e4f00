"""Subjects whose structures lie side by side in one folder, each in a file named after it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...shapes import Subject
from .. import formats
from .file_names import INNER_FOLDERS, Words, has_digit, owner_beside, title, words
from .listed import ListedCohort, passed
from .trees import is_solid


def gather_loose_files(subjects: Sequence[Subject], labels: Sequence[str]) -> ListedCohort:
    """Files such as p1_liver and p1_spleen as one subject, with those that `labels` name."""
    loose = [
        each
        for each in subjects
        if labels and len(each.files) == 1 and not each.described_by and is_solid(each.files[0])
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

"""The names of subjects that were listed as files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...shapes import Subject
from ..formats import stem
from ..names import unique_names
from .file_names import bids_name
from .trees import bids_subject


def file_subject(path: Path) -> Subject:
    """The subject that is named after a file, or after a folder of slices."""
    return Subject(path.absolute().name if path.is_dir() else stem(path), (path,))


def uniquely_named(subjects: Sequence[Subject]) -> list[Subject]:
    names = unique_names([each.name for each in subjects], [each.files[0] for each in subjects])
    return [replace(each, name=name) for each, name in zip(subjects, names, strict=True)]


def named_after_folders(subjects: Sequence[Subject]) -> list[Subject]:
    """Subjects that are named after files, named after their folders if each has its own.

    That is so in a BIDS data set, and where all the files have one name.
    """
    plain = [
        each
        for each in subjects
        if each.name == stem(each.files[0]) and not (each.described_by or each.structures)
    ]
    folders = [each.files[0].absolute().parent.parts for each in plain]
    owners = [bids_name(each.name) for each in plain]
    renamed: dict[Subject, Subject] = {}
    if len(set(owners)) == len(plain) and all(
        participant in parts for (participant, _), parts in zip(owners, folders, strict=True)
    ):
        renamed = {e: bids_subject(*own, e.files) for e, own in zip(plain, owners, strict=True)}
    elif len({each.name.casefold() for each in plain}) == 1 and len(set(folders)) == len(plain) > 1:
        common = set.intersection(*map(set, folders))
        names = ("_".join(part for part in parts if part not in common) for parts in folders)
        renamed = {e: replace(e, name=name or e.name) for e, name in zip(plain, names, strict=True)}
    return [renamed.get(each, each) for each in subjects]

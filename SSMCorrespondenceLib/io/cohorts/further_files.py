"""Each subject's scan or landmark file, found by its name or its folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import InputError, Problem
from ...shapes import Subject
from .. import formats
from ..dicom.files import dicom_scan_error, is_dicom
from ..files import PathLike, as_paths, folder_contents
from ..names import listing, name_key
from ..volumes.slice_folders import has_series
from .discovery import NNUNET_SCANS
from .file_names import bids_name, identifier, is_scan, title
from .subject_tables import with_landmarks
from .trees import files_within, folder_subjects

# nnU-Net keeps each channel of a scan in a file of its own. The first is used.
FIRST_CHANNEL = re.compile(r"_0000$")


def with_scans(subjects: Sequence[Subject], given: PathLike) -> list[Subject]:
    """The subjects, each with its scan from a folder, or from the files that a wildcard matches."""
    scans = _matching_files(subjects, given, "scan", formats.VOLUMES + formats.PICTURES)
    return [replace(each, image=scan) for each, scan in zip(subjects, scans, strict=True)]


def with_nnunet_scans(subjects: list[Subject], root: Path) -> list[Subject]:
    """The subjects with their scans, if `root` is an nnU-Net data set that has one for each."""
    if (root / NNUNET_SCANS).is_dir() and not any(each.image for each in subjects):
        with suppress(InputError):
            scanned = with_scans(subjects, root / NNUNET_SCANS)
            # Without a channel's number, as in the Decathlon, a scan may have four dimensions.
            if all(
                each.image and FIRST_CHANNEL.search(formats.stem(each.image)) for each in scanned
            ):
                return scanned
    return subjects


def with_landmark_files(subjects: Sequence[Subject], given: PathLike) -> list[Subject]:
    """The subjects, each with the landmarks of its file, found as scans are."""
    marked = []
    problems: list[Problem] = []
    paths = _matching_files(subjects, given, "landmark", formats.LANDMARKS)
    for subject, path in zip(subjects, paths, strict=True):
        try:
            marked.append(with_landmarks(subject, path))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    return marked


def _matching_files(
    subjects: Sequence[Subject], given: PathLike, what: str, endings: tuple[str, ...]
) -> list[Path]:
    files, folders = _offered(given)
    files = [each for each in files if formats.extension(each) in endings]
    found = _by_name(subjects, files)
    if not all(found):
        inside = {
            name: [each for home in homes for each in files_in(home, endings)]
            for name, homes in folders.items()
        }
        others = _by_owner(subjects, files, inside)
        found = [own or other for own, other in zip(found, others, strict=True)]
    problems = []
    for subject, own in zip(subjects, found, strict=True):
        if not own:
            cause = f"{given} has no {what} file for it."
            remedy = f"Add one named {subject.name}{endings[0]}, or in another supported format."
            problems.append(Problem(subject.name, cause, remedy))
        elif all(map(is_dicom, own)):
            problems += dicom_scan_error(own[0]).problems
        elif len(own) > 1:
            cause = f"{given} has several {what} files for it: {listing([p.name for p in own])}."
            remedy = f"Keep only one of them there, or choose with a wildcard: {wildcard(own[0])}."
            problems.append(Problem(subject.name, cause, remedy))
    if problems:
        raise InputError.of(problems)
    return [own for (own,) in found]


def files_in(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    """Those in and below a subject's folder. A series of pictures is one volume: its folder."""
    found = [each for each in files_within(folder) if formats.extension(each) in endings]
    if not set(formats.PICTURES) <= set(endings):
        return found
    homes = [*(each.parent for each in found), *filter(Path.is_dir, files_within(folder))]
    stacks = list(filter(has_series, dict.fromkeys(homes)))
    return [each for each in found if each.parent not in stacks] + stacks


def likeliest_scans(images: list[Path]) -> list[Path]:
    """Those of one subject's images that are named as scans are. BIDS's anatomical come first."""
    scans = list(filter(is_scan, images)) or images
    return [each for each in scans if each.parent.name == "anat"] or scans


def wildcard(path: Path) -> str:
    """For a message, one that matches this file in every subject's folder."""
    return f'"…/**/*{title(path)}{formats.extension(path)}"'


def _offered(given: PathLike) -> tuple[list[Path], dict[str, tuple[Path, ...]]]:
    """The files that are given or lie in the folders given, and the subjects' folders there."""
    files: list[Path] = []
    folders: dict[str, tuple[Path, ...]] = {}
    for path in as_paths(given):
        if path.is_file():
            files.append(path)
            continue
        path = path / NNUNET_SCANS if (path / NNUNET_SCANS).is_dir() else path
        files += folder_contents(path)[0]
        folders |= {name_key(each.name): each.files for each in folder_subjects(path)}
    return files, folders


def _by_name(subjects: Sequence[Subject], files: Sequence[Path]) -> list[list[Path]]:
    """The files with each subject's name, or else with that of its own file."""
    named, channels = defaultdict(list), defaultdict(list)
    for path in files:
        named[name := name_key(formats.stem(path))].append(path)
        channels[FIRST_CHANNEL.sub("", name)].append(path)
    stems = [name_key(formats.stem(subject.files[0])) for subject in subjects]
    uses = Counter(stems)
    found = []
    for subject, stem in zip(subjects, stems, strict=True):
        keys = [name_key(subject.name), *[stem] * (uses[stem] == 1)]
        own = (table[key] for table in (named, channels) for key in keys)
        found.append(next(filter(None, own), []))
    return found


def _by_owner(
    subjects: Sequence[Subject], files: Sequence[Path], inside: dict[str, list[Path]]
) -> list[list[Path]]:
    """The files in each subject's folder, or with its identifier, such as p1_ct for p1_seg."""
    owned: dict[str, list[Path]] = defaultdict(list, inside)
    identified = defaultdict(list)
    for path in files:
        participant = "_".join(filter(None, bids_name(path.name)))
        for key in {*map(name_key, (participant, *path.absolute().parts[-4:-1]))}:
            owned[key].append(path)
        identified[identifier(formats.stem(path))].append(path)
    uses = Counter(identifier(each.name) for each in subjects)
    found = []
    for subject in subjects:
        words = identifier(subject.name)
        is_telling = words and uses[words] == 1
        own = owned[name_key(subject.name)] or (identified[words] if is_telling else [])
        shapes = {each.absolute() for each in subject.files}
        own = [each for each in dict.fromkeys(own) if each.absolute() not in shapes]
        found.append(likeliest_scans(own))
    return found

"""Scans as subjects, for the search that segments them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from .. import formats
from ..dicom.files import dicom_scan_error, is_dicom
from ..files import PathLike, as_paths, folder_contents
from ..names import listing, safe_name
from ..volumes.scans import scan_files
from ..volumes.slice_folders import has_series
from .further_files import FIRST_CHANNEL, files_in, likeliest_scans, wildcard
from .listed import ListedCohort, passed
from .subject_names import file_subject, named_after_folders, uniquely_named
from .trees import folder_subjects, is_subject_folder

_IMAGES = formats.VOLUMES + formats.PICTURES
_NNUNET_FOLDERS = ("imagesTr", "imagesTs")


def read_scans(inputs: PathLike | Iterable[PathLike], dimensions: int = 3) -> ListedCohort:
    """A subject for each scan in files, folders or subjects' folders.

    A folder of numbered pictures is one scan, unless the scans are to have 2 `dimensions`.
    """
    files: list[Path] = []
    names: dict[Path, str] = {}
    passed_over = []
    for path in as_paths(inputs):
        if path.is_dir() and (scans := _in_subject_folders(path)):
            names |= {file: name for name, file in scans.items() if file}
            files += filter(None, scans.values())
            passed_over += passed((e for e in scans if not scans[e]), "The folder has no scan.")
            continue
        own = [path] if dimensions == 3 and has_series(path) else scan_files(path)
        firsts = [e for e in own if FIRST_CHANNEL.search(formats.stem(e))]
        if firsts and firsts[0].absolute().parent.name in _NNUNET_FOLDERS:
            names |= {each: FIRST_CHANNEL.sub("", formats.stem(each)) for each in firsts}
            others = (each.name for each in own if each not in names)
            passed_over += passed(others, "Only the first channel of a scan is read.")
            own = firsts
        files += own
    distinct = {each.resolve(): each for each in files or scan_files(())}.values()
    subjects = uniquely_named(named_after_folders(list(map(file_subject, distinct))))
    if len(set(names.values())) == len(subjects):
        subjects = [replace(each, name=safe_name(names[each.files[0]])) for each in subjects]
    return ListedCohort(subjects, passed_over)


def _in_subject_folders(root: Path) -> dict[str, Path | None]:
    """Each subject's one scan; empty unless the scans are kept in a folder for each subject."""
    if any(map(_is_image, folder_contents(root)[0])) and not is_subject_folder(root):
        return {}
    scans = {}
    for subject in folder_subjects(root):
        images = [e for folder in subject.files for e in files_in(folder, _IMAGES)]
        if images and all(map(is_dicom, images)):
            raise dicom_scan_error(subject.files[0])
        if len(own := likeliest_scans(images)) > 1:
            cause = f"It holds several images: {listing([each.name for each in own])}."
            remedy = f"Choose with a wildcard, as in {wildcard(own[0])}, or give their folder."
            raise InputError(subject.files[0], cause, remedy)
        scans[subject.name] = next(iter(own), None)
    return scans if any(scans.values()) else {}


def _is_image(path: Path) -> bool:
    return formats.extension(path) in _IMAGES

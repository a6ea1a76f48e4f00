"""Cohorts with a folder for each subject, as BIDS, FreeSurfer and TotalSegmentator keep them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...shapes import Subject
from .. import formats
from ..dicom.files import holds_structures, is_dicom
from ..files import folder_contents, is_landmark_pts
from ..storage.result_list import RESULT_LIST
from ..volumes.slice_folders import holds_slices
from .file_names import INNER_FOLDERS, bids_name, is_generic, is_scan, is_session, title

# How many levels of folders are searched inside a subject's own.
_DEPTH = 3
# FreeSurfer puts its template among the subjects.
_TEMPLATE = "fsaverage"


def shapes_and_folders(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's files and folders. One that holds the slices of a volume counts as a file."""
    files, folders = folder_contents(folder)
    stacks = list(filter(holds_slices, folders))
    return files + stacks, [each for each in folders if each not in stacks]


def files_within(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """The files in a subject's folder and below it. A BIDS session is a subject of its own."""
    files, folders = shapes_and_folders(folder)
    yield from files
    for inner in folders if depth else ():
        if not (is_session(inner) or is_result(inner)):
            yield from files_within(inner, depth - 1)


def is_solid(path: Path) -> bool:
    """Whether a path is that of a volume or a mesh. Of DICOM files, only segmentations are."""
    if not formats.extension(path) and holds_slices(path):
        return True
    if is_dicom(path):
        return holds_structures(path)
    return formats.extension(path) in formats.VOLUMES + formats.MESHES and not is_landmark_pts(path)


def is_subject_folder(folder: Path) -> bool:
    """Whether a folder is one subject's, and not a cohort with a file for each subject."""
    files, folders = folder_contents(folder)
    own = list(filter(is_solid, files))
    if not all(is_scan(each) or is_generic(title(each)) for each in own):
        return False
    is_paired = 0 < sum(map(is_scan, own)) < len(own)
    return is_paired or any(each.name in INNER_FOLDERS for each in folders)


def folder_subjects(root: Path, surely: bool = False) -> list[Subject]:
    """A subject for each folder in `root`, or for `root` if it is one subject's.

    Their `files` are folders, in which `choose_files` finds the shapes. Some may hold none,
    unless only those are asked for that are `surely` laid out as a subject's.
    """
    if subjects := _bids_subjects(root):
        return subjects
    if is_subject_folder(root):
        return [Subject(root.absolute().name, (root,))]
    folders = [
        each
        for each in folder_contents(root)[1]
        if not (is_result(each) or each.name.startswith(_TEMPLATE))
    ]
    # The subjects may be one level down, as in study/subjects/.
    inner = folder_contents(folders[0])[1] if len(folders) == 1 else []
    if len(inner) > 1 and all(map(is_subject_folder, inner)) and not is_subject_folder(folders[0]):
        return folder_subjects(folders[0])
    return [
        Subject(each.name, (each,)) for each in folders if not surely or is_subject_folder(each)
    ]


def bids_subject(participant: str, session: str, files: tuple[Path, ...]) -> Subject:
    """A session also has the participant as a covariate, for a test of repeated measures."""
    if not session:
        return Subject(participant, files)
    covariates = {"participant_id": participant, "session_id": session}
    return Subject(f"{participant}_{session}", files, covariates=covariates)


def _bids_subjects(root: Path) -> list[Subject]:
    """Each participant or session, with its folders in the data set and in all derivatives."""
    if is_session(root) and (participant := bids_name(root.absolute().parent.name)[0]):
        return [bids_subject(participant, root.name, (root,))]
    derivatives = root if root.absolute().name == "derivatives" else root / "derivatives"
    pipelines = folder_contents(derivatives)[1] if derivatives.is_dir() else []
    homes = dict.fromkeys([root, root / "rawdata", derivatives, *pipelines])
    inside = [each for home in homes if home.is_dir() for each in folder_contents(home)[1]]
    found: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for folder in filter(_is_participant, [root] if _is_participant(root) else inside):
        participant, session = bids_name(folder.absolute().name)
        sessions = list(filter(is_session, folder_contents(folder)[1]))
        if not sessions or any(map(is_solid, files_within(folder))):
            found[participant, session].append(folder)
        for each in sessions:
            found[participant, each.name].append(each)
    return [bids_subject(*key, tuple(folders)) for key, folders in found.items()]


def _is_participant(folder: Path) -> bool:
    name = folder.absolute().name
    return "_".join(filter(None, bids_name(name))) == name != ""


def is_result(folder: Path) -> bool:
    """Whether one of our commands wrote a folder."""
    return (folder / RESULT_LIST).exists()

"""Which files in a folder belong to a cohort, and what each one is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...shapes.record import PassedOver
from .. import formats
from ..dicom.files import IMAGE_ADVICE, holds_structures, is_dicom
from ..files import companions
from ..names import listing
from ..points.point_lists import holds_points
from ..storage.result_list import derived_files, holds_model
from ..tables.headings import find_axes
from ..tables.reader import peek
from ..volumes.slice_folders import holds_slices
from .listed import passed, passed_over_sentences
from .structure_columns import file_columns
from .trees import (
    files_within,
    folder_subjects,
    is_result,
    is_solid,
    is_subject_folder,
    shapes_and_folders,
)

NNUNET_LABELS, NNUNET_SCANS = "labelsTr", "imagesTr"
_SUBJECT_TABLES = ("subjects.csv", "subjects.tsv")


class Role(Enum):
    SOLID = auto()
    """A mesh or a label volume."""
    OUTLINE = auto()
    PICTURE = auto()
    LONG_TABLE = auto()
    """The points of many outlines."""
    FILE_TABLE = auto()
    COVARIATE_TABLE = auto()
    UNREADABLE = auto()
    """An empty or locked text file, which may have been meant as an outline."""
    OTHER = auto()
    SUBJECT_FOLDERS = auto()
    """A folder that has a folder for each subject, or is one subject's."""
    POSSIBLE_TABLE = auto()
    """A table that was only found beside the subjects, and is joined if it fits them."""


DESCRIBING = (Role.COVARIATE_TABLE, Role.POSSIBLE_TABLE)
_SHAPES = {
    Role.SOLID: "volumes and meshes",
    Role.LONG_TABLE: "tables of outlines",
    Role.OUTLINE: "outlines",
    Role.PICTURE: "pictures",
}


class FolderInputs(NamedTuple):
    """What each file that is used holds, and the shape-like files that are not used."""

    roles: dict[Path, Role]
    passed_over: list[PassedOver]


def role(path: Path) -> Role:
    """What a file holds. Volumes and meshes are recognised by name, and text by its first lines."""
    ending = formats.extension(path)
    if is_solid(path):
        # A folder of slices goes with TIFF stacks. Beside other volumes it is more likely a scan.
        return Role.PICTURE if path.is_dir() else Role.SOLID
    if ending in formats.PICTURES:
        return Role.PICTURE
    if ending in (".tps", ".fcsv", ".mrk.json", ".pts"):
        return Role.OUTLINE
    if ending not in formats.TEXT + formats.WORKBOOKS:
        return Role.OTHER
    try:
        text, table = peek(path)
    except InputError:
        return Role.UNREADABLE
    if file_columns(table):
        return Role.FILE_TABLE
    if find_axes(table.columns) or sum(bool(table.find(name)) for name in ("x", "y", "point")) >= 2:
        return Role.LONG_TABLE if table.find("subject") else Role.OUTLINE
    # A list of points may have a title such as "Patient", with nothing beside it.
    if table.find("subject") or (table.identifier and len(table.columns) > 1):
        return Role.COVARIATE_TABLE
    # A first line of words is a header, and without x and y in it the columns are not coordinates.
    named = len(table.columns) > 1 and all(re.match(r"[^\W\d]", name) for name in table.columns)
    return Role.OUTLINE if holds_points(text) and not named else Role.OTHER


def model_given_error(path: Path) -> InputError:
    """The error for a model file or result folder that was given in place of shapes."""
    shapes = f"its shapes, in {path / 'cohort'}" if (path / "cohort").is_dir() else "the shapes"
    remedy = f"Give {shapes}, or use it as it is wherever a model is asked for."
    return InputError(path, "It is already a model, not a set of subjects.", remedy)


def folder_inputs(folder: Path) -> FolderInputs:
    """The tables and shapes in a folder or, if it has none of its own, in its subjects' folders.

    Only one kind of shape is taken. Point lists and pictures beside meshes or volumes are assumed
    to be landmarks and screenshots, and pictures beside outlines to be the photographs that were
    traced. The files of a result, such as a mean or a map, are never subjects.
    """
    if holds_slices(folder):
        reason = "They are the slices of one volume. If each is a subject, give the files."
        return FolderInputs({folder: Role.PICTURE}, passed(["the pictures as subjects"], reason))
    files, folders = shapes_and_folders(folder)
    written = derived_files(folder)
    roles = {path: role(path) for path in files if path.name not in written}
    kind = next((kind for kind in _SHAPES if kind in roles.values()), None)
    shapes = [path for path in roles if roles[path] in _SHAPES]
    tables = subject_tables(folder, roles)
    unread = unread_files(files)
    if Role.FILE_TABLE not in tables.values():
        if kind is None:
            _check_not_a_result(folder, bool(written))
        if inner := _inner_cohort(folder, folders, shapes):
            # Whatever describes subjects is worth trying, since no shape's results lie here.
            others = {e: Role.POSSIBLE_TABLE for e in roles if roles[e] is Role.COVARIATE_TABLE}
            beside = [] if is_subject_folder(folder) else [path.name for path in shapes]
            unused = passed(beside, "The subjects are read from the folders beside them.")
            return FolderInputs(inner.roles | others | tables, inner.passed_over + unused + unread)
        if kind is None and not tables:
            cause = " ".join(["The folder holds no shapes.", *passed_over_sentences(unread)])
            remedy = "Give a folder of label volumes, meshes or outlines, or a table of files."
            raise InputError(folder, cause, remedy)
    endings = {formats.extension(path) for path in roles if roles[path] is Role.OUTLINE}
    for path in (path for path in roles if roles[path] is Role.UNREADABLE):
        if kind is Role.OUTLINE and formats.extension(path) in endings:
            roles[path] = Role.OUTLINE
    used = {
        path: tables.get(path, its) for path, its in roles.items() if its is kind or path in tables
    }
    if kind is None:
        return FolderInputs(used, unread)
    other_kinds = [path.name for path in shapes if roles[path] is not kind]
    unused = passed(other_kinds, f"Only the folder's {_SHAPES[kind]} are read.")
    if Role.FILE_TABLE not in tables.values():
        holders = [f"{each.name}/" for each in folders if _holds_solids(each)]
        unused += passed(holders, "The folder above has shapes of its own, and those are read.")
    return FolderInputs(used, unread + unused)


def unread_files(files: Sequence[Path], folder: str = "") -> list[PassedOver]:
    """Those in a format that holds shapes, but cannot be read. Names start with the `folder`."""
    parts: set[Path] = set()
    for path in files:
        with suppress(InputError):
            parts.update(companions(path))
    # Beside any file that is read, these are the photographs that it was traced on.
    photographs = formats.PHOTOGRAPHS * any(map(formats.extension, files))
    unread = []
    for path in (e for e in files if e not in parts and e.suffix.lower() not in photographs):
        is_image = is_dicom(path) and not holds_structures(path)
        if advice := IMAGE_ADVICE if is_image else formats.conversion(path):
            unread += passed([Path(folder, path.name).as_posix()], " ".join(advice))
    return unread


def subject_tables(folder: Path, roles: dict[Path, Role]) -> dict[Path, Role]:
    """The tables that are used with a folder's shapes. One in text comes before a workbook."""
    named = [path for path in roles if path.name.lower() in _SUBJECT_TABLES]
    listings = [path for path in roles if roles[path] is Role.FILE_TABLE]
    listings = [each for each in listings if formats.extension(each) in formats.TEXT] or listings
    listings = [path for path in listings if formats.stem(path).lower() == "subjects"] or listings
    if len(listings) > 1:
        cause = f"It holds several tables of files: {listing([path.name for path in listings])}."
        raise InputError(folder, cause, "Give the one to use as the input.")
    # Other tables with a subject column are as likely to be results as covariates.
    likely = [
        path
        for path, its in roles.items()
        if its in (Role.COVARIATE_TABLE, Role.UNREADABLE) and not named
        if formats.stem(path).lower() in ("subjects", "participants")
    ]
    return dict.fromkeys(likely, Role.POSSIBLE_TABLE) | {e: roles[e] for e in named + listings}


def _check_not_a_result(folder: Path, is_written: bool) -> None:
    if holds_model(folder):
        raise model_given_error(folder)
    whole = folder.absolute()
    if whole.name == "structures" and is_result(whole.parent):
        cause = "It has a folder for each structure of a result, not for each subject."
        raise InputError(folder, cause, "Give one of those folders.")
    if is_written:
        remedy = "Give the subjects' own files."
        if inner := [name for name in ("labels", "meshes") if (folder / name).is_dir()]:
            remedy = f"Give the subjects' own files, or the shapes in {folder / inner[0]}."
        raise InputError(folder, "It holds a command's results, not subjects.", remedy)


def _inner_cohort(folder: Path, folders: list[Path], shapes: list[Path]) -> FolderInputs | None:
    """The cohort below a folder that has these `shapes` itself, if that is the one meant."""
    if folder / NNUNET_LABELS in folders:
        inner = folder_inputs(folder / NNUNET_LABELS)
        others = [f"{e.name}/" for e in folders if re.fullmatch("labels(?!Tr$).+", e.name)]
        unused = passed(others, f"Only {NNUNET_LABELS} is read.")
        return FolderInputs(inner.roles, inner.passed_over + unused)
    tree = FolderInputs({folder: Role.SUBJECT_FOLDERS}, [])
    if (folders and not shapes) or (any(map(is_solid, shapes)) and is_subject_folder(folder)):
        return tree
    # A template or a screenshot may lie beside the subjects' folders.
    count = len(folder_subjects(folder, surely=True)) if folders else 0
    return tree if count > max(len(shapes), 1) else None


def _holds_solids(folder: Path) -> bool:
    with suppress(InputError):
        return not is_result(folder) and any(map(is_solid, files_within(folder, depth=1)))
    return False

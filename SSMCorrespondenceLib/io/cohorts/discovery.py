"""Which files in a folder belong to a cohort, and what each one is."""

import re
from enum import Enum, auto
from pathlib import Path

from ...errors import InputError
from .. import formats
from ..files import MOST_TEXT_BYTES, check_file, first_bytes, visible_entries
from ..names import listing
from ..points.point_lists import holds_points
from ..storage.result_list import derived_files, holds_model
from ..tables.reader import peek
from .structure_columns import file_columns

_PEEK_BYTES = 1 << 15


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


def role(path: Path) -> Role:
    """What a file holds. Volumes and meshes are recognised by name, and text by its first lines."""
    ending = formats.extension(path)
    if ending in formats.VOLUMES + formats.MESHES:
        return Role.SOLID
    if ending in formats.PICTURES:
        return Role.PICTURE
    if ending in (".tps", ".fcsv", ".mrk.json"):
        return Role.OUTLINE
    if ending not in formats.TEXT:
        return Role.OTHER
    try:
        check_file(path, MOST_TEXT_BYTES)
        text, table = peek(path, first_bytes(path, _PEEK_BYTES))
    except InputError:
        return Role.UNREADABLE
    if file_columns(table):
        return Role.FILE_TABLE
    if sum(bool(table.find(name)) for name in ("x", "y", "point")) >= 2:
        return Role.LONG_TABLE if table.find("subject") else Role.OUTLINE
    if table.find("subject"):
        return Role.COVARIATE_TABLE
    # A first line of words is a header, and without x and y in it the columns are not coordinates.
    named = len(table.columns) > 1 and all(re.match(r"[^\W\d]", name) for name in table.columns)
    return Role.OUTLINE if holds_points(text) and not named else Role.OTHER


def model_given_error(path: Path) -> InputError:
    """The error for a model file or result folder that was given in place of shapes."""
    shapes = f"its shapes, in {path / 'cohort'}" if (path / "cohort").is_dir() else "the shapes"
    remedy = f"Give {shapes}, or use it as it is wherever a model is asked for."
    return InputError(path, "It is already a model, not a set of subjects.", remedy)


def folder_inputs(folder: Path) -> list[tuple[Path, Role]]:
    """The tables and shapes in a folder.

    Only one kind of shape is taken. Point lists and pictures beside meshes or volumes are assumed
    to be landmarks and screenshots, and pictures beside outlines to be the photographs that were
    traced. The files of a result, such as a mean or a map, are never subjects.
    """
    entries = visible_entries(folder)
    written = derived_files(folder)
    entries = [path for path in entries if path.name not in written]
    roles = {path: role(path) for path in entries if not path.is_dir()}
    found = set(roles.values())
    tables = [path for path in roles if roles[path] is Role.FILE_TABLE]
    # Other tables with a subject column are as likely to be results as covariates.
    named = [path for path in roles if path.name.lower() in ("subjects.csv", "subjects.tsv")]
    tables = [path for path in tables if path in named] or tables
    if len(tables) > 1:
        cause = f"It holds several tables of files: {listing([path.name for path in tables])}."
        raise InputError(folder, cause, "Give the one to use as the input.")
    kinds = (Role.SOLID, Role.LONG_TABLE, Role.OUTLINE, Role.PICTURE)
    kind = next((kind for kind in kinds if kind in found), None)
    if kind is None and not tables and holds_model(folder):
        raise model_given_error(folder)
    if kind is None and not tables and written:
        remedy = "Give the subjects' own files."
        if inner := [name for name in ("labels", "meshes") if (folder / name).is_dir()]:
            remedy = f"Give the subjects' own files, or the shapes in {folder / inner[0]}."
        raise InputError(folder, "It holds a command's results, not subjects.", remedy)
    if kind is None and not tables and not named:
        remedy = "Give a folder of label volumes, meshes or outlines, or a table of files."
        if inner := [path.name for path in entries if path not in roles]:
            remedy += f" The folders inside it are not searched: {listing(inner)}."
        raise InputError(folder, "The folder holds no shapes.", remedy)
    endings = {formats.extension(path) for path in roles if roles[path] is Role.OUTLINE}
    return [
        (path, Role.OUTLINE if its is Role.UNREADABLE else its)
        for path, its in roles.items()
        if its is kind
        or path in tables
        or path in named
        or (its is Role.UNREADABLE and kind is Role.OUTLINE and formats.extension(path) in endings)
    ]

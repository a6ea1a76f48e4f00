"""A subject's files as masks, surfaces and outlines."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...shapes import Contour, Structure, Subject, Surface
from .. import formats
from ..dicom.files import is_dicom
from ..files import check_file, companions
from ..meshes.non_finite import drop_non_finite
from ..meshes.reader import read_mesh
from ..points.outlines import read_contours
from ..volumes.labels import read_masks
from ..volumes.pictures import is_picture
from ..volumes.slice_files import slice_files


def read_structures(
    subject: Subject, labels: Sequence[str | int] = (), separate: bool = False, spacing: str = ""
) -> tuple[Structure, ...]:
    """The subject's structures in LPS mm, file by file, read now unless they are in memory.

    A label volume gives one mask: the union of `labels`, which are values or segment names, or
    all non-zero voxels. With `separate`, it gives a mask per label. Meshes come as they are
    stored, less a few non-finite vertices. Every bad file is named in one InputError.
    `spacing` is the voxel size of pictures that state none.
    """
    if subject.structures:
        _check_outlines(subject.structures, subject.name)
        return tuple(
            drop_non_finite(each, subject.name) if isinstance(each, Surface) else each
            for each in subject.structures
        )
    if not subject.files:
        raise InputError(subject.name, "It has no shape.", "Give it files or structures.")
    structures: list[Structure] = []
    problems: list[Problem] = []
    for path in subject.files:
        try:
            structures += _read_file(Path(path), labels, separate, spacing)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    return tuple(structures)


def file_hashes(subject: Subject) -> dict[str, str]:
    """The SHA-256 of each of the subject's files and of their companions, by absolute path."""
    hashes = {}
    for path in map(Path, subject.files):
        for part in (path, *companions(path)):
            hashes[str(part.absolute())] = _sha256(part)
    return hashes


def _sha256(path: Path) -> str:
    """Of a file, or of the digests of a folder's slices."""
    if path.is_dir():
        return hashlib.sha256("".join(map(_sha256, slice_files(path))).encode()).hexdigest()
    check_file(path)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_file(
    path: Path, labels: Sequence[str | int], separate: bool, spacing: str
) -> Sequence[Structure]:
    ending = formats.extension(path)
    if ending in formats.VOLUMES or is_picture(path) or is_dicom(path):
        return read_masks(path, labels, separate, spacing)
    check_file(path)
    if ending in formats.MESHES:
        return (read_mesh(path),)
    if ending in formats.OUTLINES:
        _check_outlines(contours := read_contours(path), path)
        return contours
    raise formats.unreadable(path)


def _check_outlines(structures: Sequence[Structure], source: object) -> None:
    for contour in (each for each in structures if isinstance(each, Contour)):
        if len(np.unique(contour.vertices, axis=0)) < 3:
            cause = "An outline has fewer than three different points."
            raise InputError(source, cause, "Trace it again, or leave it out.")

"""A subject's files as masks, surfaces and outlines."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...shapes import Contour, Mask, Structure, Subject, Surface
from .. import formats
from ..dicom.files import is_dicom
from ..files import check_file, companions
from ..meshes.non_finite import drop_non_finite
from ..meshes.reader import read_mesh
from ..names import listing
from ..points.outlines import read_contours
from ..points.particles import PARTICLES
from ..tables.numbers import is_number
from ..volumes.labels import read_masks
from ..volumes.pictures import is_picture
from ..volumes.slice_files import slice_files
from .choice import choose_files
from .file_names import owner_beside, words
from .label_names import LabelNames, label_names
from .trees import is_solid

# Two grids are the same if they agree to this fraction of a voxel. Headers hold 32-bit numbers.
_SAME_GRID = 0.01
_MOST_NAMES = 50


def read_structures(
    subject: Subject, labels: Sequence[str | int] = (), separate: bool = False, spacing: str = ""
) -> tuple[Structure, ...]:
    """The subject's structures in LPS mm, file by file, read now unless they are in memory.

    A label volume gives one mask: the union of `labels`, which are values or segment names, or
    all non-zero voxels. A label may also name a whole file, and such files are merged too. With
    `separate`, each label gives a mask. Meshes come as they are stored, less a few non-finite
    vertices. Every bad file is named in one InputError. `spacing` is the voxel size of pictures
    that state none.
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
    wanted = list(map(str, labels))
    if subject.files[0].is_dir():
        (subject,) = choose_files([subject], wanted)
    named = {
        path: [e for e in wanted if owner_beside(e, path) is not None] for path in subject.files
    }
    # Where each file was chosen by a label of its own, the other files' labels are not in it.
    choosers = {label for own in named.values() for label in own} if all(named.values()) else set()
    for path in subject.files:
        try:
            own = [each for each in wanted if each in named[path] or each not in choosers]
            structures += _read_file(path, own, separate, named[path], spacing)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    masks = [each for each in structures if isinstance(each, Mask)]
    if len(choosers) > 1 and not separate and len(masks) == len(structures) > 1:
        return (_union(masks, subject.name),)
    return tuple(structures)


def file_hashes(subject: Subject) -> dict[str, str]:
    """The SHA-256 of each of the subject's files and of their companions, by absolute path."""
    hashes = {}
    for path in map(Path, subject.files):
        for part in (path, *companions(path)):
            hashes[str(part.absolute())] = _sha256(part)
    return hashes


def shape_files(recorded: Iterable[str], outlines: bool = False) -> list[str]:
    """Those of the names from `file_hashes` that `read_structures` was given, told by name alone.

    Files of points count only with `outlines`. A name without a known extension is that of a DICOM
    file or a folder of slices, unless another file can have it as a companion.

    >>> shape_files(["a.mhd", "a.raw"]), shape_files(["RS.1.2.840", "b.tif", "c.particles"])
    (['a.mhd'], ['RS.1.2.840', 'b.tif'])
    """
    paths = {name: Path(name) for name in recorded}
    kinds = {*formats.VOLUMES, *formats.MESHES, *formats.PICTURES, *formats.OUTLINES * outlines}
    if not any(each.suffix.lower() in formats.WITH_COMPANIONS for each in paths.values()):
        kinds.add("")
    return [
        name
        for name, path in paths.items()
        if formats.extension(path) in kinds and path.suffix.lower() not in PARTICLES
    ]


def _sha256(path: Path) -> str:
    """Of a file, or of the digests of a folder's slices."""
    if path.is_dir():
        return hashlib.sha256("".join(map(_sha256, slice_files(path))).encode()).hexdigest()
    check_file(path)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_file(
    path: Path, labels: Sequence[str], separate: bool, titles: Sequence[str], spacing: str
) -> Sequence[Structure]:
    """`titles` are those of the `labels` that the file itself is named after."""
    ending = formats.extension(path)
    if ending in formats.VOLUMES or is_picture(path) or is_dicom(path):
        return _read_named_masks(path, labels, separate, titles, spacing)
    check_file(path)
    if is_solid(path):
        return (read_mesh(path),)
    if ending in formats.OUTLINES + formats.LANDMARKS:
        _check_outlines(contours := read_contours(path), path)
        return contours
    raise formats.unreadable(path)


def _read_named_masks(
    path: Path, labels: Sequence[str], separate: bool, titles: Sequence[str], spacing: str
) -> Sequence[Mask]:
    """Masks by the names that the file has, or that are kept beside it, or by its own title."""
    texts = [each for each in labels if not is_number(each)]
    listed = label_names(path) if texts else {}
    known = {words(name): values for name, values in listed.items()}
    names: LabelNames = dict.fromkeys(titles, ())
    names |= {each: known[words(each)] for each in texts if words(each) in known}
    try:
        return read_masks(path, labels, separate, names, spacing)
    except InputError as error:
        if not listed or set(texts) <= set(names):
            raise
        subject, cause, remedy = error.problems[0]
        remedy += f" These names are known too: {listing(list(listed), _MOST_NAMES)}."
        raise InputError(subject, cause, remedy) from error


def _union(masks: Sequence[Mask], name: str) -> Mask:
    """One mask of several that were cropped from the same grid."""
    first = masks[0].to_physical
    moves = np.linalg.solve(first, np.array([each.to_physical for each in masks]))
    corners = moves[:, :3, 3].round().astype(int)
    moves[:, :3, 3] -= corners
    if not np.allclose(moves, np.eye(4), atol=_SAME_GRID):
        cause = "The files of its labels have different voxel grids, so they cannot be merged."
        raise InputError(name, cause, "Resample them onto one grid, or use --separate.")
    low = corners.min(0)
    spans = np.stack([corners, corners + [each.voxels.shape for each in masks]], 2) - low[:, None]
    voxels = np.zeros(spans[:, :, 1].max(0), bool)
    for mask, span in zip(masks, spans, strict=True):
        voxels[tuple(slice(*ends) for ends in span)] |= mask.voxels
    return replace(
        max(masks, key=lambda each: each.cut_area),
        voxels=voxels,
        to_physical=np.column_stack([first[:, :3], first @ [*low, 1]]),
        specks=sum(each.specks for each in masks),
    )


def _check_outlines(structures: Sequence[Structure], source: object) -> None:
    for contour in (each for each in structures if isinstance(each, Contour)):
        if len(np.unique(contour.vertices, axis=0)) < 3:
            cause = "An outline has fewer than three different points."
            raise InputError(source, cause, "Trace it again, or leave it out.")

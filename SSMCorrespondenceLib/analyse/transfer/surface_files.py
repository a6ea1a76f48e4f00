"""Finding the files that subjects were made from, and making sure that they are unchanged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...errors import InputError
from ...io import formats
from ...io.cohorts.structures import file_hashes, shape_files
from ...io.dicom.files import holds_structures
from ...io.volumes.slice_folders import has_series
from ...model import Member
from ...runtime.workers import Workers
from ...shapes import Subject

UNKNOWN, MISSING, CHANGED = "no file is known", "file not found", "file changed"


class SurfaceFiles(NamedTuple):
    """A subject's mesh or label `files`, or else the `problem` that leaves it without any."""

    files: tuple[Path, ...] = ()
    problem: str = ""


def find_surface_files(
    subjects: Sequence[Member],
    shapes: Sequence[Path],
    near: Sequence[Path],
    workers: Workers,
    outlines: bool = False,
) -> list[SurfaceFiles]:
    """Each subject's files, recognised by their SHA-256.

    They are looked for where the model says, then among the files and folders in `shapes`, under
    any name. A model keeps only the end of a distant file's path, so that end is also tried from
    the working folder, from those `near`, and from the folders above them. Files of points are
    looked for only with `outlines`.
    """
    for path in (each for each in shapes if not each.exists()):
        raise InputError(path, "It does not exist.", "Check the path and its spelling.")
    starts = [each.absolute() for each in (*near, Path())]
    bases = list(dict.fromkeys(up for each in starts for up in (each, *each.parents)))
    wanted = [{name: e.files[name] for name in shape_files(e.files, outlines)} for e in subjects]
    places = {name: _places(name, bases) for own in wanted for name in own}
    found = _by_digest((path for own in places.values() for path in own), workers)
    lost = [name for own in wanted for name, digest in own.items() if digest not in found]
    endings = {formats.extension(Path(name)) for name in lost}
    inside = (each for path in shapes for each in (path, *sorted(path.rglob("*"))))
    offered = [each for each in inside if _may_be(each, endings)] if lost else []
    found |= _by_digest(offered, workers)
    names, results = {each.name for each in offered}, []
    for subject, own in zip(subjects, wanted, strict=True):
        hits = [found[digest] for digest in own.values() if digest in found]
        digests = {digest for _, parts in hits for digest in parts}
        if not own:
            results.append(SurfaceFiles(problem=UNKNOWN))
        elif digests == set(subject.files.values()):
            results.append(SurfaceFiles(tuple(path for path, _ in hits)))
        else:
            present = all(places[name] or Path(name).name in names for name in own)
            results.append(SurfaceFiles(problem=CHANGED if present else MISSING))
    return results


def _may_be(path: Path, endings: set[str]) -> bool:
    """Without an extension, only a DICOM segmentation or a folder of slices is worth hashing."""
    ending = formats.extension(path)
    return ending in endings and bool(ending or holds_structures(path) or has_series(path))


def _places(name: str, bases: Sequence[Path]) -> list[Path]:
    """The existing files that a stored path may stand for."""
    if Path(name).is_absolute() and _exists(Path(name)):
        return [Path(name)]
    parts = PurePosixPath(name.replace("\\", "/")).parts
    end = parts[1:] if parts[0] == "..." else parts[-2:]
    return [path for base in bases if _exists(path := base.joinpath(*end))]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _by_digest(paths: Iterable[Path], workers: Workers) -> dict[str, tuple[Path, list[str]]]:
    """Each file by its SHA-256, with the SHA-256 of itself and its companions."""
    if not (distinct := list(dict.fromkeys(paths))):
        return {}
    pairs = zip(distinct, workers.map("Finding the files", _digests, distinct), strict=True)
    return {digests[0]: (path, digests) for path, digests in pairs if digests}


def _digests(path: Path) -> list[str]:
    try:
        return list(file_hashes(Subject(path.name, (path,))).values())
    except InputError:
        return []

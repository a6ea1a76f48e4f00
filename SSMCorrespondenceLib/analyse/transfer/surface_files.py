"""Finding the files that subjects were made from, and making sure that they are unchanged."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...errors import InputError
from ...io import formats
from ...io.cohorts.structures import file_hashes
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
    also: Sequence[str] = (),
) -> list[SurfaceFiles]:
    """Each subject's files, recognised by their SHA-256.

    They are looked for where the model says, then among the files and folders in `shapes`, under
    any name. A model keeps only the end of a distant file's path, so that end is also tried from
    the working folder, from those `near`, and from the folders above them. Meshes and volumes are
    looked for, and files whose extensions are in `also`.
    """
    for path in (each for each in shapes if not each.exists()):
        raise InputError(path, "It does not exist.", "Check the path and its spelling.")
    starts = [each.absolute() for each in (*near, Path())]
    bases = list(dict.fromkeys(up for each in starts for up in (each, *each.parents)))
    kinds = {*formats.MESHES, *formats.VOLUMES, *also}
    wanted = [
        {name: digest for name, digest in e.files.items() if formats.extension(Path(name)) in kinds}
        for e in subjects
    ]
    places = {name: _places(name, bases) for own in wanted for name in own}
    found = _by_digest((path for own in places.values() for path in own), workers)
    lost = [name for own in wanted for name, digest in own.items() if digest not in found]
    endings = {formats.extension(Path(name)) for name in lost}
    inside = (e for path in shapes for e in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    offered = [each for each in inside if formats.extension(each) in endings] if lost else []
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


def _places(name: str, bases: Sequence[Path]) -> list[Path]:
    """The existing files that a stored path may stand for."""
    if Path(name).is_absolute() and _is_file(Path(name)):
        return [Path(name)]
    parts = PurePosixPath(name.replace("\\", "/")).parts
    end = parts[1:] if parts[0] == "..." else parts[-2:]
    return [path for base in bases if _is_file(path := base.joinpath(*end))]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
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

"""Which files in a folder were written as a result, and which are the user's."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from .atomic import atomic_file

RESULT_LIST = ".result-files.json"

# The names of result files. They identify a result whose list has no digests, or a copy that has
# lost its list.
_USUAL_NAME = re.compile(
    r"model\.(ssm|h5)|classifier\.ssmc|report\.html|(summary|result)\.json|project\.swproj"
    r"|(mean|maps|template)\.vtk|[^/]+\.mrk\.json|landmarks\.tps"
    r"|(subjects|scores|maps|predictions|regions|landmarks|generalisation|methods|tests|curves"
    r"|claims|population|covariates|groups_[^/]+)\.csv"
    r"|(points|particles|meshes|modes|ica|appearance|maps|shapes|labels|landmarks|cohort|methods)"
    r"/.+\.(particles|vtk|csv|nii\.gz|mrk\.json|ssm)"
)
# A copied folder's files get new times, in any order, and some disks round them to two seconds.
_CLOCK_SLACK_SECONDS = 2
# These hold the subjects themselves, and so may be given as inputs.
_OF_SUBJECTS = ("points", "particles", "meshes", "labels", "landmarks", "cohort")


def write_list(path: Path, digests: Mapping[str, str | None]) -> None:
    with atomic_file(path, overwrite=True) as stream:
        stream.write(json.dumps(digests, indent=0, sort_keys=True).encode())


def read_list(path: Path) -> dict[str, str | None]:
    """The SHA-256 of each file by its name, or None in a list of names alone.

    If the list cannot be read, no file counts as part of a result. Names that lead outside the
    list's folder are ignored.
    """
    try:
        listed = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return {}
    if isinstance(listed, list):
        listed = {name: None for name in listed if isinstance(name, str)}
    return {
        name: digest
        for name, digest in (listed.items() if isinstance(listed, dict) else ())
        if not {"", ".", ".."} & set(name.split("/")) and not re.search(r"[\\:\0]", name)
        if digest or _USUAL_NAME.fullmatch(name)
    }


def result_files(folder: Path) -> set[str]:
    """The names that the result in `folder` gave its files. The user may since have changed any."""
    return set(read_list(folder / RESULT_LIST))


def file_digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """The SHA-256 of those that are plain, readable files."""
    digests = {}
    for name in names:
        with suppress(OSError):
            if (path := folder / name).is_file() and not path.is_symlink():
                with path.open("rb") as stream:
                    digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digests


def unchanged_files(folder: Path, among: Iterable[str] | None = None) -> dict[str, str]:
    """The digests of the result's files that are still as they were written."""
    listed = read_list(folder / RESULT_LIST)
    found = file_digests(folder, listed if among is None else listed.keys() & set(among))

    def is_unchanged(name: str) -> bool:
        if listed[name]:
            return found[name] == listed[name]
        path = folder / name
        later = path.stat().st_mtime - (folder / RESULT_LIST).stat().st_mtime
        return later <= _CLOCK_SLACK_SECONDS and path.resolve().is_relative_to(folder.resolve())

    return {name: digest for name, digest in found.items() if is_unchanged(name)}


def holds_model(folder: Path) -> bool:
    """Whether it is a model's result folder, and not one in which a model was merely saved."""
    return (folder / "model.ssm").is_file() and (
        "model.ssm" in result_files(folder)
        or (folder / "mean.vtk").is_file()
        or any(folder.glob("points/*.particles"))
    )


def derived_files(folder: Path) -> set[str]:
    """The files in `folder` that a command derived from its subjects, such as a mean or a map."""
    if own := _derived(folder, ""):
        return own
    folder = folder.resolve()
    return set() if folder.name in _OF_SUBJECTS else _derived(folder.parent, f"{folder.name}/")


def _derived(home: Path, prefix: str) -> set[str]:
    """Those of the result in `home` that lie directly under `prefix`, without the prefix."""
    values = {}
    with suppress(OSError, ValueError, TypeError, RecursionError):
        values = dict(json.loads((home / "result.json").read_bytes()))
    if values.get("format") in ("shapeworks", "slicermorph", "tps") or "random_shapes" in values:
        # These exports are the subjects, in another tool's format. Random shapes are a new cohort.
        return set()
    is_whole = holds_model(home) or {"summary", "shapes"} <= values.keys()
    names = result_files(home)
    if is_whole and not names:
        present = (prefix + path.name for path in (home / prefix).glob("*"))
        names = set(filter(_USUAL_NAME.fullmatch, present))
    names = {n for n in names if n.startswith(prefix) and "/" not in n.removeprefix(prefix)}
    # A hidden list outlives a result that was deleted by hand, and its names may be used again.
    return {n.removeprefix(prefix) for n in (names if is_whole else unchanged_files(home, names))}

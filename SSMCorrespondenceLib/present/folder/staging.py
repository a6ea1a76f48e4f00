"""Result folders that appear whole or not at all, and never remove a file of the user's.

A result is drafted in a hidden folder inside its destination, then moved into place by a few
renames. A hidden list records the digest of each of its files. Any file that is not on the list, or
has changed since, belongs to the user. A finished draft is never deleted: if it cannot be moved,
the next command that writes to the folder moves it.
"""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import InputError, Problem
from ...io.storage.atomic import patiently
from ...io.storage.paths import Paths
from ...io.storage.result_list import (
    RESULT_LIST,
    file_digests,
    read_list,
    result_files,
    unchanged_files,
    write_list,
)

_DRAFT = ".result-draft-"
_DRAFTS = _DRAFT + "[0-9a-f]" * 8
_READY = ".result-ready"
_RETIRING = ".retiring.json"
_RETIRED = ".retired"
_COSTLY = {"model.ssm": "a model", "classifier.ssmc": "a classifier", "points": "fitted subjects"}
# These folders hold data that other commands read, so only a result with its own replaces them.
_DATA = {"cohort", "labels", "landmarks"}


def check_folder(
    folder: Path, *, overwrite: bool = False, inputs: Paths = (), names: Iterable[str] = ()
) -> None:
    """Refuse, before any work, a folder that cannot take a result with files of these `names`.

    Hidden entries, such as the cache, do not make a folder occupied. `inputs` are the user's
    even if an earlier result wrote them, and so is any file that has been changed since.
    """
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(existing, "It is a file, not a folder.", "Choose another folder.")
    if not os.access(existing, os.W_OK):
        raise InputError(existing, "You may not write to it.", "Choose another folder.")
    was_waiting = any(folder.glob(f"{_DRAFTS}/{_RETIRING}")) or (folder / _READY).is_dir()
    _land(folder)
    if not overwrite and any(folder.glob("[!.]*")):
        cause = "It holds an earlier result." if result_files(folder) else "It is not empty."
        cause += " An earlier run had finished it, and it is now in place." * was_waiting
        remedy = "Choose another folder, or use --overwrite, which keeps your own files."
        raise InputError(folder, cause, remedy)
    if names := set(names):
        _check_names(folder, names, inputs)


def check_irreplaceable(folder: Path, names: Iterable[str] = ()) -> None:
    """Refuse to remove a model, a classifier or fitted points, unless the result replaces them.

    They take long to make, and the new result may well have been computed from them.
    """
    coming = _parts(names)
    present = _parts(name for name in result_files(folder) if (folder / name).exists())
    for what in (what for part, what in _COSTLY.items() if part in present - coming):
        remedy = f"Choose a folder of its own, such as {folder / 'analysis'}."
        raise InputError(folder, f"It holds {what}, which this result would remove.", remedy)


def outgoing_files(folder: Path, names: Iterable[str] = ()) -> set[str]:
    """The earlier files that a result of these `names` removes, unless changed or inputs."""
    kept = _DATA - _parts(names)
    return {name for name in result_files(folder) if name.partition("/")[0] not in kept}


def inputs_among(folder: Path, names: Iterable[str], inputs: Paths) -> set[str]:
    """Those files of `folder` that are `inputs`, or lie in an inner folder that is one."""
    if not (names := set(names)):
        return names
    home = folder.resolve()
    read = {Path(each).expanduser().resolve() for each in inputs} - {home, *home.parents}
    paths = {name: (folder / name).resolve() for name in names} if read else {}
    return {name for name, path in paths.items() if not read.isdisjoint([path, *path.parents])}


@contextmanager
def staged_folder(
    folder: str | os.PathLike[str], *, overwrite: bool = False, inputs: Paths = ()
) -> Iterator[Path]:
    """An empty draft, whose files become the result in `folder` if the block ends well.

    The draft's parent is `folder`. No file of the `inputs` is removed or replaced.
    """
    folder, inputs = Path(folder), list(inputs)
    check_folder(folder, overwrite=overwrite)
    is_new = not folder.exists()
    for abandoned in folder.glob(_DRAFTS):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = folder / f"{_DRAFT}{uuid.uuid4().hex[:8]}"
    try:
        draft.mkdir(parents=True)
        (draft / RESULT_LIST).touch()
        yield draft
        if not (draft / RESULT_LIST).exists():
            raise InputError(folder, "Another run is writing to it.", "Give each its own folder.")
        names = _files(draft, draft) - {RESULT_LIST}
        check_irreplaceable(folder, names)
        check_folder(folder, overwrite=overwrite, inputs=inputs, names=names)
        (draft / RESULT_LIST).unlink()
        write_list(draft / RESULT_LIST, file_digests(draft, names))
        write_list(draft / _RETIRING, _replaceable(folder, names, inputs))
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise
    try:
        _land(folder)
    except KeyboardInterrupt:
        # It is too late to stop: the earlier result is partly removed, and the new one is complete.
        _land(folder)


def adopt(folder: Path, name: str) -> None:
    """Count a file that was written later as part of the folder's result, if it has one."""
    if listed := read_list(folder / RESULT_LIST):
        # Files without a digest are judged by the list's age, which writing it renews.
        undated = unchanged_files(folder, [each for each in listed if not listed[each]])
        digests = {each: digest for each, digest in listed.items() if digest}
        write_list(folder / RESULT_LIST, digests | undated | file_digests(folder, [name]))


def _land(folder: Path) -> None:
    """Move in whatever is finished. A draft is, once it has its list of files to retire."""
    ready = folder / _READY
    try:
        if ready.is_dir() and not ready.is_symlink():
            _move_in(folder)
        for draft in list(folder.glob(_DRAFTS)):
            if (draft / _RETIRING).exists() and not draft.is_symlink():
                patiently(draft.rename, ready)
                _move_in(folder)
    except OSError as error:
        cause = (
            f"The finished result cannot be moved into place: {error.strerror} ({error.filename}). "
            "Nothing is lost: it is kept there in a hidden folder whose name starts with .result."
        )
        remedy = "Close any program that has its files open, and run the command again."
        raise InputError(folder, cause, remedy) from error


def _move_in(folder: Path) -> None:
    """Swap the earlier result for the ready one. If this is killed, a second call finishes it."""
    ready = folder / _READY
    if (ready / _RETIRING).exists():
        listed = read_list(ready / _RETIRING)
        # If an earlier run was killed here, the user may have changed these files since.
        retiring = {
            name for name, now in file_digests(folder, listed).items() if now == listed[name]
        }
        for entry in list(folder.iterdir()):
            _retire(entry, folder, retiring)
        patiently((ready / _RETIRING).unlink)
    # The list comes last, so that only a complete result has one.
    for entry in sorted(ready.glob("*"), key=lambda entry: entry.name == RESULT_LIST):
        if entry.name != _RETIRED:
            _merge(entry, folder / entry.name)
    with suppress(OSError):
        patiently(shutil.rmtree, ready)


def _retire(entry: Path, folder: Path, retiring: set[str]) -> None:
    """Move `entry` aside: in one rename, unless it is a folder with the user's files too."""
    name = entry.relative_to(folder).as_posix()
    if entry.is_dir() and any(each.startswith(f"{name}/") for each in retiring):
        if entry.is_symlink() or not _files(entry, folder) <= retiring:
            for child in list(entry.iterdir()):
                _retire(child, folder, retiring)
            return
    elif entry.is_dir() or not (name in retiring or name == RESULT_LIST):
        return
    retired = folder / _READY / _RETIRED
    retired.mkdir(exist_ok=True)
    patiently(entry.rename, retired / uuid.uuid4().hex)


def _merge(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in list(source.iterdir()):
            _merge(child, target / child.name)
    elif os.path.lexists(target):
        cause = "A result that was interrupted needs this name, but the file is one of your own."
        raise InputError(target, cause, "Move or delete it, and run the command again.")
    else:
        patiently(source.replace, target)


def _files(under: Path, root: Path) -> set[str]:
    found = (path for path in under.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(root).as_posix() for path in found}


def _parts(names: Iterable[str]) -> set[str]:
    return {part for name in names for part in name.split("/")}


def _check_names(folder: Path, names: set[str], inputs: Paths) -> None:
    taken = {name for name in names if os.path.lexists(folder / name)}
    causes = dict.fromkeys(taken, "is one of your own")
    causes |= dict.fromkeys(taken & result_files(folder), "has been changed since it was written")
    for name in unchanged_files(folder, taken):
        del causes[name]
    causes |= dict.fromkeys(inputs_among(folder, taken, inputs), "is an input")
    above = {up.as_posix() for name in names for up in Path(name).parents[:-1]}
    causes |= {up: "is one of your own" for up in above if (folder / up).is_file()}
    if causes:
        remedy = "Move or delete it, or choose another folder."
        raise InputError.of(
            Problem(str(folder / name), f"The result needs this name, but the file {why}.", remedy)
            for name, why in sorted(causes.items())
        )


def _replaceable(folder: Path, names: set[str], inputs: Paths) -> dict[str, str]:
    """The earlier result's unchanged files, less those that are or may be inputs now."""
    ours = outgoing_files(folder, names)
    return unchanged_files(folder, ours - inputs_among(folder, ours, inputs))

"""Result folders that appear whole or not at all, and never cost the user a file.

A result is drafted in a hidden folder inside its own, then moved into place by a few renames.
A hidden list names the files that belong to it; every other file there is the user's.
"""

from __future__ import annotations

import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError, Problem
from ..io.atomic import atomic_file
from ..io.result_list import RESULT_LIST, result_files

Paths = Iterable[str | os.PathLike[str]]

_DRAFT = ".result-draft-"
_READY = ".result-ready"
_RETIRING = ".retiring.json"
_RETIRED = ".retired"


def check_folder(
    folder: Path, *, overwrite: bool = False, inputs: Paths = (), names: Iterable[str] = ()
) -> None:
    """Refuse, before any work, a folder that cannot take a result with files of these `names`.

    Hidden entries, such as the cache, do not make a folder occupied. `inputs` are the user's
    even if an earlier result wrote them.
    """
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(existing, "It is a file, not a folder.", "Choose another folder.")
    if not os.access(existing, os.W_OK):
        raise InputError(existing, "You may not write to it.", "Choose another folder.")
    if (folder / _READY).exists():
        _move_in(folder)
    if not overwrite and any(folder.glob("[!.]*")):
        cause = "It holds an earlier result." if result_files(folder) else "It is not empty."
        remedy = "Choose another folder, or use --overwrite, which keeps your own files."
        raise InputError(folder, cause, remedy)
    replaceable = _replaceable(folder, inputs)
    in_the_way = set()
    for name in names:
        if name not in replaceable and (folder / name).exists():
            in_the_way.add(folder / name)
        in_the_way |= {folder / up for up in Path(name).parents[:-1] if (folder / up).is_file()}
    if in_the_way:
        cause = "The result needs this name, but the file is an input or one of your own."
        remedy = "Move it, or choose another folder."
        raise InputError.of(Problem(str(path), cause, remedy) for path in sorted(in_the_way))


@contextmanager
def staged_folder(
    folder: str | os.PathLike[str], *, overwrite: bool = False, inputs: Paths = ()
) -> Iterator[Path]:
    """An empty draft, whose files become the result in `folder` if the block ends well."""
    folder, inputs = Path(folder), list(inputs)
    check_folder(folder, overwrite=overwrite)
    is_new = not folder.exists()
    for abandoned in folder.glob(f"{_DRAFT}*"):
        shutil.rmtree(abandoned)
    draft = folder / f"{_DRAFT}{uuid.uuid4().hex[:8]}"
    try:
        draft.mkdir(parents=True)
        (draft / RESULT_LIST).touch()
        yield draft
        if not (draft / RESULT_LIST).exists():
            raise InputError(folder, "Another run is writing to it.", "Give each its own folder.")
        names = _files(draft, draft) - {RESULT_LIST}
        check_folder(folder, overwrite=overwrite, inputs=inputs, names=names)
        _write_list(draft / RESULT_LIST, names)
        _write_list(draft / _RETIRING, _replaceable(folder, inputs))
        draft.rename(folder / _READY)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()
    try:
        _move_in(folder)
    except KeyboardInterrupt:
        # Too late to stop: the earlier result is on its way out, and the new one is complete.
        _move_in(folder)


def adopt(folder: Path, name: str) -> None:
    """Count a file that was written later as part of the folder's result, if it has one."""
    if listed := result_files(folder):
        _write_list(folder / RESULT_LIST, listed | {name})


def _move_in(folder: Path) -> None:
    """Swap the earlier result for the ready one. If this is killed, a second call finishes it."""
    ready = folder / _READY
    if (ready / _RETIRING).exists():
        retiring = result_files(ready, _RETIRING)
        for entry in list(folder.iterdir()):
            _retire(entry, folder, retiring)
        (ready / _RETIRING).unlink()
    # The list comes last, so that only a complete result has one.
    for entry in sorted(ready.glob("*"), key=lambda entry: entry.name == RESULT_LIST):
        if entry.name != _RETIRED:
            _merge(entry, folder / entry.name)
    shutil.rmtree(ready, ignore_errors=True)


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
    entry.rename(retired / uuid.uuid4().hex)


def _merge(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in list(source.iterdir()):
            _merge(child, target / child.name)
    else:
        source.replace(target)


def _files(under: Path, root: Path) -> set[str]:
    found = (path for path in under.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(root).as_posix() for path in found}


def _replaceable(folder: Path, inputs: Paths) -> set[str]:
    """The earlier result's files, less those that are inputs now."""
    listed, home = result_files(folder), folder.resolve()
    if not listed:
        return listed
    paths = (Path(each).resolve() for each in inputs)
    return listed - {p.relative_to(home).as_posix() for p in paths if p.is_relative_to(home)}


def _write_list(path: Path, names: Iterable[str]) -> None:
    with atomic_file(path, overwrite=True) as stream:
        stream.write(json.dumps(sorted(names), indent=0).encode())

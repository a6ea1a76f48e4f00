"""Finding and opening input files, with a clear message for those that cannot be opened."""

import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .formats import extension
from .names import natural_order

PathLike = str | os.PathLike[str]

MOST_TEXT_BYTES = 250_000_000
_HEADER_BYTES = 1 << 20
_DATA_FILE = re.compile(rb"^(?:ElementDataFile\s*=|data ?file\s*:)[ \t]*(.+?)\s*$", re.M)
_ONE_REDIRECTION = threading.Lock()


def damaged(path: Path, detail: str = "") -> InputError:
    """The error for a file that is truncated, or not in the format that its extension says."""
    cause = "The file is truncated, damaged or not in the format that its name says"
    cause += f": {detail}." if detail else "."
    return InputError(path, cause, "Copy or export it again.")


def not_finite(path: Path) -> InputError:
    cause = "Some of its coordinates are not finite."
    return InputError(path, cause, "Remove or correct those points, or export it again.")


def check_file(path: Path, most_bytes: float = float("inf")) -> None:
    """Raise unless `path` is a file that can be read and holds 1 to `most_bytes` bytes."""
    try:
        if not path.is_file():
            cause = "It is not a file." if path.exists() else "The file does not exist."
            raise InputError(path, cause, "Check the path and its spelling.")
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
    except OSError as error:
        cause = f"The file cannot be opened: {error.strerror}."
        raise InputError(path, cause, "Check that you may read it.") from error
    if not size:
        raise InputError(path, "The file is empty.", "Copy or export it again.")
    if size > most_bytes:
        cause = f"The file has {size / 1e6:,.0f} MB, and the limit is {most_bytes / 1e6:,.0f} MB."
        raise InputError(path, cause, "Save it with fewer points.")


def first_bytes(path: Path, count: int = _HEADER_BYTES) -> bytes:
    with path.open("rb") as stream:
        return stream.read(count)


def last_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - count))
        return stream.read()


def read_text(path: Path) -> str:
    """The file's UTF-8 text, with every line ending as a newline."""
    check_file(path, MOST_TEXT_BYTES)
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        remedy = 'Save it as UTF-8; in Excel, choose the file type "CSV UTF-8".'
        raise InputError(path, "The file is not UTF-8 text.", remedy) from error


def companions(path: Path) -> tuple[Path, ...]:
    """The other files that hold part of this one's data, whether or not they exist."""
    if extension(path) == ".pts":
        return (path.with_suffix(".FCE" if path.suffix.isupper() else ".fce"),)
    if path.suffix.lower() not in (".mhd", ".nhdr"):
        return ()
    check_file(path)
    header = first_bytes(path)
    if not (found := _DATA_FILE.search(header)) or found[1].upper() == b"LOCAL":
        return ()
    names = [os.fsdecode(found[1])]
    if found[1].startswith(b"LIST"):
        names = os.fsdecode(header[found.end() :]).strip().splitlines()
    elif series := re.fullmatch(r"([^%]*%\d*d[^%\s]*) (\d+) (\d+) ([1-9]\d*)( \d)?", names[0]):
        first, last, step = map(int, series.group(2, 3, 4))
        names = [series[1] % number for number in range(first, last + 1, step)]
    return tuple(path.parent / name for name in names)


def check_companions(path: Path) -> None:
    for companion in companions(path):
        if not companion.is_file():
            cause = f"Part of its data is in {companion.name}, which is missing."
            raise InputError(path, cause, "Keep the files together, under their own names.")


@contextmanager
def report_nibabel_errors(path: Path) -> Iterator[None]:
    """Report any exception from nibabel as a damaged file. nibabel has no one type for those."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise damaged(path) from error


@contextmanager
def capture_native_errors() -> Iterator[list[str]]:
    """Capture what C and C++ code prints. The yielded list receives those lines on exit.

    The libraries inside ITK print straight to the process's standard error, with no switch.
    """
    lines: list[str] = []
    if sys.__stderr__ is None:
        yield lines
        return
    with _ONE_REDIRECTION, tempfile.TemporaryFile() as sink:
        terminal = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
            sink.seek(0)
            lines += sink.read(_HEADER_BYTES).decode(errors="replace").splitlines()


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files and Office's lock files, in order of name."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    except OSError as error:
        cause = f"The folder cannot be opened: {error.strerror}."
        raise InputError(folder, cause, "Check the path, and that you may read it.") from error
    return sorted(entries, key=lambda path: natural_order(path.name))


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several as a list, with `~` expanded."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [Path(each).expanduser() for each in given]

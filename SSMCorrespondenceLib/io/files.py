"""Finding and opening input files, with a clear message for those that cannot be opened."""

import glob
import os
import re
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import InputError, require
from .formats import WITH_COMPANIONS, extension
from .names import natural_order

PathLike = str | os.PathLike[str]

MOST_TEXT_BYTES = 250_000_000
_HEADER_BYTES = 1 << 20
_DATA_FILE = re.compile(rb"^(?:ElementDataFile\s*=|data ?file\s*:)[ \t]*(.+?)\s*$", re.M)
_WILDCARD = re.compile(r"[*?[]")
_HIDDEN = (".", "~$")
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
    """The file's text, from UTF-8, UTF-16 or Windows-1252, with every line ending as a newline."""
    check_file(path, MOST_TEXT_BYTES)
    # Its test of whether text looks like prose is turned off. That would refuse a table of symbols,
    # or prefer Windows-1252 for valid UTF-8.
    found = require("charset_normalizer", "Reading text", "charset-normalizer").from_bytes(
        path.read_bytes(),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
    )
    if not found or "\0" in (text := str(found.best())):
        remedy = 'Save it as UTF-8 text; in Excel, choose the file type "CSV UTF-8" or .xlsx.'
        raise InputError(path, "It is not text in UTF-8, UTF-16 or Windows-1252.", remedy)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_landmark_pts(path: Path) -> bool:
    """Whether a .pts file lists landmarks, as Landmark Editor's do, and not a mesh's vertices."""
    if extension(path) != ".pts" or _faces_file(path).exists():
        return False
    try:
        return bool(re.match(r"\s*version\b", read_text(path), re.I))
    except InputError:
        return False


def _faces_file(path: Path) -> Path:
    return path.with_suffix(".FCE" if path.suffix.isupper() else ".fce")


def companions(path: Path) -> tuple[Path, ...]:
    """The other files that hold part of this one's data, whether or not they exist."""
    if extension(path) == ".pts":
        return () if is_landmark_pts(path) else (_faces_file(path),)
    if path.suffix.lower() not in WITH_COMPANIONS:
        return ()
    check_file(path)
    header = first_bytes(path)
    if not (found := _DATA_FILE.search(header)) or found[1].upper() == b"LOCAL":
        return ()
    names = [found[1].decode(errors="surrogateescape")]
    if found[1].startswith(b"LIST"):
        names = header[found.end() :].decode(errors="surrogateescape").strip().splitlines()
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
def report_reader_errors(path: Path) -> Iterator[None]:
    """Report any exception from a library as a damaged file. Few have one type for those."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise damaged(path) from error


@contextmanager
def silence_native_errors() -> Iterator[None]:
    """Discard what C and C++ code prints. Only one thread at a time gets into the block.

    The libraries inside ITK print straight to the process's standard error, with no switch.
    """
    with _ONE_REDIRECTION, ExitStack() as stack:
        if sys.__stderr__ is not None:
            stack.callback(os.close, terminal := os.dup(2))
            stack.callback(os.dup2, terminal, 2)
            os.dup2(stack.enter_context(Path(os.devnull).open("wb")).fileno(), 2)
        yield


def folder_contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's files and its folders, without hidden ones and Office's locks, by name."""
    try:
        with os.scandir(folder) as found:
            is_folder = {e.name: e.is_dir() for e in found if not e.name.startswith(_HIDDEN)}
    except OSError as error:
        cause = f"The folder cannot be opened: {error.strerror}."
        raise InputError(folder, cause, "Check the path, and that you may read it.") from error
    names = sorted(is_folder, key=natural_order)
    return [folder / e for e in names if not is_folder[e]], [
        folder / e for e in names if is_folder[e]
    ]


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    """One path or several as a list, with `~` and wildcards expanded as a Unix shell would."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return [path for each in given for path in _expanded(Path(each).expanduser())]


def _expanded(path: Path) -> list[Path]:
    if not _WILDCARD.search(str(path)) or os.path.lexists(path):
        return [path]
    # A folder that exists is taken by its name, even if that has brackets in it.
    base = next((folder for folder in path.parents if os.path.lexists(folder)), Path())
    names = glob.glob(str(path.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    found = [base / name for name in sorted(names, key=natural_order)]
    if not found and re.search(r"[*?]", str(path)):
        raise InputError(path, "No file or folder matches it.", "Check the path and its spelling.")
    return [each for each in found if not each.name.startswith(_HIDDEN)] or [path]

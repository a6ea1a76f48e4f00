"""Files that appear whole or not at all, even while another program looks at them."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ...errors import InputError

# Seconds between attempts. Virus scanners, indexers and sync clients open each new file for a
# moment, and until they close it Windows refuses to rename or delete it or its folder.
PAUSES = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 3, 3)


def patiently(change: Callable[..., object], *paths: Path) -> None:
    """Rename or delete, trying again for some seconds while that is refused."""
    for pause in PAUSES:
        with suppress(PermissionError):
            change(*paths)
            return
        time.sleep(pause)
    change(*paths)


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A stream that becomes `path` once the block ends without an error."""
    if path.exists() and not overwrite:
        raise InputError(path, "It already exists.", "Choose another name, or ask to overwrite it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        _discard(draft)
        raise
    try:
        patiently(draft.replace, path)
    except OSError as error:
        if os.path.lexists(path):
            cause = f"It cannot be replaced: {error.strerror}. The new file is kept as {draft}."
            raise InputError(path, cause, "Close any program that has it open.") from error
        # A file that is held open can still be read.
        shutil.copyfile(draft, path)
        _discard(draft)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()

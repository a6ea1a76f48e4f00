"""Calling ITK, whose C libraries depend on the locale of the process."""

import locale
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from .files import silence_native_errors


@contextmanager
def native_access(path: Path) -> Iterator[None]:
    """Lets ITK read or write `path`, quietly."""
    try:
        str(path).encode()
    except UnicodeEncodeError as error:
        # SimpleITK aborts the process on such a name.
        cause = "Its name, or its folder's, is not in UTF-8."
        raise InputError(path, cause, "Rename it.") from error
    wanted = {}
    if locale.localeconv()["decimal_point"] != ".":
        # Otherwise "1.5" in a header is read as 1.
        wanted[locale.LC_NUMERIC] = "C"
    if sys.platform == "win32":
        # SimpleITK passes names on as UTF-8, and Windows reads them in the locale's code page.
        wanted[locale.LC_CTYPE] = ".UTF-8"
    # The locale is the whole process's, and only one thread at a time gets into this block.
    with silence_native_errors(), ExitStack() as stack:
        for category, name in wanted.items():
            stack.callback(locale.setlocale, category, locale.setlocale(category))
            with suppress(locale.Error):
                locale.setlocale(category, name)
        yield

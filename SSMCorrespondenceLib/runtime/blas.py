"""One BLAS thread while a model is built.

The matrices are small, so more threads only spin against the workers, several times slower.
The command line says so through the environment; a library caller has loaded numpy before that.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

# A module of each wheel that links its own OpenBLAS, and the suffix of that build's functions.
_BUILDS = (("numpy._core._multiarray_umath", "64_"), ("scipy.linalg._fblas", ""))


def use_one_thread() -> list[tuple[Any, int]]:
    """Returns each setter with its former count. Other BLAS libraries are left as they are."""
    former = []
    for module, suffix in _BUILDS:
        with suppress(ImportError, OSError, AttributeError):
            library = ctypes.CDLL(import_module(module).__file__)
            setter = getattr(library, f"scipy_openblas_set_num_threads{suffix}")
            count = getattr(library, f"scipy_openblas_get_num_threads{suffix}")()
            if count > 1:
                former.append((setter, count))
                setter(1)
    return former


@contextmanager
def one_thread() -> Iterator[None]:
    former = use_one_thread()
    try:
        yield
    finally:
        for setter, count in former:
            setter(count)

"""Limits the linear algebra library (BLAS) to one thread while a model is built.

The matrices are small, so more threads only compete with the workers and make a build several times
slower. The command line sets the limit through environment variables. That is too late for a script
that has already imported numpy, so here it is set at run time.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

# A module of each wheel that links its own OpenBLAS, and the suffix of that build's functions.
_BUILDS = (("numpy._core._multiarray_umath", "64_"), ("scipy.linalg._fblas", ""))


def use_one_thread() -> list[tuple[Any, int]]:
    """Limit numpy's and scipy's OpenBLAS to one thread. Other libraries are left as they are.

    Returns each function that set a thread count, with the former count.
    """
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
    """Use one BLAS thread within the block, and restore the former counts after it."""
    former = use_one_thread()
    try:
        yield
    finally:
        for setter, count in former:
            setter(count)

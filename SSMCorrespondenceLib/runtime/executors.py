"""The executors that per-subject work can run on."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from ..errors import InputError, require

# Windows cannot wait on more processes than this.
_MAX_PROCESSES = 61
# How long to wait for a Dask scheduler, so that a wrong address is reported soon.
_CONNECT_SECONDS = 10


def cores() -> int:
    """The number of cores that this process may use. Under SLURM the machine may have more."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_method() -> str | None:
    """How worker processes start here, or None where only threads are safe."""
    if multiprocessing.current_process().daemon or "slicer" in sys.modules:
        return None
    if chosen := multiprocessing.get_start_method(allow_none=True):
        return chosen if chosen == "fork" or _is_command() else None
    if sys.platform == "linux":
        return "fork"
    # A spawned process runs its parent's script again, which few users' scripts guard against.
    return "spawn" if _is_command() else None


def _is_command() -> bool:
    return f"{__name__.partition('.')[0]}.cli.main" in sys.modules


@contextmanager
def local_executor(jobs: int) -> Iterator[Executor]:
    """A pool of `jobs` processes on this machine, or of threads where processes are unsafe."""
    executor: Executor
    if method := start_method():
        executor = ProcessPoolExecutor(
            min(jobs, _MAX_PROCESSES), multiprocessing.get_context(method), _initialise_worker
        )
    else:
        executor = ThreadPoolExecutor(jobs)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def _initialise_worker() -> None:
    """Make a worker leave interrupts to its parent process, and exit when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """An executor on the Dask cluster at `address`. Dask itself reassigns a lost worker's tasks."""
    distributed = require("distributed", "Running on a cluster", "dask[distributed]")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Check the address that `dask scheduler` printed, such as tcp://HOST:8786."
        raise InputError(address, "No Dask scheduler answers there.", remedy) from error
    with client:
        yield client.get_executor(pure=False)

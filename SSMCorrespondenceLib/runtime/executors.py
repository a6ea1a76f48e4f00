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


def cores() -> int:
    """Those that this process may use, which under SLURM are fewer than the machine has."""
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
    executor: Executor
    if method := start_method():
        # Windows cannot wait on more than 61 processes.
        executor = ProcessPoolExecutor(min(jobs, 61), multiprocessing.get_context(method), _enlist)
    else:
        executor = ThreadPoolExecutor(jobs)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def _enlist() -> None:
    """Leave interrupts to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Dask sends a lost worker's tasks to the others by itself."""
    distributed = require("distributed", "Running on a cluster", "dask[distributed]")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Check the address that `dask scheduler` printed, such as tcp://HOST:8786."
        raise InputError(address, "No Dask scheduler answers there.", remedy) from error
    with client:
        yield client.get_executor(pure=False)

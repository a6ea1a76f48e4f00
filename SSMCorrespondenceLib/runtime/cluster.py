"""Tasks on a Dask cluster, which itself reassigns those of a worker that is lost."""

from __future__ import annotations

import io
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import InputError, require
from ..progress import Progress
from .executors import Submit
from .tasks import WorkerDiedError, outcome, run_task

# How long to wait for a scheduler, so that a wrong address is reported soon.
CONNECT_SECONDS = 10
# How long a task waits on a cluster that has no worker. Workers that start with the command, or
# that an adaptive cluster starts for its first task, need a few seconds.
WORKERLESS_SECONDS = 30
# How often a task that is not done looks whether the cluster has workers.
LOOK_SECONDS = 2.0


@contextmanager
def cluster_executor(address: str, most: int, progress: Progress) -> Iterator[Submit]:
    """Runs up to `most` tasks at a time on the cluster whose scheduler is at `address`."""
    distributed = require("distributed", "Running on a cluster", "dask[distributed]")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        remedy = "Check the address that `dask scheduler` printed, such as tcp://HOST:8786."
        raise InputError(address, "No Dask scheduler answers there.", remedy) from error
    # The client closes first, which ends the wait of every thread.
    with ThreadPoolExecutor(most) as threads, client:
        if not client.nthreads():
            progress("Waiting for Dask workers", 0, 1)
        yield lambda work, item: threads.submit(_run, client, address, work, item)


def _run(client: Any, address: str, work: Callable[[Any], Any], item: object) -> Any:
    from distributed import KilledWorker

    _AbsolutePaths(task := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump((work, item))
    # The scheduler unpickles the function that it is given, and may lack this package.
    call = pickle.dumps(_Call(task.getvalue()))
    try:
        reply = _wait(client, address, client.submit(pickle.loads, call, pure=False))
    except KilledWorker as error:
        raise WorkerDiedError from error
    except (ImportError, AttributeError) as error:
        cause = f"A worker of this cluster cannot run SSMCorrespondence {__version__}: {error}."
        raise InputError(address, cause, "Install that version on every worker.") from error
    except (CancelledError, OSError) as error:
        cause = "The connection to the Dask scheduler was lost."
        raise InputError(address, cause, "Start it again, and repeat the command.") from error
    return outcome(reply)


def _wait(client: Any, address: str, future: Future[bytes]) -> bytes:
    staffed = time.monotonic()
    while time.monotonic() - staffed < WORKERLESS_SECONDS:
        try:
            return future.result(LOOK_SECONDS)
        except TimeoutError:
            staffed = time.monotonic() if client.nthreads() else staffed
    cause = f"The Dask scheduler has had no workers for {WORKERLESS_SECONDS} seconds."
    raise InputError(address, cause, f"Start some first, with: dask worker {address}")


class _AbsolutePaths(pickle.Pickler):
    """A worker has a folder of its own, in which a relative path may name another cohort."""

    def reducer_override(self, value: object) -> Any:
        return (Path, (str(value.absolute()),)) if isinstance(value, Path) else NotImplemented


class _Call:
    """Unpickling it runs the task."""

    def __init__(self, task: bytes) -> None:
        self._task = task

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_in_version, (__version__, self._task)


def _run_in_version(version: str, task: bytes) -> bytes:
    if version != __version__:
        raise ImportError(f"it has version {__version__}")
    return run_task(task)

"""Worker processes on this machine, or threads where processes cannot be started."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Any

from .tasks import WorkerDiedError, outcome, run_task

Submit = Callable[[Callable[[Any], Any], Any], Future[Any]]
"""Starts `work(item)`. The future raises `WorkerDiedError` if the task's process ends under it."""

# Exit codes of a process that was ended from outside: SIGKILL, as for want of memory, SIGTERM,
# and that of Windows's Task Manager, which is also the code of one that could not start.
_KILLED = (-9, -15, 1)
_ONE_START = threading.Lock()


def cores() -> int:
    """The number of cores that this process may use. Under SLURM the machine may have more."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def start_method() -> str | None:
    """How worker processes start here, or None where only threads are safe."""
    if multiprocessing.current_process().daemon or "slicer" in sys.modules:
        return None
    default = "fork" if sys.platform == "linux" else "spawn"
    if (multiprocessing.get_start_method(allow_none=True) or default) == "fork":
        return "fork"
    # In an application that embeds Python, spawning would start the application again.
    is_python = Path(sys.executable).name.lower().startswith("python")
    return "spawn" if is_python and not hasattr(sys, "frozen") else None


@contextmanager
def local_executor(jobs: int) -> Iterator[Submit]:
    """Runs tasks on `jobs` processes, or on threads where processes are unsafe."""
    threads, method = ThreadPoolExecutor(jobs), start_method()
    pool = _Pool(threads, forks=jobs if method == "fork" else 0)
    try:
        yield pool.submit if method else threads.submit
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        pool.close()
        threads.shutdown()


class _Pool:
    """Processes with a pipe each, on which one of the `threads` waits while a task runs.

    `ProcessPoolExecutor` fails all tasks when one process dies, and cannot say whose it was.
    """

    def __init__(self, threads: ThreadPoolExecutor, forks: int) -> None:
        self._threads, self._forks, self._closed = threads, forks, False
        self._started: list[tuple[Any, Connection]] = []
        self._idle: SimpleQueue[tuple[Any, Connection]] = SimpleQueue()

    def submit(self, work: Callable[[Any], Any], item: object) -> Future[Any]:
        # Forking is safe only before the first thread starts. Later processes are spawned.
        while len(self._started) < self._forks:
            self._idle.put(self._start("fork"))
        return self._threads.submit(self._run, work, item)

    def close(self) -> None:
        """End the processes at once. They hold nothing that is not also in this one."""
        with _ONE_START:
            self._closed = True
        for process, _ in self._started:
            process.kill()
        for process, _ in self._started:
            process.join()

    def _run(self, work: Callable[[Any], Any], item: object) -> Any:
        task = pickle.dumps((work, item), pickle.HIGHEST_PROTOCOL)
        try:
            process, pipe = self._idle.get_nowait()
        except Empty:
            process, pipe = self._start("spawn")
        try:
            pipe.send_bytes(task)
            del task
            reply = pipe.recv_bytes()
        except (EOFError, OSError) as error:
            process.join()
            raise WorkerDiedError(crashed=process.exitcode not in _KILLED) from error
        self._idle.put((process, pipe))
        return outcome(reply)

    def _start(self, method: str) -> tuple[Any, Connection]:
        context: Any = multiprocessing.get_context(method)
        with _ONE_START:
            if self._closed:
                raise WorkerDiedError
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            # A spawned process would run the user's script again, which few scripts guard against.
            script = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__") if method == "spawn" else script
            try:
                process.start()
            finally:
                sys.modules["__main__"] = script
                theirs.close()
            self._started.append((process, ours))
        return process, ours


def _serve(pipe: Connection) -> None:
    """A worker's life. It leaves interrupts to its parent process, and exits when that does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(run_task(pipe.recv_bytes()))

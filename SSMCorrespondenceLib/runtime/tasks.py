"""One piece of work as bytes, so that another process can run it."""

from __future__ import annotations

import pickle
import traceback
from typing import Any

from .blas import use_one_thread
from .memory import keep_freed_memory


class WorkerDiedError(Exception):
    """The process that ran a task ended. It `crashed` if the task itself brought it down."""

    def __init__(self, crashed: bool = False) -> None:
        self.crashed = crashed


def run_task(task: bytes) -> bytes:
    """Run a pickled (work, item). Returns its pickled result or exception, for `outcome`."""
    try:
        work, item = pickle.loads(task)
        # A cluster's workers were started by someone else, with any number of BLAS threads.
        use_one_thread()
        keep_freed_memory()
        return pickle.dumps((work(item), None))
    except Exception as error:
        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return pickle.dumps((None, error))


def outcome(reply: bytes) -> Any:
    """The result of `run_task`, or else its exception, raised."""
    result, error = pickle.loads(reply)
    if error:
        raise error
    return result

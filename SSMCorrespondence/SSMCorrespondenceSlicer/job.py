"""Runs the command line in a child process, without freezing Slicer's window.

Python threads get almost no time while Slicer is idle, so a job is advanced by calling `poll`.
"""

from __future__ import annotations

import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import (
    DoneEvent,
    ErrorEvent,
    Event,
    MessageEvent,
    Problem,
    Progress,
    ProgressEvent,
    formats,
    parse_event,
)

from . import HOME, desktop

POLL_SECONDS = 0.03
_WORKER = Path(__file__).with_name("worker.py")

Steps = Generator[None, None, Any]
"""Work that yields wherever the window may handle its events, and returns its result."""


class Cancelled(Exception):
    """The job was cancelled, or its scene was closed."""


class CommandFailed(InputError):
    """The command failed without reporting a problem, because of bad usage, a crash or a bug."""

    def __init__(self, command: str, status: int, output: str) -> None:
        self.status = status
        lastLine = output.strip().rpartition("\n")[2]
        cause = _("It stopped with status {status}.").format(status=status)
        remedy = _("Slicer's error log has its output. If memory ran out, use fewer points.")
        super().__init__(command, f"{cause} {lastLine}".strip(), remedy)
        logging.error(output)


class Job:
    """Work in steps, such as exporting nodes, running a command and showing its result.

    Attributes:
        folder: private scratch space, deleted when the job ends.
        nodes: a folder in it, for files that are named after their nodes.
        stage, done, total: its progress.
        messages: the command's messages so far.
    """

    _running: ClassVar[set[Job]] = set()

    def __init__(self, work: Callable[[Job], Steps]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="SSMCorrespondence-"))
        self.nodes = self.folder / "nodes"
        self.nodes.mkdir()
        self.stage, self.done, self.total = _("Starting"), 0, 0
        self.messages: list[MessageEvent] = []
        self._steps = work(self)
        self._result: Any = None
        self._error: Exception | None = None
        self._closing = slicer.mrmlScene.AddObserver(
            slicer.mrmlScene.StartCloseEvent, lambda *event: self.cancel()
        )
        self._running.add(self)

    @property
    def running(self) -> bool:
        return self in self._running

    def poll(self) -> bool:
        """Take one step. Returns true while the job is still running."""
        if self.running:
            try:
                next(self._steps)
            except StopIteration as end:
                self._end(end.value, None)
            except Exception as error:
                self._end(None, error)
        return self.running

    def result(self) -> Any:
        """The finished job's result. Raises `InputError` if it failed, or `Cancelled`."""
        if self._error:
            raise self._error
        return self._result

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Those that made the finished job fail, if any."""
        return self._error.problems if isinstance(self._error, InputError) else ()

    def wait(self, progress: Progress | None = None) -> Any:
        """Run to the end while keeping the window responsive, and return the result."""
        reported = None
        try:
            while self.poll():
                if progress and reported != (state := (self.stage, self.done, self.total)):
                    progress(*(reported := state))
                desktop.processEvents()
                time.sleep(POLL_SECONDS)
        finally:
            self.cancel()
        return self.result()

    def cancel(self) -> None:
        if self.running:
            self._steps.close()
            self._end(None, Cancelled())

    @classmethod
    def cancelAll(cls) -> None:
        for job in list(cls._running):
            job.cancel()

    def command(self, *arguments: object) -> Steps:
        """The steps of `ssm-correspondence ARGUMENTS`. They return the folder that it wrote."""
        name, *rest = map(str, arguments)
        events, errors = self.folder / "events.jsonl", self.folder / "errors.txt"
        # Files, unlike pipes, can be read without blocking and never fill up.
        with events.open("wb") as out, errors.open("wb") as err:
            process = _launch([name, "--progress", "json", *rest], out, err)
        outcome: ErrorEvent | DoneEvent | None = None
        try:
            with events.open("rb") as stream:
                unfinished, ended = b"", False
                while not ended:
                    yield
                    ended = process.poll() is not None
                    *lines, unfinished = (unfinished + stream.read()).split(b"\n")
                    for event in map(parse_event, lines):
                        self._record(event)
                        if isinstance(event, ErrorEvent | DoneEvent):
                            outcome = event
        finally:
            _stop(process)
        if isinstance(outcome, ErrorEvent):
            raise InputError.of(map(self._withNodeName, outcome.problems))
        if process.returncode:
            raise CommandFailed(name, process.returncode, errors.read_text("utf-8", "replace"))
        return outcome.out if outcome else None

    def _withNodeName(self, problem: Problem) -> Problem:
        """Name the node in the problem, and not the temporary file that it was written to."""
        file = Path(problem.subject)
        return (
            problem._replace(subject=formats.stem(file)) if file.parent == self.nodes else problem
        )

    def _record(self, event: Event | None) -> None:
        if isinstance(event, ProgressEvent):
            self.stage, self.done, self.total = event.stage, event.done, event.total
        elif isinstance(event, MessageEvent):
            self.messages.append(event)

    def _end(self, result: Any, error: Exception | None) -> None:
        self._result, self._error = result, error
        self._running.discard(self)
        slicer.mrmlScene.RemoveObserver(self._closing)
        shutil.rmtree(self.folder, ignore_errors=True)


def _launch(arguments: Sequence[str], out: Any, err: Any) -> subprocess.Popen[bytes]:
    settings = {
        "PYTHONSAFEPATH": "1",  # Never import from the script's own folder.
        "PYTHONIOENCODING": "utf-8",
    }
    return subprocess.Popen(
        [desktop.pythonExecutable(), str(_WORKER), str(HOME), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=out,
        stderr=err,
        env=os.environ | settings,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End the whole process tree: the PythonSlicer launcher, its interpreter and the workers."""
    if sys.platform != "win32":
        # Workers may outlive an interpreter that crashed. If all have ended, the group is gone.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
    process.wait()


desktop.onQuit(lambda: Job.cancelAll())

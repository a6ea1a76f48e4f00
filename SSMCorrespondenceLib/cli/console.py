"""What a command tells its user: as text for a person, or as JSON lines for a program."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import Problem, require
from .events import DoneEvent, ErrorEvent, Event, MessageEvent, ProgressEvent, format_event

_BAR = "{desc:<24} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}]"


class Console:
    """Messages go to stdout; problems and, on a terminal, progress go to stderr."""

    def __init__(self, progress: str = "auto") -> None:
        self._shows_progress = progress == "auto" and sys.stderr.isatty()
        self._stage: str | None = None
        self._bar: Any = None

    def progress(self, stage: str, done: int, total: int) -> None:
        """A `Progress` callback."""
        if not self._shows_progress:
            return
        if stage != self._stage:
            self._close_bar()
            self._stage = stage
            if find_spec("tqdm"):
                tqdm = require("tqdm", "The progress bar").tqdm
                # Its monitor thread would make forking workers unsafe.
                tqdm.monitor_interval = 0
                # Left to itself, tqdm draws nothing on a terminal that does not report its size.
                columns, rows = shutil.get_terminal_size()
                size = {"ncols": min(columns - 1, 100), "nrows": rows}
                look = {"leave": False, "bar_format": _BAR, "miniters": 1, **size}
                self._bar = tqdm(desc=stage, total=total, **look)
            else:
                print(f"{stage}...", file=sys.stderr, flush=True)
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)

    def message(self, message: str | MessageEvent) -> None:
        self._close_bar()
        # A name that the terminal cannot show must not fail a finished job.
        encoding = sys.stdout.encoding or "utf-8"
        print(str(message).encode(encoding, "backslashreplace").decode(encoding), flush=True)

    def error(self, problems: Iterable[Problem]) -> None:
        self._close_bar()
        for problem in problems:
            print(f"error: {problem}", file=sys.stderr, flush=True)

    def done(self, out: Path | None) -> None:
        """The command has succeeded. `out` is the folder that it wrote, if any."""
        self._close_bar()

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = self._stage = None


class JsonConsole(Console):
    """Every event is one line of JSON on stdout."""

    def progress(self, stage: str, done: int, total: int) -> None:
        _emit(ProgressEvent(stage, done, total))

    def message(self, message: str | MessageEvent) -> None:
        _emit(MessageEvent(message) if isinstance(message, str) else message)

    def error(self, problems: Iterable[Problem]) -> None:
        _emit(ErrorEvent(tuple(problems)))

    def done(self, out: Path | None) -> None:
        _emit(DoneEvent(out))


def _emit(event: Event) -> None:
    print(format_event(event), flush=True)

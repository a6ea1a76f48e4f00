"""The events of `--progress json`: what each holds, and how it is written and read back."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InstallRemedy, Problem


@dataclass(frozen=True)
class ProgressEvent:
    """`done` of the `total` steps of a stage, such as "Reading", are finished."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class MessageEvent:
    """Something to tell the user, which may be about one subject and may be a warning.

    >>> print(MessageEvent("The label is cut.", subject="case1", warning=True))
    warning: case1: The label is cut.
    """

    body: str
    subject: str | None = None
    warning: bool = False

    def __str__(self) -> str:
        return ": ".join(filter(None, ["warning" * self.warning, self.subject, self.body]))


@dataclass(frozen=True)
class ErrorEvent:
    """The command failed, because of these problems."""

    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class DoneEvent:
    """The command succeeded. `out` is the folder that it wrote, if any."""

    out: Path | None


Event = ProgressEvent | MessageEvent | ErrorEvent | DoneEvent


def format_event(event: Event) -> str:
    """One line of JSON. The keys that only some events need are left out of the others."""
    record: dict[str, Any]
    match event:
        case ProgressEvent(stage, done, total):
            record = {"event": "progress", "stage": stage, "done": int(done), "total": int(total)}
        case MessageEvent(body, subject, warning):
            record = {"event": "message", "text": str(event)}
            if subject or warning:
                record |= {"subject": subject, "body": body, "warning": warning}
        case ErrorEvent(problems):
            record = {"event": "error", "problems": list(map(_problem_record, problems))}
        case DoneEvent(out):
            record = {"event": "done", "out": out and str(Path(out).absolute())}
    return json.dumps(record)


def parse_event(line: bytes) -> Event | None:
    """The event on one line of a command's output.

    Other lines give None, since file readers and launchers may print lines of their own.
    """
    match json.loads(line) if line.startswith(b'{"event"') else None:
        case {"event": "progress", "stage": stage, "done": done, "total": total}:
            return ProgressEvent(stage, done, total)
        case {"event": "message", "body": body, "subject": subject, "warning": warning}:
            return MessageEvent(body, subject, warning)
        case {"event": "message", "text": text}:
            return MessageEvent(text)
        case {"event": "error", "problems": problems}:
            return ErrorEvent(tuple(map(_problem, problems)))
        case {"event": "done", "out": out}:
            return DoneEvent(Path(out) if out else None)
    return None


def _problem_record(problem: Problem) -> dict[str, str]:
    return problem._asdict() | ({"package": problem.package} if problem.package else {})


def _problem(record: dict[str, str]) -> Problem:
    remedy = InstallRemedy.of(record["package"]) if "package" in record else record["remedy"]
    return Problem(record["subject"], record["cause"], remedy)

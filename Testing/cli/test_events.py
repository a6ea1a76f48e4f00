"""The JSON events keep their documented keys, and carry what a front end needs as fields."""

import json
import pickle
from pathlib import Path

import pytest

from SSMCorrespondenceLib.cli.events import format_event
from SSMCorrespondenceLib.errors import InputError, Problem, require
from SSMCorrespondenceLib.frontend import (
    DoneEvent,
    ErrorEvent,
    MessageEvent,
    ProgressEvent,
    parse_event,
)

PROBLEM = {"subject": "demo", "cause": "It is not empty.", "remedy": "Empty it."}
WARNING = {"text": "warning: a: b: Cut.", "subject": "a: b", "body": "Cut.", "warning": True}


@pytest.mark.parametrize(
    ("event", "record"),
    [
        (
            ProgressEvent("Writing", 3, 16),
            {"event": "progress", "stage": "Writing", "done": 3, "total": 16},
        ),
        (MessageEvent("a: Fine."), {"event": "message", "text": "a: Fine."}),
        (MessageEvent("Cut.", "a: b", warning=True), {"event": "message", **WARNING}),
        (ErrorEvent((Problem(**PROBLEM),)), {"event": "error", "problems": [PROBLEM]}),
        (DoneEvent(Path.cwd()), {"event": "done", "out": str(Path.cwd())}),
        (DoneEvent(None), {"event": "done", "out": None}),
    ],
)
def test_an_event_is_written_and_read_back(event, record):
    line = format_event(event)
    assert json.loads(line) == record
    assert parse_event(line.encode()) == event


def test_other_output_is_no_event():
    assert parse_event(b"Warning: a reader's own line") is None


def test_a_missing_package_is_known_after_a_worker_a_restatement_and_the_event():
    with pytest.raises(InputError) as raised:
        require("absent_module.part", "Reading", "absent-package")
    _, cause, remedy = pickle.loads(pickle.dumps(raised.value)).problems[0]
    restated = Problem("case1", f"Its scan cannot be used. {cause}", remedy)
    (problem,) = parse_event(format_event(ErrorEvent((restated,))).encode()).problems
    assert (problem, problem.package) == (restated, "absent-package")
    assert list(json.loads(json.dumps(problem._asdict()))) == ["subject", "cause", "remedy"]


def test_a_name_in_the_text_asks_for_no_package():
    assert Problem("pip install h5py", "It is empty.", "pip install h5py").package is None

"""The frame around every command. `report` stands in for them, since it needs no build."""

import errno
import json
import os
import signal
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import fields

import pytest
from support.models import outline_model

from SSMCorrespondenceLib.cli import console
from SSMCorrespondenceLib.cli.arguments import add_options, option_arguments, options_from
from SSMCorrespondenceLib.cli.commands import report
from SSMCorrespondenceLib.cli.main import _parser, main
from SSMCorrespondenceLib.options import Options


def events(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_help_loads_no_numerical_code():
    command = [sys.executable, "-X", "importtime", "-m", "SSMCorrespondenceLib", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "build" in result.stdout
    assert "SSMCorrespondenceLib.cli.main" in result.stderr
    assert "numpy" not in result.stderr


@pytest.mark.parametrize(
    "words",
    [[], ["build", "a"], ["build", "a", "--out", "b", "--jobs", "0"], ["demo", "--method", "x"]],
)
def test_bad_usage_is_status_2(words):
    with pytest.raises(SystemExit, match="2"):
        main(words)


def single_valued_flags():
    (commands,) = _parser()._subparsers._group_actions
    for name, parser in commands.choices.items():
        for action in parser._actions:
            if (
                action.option_strings
                and action.nargs != 0
                and "Append" not in type(action).__name__
            ):
                yield name, action


def test_no_flag_of_one_value_may_be_given_two(capsys):
    flags = list(single_valued_flags())
    assert {"--effect", "--out", "--methods", "--start"} <= {a.option_strings[0] for _, a in flags}
    parser = _parser()
    for command, action in flags:
        flag, (first, second, *_) = action.option_strings[0], action.choices or "12"
        with pytest.raises(SystemExit, match="2"):
            parser.parse_args([command, flag, first, f"{flag}={second}"])
        assert f"{flag}: It is given more than once" in capsys.readouterr().err


def test_a_flag_may_repeat_its_own_value():
    words = "test m --effect a --out o --effect a --adjust b --adjust c"
    given = _parser().parse_args(words.split())
    assert (given.effect, given.adjust) == ("a", ["b", "c"])


def unusual(option):
    """A valid value that is not the default."""
    default, details = option.default, option.metadata
    if "choices" in details:
        return next(choice for choice in details["choices"] if choice != default)
    if "limits" in details:
        return next(limit for limit in details["limits"] if limit != default)
    if isinstance(default, str):
        return "0.5,0.5,2.0" if option.name == "spacing" else "-left kidney"
    return not default if isinstance(default, bool) else ("-1", "left kidney")


@pytest.mark.parametrize("option", fields(Options), ids=lambda option: option.name)
def test_every_option_survives_the_command_line(option):
    parser = ArgumentParser()
    add_options(parser)
    options = Options(**{option.name: unusual(option)})
    assert options_from(parser.parse_args(option_arguments(options))) == options
    assert options_from(parser.parse_args([])) == Options()


def test_a_report_is_made_beside_its_model_and_replaced_only_on_request(tmp_path, capsys):
    outline_model().save(tmp_path / "model.ssm")
    assert main(["report", str(tmp_path / "model.ssm"), "--progress", "json"]) == 0
    assert events(capsys)[-1] == {"event": "done", "out": str(tmp_path)}
    assert main(["report", str(tmp_path)]) == 1
    assert "already exists" in capsys.readouterr().err
    assert main(["report", str(tmp_path), "--overwrite"]) == 0


def test_an_occupied_folder_is_refused_before_the_inputs_are_read(tmp_path, capsys):
    (tmp_path / "notes.txt").touch()
    assert main(["build", "absent", "--out", str(tmp_path), "--progress", "json"]) == 1
    ((problem,),) = [event["problems"] for event in events(capsys)]
    assert problem["subject"] == str(tmp_path)
    assert "--overwrite" in problem["remedy"]


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "out/model.ssm")


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        (fill_disk, 1, "out/model.ssm: No space left on device. Free some space"),
        (lambda: bytearray(2**62), 1, "out of memory"),
        (lambda: signal.raise_signal(signal.SIGTERM), 130, "stopped"),
    ],
    ids=["full disk", "memory", "SIGTERM"],
)
def test_faults_end_in_one_plain_line(monkeypatch, capsys, fault, status, words):
    monkeypatch.setattr(report, "run", lambda *_: fault())
    assert main(["report", "model"]) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


@pytest.mark.parametrize(
    ("terminal", "tqdm", "shown"),
    [(True, True, "0/4"), (True, False, "Reading..."), (False, True, "")],
)
def test_progress_shows_on_a_terminal_only(monkeypatch, capsys, terminal, tqdm, shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(console, "find_spec", lambda _: tqdm)
    person = console.Console()
    person.progress("Reading", 1, 4)
    person.done(None)
    out, err = capsys.readouterr()
    assert not out
    assert shown in err
    assert bool(err) == terminal

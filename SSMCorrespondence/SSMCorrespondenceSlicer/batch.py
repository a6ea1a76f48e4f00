"""Runs a command in a Slicer that has no window, and can save the result as a scene."""

import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

import slicer

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import (
    Console,
    JsonConsole,
    MessageEvent,
    Parser,
    parse_arguments,
)

from . import desktop
from .analyses import Analyses
from .commands import COMMANDS, Output
from .inputs import Inputs
from .job import CommandFailed, Job
from .scene import segments


def main() -> None:
    """Slicer does not exit after a script, even one that raised, unless it is told to."""
    status = 1
    try:
        status = run(sys.argv[1:])
    except SystemExit as usage:
        status = int(usage.code or 0)
    except Exception:
        traceback.print_exc()
    finally:
        desktop.exitApplication(status)


def run(argv: Sequence[str]) -> int:
    """Returns the exit status: 0 for success, 1 for a problem or 2 for bad usage."""
    parser = Parser("SSMCorrespondence.py", add_help=False)
    parser.add_argument("command")
    parser.add_argument("--save-scene", type=Path, metavar="FILE.mrb")
    parser.add_argument("--progress", choices=("auto", "json", "none"), default="auto")
    own, passed = parser.parse_known_args(argv)
    # Slicer's standard streams are not a terminal, and cannot be asked whether they are.
    console = JsonConsole("none") if own.progress == "json" else _LineConsole(own.progress)
    try:
        if own.save_scene:
            _checkScene(own.command, own.save_scene, overwrite="--overwrite" in passed)
        job = Job(lambda job: job.command(own.command, *passed))
        try:
            out = job.wait(console.progress)
        finally:
            for message in job.messages:
                console.message(message)
        if own.save_scene:
            _show(own.command, passed, out)
            _saveScene(out, own.save_scene)
    except CommandFailed as error:
        console.error(error.problems)
        return 2 if error.status == 2 else 1
    except InputError as error:
        console.error(error.problems)
        return 1
    console.done(out)
    return 0


class _LineConsole(Console):
    """Prints the name of each stage once, in place of a progress bar."""

    def __init__(self, progress: str) -> None:
        super().__init__("none")
        self._quiet, self._lastStage = progress == "none", ""

    def progress(self, stage: str, done: int, total: int) -> None:
        if not self._quiet and stage != self._lastStage:
            self._lastStage = stage
            print(f"{stage}...", flush=True)

    def message(self, message: str | MessageEvent) -> None:
        print(message, flush=True)


def _checkScene(command: str, path: Path, overwrite: bool) -> None:
    if command not in COMMANDS or COMMANDS[command].output is Output.NOTHING:
        raise InputError(
            path, f"{command} gives no result to put in a scene.", "Leave out --save-scene."
        )
    if path.suffix != ".mrb":
        raise InputError(
            path, "The scene can only be saved as a Slicer bundle.", "End its name with .mrb."
        )
    if path.exists() and not overwrite:
        raise InputError(path, "It already exists.", "Choose another name, or add --overwrite.")


def _show(command: str, argv: Sequence[str], out: Path | None) -> None:
    """Put the command's model in the scene, together with its finding if it has one."""
    spec, logic = COMMANDS[command], Analyses()
    given = vars(parse_arguments([command, *argv]))
    if spec.takesModel and spec.output is not Output.MODEL:
        logic.openModel(given["model"])
    if out and spec.output is Output.MODEL:
        inputs = Inputs(
            given.get("inputs", ()), landmarks=given.get("landmarks"), images=given.get("images")
        )
        logic.openModel(out, inputs)
        if command == "build":
            logic.setInputs(inputs)
    if out and spec.output is Output.FINDING:
        scans = given[spec.scanArgument] if spec.scanArgument else ()
        finding = logic.openFinding(command, out, scans)
        # The scene may go to another machine, so it takes the segmented scans with it.
        for number in range(len(finding.segmentations)):
            segments.scanOf(finding, number)


def _saveScene(out: Path | None, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not slicer.mrmlScene.WriteToMRB(str(path.absolute())):
        remedy = f"Check that its folder can be written. The results are safe in {out}."
        raise InputError(path, "Slicer could not save the scene.", remedy)

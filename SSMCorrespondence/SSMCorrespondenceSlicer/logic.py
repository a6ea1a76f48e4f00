"""Building models and running other commands, in a child process."""

import tempfile
from collections.abc import Callable, Generator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from SSMCorrespondenceLib import InputError, Options, ShapeModel
from SSMCorrespondenceLib.frontend import Problem, Progress, option_arguments

from .cohort import Cohort
from .cohortexport import CohortExport
from .commands import COMMANDS
from .hints import PathName
from .inputs import Inputs, absolute
from .job import CommandFailed, Job, Steps
from .scene import sources
from .scene.finding import sessionFolder


class Logic(Cohort):
    """Methods such as `startBuild` return a `Job` at once. Those such as `build` wait for it.

    `inputs` is a path, a node, an `Input`, a list of those, or an `Inputs`. `options` are the
    fields of `SSMCorrespondenceLib.Options`.
    """

    def build(self, inputs: Any, progress: Progress | None = None, **more: Any) -> ShapeModel:
        """Build a model and show its mean. See `startBuild`."""
        return self.startBuild(inputs, **more).wait(progress)

    def startBuild(
        self, inputs: Any, out: PathName | None = None, overwrite: bool = False, **options: Any
    ) -> Job:
        """The new model replaces the one in the scene. `out` also writes the result folder.

        The inputs and options are listed in the panel, and can then be mended for `rebuild`.
        """
        given = Inputs.of(inputs)
        job = self._startBuild(given, options, out, overwrite)
        self.setInputs(replace(given, labels=Options(**options).labels))
        self.setOptions(asdict(Options(**options)))
        return job

    def rebuild(self, progress: Progress | None = None, **more: Any) -> ShapeModel:
        return self.startRebuild(**more).wait(progress)

    def startRebuild(self, out: PathName | None = None, overwrite: bool = False) -> Job:
        """Build from the list and the options as they are now, which is what the panel does."""
        return self._startBuild(self.inputs, self.options, out, overwrite)

    def _startBuild(
        self, inputs: Inputs, options: Mapping[str, Any], out: PathName | None, overwrite: bool
    ) -> Job:
        chosen = Options(**options)
        given = CohortExport(inputs, chosen.labels)

        def show(folder: Path) -> ShapeModel:
            model = self.openModel(folder, given.inputs)
            sources.link(self.results, given.entries, given.scans, given.segments)
            return model

        flags = option_arguments(chosen)
        flags += ["--overwrite"] * overwrite if out else ["--no-report"]
        return self.start("build", *flags, inputs=given, out=out, then=show)

    def check(self, inputs: Any, **options: Any) -> tuple[Problem, ...]:
        """Every subject's problems, without building."""
        try:
            self.startCheck(inputs, **options).wait()
        except CommandFailed:
            raise
        except InputError as error:
            return error.problems
        return ()

    def startCheck(self, inputs: Any, **options: Any) -> Job:
        chosen = Options(**options)
        given = CohortExport(Inputs.of(inputs), chosen.labels)
        return self.start("check", *option_arguments(chosen), inputs=given)

    def startReport(self, out: PathName | None = None) -> Job:
        """The result is the report's path. Without `out`, it is deleted when Slicer closes."""
        folder = out or tempfile.mkdtemp(dir=sessionFolder())
        return self.start("report", out=folder, then=lambda f: f / "report.html")

    def start(
        self,
        command: str,
        *arguments: object,
        inputs: Any = None,
        out: PathName | None = None,
        then: Callable[[Path], Any] | None = None,
    ) -> Job:
        """Start `ssm-correspondence COMMAND [MODEL] [INPUT] ARGUMENTS [--out DIR]`.

        The scene's model is passed as MODEL if the table of commands says that it takes one.

        Args:
            arguments: plain values, or functions that write a file in a folder and return its path.
            inputs: pass these as INPUT, nodes being exported first.
            out: DIR. Without it, a command that has a `then` writes to a temporary folder.
            then: called with DIR on success, before a temporary DIR is deleted. It returns the
                job's result, or `Steps` that give the result.
        """
        model = self.model if COMMANDS[command].takesModel else None
        given = (
            inputs
            if inputs is None or isinstance(inputs, CohortExport)
            else CohortExport(Inputs.of(inputs))
        )

        def work(job: Job) -> Steps:
            argv: list[object] = []
            if model:
                argv.append(job.folder / "model.ssm")
                model.save(job.folder / "model.ssm")
            with given.namingSubjects() if given else nullcontext():
                if given and out:
                    given.checkOutputFolder(absolute(out))
                if given:
                    argv += yield from given.export(job)
                for each in arguments:
                    argv.append(each(job.nodes) if callable(each) else each)
                    if callable(each):
                        yield
                if out or then:
                    argv += ["--out", absolute(out or job.folder / "out")]
                folder = yield from job.command(command, *argv)
            result = then(folder) if then else folder
            return (yield from result) if isinstance(result, Generator) else result

        return Job(work)

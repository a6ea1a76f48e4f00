"""Runs what the user asks for, and shows its progress and its problems beneath the tabs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, ShapeModel
from SSMCorrespondenceLib.frontend import replace_flags

from .. import desktop, packages
from ..job import POLL_SECONDS, Cancelled, Job
from .rows import ALERT

_MOST_PROBLEMS = 3


class Runner:
    """One job at a time.

    Args:
        ui: the widgets of the Designer file.
        refresh: updates the panel, during which `refreshing` is true and signals are ignored.
        wordings: gives the control that stands for each flag.
        announce: is told of each model that a job makes.
    """

    def __init__(
        self,
        ui: Any,
        refresh: Callable[[], None],
        wordings: Callable[[], Mapping[str, str]],
        announce: Callable[[ShapeModel], None],
    ) -> None:
        self._ui, self._refresh, self._wordings, self._announce = ui, refresh, wordings, announce
        self.refreshing = True
        self.job: Job | None = None
        self._finish: Callable[[Job], None] = Job.result
        self._timer = qt.QTimer()
        self._timer.setInterval(round(POLL_SECONDS * 1000))
        self._timer.timeout.connect(self._poll)
        ui.cancelButton.clicked.connect(lambda *signalled: self.cancel())
        ui.progressRow.hide()
        self.say("")

    def on(self, signal: Any, action: Callable[[], object]) -> None:
        """Call `action` when the user causes the signal, but not when a refresh does."""

        def slot(*signalled: object) -> None:
            if not self.refreshing:
                with self._reporting():
                    action()

        signal.connect(slot)

    def run(self, start: Callable[[], Job], done: Callable[[Job], object] = Job.result) -> None:
        """Show a job's progress, then call `done`, where `job.result()` raises its problems.

        If the job fails for lack of a package, offer to install it, then call `start` again.
        """

        def finish(job: Job) -> None:
            if (needed := packages.neededFor(job.problems)) and desktop.install(needed):
                self.run(start, done)
                return
            done(job)
            if isinstance(result := job.result(), ShapeModel):
                self._announce(result)

        self.say("")
        self.job, self._finish = start(), finish
        self._ui.progressBar.reset()
        self._ui.progressRow.show()
        self._timer.start()

    def offering(self, action: Callable[[], object]) -> None:
        """The same offer, for an action that reads a file in Slicer's own process."""
        try:
            action()
        except InputError as error:
            if not ((needed := packages.neededFor(error.problems)) and desktop.install(needed)):
                raise
            action()

    def echo(self, job: Job) -> None:
        """For `run`: show what the command printed."""
        job.result()
        self.say("\n".join(map(str, job.messages)))

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def say(self, text: str, alert: bool = False) -> None:
        label = self._ui.messageLabel
        label.setText(self.worded(text))
        label.setStyleSheet(f"color: {ALERT}" if alert else "")
        label.setVisible(bool(text))

    def saved(self, path: object) -> None:
        self.say(_("Saved {path}").format(path=path))

    def worded(self, text: str) -> str:
        """With the names of controls in place of the command line's flags."""
        if " --" not in text:
            return text
        wordings = self._wordings()
        for words in (each for each in wordings if " " in each):
            text = text.replace(words, wordings[words])
        return replace_flags(text, wordings)

    def chooseResultFolder(self) -> str:
        """Ask for a folder. Returns "" if the user cancels, or declines to overwrite."""
        folder = desktop.chooseFolder(_("Folder for the results"))
        question = _(
            "This folder is not empty. If it holds an earlier result, that will be replaced. "
            "Other files are kept. Continue?"
        )
        occupied = folder and any(Path(folder).glob("[!.]*"))
        return "" if occupied and not desktop.confirm(question) else folder

    def chooseNewFile(self, title: str, name: str, kinds: str) -> tuple[Path, bool] | None:
        """A path with a suffix, and whether the user agreed to overwrite it."""
        if not (chosen := desktop.chooseNewFile(title, name, kinds)):
            return None
        path = Path(chosen if Path(chosen).suffix else chosen + Path(name).suffix)
        # The dialog has asked about the name as it was typed, and about no other.
        return path, path == Path(chosen)

    def _poll(self) -> None:
        # A step may run the event loop, and must not be entered twice.
        self._timer.stop()
        if not (job := self.job):
            return
        if job.poll():
            bar = self._ui.progressBar
            bar.setMaximum(max(job.total, 1))
            bar.setValue(job.done)
            bar.setFormat(f"{job.stage}  %p%" if job.total > 1 else job.stage)
            self._timer.start()
            return
        self.job = None
        self._ui.progressRow.hide()
        # The model that a job brings must be in the panel before anything is said about it.
        self._refresh()
        with self._reporting():
            self._finish(job)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            self.say(_("Cancelled."))
        except InputError as error:
            lines = [str(problem) for problem in error.problems[:_MOST_PROBLEMS]]
            if more := len(error.problems) - len(lines):
                lines.append(_("And {count} more.").format(count=more))
            self.say("\n".join(lines), alert=True)
        except OSError as error:
            remedy = _(
                "Check that the path exists, and that its disk has room and can be written to."
            )
            self.say(f"{error}. {remedy}", alert=True)
        except Exception as error:
            self.say(_("Unexpected error: {error}").format(error=repr(error)), alert=True)
            raise
        finally:
            self._refresh()

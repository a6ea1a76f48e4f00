"""What every section of the panel has: a frame, a message, and a job with its progress bar."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import qt
from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError

from .. import RESOURCES, desktop, packages
from ..analyses import Analyses
from ..job import POLL_SECONDS, Cancelled, Job
from ..scene.results import Results
from .flags import withControlNames

Widget = Any
Kind = TypeVar("Kind", bound="Section")

NO_MODEL = _("Build or open a model first.")

# Readable on Slicer's light and dark themes alike.
_ALERT = "#d9480f"
_MOST_PROBLEMS = 4


def loadDesignerFile(name: str) -> tuple[Widget, Any]:
    """Extensions may share a Resources folder, so each file's name starts with the module's."""
    return desktop.loadDesignerFile(RESOURCES / "UI" / f"SSMCorrespondence{name}.ui")


def fillRow(item: Widget, texts: Sequence[str], alert: bool) -> None:
    """Fill a row of a list. Its last cell, which may be cut short, gets a tooltip too."""
    texts = [*texts[:-1], withControlNames(texts[-1])]
    for column, text in enumerate(texts):
        item.setText(column, text)
    last = len(texts) - 1
    item.setToolTip(last, f"<p>{html.escape(texts[-1])}</p>" if texts[-1] else "")
    item.setForeground(last, qt.QBrush(qt.QColor(_ALERT)) if alert else qt.QBrush())


class SectionOwner(Protocol):
    """What a section may ask of the panel that holds it.

    Attributes:
        refreshing: true while the panel itself is setting the widgets, whose signals are ignored.
    """

    logic: Analyses
    refreshing: bool

    def section(self, kind: type[Kind]) -> Kind:
        """The panel's section of this class."""

    def refresh(self) -> None:
        """Update every section from the scene, now."""

    def refreshSoon(self, *event: object) -> None:
        """Update every section once the pending events have been handled."""


class Section:
    """Subclass it, name a Designer file, and add the class to `panel.SECTIONS`.

    Attributes:
        design: names Resources/UI/SSMCorrespondence<design>.ui, whose window title is the heading.
        needsModel: whether it is disabled while the scene has no model.
        startsOpen: whether it opens by itself.
        ui: the Designer file's widgets, by name.
    """

    design: ClassVar[str]
    needsModel: ClassVar[bool] = True
    startsOpen: ClassVar[bool] = False

    def __init__(self, panel: SectionOwner) -> None:
        self.panel, self.logic = panel, panel.logic
        self.widget, self.frameUi = loadDesignerFile("Section")
        self.body, self.ui = loadDesignerFile(self.design)
        self.frameUi.frame.setProperty("text", self.body.windowTitle)
        self.frameUi.frame.layout().insertWidget(0, self.body)
        self.frameUi.progressRow.hide()
        self.job: Job | None = None
        self._tips: dict[str, str] = {}
        self._done: Callable[[Job], None] | None = None
        self._timer = qt.QTimer(self.widget)
        self._timer.setInterval(round(POLL_SECONDS * 1000))
        self._timer.timeout.connect(self._poll)
        self.frameUi.cancelButton.clicked.connect(lambda *signalled: self.cancel())
        self.showMessage("")
        self.setOpen(self.startsOpen and not self.needsModel)

    def setup(self) -> None:
        """Connect the widgets, with `on`."""

    def modelChanged(self, results: Results | None) -> None:
        """The scene's model was replaced or removed. `refresh` follows."""

    def sceneChanged(self) -> None:
        """Nodes were added, removed or renamed. `refresh` follows."""

    def refresh(self, results: Results | None) -> None:
        """Update the widgets from the scene. This runs at every slider step, so keep it fast."""

    def on(self, signal: Any, action: Callable[[], object]) -> None:
        """Call `action` when the user causes the signal, but not when a refresh does."""

        def slot(*signalled: object) -> None:
            if not self.panel.refreshing:
                self.showMessage("")
                with self._reporting():
                    action()

        signal.connect(slot)

    def run(self, start: Callable[[], Job], done: Callable[[Job], None]) -> None:
        """Show a job's progress, then call `done`, where `job.result()` may raise its problems.

        If the job fails for lack of a package, offer to install it, then call `start` again.
        """

        def offering(job: Job) -> None:
            try:
                job.result()
            except InputError as error:
                if (needed := packages.neededFor(error.problems)) and desktop.install(needed):
                    self._follow(start(), done)
                    return
            done(job)

        self._follow(start(), offering)

    def allow(self, control: Widget, *needs: tuple[object, str]) -> None:
        """Enable a control if every (condition, reason) is met. Else its tooltip says why not."""
        reason = next((reason for met, reason in needs if not met), "")
        tip = self._tips.setdefault(control.objectName, control.toolTip)
        control.setEnabled(not reason)
        control.setToolTip(reason or tip)

    def chooseResultFolder(self) -> str:
        """Ask for a folder. Returns "" if the user cancels, or declines to overwrite."""
        folder = desktop.chooseFolder(_("Folder for the results"))
        question = _(
            "This folder is not empty. If it holds an earlier result, that will be replaced. "
            "Other files are kept. Continue?"
        )
        occupied = folder and any(Path(folder).glob("[!.]*"))
        return "" if occupied and not desktop.confirm(question) else folder

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def showMessage(self, text: str, alert: bool = False) -> None:
        label = self.frameUi.messageLabel
        if text or label.text or not label.isHidden():
            label.setText(withControlNames(text))
            label.setStyleSheet(f"color: {_ALERT}" if alert else "")
            label.setVisible(bool(text))

    def setOpen(self, isOpen: bool) -> None:
        self.frameUi.frame.setProperty("collapsed", not isOpen)

    def _follow(self, job: Job, done: Callable[[Job], None]) -> None:
        self.job, self._done = job, done
        self._showBusy(True)
        self._timer.start()

    def _poll(self) -> None:
        job, done = self.job, self._done
        if not (job and done):
            return
        # A step may run the event loop, and must not be entered twice.
        self._timer.stop()
        if job.poll():
            bar = self.frameUi.progressBar
            bar.setMaximum(max(job.total, 1))
            bar.setValue(job.done)
            bar.setFormat(f"{job.stage}  %p%" if job.total > 1 else job.stage)
            self._timer.start()
            return
        self.job = None
        self._showBusy(False)
        # The model that a job brings must be in the panel before anything is said about it.
        self.panel.refresh()
        with self._reporting():
            done(job)

    def _showBusy(self, busy: bool) -> None:
        self.body.setEnabled(not busy)
        self.frameUi.progressBar.reset()
        self.frameUi.progressRow.setVisible(busy)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            self.showMessage(_("Cancelled."))
        except InputError as error:
            lines = [str(problem) for problem in error.problems[:_MOST_PROBLEMS]]
            if more := len(error.problems) - len(lines):
                lines.append(_("And {count} more.").format(count=more))
            self.showMessage("\n".join(lines), alert=True)
        except OSError as error:
            self.showMessage(
                f"{error}. "
                + _(
                    "Check that the path exists, and that its disk has room and can be written to."
                ),
                alert=True,
            )
        except Exception as error:
            self.showMessage(_("Unexpected error: {error}").format(error=repr(error)), alert=True)
            raise
        finally:
            self.panel.refresh()

"""What the Build and Check tabs share: the listed subjects, and the controls that mend one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError

from .. import desktop
from ..inputs import Entry, Input, Inputs
from ..job import Job
from ..scene import settings
from ..scene.results import Results
from ..scene.segmentchoice import UnclearSegments
from .controls import Button, Need
from .page import Page

SIDES = {None: _("Automatic"), "L": _("Left"), "R": _("Right")}
NOT_EDITABLE = _("Only labels can be edited, and not a mesh or an outline.")
SIDE_TIP = _("The subject's side of the body. Automatic leaves it to its shape.")


class SubjectsPage(Page):
    """A page that shows the list.

    Attributes:
        entries: the listed subjects by their keys.
        inModel: those that the model was made from, by the names that they have there.
    """

    listed = Inputs()
    _signature: Any = None

    def relist(self, typing: bool = False) -> None:
        """Read the list again only if it has changed, since that may open a large folder.

        So labels do not choose other files while the user is still `typing` them.
        """
        listed, results = self.logic.listedInputs(), Results.current()
        if typing:
            listed = replace(listed, labels=self.listed.labels)
        nodes = (each.node if isinstance(each, Input) else each for each in listed.sources)
        names = [each.GetName() for each in nodes if hasattr(each, "GetID")]
        stored = settings.parameterNode().GetParameter("inputs.sources")
        changes = listed.labels, listed.sides, listed.corrections
        signature = stored, names, changes, results and results.key
        self.listed, self.excluded = listed, set(listed.exclude)
        if signature != self._signature:
            self._signature, self.entries, self.inModel = signature, {}, {}
            try:
                self.entries = {each.key: each for each in _listed(listed)}
                self.inModel = self.logic.modelEntries(self.entries.values())
            except InputError as error:
                self.runner.say(str(error), alert=True)

    @property
    def included(self) -> list[Entry]:
        return [each for key, each in self.entries.items() if key not in self.excluded]

    def buildButton(self, text: str) -> Button:
        tip = _(
            "Find corresponding points across the ticked subjects, and show their mean and modes."
        )
        enough: Need = (lambda: len(self.included) >= 2, _("List at least two subjects first."))
        return self.job(
            "build", text, tip, partial(self.runListed, self.logic.startRebuild)
        ).needing(enough)

    def runListed(
        self, start: Callable[[], Job], done: Callable[[Job, Sequence[Entry]], None] | None = None
    ) -> None:
        """Run a job on the list, and put its problems beside their subjects.

        If it is unclear which segments are meant, ask.
        """
        self.relist()
        entries = self.included

        def finish(job: Job) -> None:
            if done:
                done(job, entries)
            noteProblems(entries, job.problems)
            job.result()

        settings.put("inputs.status", {})
        try:
            self.runner.run(start, finish)
        except InputError as error:
            noteProblems(entries, error.problems)
            if not (isinstance(error, UnclearSegments) and error.common):
                raise
            question = _(
                "The subjects do not all show the same segments. Model only those that most of "
                "them show: {names}?"
            )
            if not desktop.confirm(question.format(names=", ".join(error.common))):
                raise
            settings.put("build.labels", error.common)
            self.runListed(start, done)


def _listed(inputs: Inputs) -> list[Entry]:
    """A misspelt label may name no file, and must not empty the list."""
    try:
        return inputs.listed()
    except InputError:
        return replace(inputs, labels=()).listed()


def noteProblems(
    entries: Sequence[Entry], problems: Iterable[Sequence[Any]], alert: bool = True
) -> None:
    """Add each problem to the status of the subject, or the subject's file, that it names."""
    keys = {str(name): each.key for each in entries for name in (each.name, *each.subject.files)}
    status = settings.get("inputs.status", {})
    for subject, *sentences in problems:
        if (key := keys.get(subject)) is not None:
            earlier, wasAlert = status.get(key, ("", False))
            status[key] = " ".join(filter(None, [earlier, *sentences])), alert or wasAlert
    settings.put("inputs.status", status)

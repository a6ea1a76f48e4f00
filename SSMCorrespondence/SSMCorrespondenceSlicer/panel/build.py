"""The Build button, and the options under Advanced."""

from functools import partial
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import Problem

from ..job import Job
from ..scene import sources, subjects
from ..scene.results import Results
from .inputs import InputsSection
from .options import OptionsForm
from .section import Section


class BuildSection(Section):
    design = "Build"
    needsModel = False
    startsOpen = True

    def setup(self) -> None:
        self._inputs = self.panel.section(InputsSection)
        self.options = OptionsForm(self.ui.advancedFrame.layout(), without=self._inputs.structure())
        self.on(self.ui.buildButton.clicked, self._build)

    def refresh(self, results: Results | None) -> None:
        ready = self._inputs.subjects.ticked >= 2
        self.allow(self.ui.buildButton, (ready, _("Add at least two subjects first.")))

    def chosen(self) -> dict[str, Any]:
        """The value of every build option, read from the controls."""
        return self.options.values() | self._inputs.structure()

    def _build(self) -> None:
        with self._inputs.subjects.showingProblems():
            start = partial(self.logic.startBuild, self._inputs.inputs(), **self.chosen())
            self.run(start, self._built)

    def _built(self, job: Job) -> None:
        with self._inputs.subjects.showingProblems():
            model = job.result()
        skipped = [Problem(**each) for each in model.record.get("skipped", ())]
        verdicts = subjects.verdicts(model)
        flagged = [
            Problem(each.name, " ".join(each.reasons), "") for each in verdicts if each.flagged
        ]
        self._inputs.subjects.report([*skipped, *flagged], _("Good"))
        notes = [_("Built."), model.record.get("reason", "")]
        if skipped:
            notes.append(
                _("Subjects left out: {count}. The list under Inputs says why.").format(
                    count=len(skipped)
                )
            )
        if flagged:
            notes.append(
                _("Subjects that need a look: {count}. They are listed under Check.").format(
                    count=len(flagged)
                )
            )
        if not sources.inputsAreHidden(self.logic.results):
            notes.append(_("If the inputs cover the model, tick Hide inputs."))
        self.showMessage(" ".join(notes).strip())
        # Closing Inputs brings the sliders into view.
        self._inputs.setOpen(bool(skipped))

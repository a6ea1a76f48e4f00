"""Fits new subjects to the model, or completes partial shapes."""

from collections.abc import Callable
from functools import partial

from slicer.i18n import tr as _

from ..job import Job
from ..scene.candidates import candidates
from ..scene.results import Results
from .analysis import AnalysisSection
from .choices import Picker
from .inputs import KINDS, InputsSection, labelsIn

_LISTED = "listed"


class NewSubjectsSection(AnalysisSection):
    design = "NewSubjects"
    commands = ("fit", "complete")

    def setup(self) -> None:
        super().setup()
        tip = _(
            "The new subjects: a node, a file, a table or a folder. To use several nodes, add "
            "them under Inputs and choose them here."
        )
        self.subjects = Picker(self, self.ui.subjectsSlot, tip, _("All files (*)"), folders=True)
        self.on(self.ui.fitButton.clicked, lambda: self._start(self.logic.startFit))
        self.on(self.ui.completeButton.clicked, lambda: self._start(self.logic.startComplete))

    def sceneChanged(self) -> None:
        super().sceneChanged()
        first = {None: _("Choose…"), _LISTED: _("Those ticked under Inputs")}
        self.subjects.offerNodes(first, [node for kind in KINDS for node in candidates(kind)])

    def refresh(self, results: Results | None) -> None:
        super().refresh(results)
        for button in (self.ui.fitButton, self.ui.completeButton):
            self.allow(button, (self.subjects.value, _("Choose the subjects first.")))

    def _start(self, start: Callable[..., Job]) -> None:
        inputs = self.subjects.value
        if inputs == _LISTED:
            inputs = self.panel.section(InputsSection).inputs(withLandmarksAndScans=False)
        labels, skip = labelsIn(self.ui.labelsEdit.text), self.ui.skipBox.checked
        self.analyse(partial(start, inputs, labels=labels, skip_bad=skip))

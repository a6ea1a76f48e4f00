"""Fits new subjects to the model or completes them, and carries marks between subjects."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from ..job import Job
from ..scene.candidates import candidates
from ..scene.finding import Finding
from ..scene.results import Results
from .analysis import AnalysisSection
from .choices import Choice, Picker
from .inputs import KINDS, InputsSection, labelsIn

_LISTED = "listed"


class NewcomersSection(AnalysisSection):
    design = "Newcomers"
    commands = ("fit", "complete")

    def setup(self) -> None:
        super().setup()
        tip = _("A node, file, table or folder. For several nodes, list them under Inputs.")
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
            inputs = self.panel.section(InputsSection).inputs(companions=False)
        labels, skip = labelsIn(self.ui.labelsEdit.text), self.ui.skipBox.checked
        self.analyse(partial(start, inputs, labels=labels, skip_bad=skip))


class CarrySection(AnalysisSection):
    design = "Carry"
    commands = ("carry",)

    def setup(self) -> None:
        super().setup()
        tip = _("A point list, or regions: a segmentation, a label map or a model with scalars.")
        self.marks = Picker(self, self.ui.marksSlot, tip, _("All files (*)"))
        self.source = Choice(self.ui.sourceBox)
        self.on(self.ui.carryButton.clicked, self._carry)

    def modelChanged(self, results: Results | None) -> None:
        names = {name: name for name in results.model.names} if results else {}
        self.source.offer({None: _("Automatic"), "mean": _("The mean"), **names})

    def sceneChanged(self) -> None:
        super().sceneChanged()
        self.ui.fittedBox.setVisible(bool(Finding.ofNewSubjects()))
        kinds = ["vtkMRMLMarkupsFiducialNode", *list(KINDS)[:3]]
        self.marks.offerNodes({None: _("Choose…")}, [n for k in kinds for n in candidates(k)])

    def refresh(self, results: Results | None) -> None:
        super().refresh(results)
        self.allow(self.ui.carryButton, (self.marks.value, _("Choose the marks first.")))

    def _carry(self) -> None:
        reach: dict[str, Any] = {} if self.ui.fittedBox.checked else {"to": []}
        self.analyse(partial(self.logic.startCarry, self.marks.value, self.source.value, **reach))

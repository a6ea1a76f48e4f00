"""Carries landmarks or regions from one shape to all subjects."""

from functools import partial
from typing import Any

from slicer.i18n import tr as _

from ..scene.candidates import candidates
from ..scene.finding import Finding
from ..scene.results import Results
from .analysis import AnalysisSection
from .choices import Choice, Picker
from .inputs import KINDS


class CarrySection(AnalysisSection):
    design = "Carry"
    commands = ("carry",)

    def setup(self) -> None:
        super().setup()
        tip = _(
            "What to carry: landmarks in a point list, or regions in a segmentation, a label map "
            "or a model with point scalars."
        )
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

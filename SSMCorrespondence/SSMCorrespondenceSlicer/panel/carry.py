"""Carries landmarks or regions from marked shapes to all subjects."""

from functools import partial
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import SubjectNames

from ..hints import Node
from ..scene.candidates import candidates
from ..scene.finding import Finding
from ..scene.results import Results
from .analysis import AnalysisSection
from .choices import Choice, Picker
from .inputs import KINDS

_NAMED = "named after subjects"


class CarrySection(AnalysisSection):
    design = "Carry"
    commands = ("carry", "measure")
    _names: tuple[str, ...] = ()

    def setup(self) -> None:
        super().setup()
        tip = _(
            "What to carry: landmarks in a point list, or regions in a segmentation, a label map "
            "or a model with point scalars. For landmarks on several subjects, choose a folder of "
            "files, or all the point lists, that are named after them."
        )
        self.marks = Picker(self, self.ui.marksSlot, tip, _("All files (*)"), folders=True)
        self.source = Choice(self.ui.sourceBox)
        self.on(self.ui.carryButton.clicked, self._carry)
        self.on(self.ui.suggestButton.clicked, self._suggest)

    def modelChanged(self, results: Results | None) -> None:
        self._names = results.model.names if results else ()
        names = {name: name for name in self._names}
        self.source.offer({None: _("Automatic"), "mean": _("The mean"), **names})

    def sceneChanged(self) -> None:
        super().sceneChanged()
        self.ui.fittedBox.setVisible(bool(Finding.ofNewSubjects()))
        kinds = ["vtkMRMLMarkupsFiducialNode", *list(KINDS)[:3]]
        first: dict[Any, str] = {None: _("Choose…")}
        if len(self._markedSubjects()) > 1:
            first[_NAMED] = _("Point lists named after subjects")
        self.marks.offerNodes(first, [n for k in kinds for n in candidates(k)])

    def refresh(self, results: Results | None) -> None:
        super().refresh(results)
        self.allow(self.ui.carryButton, (self.marks.value, _("Choose the marks first.")))

    def _carry(self) -> None:
        reach: dict[str, Any] = {} if self.ui.fittedBox.checked else {"to": []}
        marks = self._markedSubjects() if self.marks.value == _NAMED else self.marks.value
        self.analyse(partial(self.logic.startCarry, marks, self.source.value, **reach))

    def _markedSubjects(self) -> list[Node]:
        subjects = SubjectNames(self._names)
        lists = candidates("vtkMRMLMarkupsFiducialNode")
        return [node for node in lists if subjects.match(node.GetName())[1]]

    def _suggest(self) -> None:
        names = ", ".join(self.logic.suggestSubjects())
        self.showMessage(
            _("These subjects represent the cohort best: {names}.").format(names=names)
        )

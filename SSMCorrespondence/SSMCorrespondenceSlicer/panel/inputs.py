"""Chooses the subjects and the structure, and checks them."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib.errors import InputError

from .. import desktop
from ..inputs import Inputs
from ..job import Job
from ..scene.candidates import candidates, segmentNames
from ..scene.results import Node, Results
from .section import Section
from .subjectlist import SubjectList


class InputsSection(Section):
    design = "Inputs"
    needsModel = False
    startsOpen = True

    def setup(self) -> None:
        ui = self.ui
        self.subjects = SubjectList(ui.subjectList)
        self._sources: list[Any] = []
        self._isSample = False
        self._kinds = {
            "vtkMRMLSegmentationNode": _("Segmentations"),
            "vtkMRMLLabelMapVolumeNode": _("Label maps"),
            "vtkMRMLModelNode": _("Models"),
            "vtkMRMLMarkupsCurveNode": _("Curves"),
        }
        ui.kindBox.addItems(list(self._kinds.values()))
        self.on(ui.folderButton.clicked, self._addFolder)
        self.on(ui.fileButton.clicked, self._addFile)
        self.on(ui.sceneButton.clicked, lambda: self.add(candidates(self._kind())))
        self.on(ui.kindBox.activated, self.sceneChanged)
        self.on(ui.sampleButton.clicked, self._useSample)
        self.on(ui.clearButton.clicked, lambda: self._use([]))
        self.on(ui.segmentBox.activated, self._addSegment)
        self.on(ui.subjectList.itemDoubleClicked, self.subjects.turnSide)
        self.on(ui.landmarksButton.clicked, self._chooseLandmarks)
        self.on(ui.checkButton.clicked, self._check)
        ui.subjectList.itemChanged.connect(self.panel.refreshSoon)
        ui.pointListsBox.clicked.connect(self.panel.refreshSoon)
        self._use([])

    def inputs(self) -> Inputs:
        fromScene, folder = self.ui.pointListsBox.checked, self.ui.landmarksEdit.text.strip()
        landmarks = candidates("vtkMRMLMarkupsFiducialNode") if fromScene else folder or None
        if fromScene and not landmarks:
            remedy = _("Add one for each subject, or untick the box under Landmarks.")
            raise InputError(_("Landmarks"), _("The scene has no point lists."), remedy)
        return Inputs(self._sources, self.subjects.excluded, self.subjects.sides, landmarks)

    def structure(self) -> dict[str, Any]:
        """The options that say what to model."""
        cells = next(csv.reader([self.ui.labelsEdit.text], skipinitialspace=True))
        labels = [cell.strip() for cell in cells if cell.strip()]
        return {"labels": labels, "separate": self.ui.separateBox.checked}

    def add(self, sources: Sequence[Any]) -> None:
        """Real subjects take the place of the sample's, and never join them."""
        kept = [] if self._isSample else self._sources
        self._use([*kept, *(each for each in sources if each not in kept)])

    def sceneChanged(self) -> None:
        if gone := [node for node in self._nodes() if not node.GetScene()]:
            left = [each for each in self._sources if each not in gone]
            try:
                self._use(left)
            except InputError:
                self._use([])
        counts = [len(candidates(kind)) for kind in self._kinds]
        for row, (title, count) in enumerate(zip(self._kinds.values(), counts, strict=True)):
            self.ui.kindBox.setItemText(row, f"{title} ({count})")
        self.ui.sceneButton.setEnabled(counts[self.ui.kindBox.currentIndex] > 0)

    def refresh(self, results: Results | None) -> None:
        ui = self.ui
        ui.checkButton.setEnabled(self.subjects.ticked > 0)
        ui.clearButton.setEnabled(len(self.subjects) > 0)
        ui.landmarksEdit.setEnabled(not ui.pointListsBox.checked)
        text = _("{ticked} of {count} subjects") if len(self.subjects) else _("No subjects yet")
        ui.countLabel.setText(text.format(ticked=self.subjects.ticked, count=len(self.subjects)))

    def _use(self, sources: list[Any]) -> None:
        self.subjects.show(Inputs(sources).listed())
        self._sources, self._isSample = sources, False
        names = segmentNames(self._nodes())
        self.ui.segmentBox.clear()
        self.ui.segmentBox.addItems([_("Segment…"), *names])
        self.ui.segmentBox.setVisible(bool(names))

    def _nodes(self) -> list[Node]:
        return [each for each in self._sources if hasattr(each, "GetID")]

    def _kind(self) -> str:
        return list(self._kinds)[self.ui.kindBox.currentIndex]

    def _addFolder(self) -> None:
        if folder := desktop.chooseFolder(_("Folder of subjects")):
            self.add([folder])

    def _addFile(self) -> None:
        if file := desktop.chooseFile(
            _("Add table"), _("Tables (*.csv *.tsv *.tps);;All files (*)")
        ):
            self.add([file])

    def _useSample(self) -> None:
        self._use([self.logic.sampleCohort()])
        self._isSample = True
        self.ui.labelsEdit.clear()

    def _addSegment(self) -> None:
        box, line = self.ui.segmentBox, io.StringIO()
        if box.currentIndex:
            labels = dict.fromkeys([*self.structure()["labels"], box.currentText])
            csv.writer(line, lineterminator="").writerow(labels)
            self.ui.labelsEdit.setText(line.getvalue())
            box.setCurrentIndex(0)

    def _chooseLandmarks(self) -> None:
        if folder := desktop.chooseFolder(_("Folder of landmarks")):
            self.ui.landmarksEdit.setText(folder)
            self.ui.pointListsBox.setChecked(False)

    def _check(self) -> None:
        self.run(self.logic.startCheck(self.inputs(), **self.structure()), self._checked)

    def _checked(self, job: Job) -> None:
        try:
            with self.subjects.showingProblems(_("Ready")):
                job.result()
            self.subjects.report((), _("Ready"))
        finally:
            self.tell("\n".join(self.subjects.annotate(job.messages)))

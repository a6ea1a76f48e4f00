"""Chooses the subjects and the structure, and checks them."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError

from .. import desktop
from ..hints import Node
from ..inputs import Inputs
from ..job import Job
from ..scene.candidates import candidates, scans, segmentNames
from ..scene.results import Results
from .section import Section, Widget
from .subjectlist import SubjectList

KINDS = {
    "vtkMRMLSegmentationNode": _("Segmentations"),
    "vtkMRMLLabelMapVolumeNode": _("Label maps"),
    "vtkMRMLModelNode": _("Models"),
    "vtkMRMLMarkupsCurveNode": _("Curves"),
}


def labelsIn(text: str) -> list[str]:
    cells = next(csv.reader([text], skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]


class InputsSection(Section):
    design = "Inputs"
    needsModel = False
    startsOpen = True

    def setup(self) -> None:
        ui = self.ui
        self.subjects = SubjectList(ui.subjectList)
        self._sources: list[Any] = []
        self._isSample = False
        ui.kindBox.addItems(list(KINDS.values()))
        self.on(ui.folderButton.clicked, self._addFolder)
        self.on(ui.fileButton.clicked, self._addFile)
        self.on(ui.sceneButton.clicked, lambda: self.add(candidates(self._kind())))
        self.on(ui.kindBox.activated, self.sceneChanged)
        self.on(ui.sampleButton.clicked, self._useSample)
        self.on(ui.clearButton.clicked, lambda: self._use([]))
        self.on(ui.segmentBox.activated, self._addSegment)
        self.on(ui.subjectList.itemDoubleClicked, self.subjects.cycleSide)
        self.on(ui.landmarksButton.clicked, lambda: _choose(ui.landmarksEdit, ui.pointListsBox))
        self.on(ui.scansButton.clicked, lambda: _choose(ui.scansEdit, ui.volumesBox))
        ui.volumesBox.clicked.connect(self.panel.refreshSoon)
        self.on(ui.checkButton.clicked, self._check)
        ui.subjectList.itemChanged.connect(self.panel.refreshSoon)
        ui.pointListsBox.clicked.connect(self.panel.refreshSoon)
        self._use([])

    def inputs(self, withLandmarksAndScans: bool = True) -> Inputs:
        """The subjects in the list, with the user's ticks and sides."""
        ui, inputs = self.ui, Inputs(self._sources, self.subjects.excluded, self.subjects.sides)
        if not withLandmarksAndScans:
            return inputs
        pointLists = candidates("vtkMRMLMarkupsFiducialNode")
        return replace(
            inputs,
            landmarks=_folderOrNodes(
                _("Landmarks"), ui.landmarksEdit, ui.pointListsBox, pointLists
            ),
            images=_folderOrNodes(_("Scans"), ui.scansEdit, ui.volumesBox, scans()),
        )

    def listedFiles(self) -> Inputs:
        """The listed subjects and their folder of scans. Unlike `inputs`, this never raises."""
        return Inputs(self._sources, images=self.ui.scansEdit.text.strip() or None)

    def structure(self) -> dict[str, Any]:
        """The options that say what to model."""
        labels = labelsIn(self.ui.labelsEdit.text)
        return {"labels": labels, "separate": self.ui.separateBox.checked}

    def add(self, sources: Sequence[Any]) -> None:
        """Add to the list. If it holds the sample cohort, that is removed first."""
        kept = [] if self._isSample else self._sources
        self._use([*kept, *(each for each in sources if each not in kept)])

    def sceneChanged(self) -> None:
        if gone := [node for node in self._nodes() if not node.GetScene()]:
            left = [each for each in self._sources if each not in gone]
            try:
                self._use(left)
            except InputError:
                self._use([])
        counts = [len(candidates(kind)) for kind in KINDS]
        for row, (title, count) in enumerate(zip(KINDS.values(), counts, strict=True)):
            self.ui.kindBox.setItemText(row, f"{title} ({count})")
        some = counts[self.ui.kindBox.currentIndex], _("The scene has no nodes of this kind.")
        self.allow(self.ui.sceneButton, some)

    def refresh(self, results: Results | None) -> None:
        ui = self.ui
        self.allow(ui.checkButton, (self.subjects.ticked, _("Add or tick a subject first.")))
        self.allow(ui.clearButton, (len(self.subjects), _("The list is empty.")))
        ui.scansEdit.setEnabled(not ui.volumesBox.checked)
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
        return list(KINDS)[self.ui.kindBox.currentIndex]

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

    def _check(self) -> None:
        self.run(partial(self.logic.startCheck, self.inputs(), **self.structure()), self._checked)

    def _checked(self, job: Job) -> None:
        try:
            with self.subjects.showingProblems(_("Ready")):
                job.result()
            self.subjects.report((), _("Ready"))
        finally:
            self.showMessage("\n".join(self.subjects.annotate(job.messages)))


def _choose(folderEdit: Widget, sceneBox: Widget) -> None:
    if folder := desktop.chooseFolder(_("Folder of files named after the subjects")):
        folderEdit.setText(folder)
        sceneBox.setChecked(False)


def _folderOrNodes(title: str, folderEdit: Widget, sceneBox: Widget, nodes: list[Node]) -> Any:
    if sceneBox.checked and not nodes:
        remedy = _("Add one for each subject, or untick the box under {title}.")
        raise InputError(
            title, _("The scene has no nodes of this kind."), remedy.format(title=title)
        )
    return nodes if sceneBox.checked else folderEdit.text.strip() or None

"""Keeps the sections in step with the scene, whoever changes it: the panel, a script or a file."""

import qt
import slicer
from vtkmodules.vtkCommonCore import vtkCommand

from SSMCorrespondenceLib import InputError

from ..analyses import Analyses
from ..hints import Node
from ..scene.results import Results
from .build import BuildSection
from .carry import CarrySection
from .check import CheckSection
from .evaluate import EvaluateSection
from .exchange import ExchangeSection
from .explore import ExploreSection
from .files import FilesSection
from .groups import GroupsSection
from .inputs import InputsSection
from .methods import MethodsSection
from .newsubjects import NewSubjectsSection
from .section import NO_MODEL, Kind, Section, Widget
from .segment import SegmentSection

SECTIONS: tuple[type[Section], ...] = (
    InputsSection,
    BuildSection,
    ExploreSection,
    CheckSection,
    EvaluateSection,
    NewSubjectsSection,
    CarrySection,
    GroupsSection,
    SegmentSection,
    MethodsSection,
    ExchangeSection,
    FilesSection,
)


class Panel(slicer.util.VTKObservationMixin):
    def __init__(self, layout: Widget, logic: Analyses) -> None:
        super().__init__()
        # The sections' signals are ignored until all of them are set up.
        self.logic, self.refreshing = logic, True
        self._dataNode: Node | None = None
        self._sceneChanged = True
        self.sections = [kind(self) for kind in SECTIONS]
        # A burst of scene events needs only one refresh, after the last of them.
        self._soon = qt.QTimer()
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self.refresh)
        for section in self.sections:
            section.setup()
            layout.addWidget(section.widget)
        layout.addStretch(1)
        scene = slicer.mrmlScene
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            self.addObserver(scene, event, self.nodesChanged)
        self._showModel(None)
        self.refreshing = False
        self.refresh()

    def section(self, kind: type[Kind]) -> Kind:
        return next(each for each in self.sections if isinstance(each, kind))

    def refreshSoon(self, *event: object) -> None:
        self._soon.start()

    def refresh(self) -> None:
        self._soon.stop()
        if slicer.mrmlScene.IsBatchProcessing():
            return
        self.refreshing = True
        try:
            results = Results.current()
            if (results and results.dataNode) is not self._dataNode:
                self._showModel(results)
            for section in self.sections:
                if self._sceneChanged:
                    section.sceneChanged()
                section.refresh(self._results)
            self._sceneChanged = False
        finally:
            self.refreshing = False

    def cleanup(self) -> None:
        self._soon.stop()
        self.removeObservers()
        for section in self.sections:
            section.cancel()

    def nodesChanged(self, *event: object) -> None:
        self._sceneChanged = True
        self.refreshSoon()

    def _showModel(self, results: Results | None) -> None:
        if self._dataNode:
            self.removeObserver(self._dataNode, vtkCommand.ModifiedEvent, self.refreshSoon)
        self._dataNode = results and results.dataNode
        damage = ""
        if results:
            self.addObserver(self._dataNode, vtkCommand.ModifiedEvent, self.refreshSoon)
            try:
                results.model  # noqa: B018
            except InputError as error:
                results, damage = None, str(error)
        self._results = results
        for section in self.sections:
            if section.needsModel:
                section.cancel()
                section.widget.setEnabled(bool(results))
                section.widget.setToolTip("" if results else NO_MODEL)
                if section.startsOpen or not results:
                    section.setOpen(bool(results))
            section.showMessage("")
            section.modelChanged(results)
        self.section(FilesSection).showMessage(damage, alert=True)

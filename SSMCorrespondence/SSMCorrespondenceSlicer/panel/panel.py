"""Keeps the tabs in step with the scene, whoever changes it: the panel, a script or a file."""

import qt
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonCore import vtkCommand

from SSMCorrespondenceLib import ShapeModel

from .. import RESOURCES, desktop
from ..analyses import Analyses
from ..hints import Node
from ..scene import following, settings, sources, subjects
from ..scene.results import Results
from .analyse import AnalysePage
from .build import BuildPage
from .check import CheckPage
from .controls import Widget
from .explore import ExplorePage
from .header import Header
from .page import HAS_MODEL, Page
from .runner import Runner


class Panel(slicer.util.VTKObservationMixin):
    def __init__(self, layout: Widget, logic: Analyses) -> None:
        super().__init__()
        self.logic = logic
        self.widget, self.ui = desktop.loadDesignerFile(RESOURCES / "UI" / "SSMCorrespondence.ui")
        self.runner = Runner(self.ui, self.refresh, self._wordings, self._announce)
        self.header = Header(logic, self.runner)
        self.widget.layout().insertWidget(0, self.header.widget)
        self.pages = [
            e(logic, self.runner) for e in (BuildPage, ExplorePage, CheckPage, AnalysePage)
        ]
        for page in self.pages:
            self.ui.tabs.addTab(_scrolling(page), page.title)
        layout.addWidget(self.widget)
        self.runner.on(self.ui.tabs.currentChanged, lambda: None)
        self._watched: set[Node] = set()
        self._modelKey = ""
        # A burst of scene events needs only one refresh, after the last of them.
        self._soon = qt.QTimer()
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self.refresh)
        scene = slicer.mrmlScene
        for event in (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent):
            self.addObserver(scene, event, self.refreshSoon)
        self.addObserver(scene, scene.StartCloseEvent, lambda *event: logic.restoreViews())
        self.refresh()

    @property
    def page(self) -> Page:
        return self.pages[self.ui.tabs.currentIndex]

    def open(self, kind: type[Page]) -> None:
        self.ui.tabs.setCurrentIndex([isinstance(each, kind) for each in self.pages].index(True))

    def refreshSoon(self, *event: object) -> None:
        self._soon.start()

    def refresh(self) -> None:
        if slicer.mrmlScene.IsBatchProcessing():
            return
        self.runner.refreshing = True
        try:
            results = Results.current()
            self._watch({settings.parameterNode(), *([results.dataNode] if results else [])})
            if (key := results.key if results else "") != self._modelKey:
                self._modelKey = key
                self._modelChanged(results)
            hasModel = results and not results.damage
            for number, page in enumerate(self.pages):
                usable = hasModel or not page.needsModel
                self.ui.tabs.setTabToolTip(number, "" if usable else HAS_MODEL[1])
                if not usable and page is self.page:
                    self.open(BuildPage)
                self.ui.tabs.setTabEnabled(number, bool(usable))
            self.header.refresh()
            self.page.refresh()
        finally:
            self.runner.refreshing = False
            self._soon.stop()

    def cleanup(self) -> None:
        self._soon.stop()
        self.removeObservers()
        self.runner.cancel()
        self.logic.restoreViews()

    def _watch(self, nodes: set[Node]) -> None:
        for node in self._watched - nodes:
            self.removeObserver(node, vtkCommand.ModifiedEvent, self.refreshSoon)
        for node in nodes - self._watched:
            self.addObserver(node, vtkCommand.ModifiedEvent, self.refreshSoon)
        self._watched = nodes

    def _modelChanged(self, results: Results | None) -> None:
        self.runner.say(results.damage if results else "", alert=True)
        if not results or results.damage:
            return
        # A saved scene holds the shape's own mesh, but not what follows it.
        if node := results.find("shape"):
            following.follow(results, node)
        self.ui.tabs.setTabEnabled(1, True)
        self.open(ExplorePage)

    def _announce(self, model: ShapeModel) -> None:
        notes = [_("The model is ready."), model.record.get("region", "")]
        if flagged := sum(each.flagged for each in subjects.verdicts(model)):
            notes.append(_("Subjects that need a look: {count}.").format(count=flagged))
            self.open(CheckPage)
        if skipped := len(model.record.get("skipped", ())):
            text = _("Subjects left out: {count}. The list under Build says why.")
            notes.append(text.format(count=skipped))
        if "trimmed_ends" in model.record and "region" not in model.record:
            notes.append(
                _("The scans stop at different levels, so it ends where the shortest does.")
            )
        if not sources.inputsAreHidden(self.logic.results):
            notes.append(_("If the inputs cover the model, tick Hide inputs."))
        self.runner.say(" ".join(filter(None, notes)))

    def _wordings(self) -> dict[str, str]:
        """Verdicts speak of the build's options, and an analysis of its own controls."""
        build, *_others, analyse = self.pages
        own = analyse.wordings() if self.page is analyse else {}
        return build.wordings() | own


def _scrolling(page: Page) -> Widget:
    """So that an open group of options never makes the panel taller than the screen."""
    area = qt.QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(qt.QFrame.NoFrame)
    page.column.setContentsMargins(6, 6, 6, 6)
    area.setWidget(page.widget)
    return area

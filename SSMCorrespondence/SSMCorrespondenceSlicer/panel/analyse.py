"""The Analyse tab: one analysis at a time, above what it found."""

from collections.abc import Mapping
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError

from .. import desktop, packages, reports
from ..commands import COMMANDS
from ..job import Job
from ..scene.finding import Finding
from .analyses.analysis import Analysis
from .analyses.exchange import ExchangePage
from .analyses.groups import GroupsPage, MapsPage
from .analyses.marked import CarryPage, MeasurePage, RegionPage
from .analyses.methods import MethodsPage
from .analyses.newsubjects import NewSubjectsPage, SegmentPage
from .controls import Button, Choice, Lines
from .page import HAS_MODEL, Page

ANALYSES: tuple[type[Analysis], ...] = (
    GroupsPage,
    MapsPage,
    MeasurePage,
    CarryPage,
    RegionPage,
    NewSubjectsPage,
    SegmentPage,
    MethodsPage,
    ExchangePage,
)


class AnalysePage(Page):
    key, title, needsModel = "analyse", _("Analyse"), False

    def setup(self) -> None:
        logic = self.logic
        self.pages = {kind.key: kind(logic, self.runner) for kind in ANALYSES}
        tip = _(
            "What to ask of the model. Without one, you can validate a cohort or import points."
        )
        self.row(_("Analysis"), Choice("analysis", tip, self._analyses))
        for each in self.pages.values():
            self.column.addWidget(each.widget)
        self.group(None)
        which = Choice("result", _("Which of these results to look at."), self._results)
        which.bound(self._latest, self._choose).shownIf(lambda: len(self._results()) > 1)
        self.row(_("Result"), which)
        view = Choice("view", _("The map, shape, table or plot to show."), self._views).bound(
            lambda: self._shown.state.get("shown"),
            lambda number: logic.showFinding(self._shown.command, number),
        )
        tip = _("Open this result's report in the browser.")
        report = self.job("report", _("Report"), tip, self._report)
        tip = _("Write this result's tables, meshes and report to a folder.")
        save = Button("save", _("Save…"), tip, self._save)
        summary = Lines("summary", _("What the analysis found."), 3, self._summary)
        hide = self.hidingInputs(lambda: self.finding)
        self.row(_("View"), view.shownIf(lambda: self.finding))
        self.row("", *(each.shownIf(lambda: self.finding) for each in (report, save)), hide)
        self.stretching(summary.shownIf(lambda: self.finding))
        summary.widget.setMaximumHeight(10_000)
        self.column.addStretch(1)
        self._chosen: dict[tuple[str, ...], str] = {}

    @property
    def page(self) -> Analysis:
        return self.pages[self["analysis"]]

    def refresh(self) -> None:
        page = self.page
        self._found = {e.command: e for e in Finding.all() if e.command in page.commands}
        self.finding = self._found.get(self._latest())
        for each in self.pages.values():
            each.widget.setVisible(each is page)
        page.refresh()
        super().refresh()

    def wordings(self) -> dict[str, str]:
        return self.page.wordings()

    @property
    def _shown(self) -> Any:
        return self.finding

    def _analyses(self) -> Mapping[str, str]:
        hasModel = HAS_MODEL[0]()
        return {key: e.title for key, e in self.pages.items() if hasModel or not e.needsModel}

    def _results(self) -> Mapping[str, str]:
        return {command: COMMANDS[command].title for command in self._found}

    def _latest(self) -> str:
        """The result that the user chose among the present ones, or else the newest."""
        present = tuple(each.key for each in self._found.values())
        return self._chosen.get(present) or next(reversed(self._found), "")

    def _choose(self, command: str) -> None:
        self._chosen = {tuple(each.key for each in self._found.values()): command}
        self.logic.showFinding(command)

    def _views(self) -> Mapping[int, str]:
        return dict(enumerate(self._shown.views))

    def _summary(self) -> str:
        try:
            return self.runner.worded("\n".join(self._shown.summary))
        except InputError as error:
            return str(error)

    def _report(self) -> None:
        def show(finding: Finding) -> None:
            if finding.report:
                self.runner.saved(reports.openReport(finding.report, finding.spec.title))

        def done(job: Job) -> None:
            show(job.result())

        if self._shown.report:
            show(self._shown)
        elif not desktop.install(packages.FOR_REPORTS):
            self.runner.say(packages.NO_REPORT)
        elif start := self.page.starts.get(self._shown.key):
            self.runner.run(start, done)
        else:
            self.runner.say(_("This result was made without a report. Run it again to get one."))

    def _save(self) -> None:
        if folder := self.runner.chooseResultFolder():
            self._shown.save(folder, overwrite=True)
            self.runner.saved(folder)

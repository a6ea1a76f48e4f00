"""A section that runs analyses, and shows what they found beneath its controls."""

from collections.abc import Callable
from typing import ClassVar

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError

from .. import desktop, packages
from ..commands import COMMANDS
from ..job import Job
from ..scene import sources
from ..scene.finding import Finding
from ..scene.results import Results
from .choices import Choice
from .flags import withControlNames
from .section import Section, loadDesignerFile


class AnalysisSection(Section):
    """A subclass that overrides one of these methods must also call it.

    Attributes:
        commands: the names of the commands whose findings it shows.
        findingUi: the widgets of Finding.ui.
    """

    commands: ClassVar[tuple[str, ...]]

    def setup(self) -> None:
        self._box, self.findingUi = loadDesignerFile("Finding")
        self.body.layout().addWidget(self._box)
        ui = self.findingUi
        self.findings: dict[str, Finding] = {}
        self._which, self._view = Choice(ui.findingBox), Choice(ui.viewBox)
        self._starts: dict[str, Callable[[], Job]] = {}
        self._described: str | None = ""
        self.on(ui.findingBox.activated, lambda: self.logic.showFinding(self._which.value))
        self.on(ui.viewBox.activated, self._showView)
        self.on(ui.reportButton.clicked, self._openReport)
        self.on(ui.saveButton.clicked, self._save)
        self.on(ui.hideBox.clicked, lambda: self.logic.hideInputs(ui.hideBox.checked))

    @property
    def finding(self) -> Finding | None:
        """The finding whose summary and views are on display."""
        return self.findings.get(self._which.value)

    def analyse(self, start: Callable[[], Job], thenReport: bool = False) -> None:
        def done(job: Job) -> None:
            finding = job.result()
            self._starts[finding.key] = start
            if thenReport and finding.report:
                desktop.openInBrowser(finding.report)

        self.run(start, done)

    def sceneChanged(self) -> None:
        known = {each.key for each in self.findings.values()}
        own = [each for each in Finding.all() if each.command in self.commands]
        self.findings = {each.command: each for each in own}
        present = [name for name in self.commands if name in self.findings]
        self._which.offer({name: COMMANDS[name].title for name in present})
        if own and own[-1].key not in known:
            self._which.choose(own[-1].command)
        self._which.box.setVisible(len(self.findings) > 1)

    def refresh(self, results: Results | None) -> None:
        finding, ui = self.finding, self.findingUi
        if (key := finding.key if finding else None) != self._described:
            self._described = key
            self._box.setVisible(bool(finding))
            if finding:
                self._describe(finding)
        if finding:
            self._view.choose(finding.state.get("shown"))
            ui.hideBox.setVisible(bool(results and sources.coveringInputs(finding)))
            ui.hideBox.setChecked(sources.inputsAreHidden(finding))

    def _describe(self, finding: Finding) -> None:
        try:
            lines = finding.summary
        except InputError as error:
            lines = [str(error)]
        self.findingUi.summaryLabel.setText(withControlNames("\n".join(lines)))
        self._view.offer(dict(enumerate(finding.views)))

    def _showView(self) -> None:
        self.logic.showFinding(self._which.value, self._view.value)

    def _openReport(self) -> None:
        finding = self.findings[self._which.value]
        if finding.report:
            desktop.openInBrowser(finding.report)
        elif not desktop.install(packages.FOR_REPORTS):
            self.showMessage(packages.NO_REPORT)
        elif start := self._starts.get(finding.key):
            self.analyse(start, thenReport=True)
        else:
            self.showMessage(_("This result was made without a report. Run it again to get one."))

    def _save(self) -> None:
        if folder := self.chooseResultFolder():
            self.findings[self._which.value].save(folder, overwrite=True)
            self.showMessage(_("Saved {path}").format(path=folder))

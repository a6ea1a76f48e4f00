"""The row above the tabs: opens and saves the model, and opens its report and the manual."""

from slicer.i18n import tr as _

from .. import desktop, packages, reports
from ..job import Job
from .controls import Button, Menu
from .manual import Manual
from .page import HAS_MODEL, Page

_MODELS = _("Shape models (*.ssm)")


class Header(Page):
    key = "header"

    def setup(self) -> None:
        saves = {_("Model…"): self._saveModel, _("All results…"): self._saveResults}
        self.row(
            "",
            Button(
                "open",
                _("Open model…"),
                _("Open a saved .ssm file. It replaces the model in the scene."),
                self._open,
            ),
            Menu(
                "save",
                _("Save"),
                _(
                    "Write the model as one .ssm file, or with every subject's mesh and the tables "
                    "in a folder. Saving the scene keeps the model too."
                ),
                saves,
            ).needing(HAS_MODEL),
            self.job(
                "report",
                _("Report"),
                _("Make the model's report, and open it in the browser."),
                self._report,
            ).needing(HAS_MODEL),
            Button("manual", _("Manual"), _("Open the manual and its tutorials."), self._manual),
        )

    def _open(self) -> None:
        if path := desktop.chooseFile(_("Open model"), _MODELS):
            self.logic.openModel(path, self.logic.listedInputs())

    def _saveModel(self) -> None:
        if chosen := self.runner.chooseNewFile(_("Save model"), "model.ssm", _MODELS):
            self.logic.saveModel(*chosen)
            self.runner.saved(chosen[0])

    def _saveResults(self) -> None:
        if folder := self.runner.chooseResultFolder():
            self.logic.exportResults(folder, overwrite=True)
            self.runner.saved(folder)

    def _report(self) -> None:
        def done(job: Job) -> None:
            self.runner.saved(reports.openReport(job.result(), _("Shape model")))

        if desktop.install(packages.FOR_REPORTS):
            self.runner.run(self.logic.startReport, done)
        else:
            self.runner.say(packages.NO_REPORT)

    def _manual(self) -> None:
        self.manual = Manual()

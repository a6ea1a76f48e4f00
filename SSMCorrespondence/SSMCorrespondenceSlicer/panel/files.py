"""Opens and saves the model, exports what it shows, and opens its report."""

from collections.abc import Callable
from pathlib import Path

from slicer.i18n import tr as _

from .. import desktop, packages
from ..scene.results import Results
from .inputs import InputsSection
from .section import NO_MODEL, Section


class FilesSection(Section):
    design = "Files"
    needsModel = False
    startsOpen = True

    def setup(self) -> None:
        self.on(self.ui.openButton.clicked, self._open)
        self.on(self.ui.saveButton.clicked, self._saveModel)
        self.on(self.ui.shapeButton.clicked, self._exportShape)
        self.on(self.ui.resultsButton.clicked, self._exportResults)
        self.on(self.ui.reportButton.clicked, self._openReport)

    def modelChanged(self, results: Results | None) -> None:
        ui = self.ui
        for button in (ui.saveButton, ui.shapeButton, ui.resultsButton, ui.reportButton):
            self.allow(button, (results, NO_MODEL))

    def _open(self) -> None:
        if path := desktop.chooseFile(_("Open model"), _("Shape models (*.ssm)")):
            self.logic.openModel(path, self.panel.section(InputsSection).listedFiles())

    def _saveModel(self) -> None:
        self._save(self.logic.saveModel, _("Save model"), "model.ssm", _("Shape models (*.ssm)"))

    def _exportShape(self) -> None:
        kinds = _("Meshes (*.vtk *.vtp *.ply *.stl)")
        self._save(self.logic.exportShape, _("Export shape"), "shape.vtk", kinds)

    def _save(self, write: Callable[..., None], title: str, name: str, kinds: str) -> None:
        if chosen := desktop.chooseNewFile(title, name, kinds):
            path = Path(chosen if Path(chosen).suffix else chosen + Path(name).suffix)
            # The dialog has asked about the name as it was typed, and about no other.
            write(path, overwrite=path == Path(chosen))
            self.showMessage(_("Saved {path}").format(path=path))

    def _exportResults(self) -> None:
        if folder := self.chooseResultFolder():
            self.logic.exportResults(folder, overwrite=True)
            self.showMessage(_("Saved {path}").format(path=folder))

    def _openReport(self) -> None:
        if desktop.install(packages.FOR_REPORTS):
            self.run(self.logic.startReport, lambda job: desktop.openInBrowser(job.result()))
        else:
            self.showMessage(packages.NO_REPORT)

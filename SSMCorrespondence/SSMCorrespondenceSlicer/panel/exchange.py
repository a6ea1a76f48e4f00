"""Exports the model for other tools, and imports their corresponding points as a model."""

from functools import partial

from slicer.i18n import tr as _

from .. import desktop
from ..job import Job
from ..scene.results import Results
from .choices import Choice
from .section import NO_MODEL, Section

_TOOLS = {
    "shapeworks": "ShapeWorks",
    "statismo": "Statismo, Scalismo",
    "slicersalt": "SlicerSALT",
    "slicermorph": "SlicerMorph",
    "tps": "TPS (geomorph, MorphoJ)",
    "anonymous": _("Sharing, without names"),
}
_OUTLINES = (None, "closed", "open")


class ExchangeSection(Section):
    design = "Exchange"
    needsModel = False

    def setup(self) -> None:
        ui, title = self.ui, _("Import points")
        self.tool = Choice(ui.formatBox)
        self.tool.offer(_TOOLS)
        kinds = _("Projects and tables (*.swproj *.tps *.csv);;All files (*)")
        self.on(ui.exportButton.clicked, self._export)
        self.on(ui.fileButton.clicked, lambda: self._import(desktop.chooseFile(title, kinds)))
        self.on(ui.folderButton.clicked, lambda: self._import(desktop.chooseFolder(title)))

    def modelChanged(self, results: Results | None) -> None:
        self.allow(self.ui.exportButton, (results, NO_MODEL))

    def _export(self) -> None:
        if folder := self.chooseResultFolder():
            start = partial(self.logic.startExport, self.tool.value, folder, overwrite=True)
            self.run(start, self._exported)

    def _exported(self, job: Job) -> None:
        job.result()
        self.showMessage("\n".join(map(str, job.messages)))

    def _import(self, path: str) -> None:
        if path:
            outline = _OUTLINES[self.ui.joinBox.currentIndex]
            start = partial(self.logic.startImport, path, outline=outline)
            self.run(start, lambda job: self.showMessage(job.result().record["reason"]))

"""Writes shapes and the model for other programs, and imports their corresponding points."""

from functools import partial

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import formats

from ... import desktop
from ..controls import Choice, Names, Number, Tick
from ..page import HAS_MODEL
from ..pickers import fileFilter
from .analysis import Analysis

_TOOLS = {
    "shapeworks": "ShapeWorks",
    "statismo": "Statismo, Scalismo",
    "slicersalt": "SlicerSALT",
    "slicermorph": "SlicerMorph",
    "tps": "TPS (geomorph, MorphoJ)",
    "anonymous": _("Sharing, without names"),
}


class ExchangePage(Analysis):
    key, title, needsModel = "exchange", _("Export and import"), False

    def setup(self) -> None:
        tip = _("The tool that will read the model. A model for sharing still holds every shape.")
        tools = Choice("format", tip, _TOOLS)
        tip = _("Write the model to a folder, in that tool's own format.")
        self.row(
            _("Model for"),
            tools,
            self.job("export", _("Export…"), tip, self._export).needing(HAS_MODEL),
        )
        tip = _("A group, or values of covariates, with commas between.")
        at = Names("at", tip, "group=patient, age=70")
        tip = _("Write the shape that is expected for these, at its true size.")
        self.row(
            _("Shape of"),
            at,
            self.job("expected", _("Export…"), tip, self._expected).needing(HAS_MODEL),
        )
        count = Number("random", _("How many random shapes to write."), 20, (1, 100_000))
        tip = _("Write random shapes of the model to a folder.")
        self.row(
            _("Random shapes"),
            count,
            self.job("sample", _("Export…"), tip, self._random).needing(HAS_MODEL),
        )
        self.row(
            "", Tick("smooth", _("Smooth these shapes"), _("Make them dense and smooth."), True)
        )
        tip = _("Whether to join the imported points into an outline. Meshes keep their triangles.")
        joins = {
            None: _("As in the files"),
            "closed": _("Closed outline"),
            "open": _("Open outline"),
        }
        title = _("Import points")
        kinds = fileFilter(_("Projects and tables"), ".swproj", *formats.OUTLINES)
        fromFile = _("Make a model of a ShapeWorks project, a TPS file or a table of files.")
        fromFolder = _("Make a model of particles, landmarks or meshes whose points correspond.")
        self.row(
            title,
            Choice("outline", tip, joins),
            self.job(
                "file", _("File…"), fromFile, lambda: self._import(desktop.chooseFile(title, kinds))
            ),
            self.job(
                "folder",
                _("Folder…"),
                fromFolder,
                lambda: self._import(desktop.chooseFolder(title)),
            ),
        )

    def _export(self) -> None:
        if folder := self.runner.chooseResultFolder():
            start = partial(self.logic.startExport, self["format"], folder, overwrite=True)
            self.runner.run(start, self.runner.echo)

    def _expected(self) -> None:
        for each in (each for each in self["at"] if "=" not in each):
            raise InputError(each, _("It has no value."), _("Write it as in group=patient."))
        at = dict(each.split("=", 1) for each in self["at"])
        name = "shape.stl" if len(self.logic.model.cells.triangles) else "shape.vtk"
        if chosen := self.runner.chooseNewFile(
            _("Export shape"), name, _("Meshes (*.stl *.ply *.obj *.vtk)")
        ):
            how = {"at": at, "smooth": self["smooth"], "overwrite": chosen[1]}
            self.runner.run(partial(self.logic.startInstance, chosen[0], **how), self.runner.echo)

    def _random(self) -> None:
        if folder := self.runner.chooseResultFolder():
            how = self.keywords("random", "smooth")
            self.runner.run(
                partial(self.logic.startInstance, folder, overwrite=True, **how), self.runner.echo
            )

    def _import(self, path: str) -> None:
        if path:
            self.runner.run(partial(self.logic.startImport, path, outline=self["outline"]))

"""The analyses of subjects that are not in the model: fitting, completing and segmenting."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from slicer.i18n import tr as _

from SSMCorrespondenceLib.viewing import has_appearance

from ... import desktop
from ...hints import Node
from ...job import Job
from ...scene import segments, views
from ...scene.candidates import candidates, scans
from ...scene.finding import Finding
from ..controls import Button, Choice, Names, Need, Text, Tick
from ..pickers import SCAN_FILES, SHAPE_FILES, Source, shapeNodes
from .analysis import Analysis

_LISTED, _CHOOSE = "listed", _("Choose…")


class NewSubjectsPage(Analysis):
    key, title, commands = "new", _("New subjects"), ("fit", "complete")

    def setup(self) -> None:
        first = {None: _CHOOSE, _LISTED: _("Those ticked under Build")}
        tip = _("The new subjects: nodes, a file, a table or a folder.")
        subjects = Source(
            "subjects", tip, first, shapeNodes, files=SHAPE_FILES, folder=True, several=True
        )
        self.row(_("Subjects"), subjects)
        chosen: Need = (lambda: self["subjects"], _("Choose the subjects first."))
        tip = _("Say how unusual each subject is for the model's cohort, and map where.")
        fit = self.job("fit", _("Fit to the model"), tip, partial(self._start, self.logic.startFit))
        tip = _("Predict the missing part of an open mesh, a cut-off label or part of an outline.")
        complete = partial(self._start, self.logic.startComplete)
        self.row(
            "",
            fit.needing(chosen),
            self.job("complete", _("Complete a part"), tip, complete).needing(chosen),
        )
        self.group(_("Options"))
        tip = _("Segment names or label values, if they differ from those of the model's subjects.")
        self.row(_("Structure"), Names("labels", tip, _("As in the model")))
        tip = _("In mm, for TIFF and PNG files that do not state their own.")
        self.row(_("Voxel size"), Text("spacing", tip, _("As in the model")))
        tip = _("Leave out subjects that cannot be used, and list them.")
        self.row("", Tick("skip_bad", _("Skip unusable subjects"), tip))

    def _start(self, start: Callable[..., Job]) -> None:
        inputs = self["subjects"]
        if inputs == _LISTED:
            inputs = replace(self.logic.inputs, landmarks=None, images=None)
        self.analyse(start, inputs, **self.keywords("labels", "spacing", "skip_bad"))


class SegmentPage(Analysis):
    key, title, commands = "segment", _("Segment a scan"), ("segment",)

    def setup(self) -> None:
        tip = _("The scans to segment: volumes of the scene, a file or a folder.")
        scan = Source(
            "scans", tip, {None: _CHOOSE}, scans, files=SCAN_FILES, folder=True, several=True
        )
        self.row(_("Scan"), scan)
        tip = _("In a large scan, place a point inside the structure, or draw an ROI around it.")
        self.row(_("Start at"), Source("start", tip, {None: _("The scan's centre")}, _starts))
        tip = _("Find the model's structure in the scan, as a new segmentation.")
        segment = self.job("run", _("Segment"), tip, self._segment).needing(
            (
                lambda: has_appearance(self.logic.model),
                _("The model was built without scans. Add them under Build, and build again."),
            ),
            (lambda: self["scans"], _("Choose a scan first.")),
        )
        tip = _("Open the segmentation on display, with its scan, in the Segment Editor.")
        edit = Button("edit", _("Correct in Segment Editor"), tip, self._edit)
        self.row(
            "",
            segment,
            edit.needing((lambda: _shown() is not None, _("Show a segmentation first."))),
        )
        self.group(_("Options"))
        sides = {"auto": _("Either"), "never": _("Same as the model"), "always": _("The opposite")}
        self.row(_("Side"), Choice("mirror", _("Which side of the body to look for."), sides))
        tip = _("The modes that keep the shape plausible during the search.")
        self.row(_("Modes"), Choice("modes", tip, {"pca": _("Principal"), "ica": _("Independent")}))
        tip = _("Let the surface move smoothly away from the shapes that the modes can make.")
        self.row("", Tick("mrf", _("Follow the image beyond the modes"), tip, True))

    def _segment(self) -> None:
        self.analyse(
            self.logic.startSegment, **self.keywords("scans", "start", "mirror", "modes", "mrf")
        )

    def _edit(self) -> None:
        if (number := _shown()) is not None:
            finding = self.logic.finding("segment")
            node, scan = finding.segmentations[number], segments.scanOf(finding, number)
            desktop.openSegmentEditor(node, scan)
            views.showInSlices(node, scan)


def _starts() -> list[Node]:
    return [*candidates("vtkMRMLMarkupsFiducialNode"), *candidates("vtkMRMLMarkupsROINode")]


def _shown() -> int | None:
    """The number of the segmentation on display."""
    finding = Finding.of("segment")
    if not finding or (number := finding.state.get("shown")) is None:
        return None
    return finding.viewDetails[number].get("segmentation")

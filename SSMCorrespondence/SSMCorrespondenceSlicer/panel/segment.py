"""Segments a scan with the model, and hands the result to the Segment Editor."""

from functools import partial

from slicer.i18n import tr as _

from SSMCorrespondenceLib.viewing import has_appearance

from .. import desktop
from ..scene import segments
from ..scene.candidates import candidates, scans
from ..scene.results import Results
from .analysis import AnalysisSection
from .choices import Picker

_SIDES = ("auto", "never", "always")
_MODES = ("pca", "ica")


class SegmentSection(AnalysisSection):
    design = "Segment"
    commands = ("segment",)

    def setup(self) -> None:
        super().setup()
        ui, tip = (
            self.ui,
            _("The scan to segment: a volume in the scene, a file, or a folder of scans."),
        )
        self.scan = Picker(self, ui.scanSlot, tip, _("All files (*)"), folders=True)
        tip = _(
            "Where the search starts. In a large scan, place a point inside the structure or draw "
            "an ROI around it, then choose that here."
        )
        self.start = Picker(self, ui.startSlot, tip)
        self.on(ui.segmentButton.clicked, self._segment)
        self.on(ui.editButton.clicked, self._edit)

    def sceneChanged(self) -> None:
        super().sceneChanged()
        self.scan.offerNodes({None: _("Choose…")}, scans())
        markups = [*candidates("vtkMRMLMarkupsFiducialNode"), *candidates("vtkMRMLMarkupsROINode")]
        self.start.offerNodes({None: _("The scan's centre")}, markups)

    def refresh(self, results: Results | None) -> None:
        super().refresh(results)
        noScans = _("The model was built without scans. Add them under Inputs, and build again.")
        self.allow(
            self.ui.segmentButton,
            (results and has_appearance(results.model), noScans),
            (self.scan.value, _("Choose a scan first.")),
        )
        self.allow(self.ui.editButton, (self._shown() is not None, _("Show a segmentation first.")))

    def _shown(self) -> int | None:
        if not self.finding or (number := self.finding.state.get("shown")) is None:
            return None
        return self.finding.viewDetails[number].get("segmentation")

    def _segment(self) -> None:
        ui = self.ui
        how = {
            "mirror": _SIDES[ui.sideBox.currentIndex],
            "modes": _MODES[ui.modesBox.currentIndex],
            "mrf": ui.mrfBox.checked,
        }
        self.analyse(partial(self.logic.startSegment, self.scan.value, self.start.value, **how))

    def _edit(self) -> None:
        if self.finding and (number := self._shown()) is not None:
            scan = segments.scanOf(self.finding, number)
            desktop.openSegmentEditor(self.finding.segmentations[number], scan)

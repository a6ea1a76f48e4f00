"""Sliders for the modes, and the ways to look at them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib.frontend import counted
from SSMCorrespondenceLib.viewing import DEPTHS, kinds_of

from ..scene import shape, smoothing, sources
from ..scene.results import Results
from .choices import Choice
from .section import Section, Widget, loadDesignerFile

_TICKS_PER_SD = 100
_USUAL_SLIDERS, _MOST_SLIDERS = 5, 50
_KINDS = {
    "pca": _("Principal modes (PCA)"),
    "ica": _("Independent modes (ICA)"),
    "inside": _("Appearance just inside"),
    "boundary": _("Appearance on the surface"),
    "outside": _("Appearance just outside"),
}


class ExploreSection(Section):
    design = "Explore"
    startsOpen = True

    def setup(self) -> None:
        ui, logic = self.ui, self.logic
        self.rows: list[tuple[Widget, Any]] = []
        self.kind, self._modes = Choice(ui.kindBox), ""
        self._shares: list[float] = []
        self.on(ui.kindBox.activated, lambda: logic.useModes(self.kind.value))
        self.structure = Choice(ui.structureBox)
        self.on(ui.structureBox.activated, lambda: logic.showStructure(self.structure.value))
        self.on(ui.resetButton.clicked, logic.showShape)
        self.on(ui.randomButton.clicked, logic.showRandomShape)
        self.on(ui.playButton.clicked, lambda: self._toggle(ui.playButton, logic.play))
        sideBySide = partial(self._toggle, ui.sideBySideButton, logic.showSideBySide)
        self.on(ui.sideBySideButton.clicked, sideBySide)
        self.on(ui.modeBox.valueChanged, lambda: logic.restyle(mode=ui.modeBox.value))
        self.on(ui.coloursBox.clicked, lambda: logic.restyle(colours=ui.coloursBox.checked))
        self.on(ui.arrowsBox.clicked, lambda: logic.restyle(arrows=ui.arrowsBox.checked))
        self.on(ui.hideBox.clicked, lambda: logic.hideInputs(ui.hideBox.checked))
        self.on(ui.countBox.valueChanged, self._layOutSliders)

    def modelChanged(self, results: Results | None) -> None:
        if not results:
            return
        ui, model = self.ui, results.model
        counts = (len(model.members), "subject"), (len(model.mean), "point"), (model.rank, "mode")
        ui.summaryLabel.setText(", ".join(counted(*each) for each in counts))
        kinds = kinds_of(model)
        self.kind.offer({kind: _KINDS[kind] for kind in kinds})
        ui.kindBox.setVisible(len(kinds) > 1)
        names = model.cells.names
        self.structure.offer({"": _("All structures"), **{name: name for name in names}})
        ui.structureBox.setVisible(len(names) > 1)
        ui.hideBox.setVisible(bool(sources.coveringInputs(results)))
        self._useModes(results)
        # A saved scene holds the shape's own mesh, but not how it is drawn.
        if node := results.find("shape"):
            smoothing.drawSmooth(node, model)

    def refresh(self, results: Results | None) -> None:
        if not results:
            return
        ui, state = self.ui, results.state
        if state["modes"] != self._modes:
            self._useModes(results)
        for (_widget, row), value in zip(self.rows, self._coefficients(), strict=False):
            row.slider.setValue(round(value * _TICKS_PER_SD))
            row.spinBox.setValue(value)
        ui.playButton.setChecked(state["view"] == shape.PLAYING)
        ui.playButton.setText(_("Stop") if ui.playButton.checked else _("Play"))
        ui.sideBySideButton.setChecked(state["view"] == shape.SIDE_BY_SIDE)
        ui.modeBox.setValue(state["mode"])
        self.structure.choose(shape.structureShown(results))
        ui.coloursBox.setChecked(state["colours"])
        ui.arrowsBox.setChecked(state["arrows"])
        ui.hideBox.setChecked(sources.inputsAreHidden(results))

    def _useModes(self, results: Results) -> None:
        ui, self._modes = self.ui, results.state["modes"]
        self._shares = list(shape.variationOf(results).shares)
        self.kind.choose(self._modes)
        rank, ofShape = len(self._shares), self._modes not in DEPTHS
        ui.modeBox.setMaximum(max(rank, 1))
        ui.countBox.setMaximum(min(max(rank, 1), _MOST_SLIDERS))
        ui.countBox.setValue(_USUAL_SLIDERS)
        for each in (ui.randomButton, ui.playButton, ui.sideBySideButton, ui.modeBox, ui.countBox):
            self.allow(each, (rank, _("The model has no modes.")))
        self.allow(ui.arrowsBox, (ofShape, _("Appearance does not move the shape.")))
        ui.coloursBox.setText(_("Colour by displacement") if ofShape else _("Colour by intensity"))
        self._layOutSliders()

    def _layOutSliders(self) -> None:
        shares = self._shares[: self.ui.countBox.value]
        while len(self.rows) < len(shares):
            self._addRow(len(self.rows))
        for mode, (widget, row) in enumerate(self.rows):
            widget.setVisible(mode < len(shares))
            if mode < len(shares):
                name = _("Mode {mode} ({share:.1%})").format(mode=mode + 1, share=shares[mode])
                row.nameLabel.setText(name)

    def _addRow(self, mode: int) -> None:
        widget, row = loadDesignerFile("Mode")
        self.ui.modesBox.layout().addWidget(widget)
        self.on(row.slider.valueChanged, lambda: self._move(mode, row.slider.value / _TICKS_PER_SD))
        self.on(row.spinBox.valueChanged, lambda: self._move(mode, row.spinBox.value))
        self.rows.append((widget, row))

    def _coefficients(self) -> list[float]:
        given = self.logic.results.state["coefficients"]
        return given + [0.0] * (len(self._shares) - len(given))

    def _move(self, mode: int, value: float) -> None:
        coefficients = self._coefficients()
        coefficients[mode] = value
        self.logic.showShape(coefficients)

    def _toggle(self, button: Widget, show: Callable[[int], object]) -> None:
        if button.checked:
            show(self.ui.modeBox.value)
        else:
            self.logic.showShape(self._coefficients())

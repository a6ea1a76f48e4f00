"""The Explore tab: sliders for the modes, the ways to look at them, and the model's figures."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from SSMCorrespondenceLib.viewing import DEPTHS, REACH, kinds_of

from ..scene import figures, measurements, shape
from ..scene.results import Results
from .controls import Button, Choice, Connect, Control, Need, Number, Tick, Ticks, Toggle
from .page import Page

_TICKS_PER_SD = 100
_USUAL_SLIDERS, _MOST_SLIDERS = 5, 50
_KINDS = {
    "pca": _("Principal modes (PCA)"),
    "ica": _("Independent modes (ICA)"),
    "inside": _("Appearance just inside"),
    "boundary": _("Appearance on the surface"),
    "outside": _("Appearance just outside"),
}


class ModeSlider(Control):
    """A mode's title, slider and number of standard deviations."""

    def __init__(self, mode: int) -> None:
        tip = _("Move the shape along this mode, up to three standard deviations either way.")
        super().__init__(f"mode{mode + 1}", qt.QWidget(), tip)
        self.title, self.slider, self.spin = qt.QLabel(), qt.QSlider(), qt.QDoubleSpinBox()
        self.title.setMinimumWidth(7 * self.title.fontMetrics().height())
        self.slider.setOrientation(qt.Qt.Horizontal)
        self.slider.setRange(-round(REACH * _TICKS_PER_SD), round(REACH * _TICKS_PER_SD))
        self.slider.setSingleStep(_TICKS_PER_SD // 10)
        self.slider.setPageStep(_TICKS_PER_SD)
        self.spin.setRange(-3 * REACH, 3 * REACH)
        self.spin.setSingleStep(0.1)
        self.spin.setSuffix(" " + _("SD"))
        self.spin.setKeyboardTracking(False)
        line = qt.QHBoxLayout(self.widget)
        line.setContentsMargins(0, 0, 0, 0)
        for each in (self.title, self.slider, self.spin):
            line.addWidget(each)

    def attach(self, key: str, connect: Connect) -> None:
        connect(self.slider.valueChanged, lambda: self.set(self.slider.value / _TICKS_PER_SD))
        connect(self.spin.valueChanged, lambda: self.set(self.spin.value))

    def show(self, value: Any) -> None:
        self.slider.setValue(round(value * _TICKS_PER_SD))
        self.spin.setValue(value)


class ExplorePage(Page):
    key, title = "explore", _("Explore")

    def setup(self) -> None:
        self.summary = qt.QLabel()
        self.column.addWidget(self.summary)
        tip = _(
            "What the sliders move. Independent modes are often more local than principal ones. "
            "Appearance modes show how the scans' intensity varies, on the mean shape."
        )
        kinds = Choice("modes", tip, lambda: {e: _KINDS[e] for e in kinds_of(self.logic.model)})
        kinds.bound(lambda: self.state["modes"], self.logic.useModes)
        self.row("", kinds.shownIf(lambda: len(kinds.offers) > 1))
        self.sliders: list[ModeSlider] = []
        self._sliderColumn = qt.QVBoxLayout()
        self._sliderColumn.setSpacing(2)
        self.column.addLayout(self._sliderColumn)
        self.group(None)
        self._addViews()
        self._addStyles()
        self._addFigures()
        self.column.addStretch(1)

    def _addViews(self) -> None:
        logic = self.logic
        hasModes: Need = (lambda: len(self.shares), _("The model has no modes."))
        tip, suffix = _("How many modes get a slider."), " " + _("sliders")
        count = Number("sliders", tip, _USUAL_SLIDERS, (1, _MOST_SLIDERS), suffix)
        tip = _("The mode to play, or to show side by side.")
        mode = Choice("mode", tip, self._modeTitles).needing(hasModes)
        count.stretch = mode.stretch = 1
        self.row(
            "",
            Button("reset", _("Mean"), _("Set every mode to zero."), logic.showShape),
            Button(
                "random", _("Random"), _("Show a random shape of the model."), logic.showRandomShape
            ).needing(hasModes),
            count,
        )
        self.row(
            "",
            self._view(
                Toggle("play", _("Play"), _("Animate the mode, as a Slicer sequence.")),
                shape.PLAYING,
                logic.play,
            ).needing(hasModes),
            self._view(
                Toggle("sideBySide", _("Side by side"), _("Show the mode at -3, 0 and +3 SD.")),
                shape.SIDE_BY_SIDE,
                logic.showSideBySide,
            ).needing(hasModes),
            mode.bound(lambda: self.state["mode"], lambda number: logic.restyle(mode=number)),
        )

    def _addStyles(self) -> None:
        logic = self.logic
        tip = _("Colour the shape red where it lies outside the mean, and blue where inside.")
        colours = Tick("colours", _("Colours"), tip)
        tip = _("Show how the points have moved from the mean, at true length.")
        ofShape: Need = (lambda: self.state["modes"] not in DEPTHS, _("Appearance moves no point."))
        arrows = Tick("arrows", _("Arrows"), tip).needing(ofShape)
        tip = _("Draw your measurements on the shape. They move with it.")
        measured = Tick("measurements", _("Measurements"), tip).shownIf(measurements.measured)
        for each in (colours, arrows, measured):
            each.bound(partial(self._style, each.name), partial(self._restyle, each.name))
        self.row("", colours, arrows, measured, self.hidingInputs(Results.current))
        tip = _("The structures to draw, here and in maps. Hide one to see what lies inside it.")
        structures = Ticks("structures", tip, lambda: {e: e for e in logic.model.cells.names})
        structures.bound(
            lambda: [each for each in logic.model.cells.names if each not in logic.results.hidden],
            lambda names: logic.showStructures(*names),
        )
        self.row(_("Structures"), structures.shownIf(lambda: len(logic.model.cells.names) > 1))

    def _addFigures(self) -> None:
        logic = self.logic
        some: Need = (lambda: self["figure"], _("The model holds no subjects."))
        plotted: Need = (
            lambda: logic.results.find(f"chart.{self['figure']}"),
            _("These values are only available as a table."),
        )
        tip = _(
            "Scores show where each subject lies along the modes, and poses how a joint lay. "
            "For generalisation, specificity and compactness, lower is better."
        )
        self.row(
            _("Figures"),
            Choice("figure", tip, lambda: figures.available(logic.results)).needing(some),
            Button(
                "plot",
                _("Plot"),
                _("Show these as a plot."),
                lambda: logic.showPlot(self["figure"]),
            ).needing(some, plotted),
            Button(
                "table",
                _("Table"),
                _("Show these as a table."),
                lambda: logic.showTable(self["figure"]),
            ).needing(some),
        )
        tip = _("Write the sliders' shape as a dense, smooth mesh, for a figure or a printer.")
        smooth = Tick("smooth", _("Smooth"), tip)
        tip = _("Write the shape on screen as a mesh.")
        self.row(_("Mesh"), self.job("export", _("Export shape…"), tip, self._export), smooth)

    def refresh(self) -> None:
        results, model = self.logic.results, self.logic.model
        self.state, self.shares = results.state, shape.variationOf(results).shares
        text = _("Subjects: {subjects:,}. Points: {points:,}. Modes: {modes:,}.")
        self.summary.setText(
            text.format(subjects=len(model.members), points=len(model.mean), modes=model.rank)
        )
        self._count = min(self["sliders"], len(self.shares))
        for mode in range(len(self.sliders), self._count):
            self._addSlider(mode)
        for mode, (slider, share) in enumerate(zip(self.sliders, self.shares, strict=False), 1):
            slider.title.setText(_("Mode {mode} ({share:.1%})").format(mode=mode, share=share))
        super().refresh()

    def _addSlider(self, mode: int) -> None:
        slider = ModeSlider(mode).shownIf(lambda: mode < self._count)
        self.adopt(slider.bound(lambda: self._coefficients()[mode], partial(self._move, mode)), "")
        self._sliderColumn.addWidget(slider.widget)
        self.sliders.append(slider)

    def _coefficients(self) -> list[float]:
        given = self.logic.results.state["coefficients"]
        return given + [0.0] * (self._count - len(given))

    def _move(self, mode: int, value: float) -> None:
        coefficients = self._coefficients()
        coefficients[mode] = value
        self.logic.showShape(coefficients)

    def _modeTitles(self) -> Mapping[int, str]:
        count = max(self._count, min(self.state["mode"], len(self.shares)))
        return {mode: _("Mode {mode}").format(mode=mode) for mode in range(1, count + 1)}

    def _view(self, toggle: Toggle, view: str, show: Callable[[int], object]) -> Toggle:
        def switch(on: bool) -> object:
            return show(self.state["mode"]) if on else self.logic.showShape(self._coefficients())

        return toggle.bound(lambda: self.state["view"] == view, switch)

    def _style(self, name: str) -> bool:
        return self.state.get(name, True)

    def _restyle(self, name: str, on: bool) -> None:
        self.logic.restyle(**{name: on})

    def _export(self) -> None:
        logic, smooth = self.logic, self["smooth"]
        kinds = (
            _("Meshes (*.stl *.ply *.obj *.vtk)")
            if smooth
            else _("Meshes (*.vtk *.vtp *.ply *.stl)")
        )
        name = "shape.stl" if smooth and len(logic.model.cells.triangles) else "shape.vtk"
        if not (chosen := self.runner.chooseNewFile(_("Export shape"), name, kinds)):
            return
        if not smooth:
            logic.exportShape(*chosen)
            self.runner.saved(chosen[0])
            return
        shown = self["structures"]
        alone = shown[0] if len(shown) == 1 < len(logic.model.cells.names) else None
        how: dict[str, Any] = {"smooth": True, "structure": alone, "overwrite": chosen[1]}
        self.runner.run(
            partial(logic.startInstance, chosen[0], logic.coefficients, **how), self.runner.echo
        )

"""The analyses that start from marks on the mean or on subjects: measure, carry and remodel."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import formats

from ... import desktop
from ...scene import marks
from ...scene.candidates import candidates
from ...scene.finding import Finding
from ..controls import Button, Choice, Lines, Menu, Need, Number, Text, Tick, Ticks
from ..pickers import fileFilter, titleOf
from .analysis import Analysis

_KINDS = {
    marks.POINTS: _("Landmarks"),
    "line": _("Line"),
    "angle": _("Angle"),
    "plane": _("Plane"),
    "curve": _("Closed curve"),
    marks.PATCH: _("Painted patch"),
}
_PAINTED = ("vtkMRMLSegmentationNode", "vtkMRMLLabelMapVolumeNode", "vtkMRMLModelNode")
_FILES = fileFilter(_("Marks"), *formats.LANDMARKS, *formats.VOLUMES, ".vtk", ".vtp")
_SUGGESTED = 5


class Marked(Analysis):
    def addMarks(self, tip: str, kinds: Sequence[str]) -> None:
        """A list of the scene's marks of these kinds, and buttons that add to it."""
        self._kinds = kinds
        self.row(_("Marks"), Ticks("marks", tip, self.offeredMarks))
        drawing = {_KINDS[kind]: partial(self.draw, kind) for kind in kinds}
        opening = {
            _("File…"): lambda: self._open(desktop.chooseFile(_("Marks"), _FILES)),
            _("Folder of landmarks…"): lambda: self._open(desktop.chooseFolder(_("Marks"))),
        }
        tip = _(
            "The shape to draw on, or that the ticked marks lie on. Automatic draws on the mean. "
            "Marks that were drawn here, or are named after a subject, know their shape."
        )
        self.row(
            _("Made on"),
            Choice("source", tip, self._shapes),
            Menu("draw", _("Draw"), _("Show that shape, and start a new mark on it."), drawing),
            Menu("open", _("Open"), _("Add marks from a file."), opening),
        )
        self.hasMarks: Need = (lambda: self["marks"], _("Draw or tick the marks first."))

    def offeredMarks(self) -> dict[Any, str]:
        control = self.controls["marks"]
        paths = [each for each in (control.get() if control.get else ()) if isinstance(each, Path)]
        classes = [marks.MARKUPS[kind] for kind in self._kinds if kind in marks.MARKUPS]
        nodes = [node for each in (*classes, *_PAINTED) for node in candidates(each)]
        inputs = set(self.logic.results.referenced("input."))
        return {e: titleOf(e) for e in sorted([*paths, *nodes], key=inputs.__contains__)}

    def draw(self, kind: str, source: str | None = None) -> None:
        self._tick(self.logic.drawMark(kind, source or self["source"] or marks.MEAN))
        self.runner.say(
            _("Paint the patch, and then come back to this module.")
            if kind == marks.PATCH
            else _("Click on the shape to place the points. Right-click to stop.")
        )

    def _open(self, path: str) -> None:
        if path:
            self._tick(Path(path))

    def _tick(self, mark: Any) -> None:
        self.controls["marks"].set([*self["marks"], mark])

    def _shapes(self) -> Mapping[Any, str]:
        names = {name: name for name in self.logic.model.names}
        return {None: _("Automatic"), marks.MEAN: _("The mean"), **names}


class MeasurePage(Marked):
    key, title, commands = "measure", _("Measurements"), ("measure",)

    def setup(self) -> None:
        tip = _("Lines and angles are measured as they are. Formulas call other marks by name.")
        self.addMarks(tip, list(_KINDS))
        tip = _("One on each line. Use length, angle, sphere, axis, centre, inside and outside.")
        self.row(_("Formulas"), Lines("define", tip, 5, hint="head = sphere(H1..H6)"))
        tip = _("Tabulate each subject's volume, area and scores, and your own measurements.")
        self.row("", self.job("run", _("Measure all subjects"), tip, self._measure))

    def _measure(self) -> None:
        lines = [e.strip() for e in self["define"].splitlines() if e.strip()[:1] not in ("", "#")]
        for line in (each for each in lines if "=" not in each):
            remedy = _("Write a line such as: width = length(left, right)")
            raise InputError(line, _("It has no name."), remedy)
        self.analyse(self.logic.startMeasure, self["marks"], lines, source=self["source"])


class CarryPage(Marked):
    key, title, commands = "carry", _("Carry landmarks and regions"), ("carry",)

    def setup(self) -> None:
        tip = _("What to carry: landmarks on one shape or on several subjects, or one patch.")
        self.addMarks(tip, [marks.POINTS, marks.PATCH])
        tip = _("Also carry the marks to the subjects that were last fitted or completed.")
        self.row(
            "",
            Tick("fitted", _("Include the new subjects"), tip, True).shownIf(Finding.ofNewSubjects),
        )
        tip = _(
            "Place landmarks on the next of five subjects that together represent the cohort. "
            "The median of several is more accurate than one."
        )
        suggest = Button("suggest", _("Mark a suggested subject"), tip, self._markNext)
        tip = _("Transfer the marks to the mean and to every subject.")
        self.row(
            "", suggest, self.job("run", _("Carry to all"), tip, self._carry).needing(self.hasMarks)
        )

    def _markNext(self) -> None:
        marked, model = marks.markedSubjects(self.logic.model), self.logic.model
        count = min(max(_SUGGESTED, len(marked) + 1), len(model.distinct))
        names = self.logic.suggestSubjects(count)
        if name := next((each for each in names if each not in marked), None):
            self.draw(marks.POINTS, name)
        text = _("Place the same landmarks, in the same order, on each of: {names}.")
        self.runner.say(text.format(names=", ".join(names)))

    def _carry(self) -> None:
        reach: dict[str, Any] = {} if self["fitted"] else {"to": []}
        self.analyse(self.logic.startCarry, self["marks"], self["source"], **reach)


class RegionPage(Marked):
    key, title = "region", _("Regions and joints")

    def setup(self) -> None:
        tip = _("The region is what lies within all the ticked marks, on the ticked structures.")
        self.addMarks(tip, ["plane", "curve", marks.PATCH])
        tip = _(
            "Model the region in finer detail, or keep the whole shape and align it on the region."
        )
        uses = {"region": _("The part to model"), "align_on": _("The part to align on")}
        behind = _("Take what lies behind the plane, or outside the curve or patch.")
        self.row(_("Use as"), Choice("use", tip, uses), Tick("other_side", _("Other side"), behind))
        tip = _("Leave out how a joint was posed, so that the modes show shape alone.")
        each = Tick("align_each", _("Align each structure by itself"), tip)
        self.row("", each.shownIf(lambda: len(self.logic.model.cells.names) > 1))
        tip = _("Replace the model with the new one. The correspondence is kept.")
        changed: Need = (
            lambda: (
                self["marks"]
                or self.keywords("align_each", "alignment") not in ({}, {"align_each": False})
            ),
            _("Draw or tick a mark, or choose another alignment."),
        )
        remodel = self.job("run", _("Remodel"), tip, self._remodel).needing(changed)
        tip = _("Go back to the whole shapes, aligned on all their points.")
        partly: Need = (
            lambda: self.logic.model.region or self.logic.model.grouping,
            _("The model already shows the whole shapes."),
        )
        self.row(
            "",
            remodel,
            Button("whole", _("Back to the whole"), tip, self.logic.showWhole).needing(partly),
        )
        self.group(_("Options"))
        tip = _("The number of points on a region of a surface.")
        self.row(_("Points"), Number("points", tip, None, (4, 100_000)))
        sizes = {None: _("As in the model"), "similarity": _("Remove"), "rigid": _("Keep")}
        self.row(_("Size"), Choice("alignment", _("Whether the modes show size."), sizes))
        tip = _("The segment, label value or point array to take, if the mark has several.")
        self.row(_("Patch"), Text("patch", tip, _("All")))

    def offeredMarks(self) -> dict[Any, str]:
        names = self.logic.model.cells.names
        return {name: name for name in names if len(names) > 1} | super().offeredMarks()

    def _remodel(self) -> None:
        flags = self.keywords("source", "other_side", "align_each", "points", "alignment", "patch")
        self.runner.run(partial(self.logic.startRemodel, **{self["use"]: self["marks"]}, **flags))

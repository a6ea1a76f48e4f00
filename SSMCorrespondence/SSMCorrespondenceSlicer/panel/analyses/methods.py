"""Cross-validates the cohort that is listed under Build, and compares methods on it."""

from slicer.i18n import tr as _

from SSMCorrespondenceLib import Options
from SSMCorrespondenceLib.frontend import DEFAULT_METHODS

from ..controls import Need, Number, Ticks
from ..options import METHODS
from ..pickers import Source
from .analysis import Analysis


class MethodsPage(Analysis):
    key, title, needsModel = "methods", _("Validate and compare"), False
    commands = ("validate", "compare", "replicate")

    def setup(self) -> None:
        listed: Need = (
            lambda: self.logic.listedInputs().sources,
            _("List the subjects under Build."),
        )
        tip = _("How many parts the cohort is divided into. One model is built for each.")
        folds = Number("folds", tip, 5, (2, 1000))
        tip = _(
            "Measure how well a model of the listed subjects describes those that it has not seen."
        )
        self.row(
            _("Folds"),
            folds,
            self.job("validate", _("Cross-validate"), tip, self._validate).needing(listed),
        )
        self.group(_("Compare methods"))
        pure = _("{method}, as in the thesis")
        titles = {
            each: pure.format(method=METHODS[each.partition(":")[0]])
            if ":" in each
            else METHODS[each]
            for each in (*DEFAULT_METHODS, *METHODS)
        }
        tip = _("The methods to compare. The others are tested against the first.")
        self.row(_("Methods"), Ticks("methods", tip, titles, DEFAULT_METHODS))
        tip = _("A folder of another tool's corresponding points for the same subjects.")
        self.row(_("Another tool"), Source("other", tip, {None: _("None")}, folder=True))
        several: Need = (
            lambda: len(self["methods"]) + bool(self["other"]) >= 2,
            _("Tick at least two methods."),
        )
        tip = _("Build a model of the listed subjects by each method. The scene's model stays.")
        self.row("", self.job("compare", _("Compare"), tip, self._compare).needing(listed, several))

    def _validate(self) -> None:
        inputs, options = self.logic.inputs, Options(**self.logic.options)
        folds = min(self["folds"], len(inputs.included()))
        self.analyse(self.logic.startValidate, inputs, options, folds=folds)

    def _compare(self) -> None:
        inputs, options = self.logic.inputs, Options(**self.logic.options)
        self.analyse(self.logic.startCompare, inputs, self["methods"], options, other=self["other"])

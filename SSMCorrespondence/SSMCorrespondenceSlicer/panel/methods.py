"""Cross-validates the cohort under Inputs, and compares methods on it."""

from functools import partial

from slicer.i18n import tr as _

from SSMCorrespondenceLib import Options
from SSMCorrespondenceLib.frontend import DEFAULT_METHODS, METHODS

from ..scene.results import Results
from .analysis import AnalysisSection
from .build import BuildSection
from .choices import CheckList, Picker
from .inputs import InputsSection


class MethodsSection(AnalysisSection):
    design = "Methods"
    needsModel = False
    commands = ("validate", "compare", "replicate")

    def setup(self) -> None:
        super().setup()
        self._inputs = self.panel.section(InputsSection)
        self._build = self.panel.section(BuildSection)
        self.methods = CheckList(self.ui.methodList)
        names = [*DEFAULT_METHODS, *METHODS]
        titles = {name: f"{name} \N{EN DASH} {METHODS[name.partition(':')[0]]}" for name in names}
        self.methods.offer(titles, DEFAULT_METHODS)
        tip = _(
            "To include another tool in the comparison, choose a folder of its corresponding "
            "points for the same subjects."
        )
        self.other = Picker(self, self.ui.otherSlot, tip, folders=True)
        self.other.offerNodes({None: _("None")}, [])
        self.ui.methodList.itemChanged.connect(self.panel.refreshSoon)
        self.on(self.ui.validateButton.clicked, self._validate)
        self.on(self.ui.compareButton.clicked, self._compare)

    def refresh(self, results: Results | None) -> None:
        super().refresh(results)
        cohort = self._inputs.subjects.ticked >= 3, _("Add at least three subjects under Inputs.")
        self.allow(self.ui.validateButton, cohort)
        several = (
            len(self.methods.ticked) + bool(self.other.value) >= 2,
            _("Tick at least two methods."),
        )
        self.allow(self.ui.compareButton, cohort, several)

    def _validate(self) -> None:
        inputs, options = self._inputs.inputs(), Options(**self._build.chosen())
        folds = min(self.ui.foldsBox.value, self._inputs.subjects.ticked)
        self.analyse(partial(self.logic.startValidate, inputs, options, folds=folds))

    def _compare(self) -> None:
        inputs, options = self._inputs.inputs(), Options(**self._build.chosen())
        methods, other = self.methods.ticked, self.other.value
        self.analyse(partial(self.logic.startCompare, inputs, methods, options, other=other))

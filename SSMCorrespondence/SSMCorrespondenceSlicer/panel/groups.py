"""Tests and classifies by a column of the model's covariates, or of a table."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import measure_names, read_table, saved_covariates

from ..scene.candidates import candidates
from ..scene.finding import Finding
from ..scene.results import Results
from .analysis import AnalysisSection
from .choices import CheckList, Choice, Picker
from .inputs import labelsIn

_METHODS = ("lda", "logistic", "svm")
_AUTOMATIC, _GROUPS, _SCALE = range(3)
_KEYS = ("subject", "file")


class GroupsSection(AnalysisSection):
    design = "Groups"
    commands = ("test", "classify", "predict", "map")

    _offered: Collection[str] = ()

    def setup(self) -> None:
        super().setup()
        ui, kinds = self.ui, _("Tables (*.csv *.tsv);;All files (*)")
        tip = _(
            "The table that holds the variables. Its rows are matched to the subjects by a column "
            "named subject or file."
        )
        self.table = Picker(self, ui.tableSlot, tip, kinds)
        self.variable, self.block = Choice(ui.variableBox), Choice(ui.blockBox)
        self.adjust = CheckList(ui.adjustList)
        self._listed: tuple[Any, ...] = ()
        self._hasFitted = False
        self.on(ui.testButton.clicked, self._test)
        self.on(ui.classifyButton.clicked, self._classify)
        self.on(ui.predictButton.clicked, lambda: self.analyse(self.logic.startPredict))

    def sceneChanged(self) -> None:
        super().sceneChanged()
        self.table.offerNodes({None: _("The model's own")}, candidates("vtkMRMLTableNode"))
        self._hasFitted = bool(Finding.of("fit"))

    def refresh(self, results: Results | None) -> None:
        super().refresh(results)
        table = self.table.value
        edited = table.GetTable().GetMTime() if hasattr(table, "GetTable") else None
        if results and (listed := (results.key, table, edited)) != self._listed:
            self._listed = listed
            self._offerColumns(results)
        chosen = (
            self.variable.value,
            _("There are no variables to analyse. Choose a table that has some."),
        )
        self.allow(self.ui.testButton, chosen)
        self.allow(self.ui.classifyButton, chosen)
        self.allow(
            self.ui.predictButton,
            ("classify" in self.findings, _("Click Classify first, to train a classifier.")),
            (
                self._hasFitted,
                _("First fit the subjects that you want to predict, under New subjects."),
            ),
        )

    def _offerColumns(self, results: Results) -> None:
        table, names = self.table.value, []
        if table is not None and not isinstance(table, Path):
            names = [table.GetColumnName(n) for n in range(table.GetNumberOfColumns())]
        elif table is not None:
            try:
                names = list(read_table(table).columns)
            except InputError as error:
                self.showMessage(str(error), alert=True)
        names += [*saved_covariates(results.model).columns, *measure_names(results.model)]
        columns = {name: name for name in names if name.casefold() not in _KEYS}
        added = [name for name in columns if name not in self._offered]
        self.variable.offer(columns)
        if table is not None and added:
            self.variable.choose(added[0])
        self._offered = columns
        self.adjust.offer(columns)
        self.block.offer({None: _("Automatic"), False: _("None: all are unrelated"), **columns})

    def _study(self) -> dict[str, Any]:
        asGroups = self.ui.readingBox.currentIndex == _GROUPS
        return {
            "table": self.table.value,
            "groups": labelsIn(self.ui.groupsEdit.text),
            "block": self.block.value,
            "independent": self.block.value is False,
            "categorical": asGroups and self.variable.value,
            "skip_missing": self.ui.skipBox.checked,
        }

    def _test(self) -> None:
        effect = self.variable.value
        flags = self._study() | {
            "adjust": [name for name in self.adjust.ticked if name != effect],
            "continuous": self.ui.readingBox.currentIndex == _SCALE and effect,
        }
        self.analyse(partial(self.logic.startTest, effect, **flags))

    def _classify(self) -> None:
        flags = self._study() | {"method": _METHODS[self.ui.methodBox.currentIndex]}
        self.analyse(partial(self.logic.startClassify, self.variable.value, **flags))

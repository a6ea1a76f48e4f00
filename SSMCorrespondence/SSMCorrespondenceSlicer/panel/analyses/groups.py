"""Tests, classifiers and maps, by the columns of the model's covariates or of a table."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, ShapeModel
from SSMCorrespondenceLib.frontend import measure_names, read_table, saved_covariates

from ...scene import settings
from ...scene.candidates import candidates
from ...scene.finding import Finding
from ..controls import Choice, Names, Need, Number, Text, Tick, Ticks
from ..pickers import TABLES, Source
from .analysis import Analysis

_MEASURED = "measured"
_AUTOMATIC = _("Automatic")
_MOST_PERMUTATIONS = 1_000_000


@lru_cache(maxsize=1)
def _ownColumns(model: ShapeModel) -> tuple[str, ...]:
    return (*saved_covariates(model).columns, *measure_names(model)) if model.members else ()


@lru_cache(maxsize=1)
def _fileColumns(path: Path, modified: float) -> tuple[str, ...]:
    return tuple(read_table(path).columns)


class Study(Analysis):
    """The controls that `test`, `classify` and `map` share."""

    def addTable(self) -> None:
        def first() -> dict[Any, str]:
            measured = {_MEASURED: _("The measurements")} if Finding.of("measure") else {}
            return {None: _("The model's own"), **measured}

        tip = _("The table of variables. Its rows are matched by a column named subject or file.")
        nodes = partial(candidates, "vtkMRMLTableNode")
        key, table = f"{self.key}.table", Source("table", tip, first, nodes, files=TABLES)

        def choose(value: Any) -> None:
            if isinstance(value, Path):
                self.runner.offering(partial(read_table, value))
            settings.put(key, value)
            # The new table's first column is then the variable.
            settings.put(f"{self.key}.variable", None)

        self.row(_("Table"), table.bound(partial(settings.get, key), choose))

    def addMap(self, label: str) -> None:
        tip = _("What is analysed at each corresponding point.")
        depth = Number(
            "depth",
            _("How far outside the surface, in mm or pixels. Inside is negative."),
            0.0,
            (-50, 50),
        )
        array = Text("array", _("The name of a point array of the subjects' meshes."), _("Name"))
        self.row(
            label,
            Choice("map", tip, self._maps),
            depth.shownIf(lambda: self["map"] == "intensity"),
            array.shownIf(lambda: self["map"] == "array"),
        )

    def addChange(self) -> None:
        tip = _("Analyse each patient's change between the visits or phases in this column.")
        self.row(
            _("Change over"), Choice("change", tip, lambda: {None: _("None"), **self.columns()})
        )
        tip = _("The two visits to compare, with a comma between. Change is from the first.")
        self.row(_("Visits"), Names("visits", tip, _("All")).shownIf(lambda: self["change"]))

    def addOptions(self) -> None:
        tip = _("The column that marks repeated measures, such as two kidneys of one patient.")
        none = {None: _AUTOMATIC, False: _("None: all are unrelated")}
        self.row(_("Repeats"), Choice("block", tip, lambda: none | self.columns()))
        tip = _("Automatic keeps size, unless the subjects' scales seem arbitrary.")
        self.row(
            _("Size"),
            Choice("size", tip, {None: _AUTOMATIC, "keep": _("Keep"), "remove": _("Remove")}),
        )
        tip = _("More permutations give more exact p-values, but take longer.")
        self.row(_("Permutations"), Number("permutations", tip, None, (19, _MOST_PERMUTATIONS)))
        tip = _(
            "Leave out subjects that lack a row, a cell or a visit in the table, and list them."
        )
        self.row("", Tick("skip_missing", _("Skip subjects with empty cells"), tip))

    def columns(self) -> dict[Any, str]:
        """The table's come first."""
        table, names = self._table(), []
        if isinstance(table, Path):
            # A table that cannot be read is reported when it is used.
            with suppress(InputError, OSError):
                names = [*_fileColumns(table, table.stat().st_mtime)]
        elif table:
            names = [table.GetColumnName(n) for n in range(table.GetNumberOfColumns())]
        names += _ownColumns(self.logic.model)
        return {name: name for name in names if name.casefold() not in ("subject", "file")}

    def study(self) -> dict[str, Any]:
        detail = {"intensity": f":{self['depth']:g}", "array": f":{self['array']}"}
        flags = self.keywords("change", "visits", "block", "size", "permutations", "skip_missing")
        return flags | {
            "table": self._table(),
            "map": self["map"] + detail.get(self["map"], ""),
            "independent": self["block"] is False,
        }

    def wordings(self) -> dict[str, str]:
        return super().wordings() | {"--independent": _('"Repeats: None"')}

    def _table(self) -> Any:
        table = self["table"]
        return self.logic.finding("measure").files / "measures.csv" if table == _MEASURED else table

    def _maps(self) -> Mapping[str, str]:
        maps = {"shape": _("Shape"), "area": _("Local area"), "thickness": _("Thickness")}
        names = self.logic.model.cells.names
        if len(names) > 1:
            maps |= {f"thickness:{e}": _("Thickness of {name}").format(name=e) for e in names}
            maps["gap"] = _("Gap between structures")
            maps |= {f"gap:{e}": _("Gap to {name}").format(name=e) for e in names}
        others = _("Asymmetry"), _("Scan intensity"), _("Point array of the meshes")
        return maps | dict(zip(("asymmetry", "intensity", "array"), others, strict=True))


class MapsPage(Study):
    key, title, commands = "maps", _("Maps, change and asymmetry"), ("map",)

    def setup(self) -> None:
        self.addMap(_("Map"))
        self.addChange()
        tip = _("Give each subject's map, and the cohort's mean. Change and asymmetry are tested.")
        self.row("", self.job("run", _("Map each subject"), tip, self._map))
        self.group(_("Options"))
        self.addTable()
        self.addOptions()

    def _map(self) -> None:
        self.analyse(self.logic.startMap, **self.study())


class GroupsPage(Study):
    key, title = "groups", _("Groups and variables")
    commands = ("test", "classify", "predict")

    def setup(self) -> None:
        self.addTable()
        tip = _("The column to test or to predict, such as a diagnosis or age.")
        self.row(_("Variable"), Choice("variable", tip, self.columns))
        tip = _("The covariates that Test adjusts for, such as age.")
        self.row(_("Adjust for"), Ticks("adjust", tip, self._others))
        self.addMap(_("Analyse"))
        self._addButtons()
        self.group(_("Options"))
        tip = _("Test several terms in place of the variable. * adds an interaction.")
        self.row(_("Formula"), Text("effect", tip, "sex*age + site"))
        self.addChange()
        tip = _("Names of the groups to use, with commas between. The first is the reference.")
        self.row(_("Only groups"), Names("groups", tip, _("All")))
        tip = _("Whether a few whole numbers, such as 0, 1 and 2, are groups or a measurement.")
        readings = {
            None: _AUTOMATIC,
            "categorical": _("Group codes"),
            "continuous": _("A measurement"),
        }
        self.row(_("Variable is"), Choice("reading", tip, readings))
        tip = _("With repeated measures, whether Test compares within or between patients.")
        ways = {None: _AUTOMATIC, "within": _("Within patients"), "between": _("Between patients")}
        self.row(_("Compare"), Choice("compare", tip, ways))
        methods = {
            "lda": _("Linear discriminant"),
            "logistic": _("Logistic regression"),
            "svm": _("Support vector machine"),
        }
        self.row(_("Classifier"), Choice("method", _("The kind of classifier to train."), methods))
        tip = _("Classify each patient by their shapes at all the visits or phases in this column.")
        self.row(
            _("Visits together"),
            Choice("together", tip, lambda: {None: _("None"), **self.columns()}),
        )
        self.addOptions()

    def _addButtons(self) -> None:
        chosen: Need = (lambda: self["variable"], _("There are no variables. Choose a table."))
        tip = _("Test whether size or shape depends on the variable, and map where it does.")
        test = self.job("test", _("Test"), tip, self._test).needing(chosen)
        tip = _(
            "Learn to predict the variable from shape, and measure how well by cross-validation."
        )
        classify = self.job("classify", _("Classify"), tip, self._classify).needing(chosen)
        tip = _("Apply the classifier to the subjects that were last fitted.")
        predict = self.job("predict", _("Predict"), tip, self._predict).needing(
            (partial(Finding.of, "classify"), _("Click Classify first, to train a classifier.")),
            (partial(Finding.of, "fit"), _("First fit the subjects, under New subjects.")),
        )
        self.row("", test, classify, predict)

    def wordings(self) -> dict[str, str]:
        return super().wordings() | dict.fromkeys(
            ("--categorical", "--continuous"), _('"Variable is"')
        )

    def _others(self) -> dict[Any, str]:
        return {name: name for name in self.columns() if name != self["variable"]}

    def _flags(self, *names: str) -> dict[str, Any]:
        reading = {self["reading"]: self["variable"]} if self["reading"] else {}
        return self.study() | self.keywords("groups", *names) | reading

    def _test(self) -> None:
        effect = self["effect"] or self["variable"]
        self.analyse(self.logic.startTest, effect, **self._flags("adjust", "compare"))

    def _classify(self) -> None:
        self.analyse(
            self.logic.startClassify, self["variable"], **self._flags("method", "together")
        )

    def _predict(self) -> None:
        visits = self["together"] or self["change"]
        self.analyse(self.logic.startPredict, self._table() if visits else None)

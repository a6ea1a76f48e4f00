"""A model's figures, as Slicer's own tables and plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray

from SSMCorrespondenceLib import evaluate, relative_poses
from SSMCorrespondenceLib.frontend import is_joint, keys_of
from SSMCorrespondenceLib.viewing import MOST_MODES, Curve

from ..hints import Node
from .folder import Folder
from .results import Results
from .subjects import verdicts

_Series = slicer.vtkMRMLPlotSeriesNode
_BLUE = (0.12, 0.35, 0.7)
_CURVES = {
    "generalisation": _("Generalisation"),
    "specificity": _("Specificity"),
    "compactness": _("Compactness"),
}


def addAll(results: Results) -> None:
    """Add each figure that the model has the data for."""
    model = results.model
    if not model.members:
        return
    if model.rank:
        _addScores(results)
    for name, curve in evaluate(model).curves.items():
        if len(curve.modes):
            _addCurve(results, name, curve)
    if costs := model.record.get("convergence", {}).get("cost"):
        iteration, cost = _("Iteration"), _("Cost")
        columns = {iteration: np.arange(1, len(costs) + 1), cost: np.array(costs, float)}
        addTable(results, "convergence", _("Convergence"), columns)
        addSeries(results, "convergence", iteration, cost).SetMarkerStyle(_Series.MarkerStyleNone)
    _addSubjects(results)
    if is_joint(model):
        addTable(
            results,
            "poses",
            _("Poses"),
            {_("Subject"): model.names, **relative_poses(model).columns},
        )


def available(results: Folder) -> dict[str, str]:
    """The title of each figure that is in the scene, by its key."""
    keys = results.state.get("figures", [])
    return {key: table.GetName() for key in keys if (table := results.find(f"table.{key}"))}


def addTable(results: Folder, key: str, title: str, columns: Mapping[str, Any]) -> Node:
    """A figure's table. Each column is an array of numbers or a list of texts."""
    table = results.node(f"table.{key}", "vtkMRMLTableNode", title)
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for name, values in columns.items():
            column = (
                numpy_to_vtk(values, True) if isinstance(values, np.ndarray) else _texts(values)
            )
            column.SetName(name)
            table.AddColumn(column)
        table.SetUseColumnTitleAsColumnHeader(True)
        table.SetLocked(True)
    results.updateState(figures=list(dict.fromkeys([*results.state.get("figures", []), key])))
    return table


def addSeries(results: Folder, key: str, x: str, y: str) -> Node:
    """Plot two columns of a figure's table. The first series names the chart's axes."""
    table = results.find(f"table.{key}")
    title = _("{title} chart").format(title=table.GetName())
    chart = results.node(f"chart.{key}", "vtkMRMLPlotChartNode", title)
    number = chart.GetNumberOfPlotSeriesNodes()
    if not number:
        chart.SetTitle(table.GetName())
        chart.SetXAxisTitle(x)
        chart.SetYAxisTitle(y)
    series = results.node(f"series.{key}.{number}", "vtkMRMLPlotSeriesNode", y)
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetPlotType(_Series.PlotTypeScatter)
    series.SetXColumnName(x)
    series.SetYColumnName(y)
    series.SetMarkerStyle(_Series.MarkerStyleCircle)
    series.SetColor(*_BLUE)
    chart.AddAndObservePlotSeriesNodeID(series.GetID())
    chart.SetLegendVisibility(number > 0)
    return series


def _addSubjects(results: Results) -> None:
    model, judged = results.model, verdicts(results.model)
    byName = dict(zip(model.names, model.members, strict=True))
    members = [byName[verdict.name] for verdict in judged]
    columns: dict[str, Any] = {
        _("Subject"): [verdict.name for verdict in judged],
        _("Verdict"): [" ".join(verdict.reasons) or verdict.label for verdict in judged],
        _("Outlier score"): np.array([verdict.outlier_score for verdict in judged]),
    }
    for measure in keys_of(member.measures for member in members):
        columns[measure] = np.array([each.measures.get(measure, np.nan) for each in members], float)
    addTable(results, "subjects", _("Subjects"), columns)


def _addScores(results: Results) -> None:
    model, subject = results.model, _("Subject")
    scores = {
        _("Mode {mode} (SD)").format(mode=mode): column
        for mode, column in enumerate(model.scores.T[:MOST_MODES], 1)
    }
    columns: dict[str, Any] = {subject: model.names, **scores}
    for name in keys_of(member.covariates for member in model.members):
        columns.setdefault(name, [member.covariates.get(name, "") for member in model.members])
    addTable(results, "scores", _("Scores"), columns)
    if model.rank > 1:
        series = addSeries(results, "scores", *list(scores)[:2])
        series.SetLineStyle(_Series.LineStyleNone)
        series.SetLabelColumnName(subject)
        series.SetName(_("Cohort"))


def _addCurve(results: Results, key: str, curve: Curve) -> None:
    title, modes = _CURVES.get(key, key), _("Modes")
    lines = {
        f"{title} ({results.model.unit})": curve.values,
        _("Plus standard error"): curve.values + curve.errors,
        _("Minus standard error"): curve.values - curve.errors,
    }
    addTable(results, key, title, {modes: curve.modes, **lines})
    for error in [addSeries(results, key, modes, line) for line in lines][1:]:
        error.SetLineStyle(_Series.LineStyleDot)
        error.SetMarkerStyle(_Series.MarkerStyleNone)


def _texts(values: Sequence[str]) -> Any:
    column = vtkStringArray()
    for value in values:
        column.InsertNextValue(value)
    return column

"""New subjects, groups, methods and exchange, clicked in the panel as a user would."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import slicer
from support.slicer_host import specimens
from support.slicer_host.specimens import (
    CENTRE,
    TO_RAS,
    ellipsoids,
    markups,
    pointsOf,
    sceneNodes,
    volumeNode,
)
from support.studies import bump, study_model

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.io.volumes import read_volume


def legendOf(node):
    return slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node)


def bumped(base):
    """Sixteen shapes, of which the patients have a bump of 2 mm at point 0."""
    step, ill = bump(base.mean, base.cells)[0], np.arange(16) % 2
    noise = np.random.default_rng(1).normal(0, 0.05, (16, *base.mean.shape))
    shapes = base.mean + noise + 2 * ill[:, None, None] * step
    groups = np.array(["control", "patient"])[ill]
    return study_model(shapes, base.cells, "rigid", group=groups, age=np.arange(16) * 1.5 + 50)


def test_a_node_is_fitted_and_predicted_and_the_scene_keeps_it(
    host, panel, logic, study, stockSlicer, tmp_path
):
    logic.openModel(study / "model.ssm")
    volumeNode(study / "labels" / "subject_12.nii.gz", "Zoë/new", labels=True)
    new = panel["new"]
    assert "Choose the subjects first." in new.widget("fit").toolTip
    new.pick("subjects", "Zoë")
    assert new.press("fit") == ""
    assert "is at percentile" in panel.summary and "pip" not in panel.summary
    drawn = logic.results.find("stage.map")
    label = read_volume(study / "labels" / "subject_12.nii.gz")
    inside = np.argwhere(label.voxels) + label.to_physical[:3, 3]
    np.testing.assert_allclose(pointsOf(drawn).min(0), inside.min(0), atol=1.5)
    np.testing.assert_allclose(pointsOf(drawn).max(0), inside.max(0), atol=1.5)
    assert legendOf(drawn).GetLabelFormat().endswith("SD")
    table = logic.finding("fit").find("table.subjects")
    assert table.GetColumnName(1) == "percentile"
    assert host.application.GetSelectionNode().GetActiveTableID() == table.GetID()

    assert logic.showFinding("fit", "Plot: Scores").GetNumberOfPlotSeriesNodes() == 2

    groups = panel["groups"]
    assert "Click Classify first" in groups.widget("predict").toolTip
    assert groups.press("classify") == ""
    assert not host.user.asked

    host.saveScene(tmp_path / "scene.mrb")
    host.scene.Clear()
    host.loadScene(tmp_path / "scene.mrb")
    assert panel["new"]["subjects"].GetName() == "Zoë/new"
    panel["analyse"].pick("view", logic.finding("fit").views[3])
    assert logic.results.find("stage.map").GetDisplayNode().GetActiveScalarName() == "from_mean_mm"
    assert panel["groups"].press("predict") == ""
    assert list(logic.finding("predict").values["predictions"].values()) == ["patient"]
    assert panel.summary.startswith("Predicted group for 1 subject")

    logic.showModel(ellipsoids())
    logic.results.removeAll()
    assert not [n for n in sceneNodes() if "Volume" not in n.GetClassName()]


def test_a_partial_mesh_is_completed_where_it_lies(host, panel, logic, stockSlicer):
    from SSMCorrespondenceSlicer.scene.meshes import shapesMesh

    model = ellipsoids(8)
    logic.showModel(model)
    whole, triangles = np.add(model.instance([1, -1]), [30, 0, 0]), model.cells.triangles
    kept = triangles[whole[triangles, 0].mean(1) < CENTRE[0] + 36]
    node = specimens.add("Model", "broken")
    node.SetAndObservePolyData(shapesMesh(whole[None], specimens.Cells(kept)))
    node.CreateDefaultDisplayNodes()
    panel["new"].pick("subjects", "broken")
    assert panel["new"].press("complete") == ""
    drawn = logic.results.find("stage.map")
    np.testing.assert_allclose(pointsOf(drawn).max(0), whole.max(0), atol=1)
    assert legendOf(drawn).GetTitleText() == "Uncertainty"
    panel["analyse"].press("hide")
    assert not node.GetDisplayVisibility()
    carried = logic.carry(markups("Fiducial", "tip", model.mean[:1]), "mean")
    assert "broken: landmark" in carried.views


def test_landmarks_and_regions_are_carried(host, panel, logic, stockSlicer):
    model = ellipsoids()
    logic.showModel(model)
    tips = markups("Fiducial", "tips", model.members[1].points[[5, 200]])
    carry = panel["carry"]
    carry.tick("marks", "tips")
    carry.pick("source", "case 1")
    tips.SetNthControlPointPosition(0, 500, 0, 0)
    said = carry.press("run")
    assert said.startswith("tips: ") and '"Made on"' in said
    tips.SetNthControlPointPosition(0, *model.members[1].points[5] * TO_RAS)
    assert carry.press("run") == ""
    panel["analyse"].pick("view", "case 4")
    carried = slicer.util.arrayFromMarkupsControlPoints(logic.results.find("stage.marks"))
    np.testing.assert_allclose(carried * TO_RAS, model.members[4].points[[5, 200]], atol=0.01)

    painted = specimens.voxels(specimens.radii(6)[2])
    painted[:, :, 20:] *= 2
    logic.carry(specimens.labelNode("case 2", painted))
    drawn = logic.showFinding("carry", "case 0: label")
    labels, side = slicer.util.arrayFromModelPointData(drawn, "label"), pointsOf(drawn)[:, 0]
    assert set(labels[side > CENTRE[0] + 2]) == {2}
    assert set(labels[side < CENTRE[0] - 2]) == {1}
    assert not logic.results.find("stage.marks")


@pytest.mark.parametrize("base", [ellipsoids, specimens.ellipses])
def test_a_group_test_draws_the_bump_where_it_is(host, panel, logic, stockSlicer, base, tmp_path):
    logic.showModel(model := bumped(base()))
    groups = panel["groups"]
    if base is ellipsoids:
        table = specimens.add("Table", "clinic")
        for column, name in enumerate(["subject", "state"]):
            table.AddColumn().SetName(name)
            for row, each in enumerate(model.members[::-1]):
                if not column:
                    table.AddEmptyRow()
                table.SetCellText(row, column, each.covariates["group"] if column else each.name)
        groups.pick("table", "clinic")
        assert groups["variable"] == "state"
    else:
        groups.tick("adjust", "age")
    assert groups.press("test") == ""
    finding = logic.finding("test")
    assert finding.values["p_global"] < 0.01
    assert finding.values["adjust"] == ([] if base is ellipsoids else ["age"])
    effect = slicer.util.arrayFromModelPointData(logic.results.find("stage.map"), "effect_mm")
    assert effect.argmax() == 0
    assert specimens.reds(host.threeD.pixels()).sum() > 20
    for title in finding.views:
        panel["analyse"].pick("view", title)
        assert specimens.drawn(host.threeD.pixels()).mean() > 0.005
    assert len(pointsOf(logic.results.find("stage.map"))) == 2 * len(model.mean)
    (out := tmp_path / "kept").mkdir()
    panel["analyse"].press("save", out)
    assert json.loads((out / "result.json").read_text()) == finding.values


def test_a_missing_report_is_made_once_its_packages_are_there(host, panel, logic, stockSlicer):
    logic.showModel(bumped(specimens.ellipses()))
    panel["groups"].press("test")
    said = panel["analyse"].press("report", lambda: stockSlicer.unlink() or True)
    page = Path(*host.user.opened)
    assert "patient" in page.read_text("utf-8")
    assert page.parents[1] == host.folder / "Documents" and str(page) in said
    panel["analyse"].press("report")
    assert host.user.opened[1] == str(page)


def test_a_result_belongs_to_its_model_and_takes_no_other_file(logic, stockSlicer, tmp_path):
    logic.showModel(model := bumped(specimens.ellipses()))
    job = logic.startTest("age", permutations=99, out=tmp_path / "age")
    job.poll()
    logic.showModel(model)
    with pytest.raises(InputError, match="replaced"):
        job.wait()
    (tmp_path / "age" / "private.txt").touch()
    finding = logic.openFinding("test", tmp_path / "age")
    assert (finding.files / "maps.vtk").exists()
    assert not (finding.files / "private.txt").exists()
    with pytest.raises(InputError, match="no such view"):
        logic.showFinding("test", "absent")
    with pytest.raises(InputError, match="no result of classify"):
        logic.predict()


def test_outlines_are_validated_and_compared_without_a_model(host, panel, logic, stockSlicer):
    assert "List the subjects" in panel["methods"].widget("validate").toolTip
    for each in specimens.ellipses(6, 16).members:
        markups("ClosedCurve", each.name, each.points)
    panel["build"].addNodes("Curves")
    logic.setOptions({"points": 32, "method": "mem"})
    methods = panel["methods"]
    methods.enter("folds", 2)
    assert methods.press("validate") == ""
    assert "one of 2 models" in panel.summary
    methods.tick(
        "methods", "Minimum entropy, as in the thesis", "Description length plus variance", on=False
    )
    assert methods.press("compare") == ""
    chart = host.scene.GetFirstNodeByClass("vtkMRMLPlotViewNode").GetPlotChartNode()
    assert [chart.GetNthPlotSeriesNode(n).GetName() for n in range(2)] == ["mdl:anatomy=0", "even"]
    logic.showModel(ellipsoids())
    panel["analyse"].pick("result", "Cross-validation")
    assert "one of 2 models" in panel.summary


def test_a_model_goes_out_and_its_points_come_back(host, panel, logic, stockSlicer, tmp_path):
    assert "model first" in panel["exchange"].widget("export").toolTip
    logic.showModel(model := specimens.ellipses())
    panel["exchange"].pick("format", "TPS")
    assert "landmarks.tps" in panel["exchange"].press("export", tmp_path / "out")
    host.scene.Clear()
    panel["exchange"].pick("outline", "Closed")
    assert "ready" in panel["exchange"].press("file", tmp_path / "out" / "landmarks.tps")
    np.testing.assert_allclose(logic.model.members[3].points, model.members[3].points, atol=1e-4)
    assert len(logic.model.cells.lines) == 40 and panel.tab == "explore"


def test_packages_are_offered_and_a_failed_install_is_explained(
    host, panel, logic, stockSlicer, tmp_path, monkeypatch
):
    def failing():
        raise subprocess.CalledProcessError(1, "pip")

    logic.showModel(ellipsoids())
    panel["exchange"].pick("format", "Statismo")
    said = panel["exchange"].press("export", tmp_path / "out", failing)
    assert said.startswith("h5py>=3.11: The installation failed. Check the connection")

    book = openpyxl.Workbook()
    for row in [["file", "age"], ["a.nii.gz", 40], ["b.nii.gz", 50]]:
        book.active.append(row)
    book.save(tmp_path / "cohort.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    installed = lambda: sys.modules.update(openpyxl=openpyxl) or True  # noqa: E731
    panel["build"].press("file", tmp_path / "cohort.xlsx", installed)
    assert "*.xlsx" in host.user.asked[-2][-1] and host.user.asked[-1] == ("openpyxl>=3.1",)
    assert panel["build"].column(0) == ["a", "b"]


def test_each_patients_change_is_mapped(panel, logic, stockSlicer):
    base = bumped(ellipsoids())
    visits = {"patient": np.arange(16) // 2, "visit": ["a", "b"] * 8}
    logic.showModel(study_model(base.aligned, base.cells, **visits))
    maps = panel["maps"]
    maps.pick("change", "visit")
    maps.enter("visits", "b, a")
    maps.enter("permutations", 19)
    assert maps.press("run") == ""
    finding = logic.finding("map")
    assert finding.values["map"] == "change in shape (a minus b)"
    change = slicer.util.arrayFromModelPointData(logic.results.find("stage.map"), "mean")
    assert change.argmin() == 0 and not finding.find("table.values")
    assert legendOf(logic.results.find("stage.map")).GetTitleText() == "Outward"

    maps.pick("change", "None")
    maps.pick("map", "Thickness")
    assert maps.press("run") == ""
    drawn = logic.results.find("stage.map")
    assert (legendOf(drawn).GetTitleText(), drawn.GetDisplayNode().GetScalarRange()[0]) == ("mm", 0)

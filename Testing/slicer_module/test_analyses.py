"""New subjects, groups, methods and exchange, clicked in the panel as a user would."""

import json
from pathlib import Path

import numpy as np
import pytest
import slicer
from support.slicer_host import specimens
from support.slicer_host.clicks import finish, pick, press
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


def summary(section):
    return section.findingUi.summaryLabel.text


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
    new, groups = panel["NewSubjects"], panel["Groups"]
    assert "model first" in new.widget.toolTip
    logic.openModel(study / "model.ssm")
    volumeNode(study / "labels" / "subject_12.nii.gz", "Zoë/new", labels=True)
    host.settle()
    assert new.ui.fitButton.toolTip == "Choose the subjects first."
    pick(host, new.subjects.box, "Zoë")
    assert press(host, new, "fitButton") == ""
    assert "is at percentile" in summary(new)
    assert "pip" not in summary(new)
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

    assert groups.ui.predictButton.toolTip.startswith("Click Classify first")
    assert press(host, groups, "classifyButton") == ""
    assert not host.user.asked
    # Only the report needs packages that Slicer lacks.
    stockSlicer.unlink()
    assert press(host, groups, "classifyButton") == ""
    groups.findingUi.reportButton.click()
    assert "patient" in Path(*host.user.opened).read_text("utf-8")

    host.saveScene(tmp_path / "scene.mrb")
    host.scene.Clear()
    host.loadScene(tmp_path / "scene.mrb")
    pick(host, new.findingUi.viewBox, logic.finding("fit").views[3])
    assert logic.results.find("stage.map").GetDisplayNode().GetActiveScalarName() == "from_mean_mm"
    assert press(host, groups, "predictButton") == ""
    assert list(logic.finding("predict").values["predictions"].values()) == ["patient"]
    assert summary(groups).startswith("Predicted group for 1 subject")

    logic.showModel(ellipsoids())
    logic.results.removeAll()
    assert not [n for n in sceneNodes() if "Volume" not in n.GetClassName()]


def test_a_partial_mesh_is_completed_where_it_lies(host, panel, logic, stockSlicer):
    from SSMCorrespondenceSlicer.scene.meshes import shapesMesh

    model, new = ellipsoids(8), panel["NewSubjects"]
    logic.showModel(model)
    whole, triangles = np.add(model.instance([1, -1]), [30, 0, 0]), model.cells.triangles
    kept = triangles[whole[triangles, 0].mean(1) < CENTRE[0] + 36]
    node = specimens.add("Model", "broken")
    node.SetAndObservePolyData(shapesMesh(whole[None], specimens.Cells(kept)))
    node.CreateDefaultDisplayNodes()
    pick(host, new.subjects.box, "broken")
    assert press(host, new, "completeButton") == ""
    drawn = logic.results.find("stage.map")
    np.testing.assert_allclose(pointsOf(drawn).max(0), whole.max(0), atol=1)
    assert legendOf(drawn).GetTitleText() == "Uncertainty"
    new.findingUi.hideBox.click()
    assert not node.GetDisplayVisibility()
    carried = logic.carry(markups("Fiducial", "tip", model.mean[:1]), "mean")
    assert "broken: landmark" in carried.views


def test_landmarks_and_regions_are_carried(host, panel, logic, stockSlicer):
    model, carry = ellipsoids(), panel["Carry"]
    logic.showModel(model)
    tips = markups("Fiducial", "tips", model.members[1].points[[5, 200]])
    pick(host, carry.marks.box, "tips")
    pick(host, carry.source.box, "case 1")
    tips.SetNthControlPointPosition(0, 500, 0, 0)
    said = press(host, carry, "carryButton")
    assert said.startswith("tips: ") and '"Made on"' in said
    tips.SetNthControlPointPosition(0, *model.members[1].points[5] * TO_RAS)
    assert press(host, carry, "carryButton") == ""
    pick(host, carry.findingUi.viewBox, "case 4")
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
    model, groups = bumped(base()), panel["Groups"]
    logic.showModel(model)
    if base is ellipsoids:
        table = specimens.add("Table", "clinic")
        for column, name in enumerate(["subject", "state"]):
            table.AddColumn().SetName(name)
            for row, each in enumerate(model.members[::-1]):
                if not column:
                    table.AddEmptyRow()
                table.SetCellText(row, column, each.covariates["group"] if column else each.name)
        pick(host, groups.table.box, "clinic")
        assert groups.variable.value == "state"
    else:
        host.settle()
        groups.ui.adjustList.item(1).setCheckState(2)
    assert press(host, groups, "testButton") == ""
    finding = logic.finding("test")
    assert finding.values["p_global"] < 0.01
    assert finding.values["adjust"] == ([] if base is ellipsoids else ["age"])
    effect = slicer.util.arrayFromModelPointData(logic.results.find("stage.map"), "effect_mm")
    assert effect.argmax() == 0
    assert specimens.reds(host.threeD.pixels()).sum() > 20
    for title in finding.views:
        pick(host, groups.findingUi.viewBox, title)
        assert specimens.drawn(host.threeD.pixels()).mean() > 0.005
    assert len(pointsOf(logic.results.find("stage.map"))) == 2 * len(model.mean)
    (out := tmp_path / "kept").mkdir()
    host.user.answers.append(out)
    groups.findingUi.saveButton.click()
    assert json.loads((out / "result.json").read_text()) == finding.values


def test_a_missing_report_is_made_once_its_packages_are_there(host, panel, logic, stockSlicer):
    logic.showModel(bumped(specimens.ellipses()))
    groups = panel["Groups"]
    press(host, groups, "testButton")
    host.user.answers.append(lambda: stockSlicer.unlink() or True)
    groups.findingUi.reportButton.click()
    finish(host, groups)
    assert "patient" in Path(*host.user.opened).read_text("utf-8")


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
    methods = panel["Methods"]
    assert "three subjects" in methods.ui.compareButton.toolTip
    for each in specimens.ellipses(6, 16).members:
        markups("ClosedCurve", each.name, each.points)
    pick(host, panel["Inputs"].ui.kindBox, "Curves")
    panel["Inputs"].ui.sceneButton.click()
    panel["Build"].options.controls["points"].setValue(32)
    panel["Build"].options.controls["method"].setCurrentText("mem")
    methods.ui.foldsBox.setValue(2)
    assert press(host, methods, "validateButton") == ""
    assert "one of 2 models" in summary(methods)
    for row in (1, 2):
        methods.ui.methodList.item(row).setCheckState(0)
    assert press(host, methods, "compareButton") == ""
    chart = host.scene.GetFirstNodeByClass("vtkMRMLPlotViewNode").GetPlotChartNode()
    names = [chart.GetNthPlotSeriesNode(n).GetName() for n in range(2)]
    assert names == methods.methods.ticked
    logic.showModel(ellipsoids())
    pick(host, methods.findingUi.findingBox, "Cross-validation")
    assert "one of 2 models" in summary(methods)


def test_a_model_goes_out_and_its_points_come_back(host, panel, logic, stockSlicer, tmp_path):
    exchange, model = panel["Exchange"], specimens.ellipses()
    assert "model first" in exchange.ui.exportButton.toolTip
    logic.showModel(model)
    pick(host, exchange.ui.formatBox, "TPS")
    host.user.answers += [tmp_path / "out", tmp_path / "out" / "landmarks.tps"]
    assert "landmarks.tps" in press(host, exchange, "exportButton")
    host.scene.Clear()
    pick(host, exchange.ui.joinBox, "Closed")
    assert "imported" in press(host, exchange, "fileButton")
    np.testing.assert_allclose(logic.model.members[3].points, model.members[3].points, atol=1e-4)
    assert len(logic.model.cells.lines) == 40
    assert panel["Explore"].widget.enabled


def test_a_reader_and_a_writer_are_offered_their_packages(
    host, panel, logic, stockSlicer, tmp_path
):
    import nibabel

    logic.showModel(ellipsoids())
    host.user.answers += [tmp_path / "out", False, tmp_path / "in", False]
    pick(host, panel["Exchange"].ui.formatBox, "Statismo")
    assert "h5py" in press(host, panel["Exchange"], "exportButton")
    (tmp_path / "in").mkdir()
    nibabel.MGHImage(specimens.voxels([9, 6, 5]), np.eye(4)).to_filename(tmp_path / "in" / "a.mgz")
    panel["Inputs"].ui.folderButton.click()
    assert "nibabel" in press(host, panel["Inputs"], "checkButton")
    assert host.user.asked[1::2] == [("h5py>=3.11",), ("nibabel>=5.2",)]


def test_each_patients_change_is_mapped(logic):
    base = bumped(ellipsoids())
    visits = {"patient": np.arange(16) // 2, "visit": ["a", "b"] * 8}
    logic.showModel(study_model(base.aligned, base.cells, **visits))
    finding = logic.map(change="visit", visits=["b", "a"], permutations=19, no_report=True)
    assert finding.values["map"] == "change in shape (a minus b)"
    change = slicer.util.arrayFromModelPointData(logic.results.find("stage.map"), "mean")
    assert change.argmin() == 0 and not finding.find("table.values")

"""The real panel, clicked as a user would, with the real command line behind it."""

import shutil
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from support.slicer_host import specimens
from support.slicer_host.clicks import finish
from support.slicer_host.specimens import drawn, ellipsoids, pointsOf, sceneNodes

from SSMCorrespondenceLib.model import load_model
from SSMCorrespondenceLib.options import Options


def column(tree, number):
    return [tree.topLevelItem(row).text(number) for row in range(tree.topLevelItemCount)]


def addFolder(host, panel, folder):
    host.user.answers.append(folder)
    panel["Inputs"].ui.folderButton.click()
    panel["Build"].options.controls["points"].setValue(128)


def untick(host, panel, rows):
    for row in rows:
        panel["Inputs"].ui.subjectList.topLevelItem(row).setCheckState(0, 0)
    host.settle()


def test_sample_build_slide_save_and_reopen(host, panel, logic, stockSlicer, tmp_path):
    inputs, build, explore = panel["Inputs"], panel["Build"], panel["Explore"]
    assert not build.ui.buildButton.enabled
    assert "two subjects" in build.ui.buildButton.toolTip
    assert not explore.widget.enabled
    inputs.ui.sampleButton.click()
    finish(host, inputs)
    untick(host, panel, range(5, 16))
    assert inputs.ui.countLabel.text == "5 of 16 subjects"
    build.options.controls["points"].setValue(200)
    stages = set()
    build.ui.buildButton.click()
    host.settle(until=lambda: stages.add(build.frameUi.progressBar.format) or not build.job)
    assert len(stages) > 2
    model = logic.model
    assert (len(model.members), len(model.mean)) == (5, 200)
    assert model.members[1].covariates["group"] == "patient"
    assert [bool(status) for status in column(inputs.ui.subjectList, 2)] == [True] * 5 + [
        False
    ] * 11
    assert explore.rows[0][1].nameLabel.text == f"Mode 1 ({model.variance_shares[0]:.1%})"

    mean = host.threeD.pixels()
    assert drawn(mean).mean() > 0.05
    explore.rows[0][1].slider.setValue(250)
    moved = host.threeD.pixels()
    assert explore.rows[0][1].spinBox.value == 2.5
    assert (np.abs(moved - mean).max(-1) > 12).mean() > 0.02

    host.saveScene(tmp_path / "scene.mrb")
    host.scene.Clear()
    host.settle()
    assert not explore.widget.enabled
    # Another machine has none of the input files.
    shutil.rmtree(host.folder / "cache" / "SSMCorrespondence")
    host.loadScene(tmp_path / "scene.mrb")
    host.settle()
    assert explore.rows[0][1].slider.value == 250
    assert (np.abs(host.threeD.pixels() - moved).max(-1) > 12).mean() < 0.01
    explore.rows[1][1].spinBox.setValue(-1)
    np.testing.assert_allclose(pointsOf(logic.results.find("shape")), model.instance([2.5, -1]))
    panel["Check"].ui.subjectButton.click()
    assert "shown alone" in panel["Check"].frameUi.messageLabel.text


@pytest.mark.parametrize("ending", ["cancel", "close the scene", "quit"])
def test_no_process_or_file_outlives_a_stopped_build(host, panel, logic, cohort, ending):
    logic.showModel(ellipsoids())
    build = panel["Build"]
    addFolder(host, panel, cohort)
    build.options.controls["points"].setValue(20_000)
    others = set(psutil.Process().children(recursive=True))
    build.ui.buildButton.click()
    job = build.job
    host.settle(until=lambda: job.done or not job.running)
    family = set(psutil.Process().children(recursive=True)) - others
    assert len(family) >= 2
    assert not build.ui.buildButton.enabled
    {
        "cancel": build.frameUi.cancelButton.click,
        "close the scene": host.scene.Clear,
        "quit": host.qt.aboutToQuit.emit,
    }[ending]()
    assert not job.running
    host.settle(until=lambda: not any(map(alive, family)), seconds=5)
    assert finish(host, build) == "Cancelled."
    assert not job.folder.exists()
    assert build.ui.buildButton.enabled
    assert bool(sceneNodes()) == (ending != "close the scene")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_bad_file_is_named_and_can_be_skipped(host, panel, logic, cohort, tmp_path):
    folder = shutil.copytree(cohort, tmp_path / "cohort")
    (folder / "case 1.nii.gz").write_bytes((folder / "case 1.nii.gz").read_bytes()[:200])
    inputs, build = panel["Inputs"], panel["Build"]
    addFolder(host, panel, folder)
    inputs.ui.checkButton.click()
    assert "case 1" in finish(host, inputs)
    assert [status == "Ready" for status in column(inputs.ui.subjectList, 2)] == [1, 0, 1, 1]
    build.ui.buildButton.click()
    assert "case 1" in finish(host, build)
    assert not sceneNodes()
    build.options.controls["skip_bad"].click()
    build.ui.buildButton.click()
    assert "left out: 1" in finish(host, build)
    assert logic.model.names == ("case 0", "case 2", "case 3")
    assert column(inputs.ui.subjectList, 2)[1] not in ("", "Good")


def test_a_crash_of_the_child_is_a_failure(host, panel, cohort, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os; os.write(2, b'Ouch'); os._exit(9)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    addFolder(host, panel, cohort)
    panel["Build"].ui.buildButton.click()
    assert "status 9. Ouch" in finish(host, panel["Build"])


def test_scene_nodes_segments_and_sides_are_chosen_in_the_list(host, panel, logic):
    inputs, tree = panel["Inputs"], panel["Inputs"].ui.subjectList
    logic.showModel(ellipsoids())
    nodes = [host.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", name) for name in "abc"]
    for name in ("Kidney, left", "Cyst"):
        nodes[0].GetSegmentation().AddEmptySegment("", name)
    host.settle()
    kinds = [inputs.ui.kindBox.itemText(row) for row in range(3)]
    assert kinds == ["Segmentations (3)", "Label maps (0)", "Models (0)"]
    inputs.ui.sceneButton.click()
    inputs.ui.sceneButton.click()
    for row in (2, 1):
        inputs.ui.segmentBox.setCurrentIndex(row)
        inputs.ui.segmentBox.real.activated.emit(row)
    inputs.ui.separateBox.click()
    assert inputs.structure() == {"labels": ["Kidney, left", "Cyst"], "separate": True}
    tree.setCurrentItem(tree.topLevelItem(2), 1)
    tree.real.itemDoubleClicked.emit(tree.currentItem().real, 1)
    untick(host, panel, [0])
    host.scene.RemoveNode(nodes[1])
    host.settle()
    assert [(e.name, e.subject.side) for e in inputs.inputs().included()] == [("c", "L")]
    host.scene.Clear()
    host.settle()
    assert inputs.ui.countLabel.text == "No subjects yet"


def test_an_unusable_folder_leaves_the_list_as_it_was(host, panel, cohort, tmp_path):
    addFolder(host, panel, cohort)
    addFolder(host, panel, tmp_path)
    assert str(tmp_path) in panel["Inputs"].frameUi.messageLabel.text
    assert len(panel["Inputs"].inputs().included()) == 4


def test_every_option_has_a_control_that_starts_at_its_default(panel):
    form = panel["Build"].options
    values = form.values() | panel["Inputs"].structure()
    assert set(values) == {option.name for option in fields(Options)}
    assert Options(**values) == Options()
    assert all(control.toolTip for control in form.controls.values())
    form.controls["method"].setCurrentText("mdl")
    form.controls["anatomy"].setValue(0.5)
    assert Options(**form.values()) == Options(method="mdl", anatomy=0.5)


def test_the_panel_follows_the_console_and_drives_every_view(host, panel, logic):
    explore, model = panel["Explore"], ellipsoids()
    logic.showModel(model)
    logic.showShape([0, 1.5])
    host.settle()
    assert [row.spinBox.value for _, row in explore.rows] == [0, 1.5, 0]
    shape = logic.results.find("shape")
    explore.ui.playButton.click()
    explore.ui.modeBox.setValue(3)
    assert (shape.GetName(), explore.ui.playButton.text) == ("Mode 3", "Stop")
    explore.ui.sideBySideButton.click()
    assert (len(pointsOf(shape)), explore.ui.playButton.checked) == (900, False)
    explore.ui.sideBySideButton.click()
    np.testing.assert_allclose(pointsOf(shape), model.instance([0, 1.5]))
    explore.ui.randomButton.click()
    shown = [row.spinBox.value for _, row in explore.rows]
    np.testing.assert_allclose(model.coefficients(pointsOf(shape)), shown, atol=0.006)
    explore.ui.resetButton.click()
    np.testing.assert_allclose(pointsOf(shape), model.mean)
    verdicts = panel["Check"].ui.verdictList
    verdicts.setCurrentItem(verdicts.topLevelItem(3))
    assert logic.results.find("stage.subject").GetName().startswith(column(verdicts, 0)[3])
    panel["Check"].ui.gridButton.click()
    assert not shape.GetDisplayVisibility()
    evaluate = panel["Evaluate"].ui
    evaluate.figureBox.setCurrentText("Specificity")
    evaluate.figureBox.real.activated.emit(0)
    plot = host.scene.GetFirstNodeByClass("vtkMRMLPlotViewNode")
    assert plot.GetPlotChartNode().GetTitle() == "Specificity"
    explore.rows[0][1].slider.setValue(100)
    assert shape.GetDisplayVisibility()
    layout = host.layout.GetLayoutNode()
    assert layout.GetViewArrangement() == layout.SlicerLayoutOneUp3DView


def test_files_are_saved_and_opened(host, panel, logic, tmp_path):
    files = panel["Files"].ui
    assert not files.saveButton.enabled
    logic.showModel(ellipsoids())
    host.settle()
    host.user.answers += [
        tmp_path / "mine",
        tmp_path / "mine",
        tmp_path / "shape.ply",
        tmp_path,
        True,
    ]
    files.saveButton.click()
    files.saveButton.click()
    assert "already exists" in panel["Files"].frameUi.messageLabel.text
    files.shapeButton.click()
    files.resultsButton.click()
    assert {"mine.ssm", "shape.ply", "scores.csv", "points"} <= {p.name for p in tmp_path.iterdir()}
    host.scene.Clear()
    host.user.answers.append(tmp_path / "mine.ssm")
    files.openButton.click()
    np.testing.assert_array_equal(logic.model.mean, load_model(tmp_path).mean)
    assert panel["Explore"].widget.enabled


def test_a_dropped_model_file_opens(host, logic, tmp_path):
    ellipsoids().save(tmp_path / "model.ssm")
    reader = host.module.SSMCorrespondenceFileReader(SimpleNamespace())
    assert not reader.load({"fileName": str(tmp_path / "absent.ssm")})
    assert reader.load({"fileName": str(tmp_path / "model.ssm")})
    assert reader.parent.loadedNodes == [logic.results.dataNode.GetID()]


def test_the_module_has_its_icon_in_a_clone(host):
    module = host.module.SSMCorrespondence(SimpleNamespace())
    assert not module.parent.icon.pixmap(16, 16).isNull()


def test_the_report_is_offered_its_packages(host, panel, logic):
    logic.showModel(ellipsoids())
    host.settle()
    host.user.answers += [False, True]
    panel["Files"].ui.reportButton.click()
    assert "needs plotly" in finish(host, panel["Files"])
    assert not host.user.opened
    panel["Files"].ui.reportButton.click()
    finish(host, panel["Files"])
    assert "case 3" in Path(*host.user.opened).read_text("utf-8")


def test_damaged_model_data_is_reported(host, panel, logic):
    logic.showModel(ellipsoids())
    dataNode = logic.results.dataNode
    damaged = host.scene.AddNewNodeByClass("vtkMRMLTextNode", "Damaged")
    damaged.CopyContent(dataNode)
    damaged.SetText(dataNode.GetText()[:1001])
    host.settle()
    assert panel["Files"].frameUi.messageLabel.text.startswith("Damaged: It is damaged")
    assert not panel["Explore"].widget.enabled


def test_cohort_notes_are_listed_as_text_and_name_the_panels_controls(host, panel, logic):
    model, label = ellipsoids(12), panel["Check"].ui.cohortNotesLabel
    warnings = ("It is <b>odd</b>.", "Try --orientation keep.")
    members = tuple(replace(each, warnings=warnings) for each in model.members)
    logic.showModel(replace(model, members=members))
    host.settle()
    assert label.visible
    assert label.text.count("All 12 subjects") == label.text.count("•") == 2
    assert "&lt;b&gt;odd" in label.text and "Advanced &gt; Orientation keep" in label.text
    logic.showModel(model)
    host.settle()
    assert label.isHidden()


def test_a_check_puts_each_warning_beside_its_subject(host, panel):
    arrays = [specimens.voxels(size) for size in specimens.radii(3)]
    for name, array in zip("abc", [arrays[0], arrays[1][:, :, :26].copy(), arrays[2]], strict=True):
        specimens.labelNode(name, array)
    inputs = panel["Inputs"]
    inputs.ui.kindBox.setCurrentIndex(1)
    host.settle()
    inputs.ui.sceneButton.click()
    inputs.ui.checkButton.click()
    assert finish(host, inputs) == "3 of 3 subjects can be used."
    assert [status == "Ready" for status in column(inputs.ui.subjectList, 2)] == [1, 0, 1]

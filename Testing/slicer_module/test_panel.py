"""The real panel, clicked as a user would, with the real command line behind it."""

import shutil
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import slicer
from PyQt5 import QtCore
from support.slicer_host import specimens
from support.slicer_host.specimens import drawn, ellipsoids, pointsOf, sceneNodes

from SSMCorrespondenceLib.model import load_model
from SSMCorrespondenceLib.options import Options


def test_sample_build_slide_save_and_reopen(host, panel, logic, stockSlicer, tmp_path):
    build = panel["build"]
    assert "two subjects" in build.widget("build").toolTip
    host.module.SSMCorrespondence(SimpleNamespace())
    host.user.emit("startupCompleted()")
    assert all(Path(each.thumbnailFileName).is_file() for each in host.user.samples.values())
    host.user.samples["Hippocampi"].customDownloader(None)
    assert host.user.opened == ["SSMCorrespondence"]
    build.tick("list", *build.column(0)[4:], on=False)
    assert build.widget("list").headerItem().text(0) == "4 of 16 subjects"
    build.enter("points", 200)
    stages = set()
    build.widget("build").click()
    bar, runner = panel.panel.ui.progressBar, panel.panel.runner
    host.settle(until=lambda: stages.add(bar.format) or not runner.job)
    assert len(stages) > 2 and panel.tab == "explore"
    model = logic.model
    assert (len(model.members), len(model.mean)) == (4, 200)
    assert model.members[1].covariates["group"] == "patient" and "appearance" in model.record
    assert panel["build"].column(2) == ["Good"] * 4 + [""] * 12

    explore = panel["explore"]
    first = explore.page.sliders[0]
    assert first.title.text == f"Mode 1 ({model.variance_shares[0]:.1%})"
    mean = host.threeD.pixels()
    assert drawn(mean).mean() > 0.05
    first.slider.setValue(250)
    moved = host.threeD.pixels()
    assert first.spin.value == 2.5
    assert (np.abs(moved - mean).max(-1) > 12).mean() > 0.02

    host.saveScene(tmp_path / "scene.mrb")
    host.scene.Clear()
    assert panel.tab == "build" and not build.column(0) and build["points"] is None
    host.loadScene(tmp_path / "scene.mrb")
    assert panel.tab == "explore" and first.slider.value == 250
    assert (np.abs(host.threeD.pixels() - moved).max(-1) > 12).mean() < 0.01
    assert panel["build"].widget("points").value == 200 and len(logic.inputs.included()) == 4

    # Another machine has none of the input files.
    shutil.rmtree(host.folder / "cache" / "SSMCorrespondence")
    host.loadScene(tmp_path / "scene.mrb")
    panel["explore"].slide(2, -1)
    np.testing.assert_allclose(pointsOf(logic.results.find("shape")), model.instance([2.5, -1]))
    assert "shown alone" in panel["check"].press("subject")


@pytest.mark.parametrize("ending", ["cancel", "close the scene", "quit"])
def test_no_process_or_file_outlives_a_stopped_build(host, panel, logic, cohort, ending):
    logic.showModel(ellipsoids())
    build = panel["build"]
    build.press("folder", cohort)
    build.enter("points", 20_000)
    others = set(psutil.Process().children(recursive=True))
    build.widget("build").click()
    job = panel.panel.runner.job
    host.settle(until=lambda: job.total or not job.running)
    family = set(psutil.Process().children(recursive=True)) - others
    assert len(family) >= 2
    assert not build.widget("build").enabled
    {
        "cancel": panel.panel.ui.cancelButton.click,
        "close the scene": host.scene.Clear,
        "quit": lambda: host.user.emit("aboutToQuit()"),
    }[ending]()
    assert not job.running
    host.settle(until=lambda: not any(map(alive, family)), seconds=5)
    assert panel.finish() == "Cancelled."
    assert not job.folder.exists()
    assert build.widget("build").enabled == bool(sceneNodes()) == (ending != "close the scene")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_bad_file_is_named_and_can_be_skipped(host, panel, logic, cohort, tmp_path):
    folder = shutil.copytree(cohort, tmp_path / "cohort")
    (folder / "case 1.nii.gz").write_bytes((folder / "case 1.nii.gz").read_bytes()[:200])
    build = panel["build"]
    build.press("folder", folder)
    assert str(tmp_path / "absent") in build.press("folder", tmp_path / "absent")
    assert "case 1" in build.press("check")
    assert [status == "Ready." for status in build.column(2)] == [1, 0, 1, 1]
    assert not sceneNodes()
    build.enter("points", 100)
    build.press("skip_bad")
    assert "left out: 1" in build.press("build")
    assert logic.model.names == ("case 0", "case 2", "case 3")
    assert panel["build"].column(2)[1] not in ("", "Good")


def test_a_crash_of_the_child_is_a_failure(host, panel, cohort, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os; os.write(2, b'Ouch'); os._exit(9)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    panel["build"].press("folder", cohort)
    assert "status 9. Ouch" in panel["build"].press("build")


def test_the_list_follows_its_nodes_through_renaming_deleting_and_another_scene(
    host, panel, logic, tmp_path
):
    nodes = [specimens.add("Segmentation", name) for name in "abcd"]
    for name in ("Kidney, left", "Cyst"):
        nodes[0].GetSegmentation().AddEmptySegment("", name)
    build = panel["build"]
    build.addNodes()
    build.addNodes()
    for name in ("Kidney, left", "Cyst"):
        build.choose("offered", name)
    assert build.widget("labels").text == '"Kidney, left",Cyst'
    build.select("c")
    build.pick("subjectSide", "Left")
    build.tick("list", "a", on=False)
    host.scene.RemoveNode(nodes[1])
    for node, name in zip(nodes, "cxad", strict=True):
        node.SetName(name)

    def included():
        return [(each.name, each.subject.side) for each in logic.inputs.included()]

    assert included() == [("a", "L"), ("d", None)]
    for node in (nodes[0], *nodes[2:]):
        node.SetAndObserveSegmentation(slicer.vtkSegmentation())
    host.saveScene(tmp_path / "scene.mrb")
    host.scene.Clear()
    # These take the IDs that the saved nodes had.
    for name in "wxyz":
        specimens.add("Segmentation", name)
    host.loadScene(tmp_path / "scene.mrb", clear=False)
    assert included() == [("a", "L"), ("d", None)] and build.column(0) == ["c", "a", "d"]
    assert logic.options["labels"] == ["Kidney, left", "Cyst"]


def test_every_option_has_a_control_that_starts_at_its_default(panel, logic):
    build, names = panel["build"], [option.name for option in fields(Options)]
    assert Options(**{name: build.page.controls[name].read() for name in names}) == Options()
    build.pick("method", "Minimum description length")
    build.enter("anatomy", 0.5)
    assert Options(**logic.options) == Options(method="mdl", anatomy=0.5)


def test_every_page_fits_a_laptop_and_explains_its_controls(host, panel, logic):
    logic.showModel(ellipsoids())
    for key in ("build", "explore", "check", *panel["analyse"].page.pages):
        page = panel[key].page
        size = panel.panel.page.widget.minimumSizeHint
        assert size.width() < 480 and size.height() < 450, key
        assert all(e.widget.toolTip or e.widget.isHidden() for e in page.controls.values()), key


def test_the_panel_follows_the_console_and_drives_every_view(host, panel, logic):
    logic.showModel(model := ellipsoids())
    logic.showShape([0, 1.5])
    explore = panel["explore"]
    assert explore.sliders == [0, 1.5, 0]
    shape = logic.results.find("shape")
    explore.press("play")
    explore.pick("mode", "Mode 3")
    assert (shape.GetName(), explore.widget("play").checked) == ("Mode 3", True)
    explore.press("sideBySide")
    assert (len(pointsOf(shape)), explore.widget("play").checked) == (900, False)
    explore.press("sideBySide")
    np.testing.assert_allclose(pointsOf(shape), model.instance([0, 1.5]))
    explore.press("random")
    np.testing.assert_allclose(model.coefficients(pointsOf(shape)), explore.sliders, atol=0.006)
    explore.press("reset")
    np.testing.assert_allclose(pointsOf(shape), model.mean)
    panel["check"].select("case 3")
    assert logic.results.find("stage.subject").GetName().startswith("case 3")
    panel["check"].press("grid")
    assert not shape.GetDisplayVisibility()
    panel["explore"].pick("figure", "Specificity")
    explore.press("plot")
    plot = host.scene.GetFirstNodeByClass("vtkMRMLPlotViewNode")
    assert plot.GetPlotChartNode().GetTitle() == "Specificity"
    explore.slide(1, 1)
    assert shape.GetDisplayVisibility()
    layout = host.layout.GetLayoutNode()
    assert layout.GetViewArrangement() == layout.SlicerLayoutOneUp3DView


def test_files_are_saved_and_opened(host, panel, logic, tmp_path):
    header = panel["header"]
    assert not header.widget("save").enabled
    logic.showModel(ellipsoids())
    header.choose("save", "Model", tmp_path / "mine")
    assert "already exists" in header.choose("save", "Model", tmp_path / "mine")
    panel["explore"].press("export", tmp_path / "shape.ply")
    header.choose("save", "All results", tmp_path, True)
    assert {"mine.ssm", "shape.ply", "scores.csv", "points"} <= {p.name for p in tmp_path.iterdir()}
    host.scene.Clear()
    header.press("open", tmp_path / "mine.ssm")
    np.testing.assert_array_equal(logic.model.mean, load_model(tmp_path).mean)
    assert panel.tab == "explore"


def test_a_dropped_model_file_opens_or_says_why_not(host, logic, tmp_path):
    ellipsoids().save(tmp_path / "model.ssm")
    (tmp_path / "bad.ssm").write_text("not a model")
    messages = slicer.vtkMRMLMessageCollection()
    reader = host.module.SSMCorrespondenceFileReader(SimpleNamespace(userMessages=lambda: messages))
    assert not reader.load({"fileName": str(tmp_path / "bad.ssm")})
    assert "bad.ssm" in messages.GetAllMessagesAsString()
    assert reader.load({"fileName": str(tmp_path / "model.ssm")})
    assert reader.parent.loadedNodes == [logic.results.find("shape").GetID()]


def test_the_module_has_its_icon_and_its_manual_in_a_clone(host, panel):
    module = host.module.SSMCorrespondence(SimpleNamespace())
    assert not module.parent.icon.pixmap(16, 16).isNull()
    panel["header"].press("manual")
    browser = panel.panel.header.manual.browser
    assert f'href="{browser.source.toString()}"' in module.parent.helpText
    assert browser.plainText.startswith("In 3D Slicer")
    browser.real.setSource(QtCore.QUrl("slicer-analyses.md#regions-and-joints"))
    host.settle()
    top = browser.real.cursorForPosition(QtCore.QPoint(9, 9)).block().text()
    assert top == "Regions and joints"
    panel.panel.header.manual.widget.close()


def test_the_report_is_offered_its_packages_and_kept_where_a_browser_reads(
    host, panel, logic, monkeypatch
):
    logic.showModel(ellipsoids())
    assert "needs plotly" in panel["header"].press("report", False)
    assert not host.user.opened
    monkeypatch.setattr(slicer.app, "defaultScenePath", str(host.folder / ".hidden"))
    said, page = panel["header"].press("report", True), Path(*host.user.opened)
    assert "case 3" in page.read_text("utf-8")
    assert page.parents[1] == host.folder and str(page) in said


def test_damaged_model_data_is_reported(host, panel, logic):
    logic.showModel(ellipsoids())
    dataNode = logic.results.dataNode
    payload = dataNode.GetNodeReference("payload")
    payload.SetText(payload.GetText()[:1001])
    dataNode.SetAttribute(logic.results.mark, "as in another session")
    assert panel.tab == "build" and panel.message.startswith("Shape model: It is damaged")
    panel["exchange"]


def test_cohort_notes_stay_text_and_name_the_panels_controls(host, panel, logic):
    model = ellipsoids(12)
    warnings = ("It is <b>odd</b>.", "Try --orientation keep, or --no-trim.")
    members = tuple(replace(each, warnings=warnings) for each in model.members)
    logic.showModel(replace(model, members=members))
    check = panel["check"]
    check.select("Whole cohort")
    text = check.widget("verdict").plainText
    assert text.count("All 12 subjects") == 2 and "<b>odd" in text and "--" not in text
    assert '"Orientation: As scanned"' in text
    logic.showModel(model)
    assert "Whole cohort" not in panel["check"].column(0)

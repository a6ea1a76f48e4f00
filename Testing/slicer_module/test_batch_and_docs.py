"""The batch line, and the examples of the docs, run as they are written."""

import inspect
import json
import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir

import pytest
from support.joints import joint_model, joints
from support.slicer_host import ENTRY, ROOT

MANUAL = (ROOT / "docs" / "slicer.md").read_text("utf-8")
ANALYSES = (ROOT / "docs" / "slicer-analyses.md").read_text("utf-8")


@pytest.fixture
def batch(host, monkeypatch, cohort, tmp_path):
    """Runs the entry file as Slicer's --python-script does, and returns the exit status."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(cohort, "segmentations")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [str(ENTRY), *arguments])
        runpy.run_path(str(ENTRY), run_name="__main__")
        return host.user.exits.pop()

    return run


def documentedLine(manual):
    (line,) = re.findall(r"```sh\n(Slicer .*?)```", manual, re.S)
    words = shlex.split(line.replace("\\\n", ""))
    script, *arguments = words[words.index("--python-script") + 1 :]
    assert ROOT / script == ENTRY
    return arguments


def runExamples(manual):
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.S)), names := {})
    return names


def test_the_documented_line_builds_and_saves_a_scene(host, logic, batch, tmp_path, capsys):
    arguments = documentedLine(MANUAL)
    assert batch(*arguments) == 0
    assert "Built a model of 4 subjects" in capsys.readouterr().out
    assert (tmp_path / "result" / "points" / "case 0.particles").exists()
    host.scene.Clear()
    host.loadScene(tmp_path / "result.mrb")
    assert logic.showShape([1]).GetPolyData().GetNumberOfPoints() == 256
    with chdir(tmp_path.parent):
        assert len(logic.inputs.included()) == 4 and logic.options["points"] == 256
        logic.showSubject("case 0")
    assert logic.results.state["sourceShown"]
    assert batch(*arguments) == 1
    assert "result.mrb: It already exists" in capsys.readouterr().err


def test_failures_have_the_commands_status(batch, capsys):
    assert batch("build", "absent", "--out", "result", "--progress", "json") == 1
    event = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert event["problems"][0]["subject"] == "absent"
    assert batch("build", "segmentations", "--no-such-flag") == 2
    assert batch() == 2
    for flag in ("--save-scene", "--out"):
        assert batch("build", "segmentations", flag, "a.mrb", flag, "b.mrb") == 2
        assert f"{flag}: It is given more than once" in capsys.readouterr().err
    assert batch("check", "segmentations", "--save-scene", "scene.mrb") == 1


def test_the_documented_line_segments_into_a_scene(
    host, logic, batch, study, stockSlicer, tmp_path
):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True)
    assert batch(*documentedLine(ANALYSES)) == 0
    host.scene.Clear()
    shutil.rmtree("images")
    host.loadScene(tmp_path / "found.mrb")
    node = logic.showFinding("segment")
    assert node.GetSegmentation().GetNumberOfSegments() == 1
    layers = host.scene.GetFirstNodeByClass("vtkMRMLSliceCompositeNode")
    assert host.scene.GetNodeByID(layers.GetBackgroundVolumeID()).GetName().startswith("subject_12")


def test_an_analysis_is_saved_with_its_model(host, logic, batch, study, stockSlicer, tmp_path):
    words = ["test", str(study / "model.ssm"), "--out", "out", "--save-scene", "test.mrb"]
    assert batch(*words, "--effect", "gruop") == 1
    assert not (tmp_path / "test.mrb").exists()
    assert batch(*words, "--effect", "group", "--permutations", "99") == 0
    host.scene.Clear()
    host.loadScene(tmp_path / "test.mrb")
    assert logic.results.find("stage.map").GetDisplayNode().GetActiveScalarName() == "effect_mm"
    assert logic.showFinding("test", "Mean of patient").GetPolyData().GetNumberOfPoints() == 160


def test_a_remodelled_model_is_the_one_that_is_saved(host, logic, batch, stockSlicer, tmp_path):
    joint_model(*joints(4)).save(tmp_path / "joint.ssm")
    words = "remodel joint.ssm --region talus --jobs 1 --out out --save-scene part.mrb"
    assert batch(*words.split()) == 0
    assert logic.model.cells.names == ("talus",)


def test_the_logics_docstring_is_a_script(host):
    script = inspect.getdoc(host.module.SSMCorrespondenceLogic).partition("\n\n")[2]
    exec(script, names := {})
    assert names["logic"].results.find("stage.browser").GetPlaybackActive()


def test_the_manuals_examples_run(host, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = runExamples(MANUAL)
    assert names["model"].rank == 2
    assert {"hippocampus.ssm", "shape.vtk", "report"} <= {path.name for path in tmp_path.iterdir()}


def test_the_analyses_examples_run(host, study, stockSlicer, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(study, tmp_path / "study"))
    names = runExamples(ANALYSES)
    assert names["model"].rank == 9
    assert names["segmentation"].GetSegmentation().GetNumberOfSegments() == 1
    assert (tmp_path / "study" / "group-test" / "maps.vtk").exists()
    assert len(list((tmp_path / "study" / "landmarks").glob("*.mrk.json"))) == 10

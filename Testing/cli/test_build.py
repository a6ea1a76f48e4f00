"""`build` as users run it: in a process of its own, on a few small label volumes."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk

from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.model import load_model
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort

COMMAND = [sys.executable, "-m", "SSMCorrespondenceLib"]
# As in a stock Slicer: any other installed package fails to import, in workers too.
ONLY_THE_FOUR = """
import sys
from importlib.machinery import PathFinder

class OnlyTheFour:
    def find_spec(self, name, path=None, target=None):
        if path is None and name not in ("numpy", "scipy", "vtkmodules", "SimpleITK"):
            found = PathFinder.find_spec(name)
            origin = found and str(found.origin or found.submodule_search_locations)
            if origin and "site-packages" in origin and name != "SSMCorrespondenceLib":
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.meta_path.insert(0, OnlyTheFour())
"""


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_demo_cohort(tmp_path_factory.mktemp("cohort"), count=5)


def build_words(cohort, out, *more):
    return ["build", *map(str, cohort), "--out", str(out), "--points", "101", *more]


@pytest.fixture(scope="module")
def built(cohort, tmp_path_factory):
    """The folder and events of a build with two workers, and only four packages to import."""
    site, out = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("built")
    (site / "sitecustomize.py").write_text(ONLY_THE_FOUR)
    result = subprocess.run(
        [*COMMAND, *build_words(cohort, out, "--jobs", "2", "--progress", "json")],
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return out, [json.loads(line) for line in result.stdout.splitlines()]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_four_packages_build_the_model_and_the_report_can_follow(built, tmp_path):
    out, events = built
    assert len(load_model(out).mean) == 101
    assert not (out / "report.html").exists()
    assert any("pip install plotly" in event.get("text", "") for event in events)
    assert main(["report", str(out), "--out", str(tmp_path)]) == 0
    assert "subject_05" in (tmp_path / "report.html").read_text("utf-8")


def test_events_tell_each_stage_and_the_summary_times_it(built):
    out, events = built
    steps = [event for event in events if event["event"] == "progress"]
    assert all(0 <= step["done"] <= step["total"] for step in steps)
    seconds = json.loads((out / "summary.json").read_text())["seconds"]
    assert {step["stage"] for step in steps} == set(seconds) - {"Starting"}
    assert events[-1] == {"event": "done", "out": str(out)}


def test_points_lie_on_their_own_label_volume(built, cohort):
    image = sitk.ReadImage(cohort[2])
    distances = sitk.SignedMaurerDistanceMap(image > 0, squaredDistance=False, useImageSpacing=True)
    points = np.loadtxt(built[0] / "points" / "subject_03.particles")
    assert max(abs(distances.EvaluateAtPhysicalPoint(point)) for point in points.tolist()) < 1.5


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_the_earlier_result_whole(built, cohort, tmp_path, stop):
    out = shutil.copytree(built[0], tmp_path / "out", ignore=shutil.ignore_patterns(".cache"))
    words = build_words(cohort, out, "--overwrite", "--jobs", "2", "--progress", "json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *words], start_new_session=True, **pipes) as process:
        next(line for line in process.stdout if json.loads(line).get("done"))
        # A terminal signals the workers too; `kill` and Slicer's Cancel do not.
        (os.kill if stop == "SIGTERM" else os.killpg)(process.pid, getattr(signal, stop))
        last_events, errors = process.communicate(timeout=60)
    assert contents(out) == contents(built[0])
    if stop != "SIGKILL":
        assert (process.returncode, errors) == (130, "")
        assert "stopped" in last_events


def test_one_worker_gives_the_same_bytes_and_a_failed_write_loses_nothing(built, cohort, tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / ".cache").mkdir()
    words = [*COMMAND, *build_words(cohort, tmp_path, "--jobs", "1")]
    result = subprocess.run([*words, "--no-report"], capture_output=True, text=True, check=True)
    assert "5 subjects" in result.stdout
    assert "sphere" in result.stdout
    assert (tmp_path / "model.ssm").read_bytes() == (built[0] / "model.ssm").read_bytes()

    # The report is the last file but one, and the only one to exceed this limit.
    before = contents(tmp_path)
    result = subprocess.run(
        [*words, "--overwrite"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "too large" in line
    assert contents(tmp_path) == before


def test_a_bad_file_is_named_and_can_be_skipped(cohort, tmp_path, capsys):
    (tmp_path / "empty.nii.gz").touch()
    words = build_words([*cohort[:2], tmp_path / "empty.nii.gz"], tmp_path / "out", "--jobs", "1")
    assert main(words) == 1
    assert "empty" in capsys.readouterr().err
    assert main([*words, "--skip-bad", "--no-report"]) == 0
    assert "empty" in capsys.readouterr().out.partition("1 subject skipped:")[2].splitlines()[1]


def test_an_input_table_in_the_result_folder_is_never_replaced(cohort, capsys):
    table = cohort[0].parent / "subjects.csv"
    before = table.read_bytes()
    assert main(build_words([table], table.parent, "--overwrite", "--progress", "json")) == 1
    (line,) = capsys.readouterr().out.splitlines()
    assert json.loads(line)["problems"][0]["subject"] == str(table)
    assert table.read_bytes() == before

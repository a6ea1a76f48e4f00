"""Workers that die, and clusters that cannot work."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.input_files import refusal, two_labels, write_volume

from SSMCorrespondenceLib import Workers
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.io.exchange import points
from SSMCorrespondenceLib.preprocess import reading
from SSMCorrespondenceLib.runtime import cluster, executors


@pytest.fixture
def forked(monkeypatch):
    """Worker processes. Once another test has imported Slicer, there would be threads."""
    if sys.platform != "linux":
        pytest.skip("only Linux forks its workers")
    monkeypatch.setattr(executors, "start_method", lambda: "fork")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_killed_worker_names_its_subject(forked, jobs):
    # SIGCONT does nothing to a running process.
    signals = [signal.SIGCONT, signal.SIGKILL, signal.SIGCONT]
    with Workers(jobs, isolated=True) as workers:
        with refusal(r"^SIGKILL: Its worker died.*Posing.*memory"):
            workers.map("Posing", signal.raise_signal, signals)
        if jobs > 1:
            with workers.naming("abc"), refusal("^b: Its worker died"):
                workers.map("Posing", signal.raise_signal, list(map(int, signals)))


def test_a_file_that_crashes_its_reader_is_one_bad_subject(forked, tmp_path, monkeypatch, capsys):
    for name in "abc":
        write_volume(tmp_path / f"{name}.nrrd", two_labels())
    read = reading.read_structures
    monkeypatch.setattr(
        reading,
        "read_structures",
        lambda subject, *more: os._exit(139) if subject.name == "b" else read(subject, *more),
    )
    assert main(["check", str(tmp_path), "--jobs=1"]) == 1
    said = "".join(capsys.readouterr())
    assert "b.nrrd crashed its worker" in said and "2 of 3" in said


def test_a_mesh_that_crashes_import_is_named(forked, tmp_path, monkeypatch, capsys):
    for name in "abc":
        (tmp_path / f"{name}.vtk").write_text("# vtk DataFile Version 4.2")
    monkeypatch.setattr(
        points, "_read", lambda path: os._exit(139) if path.stem == "b" else points.PointSet([])
    )
    assert main(["import", *map(str, tmp_path.iterdir()), "--out", str(tmp_path / "out")]) == 1
    assert "b: Reading b.vtk crashed its worker" in capsys.readouterr().err


def test_a_script_needs_no_main_guard_where_workers_are_spawned(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import multiprocessing, os\n"
        "from SSMCorrespondenceLib.runtime.workers import Workers\n"
        "multiprocessing.set_start_method('spawn')\n"
        "with Workers(2) as workers:\n"
        "    print(workers.map('Asking', eval, ['__import__(\"os\").getppid()']) == [os.getpid()])"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    result = subprocess.run([sys.executable, script], env=environment, capture_output=True)
    assert (result.stdout, result.stderr) == (b"True\n", b"")


def test_a_cluster_without_workers_or_with_another_version_says_so(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0.2)
    monkeypatch.setattr(cluster, "LOOK_SECONDS", 0.05)
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, **local) as dask:
        with Workers(scheduler=dask.scheduler_address) as workers, refusal("had no workers"):
            workers.map("Asking", abs, [-1])
        dask.scale(1)
        dask.wait_for_workers(1)
        with Workers(scheduler=dask.scheduler_address) as workers:
            assert workers.map("Asking", abs, [-1, -2]) == [1, 2]
            call = (cluster._run_in_version, ("0.0", b""))
            monkeypatch.setattr(cluster._Call, "__reduce__", lambda _: call)
            with refusal("Install that version on every worker"):
                workers.map("Asking", abs, [-1])

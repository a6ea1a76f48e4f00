"""A core that the rest join, the cache, and runs that are killed."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import psutil
import pytest
from support.solids import beans, cohort, drift

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence import tuning
from SSMCorrespondenceLib.correspondence.preparation import select_core
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.preprocess.reading import open_subjects
from SSMCorrespondenceLib.shapes import Cells

BEANS = beans(8)


class Steps(Counter):
    """How many steps of each stage were really run, not found in the cache."""

    def __call__(self, stage, done, total):
        self[stage] += stage in self


def build(shapes, cache=None, **options):
    steps = Steps()
    return ssm.build(cohort(shapes), None, ssm.Workers(1, steps, cache), **options), steps


def assert_same(first, second):
    assert first.names == second.names
    for one, other in zip(first.members, second.members, strict=True):
        np.testing.assert_array_equal(one.points, other.points)
        assert (one.measures, one.notes) == (other.measures, other.notes)


def test_the_rest_join_a_core_and_an_added_subject_redoes_only_itself(monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "MOST_GROUPWISE", 4)
    monkeypatch.setattr(tuning, "CORE_SIZE", 4)
    whole, steps = build(BEANS, tmp_path)
    assert (whole.record["optimised_together"], steps["Fitting"], whole.rank) == (4, 4, 7)
    assert drift(whole, BEANS) < 0.05
    opened = open_subjects(cohort(BEANS), ssm.Options(), ssm.Workers(1))[0]
    late = int(select_core(opened, ssm.Options())[1][0].subject.name[1:])
    build(BEANS[:late] + BEANS[late + 1 :], tmp_path)
    again, steps = build(BEANS, tmp_path)
    assert (steps["Surfacing"], steps["Optimising"], steps["Fitting"]) == (0, 0, 1)
    assert_same(whole, again)


def test_the_cache_follows_content_and_options_and_survives_damage(tmp_path):
    first, _ = build(BEANS[:3], tmp_path)
    _, steps = build([*BEANS[:2], BEANS[3]], tmp_path, method="mdl")
    assert steps["Surfacing"] == 1 and steps["Optimising"] > 0
    assert len(list(tmp_path.iterdir())) == 4
    for entry in tmp_path.iterdir():
        entry.write_bytes(entry.read_bytes()[:500])
    assert_same(first, build(BEANS[:3], tmp_path)[0])


@pytest.fixture
def command(tmp_path):
    (tmp_path / "in").mkdir()
    for number, bean in enumerate(BEANS):
        write_mesh(tmp_path / "in" / f"s{number}.vtk", bean.vertices, Cells(bean.triangles))

    def started(out, *more, until=None):
        words = [
            "build",
            tmp_path / "in",
            "--out",
            tmp_path / out,
            "--progress=json",
            "--no-report",
        ]
        line = [sys.executable, "-m", "SSMCorrespondenceLib", *words, *more]
        process = subprocess.Popen(line, stdout=subprocess.PIPE, text=True)
        events = []
        for text in process.stdout:
            events.append(json.loads(text))
            if until and events[-1].get("stage") == until and events[-1]["done"]:
                break
        return process, events

    return started


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_model(command, tmp_path):
    assert command("whole", "--jobs=1")[0].wait() == 0
    process, _ = command("killed", "--jobs=2", until="Mapping")
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    assert workers and not (tmp_path / "killed" / "model.ssm").exists()
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline and any(map(alive, workers)):
        time.sleep(0.05)
    assert not any(map(alive, workers))
    process, events = command("killed", "--jobs=2")
    assert process.wait() == 0
    assert [each["done"] for each in events if each.get("stage") == "Surfacing"] == [8]
    models = [(tmp_path / out / "model.ssm").read_bytes() for out in ("whole", "killed")]
    assert models[0] == models[1]


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_spawned_workers_and_threads_give_the_same_points(monkeypatch):
    from SSMCorrespondenceLib.runtime import executors

    alone = build(BEANS[:3])[0]
    for method in ("spawn", None):
        monkeypatch.setattr(executors, "start_method", lambda method=method: method)
        assert_same(alone, ssm.build(cohort(BEANS[:3]), None, ssm.Workers(2)))


@pytest.mark.parametrize("domain", ["sphere", "free"])
def test_the_optimisers_threads_change_nothing(monkeypatch, domain):
    from SSMCorrespondenceLib.runtime import threads

    monkeypatch.setattr(threads, "_LEAST_BLOCK", 500)
    monkeypatch.setattr(threads, "_USUAL_BLOCK", 700)
    assert len(threads.in_blocks(repr, 4, 1024)) == 4
    one, three = (ssm.build(cohort(BEANS[:4]), jobs=jobs, domain=domain) for jobs in (1, 3))
    assert_same(one, three)


def test_a_cluster_reads_the_callers_files_and_survives_a_lost_worker(
    command, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        with distributed.Client(cluster, set_as_default=False) as client:
            pids = list(client.run(os.getpid).values())
        killed = []

        def progress(stage, done, total):
            if stage == "Mapping" and done == 1 and not killed:
                os.kill(pids[0], signal.SIGKILL)
                killed.append(pids[0])

        # The workers stay in the folder where they started.
        monkeypatch.chdir(tmp_path)
        subjects = [ssm.Subject(f"s{number}", (f"in/s{number}.vtk",)) for number in range(5)]
        workers = ssm.Workers(progress=progress, scheduler=cluster.scheduler_address)
        model = ssm.build(subjects, None, workers)
    assert killed
    assert_same(ssm.build(subjects, jobs=1), model)

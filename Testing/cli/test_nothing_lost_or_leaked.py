"""Every command's result: what it replaces, what it tells, and what it is taken for."""

import csv
import re
import shutil
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
from support.parts import cut_outline
from support.scans import flat_shape, save, scan_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.io.points.markups import Landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups

NAMES = [f"Kuijp{letter}" for letter in "ABCDEFGH"]
FAST = "--jobs 1 --points 32 --skip-bad"
EXPORTS = ("shapeworks", "statismo", "slicermorph", "tps", "anonymous")
# ~ stands for the study's folder, so that every path is given in full.
COMMANDS = {
    "fit": "fit ~/model ~/new --jobs 1 --skip-bad",
    "complete": "complete ~/model ~/parts --jobs 1 --skip-bad",
    "segment": "segment ~/model ~/scans/new.nii.gz --jobs 1",
    "test": "test ~/model --effect group --table ~/table.csv --permutations 20",
    "classify": "classify ~/model --target group --permutations 5",
    "predict": "predict ~/classify ~/fit",
    "carry": "carry ~/model ~/mean.mrk.json --to ~/fit",
    "measure": "measure ~/model ~/mean.mrk.json --define ab=length(a,b) --fitted ~/fit --jobs 1",
    "validate": f"validate ~/labels --folds 2 --method even {FAST}",
    "compare": f"compare ~/labels --methods even --other ~/a/model --other ~/b/model {FAST}",
    "import": "import ~/model/points",
    "report": "report ~/model",
    **{each: f"export ~/model --format {each}" for each in EXPORTS},
}


def run(line, home):
    return main([word.replace("~", str(home)) for word in line.split()])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, text):
    return [path.name for path, content in contents(folder).items() if text.encode() in content]


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A model of pictures with scans, from which two were skipped, and each command's result."""
    home = tmp_path_factory.mktemp("hospital")
    for seed, name in enumerate([*NAMES, "KuijpBlank", "new"]):
        inside = flat_shape(seed)
        save(home / ("new" if name == "new" else "labels") / f"{name}.nii.gz", np.uint8(inside))
        save(home / "scans" / f"{name}.nii.gz", scan_of(inside, seed) * (name != "KuijpBlank"))
    shutil.copy(home / "labels/KuijpA.nii.gz", home / "new/again.nii.gz")
    for name in ("labels/KuijpBad.nii.gz", "scans/KuijpBad.nii.gz", "new/bad.nii.gz"):
        (home / name).write_text("damaged")
    lines = [f"{name},{['ill', 'well'][at % 2]},Leiden" for at, name in enumerate(NAMES)]
    lines += ["KuijpBlank,,", "KuijpBad,,"]
    (home / "table.csv").write_text("\n".join(["subject,group,town", *lines]))
    words = f"build ~/labels ~/table.csv --images ~/scans --master KuijpC {FAST} --out ~/model"
    assert run(words, home) == 0
    for copy in ("a/model", "b/model"):
        shutil.copytree(home / "model", home / copy)
    (home / "labels/KuijpBlank.nii.gz").unlink()
    model = ssm.load_model(home / "model")
    assert len(model.record["skipped"]) == 2
    write_markups(home / "mean.mrk.json", Landmarks(model.mean[:2], ("a", "b")))
    (home / "parts").mkdir()
    np.savetxt(home / "parts/part.txt", cut_outline(model.members[0].points, 0.1, 0.8).vertices)
    (home / "parts/bad.txt").touch()
    for name, line in COMMANDS.items():
        assert run(f"{line} --out ~/{name}", home) == 0, name
    return home


@pytest.mark.parametrize("result", ["model", *COMMANDS])
def test_no_result_tells_where_the_study_is(study, result):
    assert contents(study / result)
    assert holding(study / result, study.name) == []


def test_a_model_finds_its_files_after_the_study_is_moved(study, tmp_path):
    shutil.copytree(study / "model", tmp_path / "model")
    model = ssm.load_model(tmp_path / "model")
    assert list(model.members[0].files) == [str(tmp_path / "labels/KuijpA.nii.gz")]
    assert model.record["appearance"]["scans"]["KuijpA"] == str(tmp_path / "scans/KuijpA.nii.gz")
    assert model.record["skipped"][0]["subject"] == str(tmp_path / "labels/KuijpBad.nii.gz")
    method = ssm.load_model(study / "compare/methods/even")
    assert list(method.members[0].files) == [str(study / "labels/KuijpA.nii.gz")]
    for result in ("model", "fit"):
        assert all(e.files[0].is_file() for e in ssm.read_cohort(study / result / "subjects.csv"))
    model.save(tmp_path / "elsewhere/saved.ssm")
    assert holding(tmp_path / "elsewhere", tmp_path.name) == []


@pytest.mark.parametrize("result", ["fit", "complete", "segment", "predict"])
def test_a_new_patients_result_names_no_member(study, result):
    assert holding(study / result, "Kuijp") == holding(study / result, "Leiden") == []


def test_a_twin_is_told_of_without_its_name(study):
    twins = {row["subject"]: row["twin"] for row in rows(study / "fit/subjects.csv")}
    assert twins == {"again": "yes", "new": "no"}


def test_a_shared_model_tells_nothing_but_shapes(study):
    model = ssm.load_model(study / "model")
    digests = [digest for each in model.members for digest in each.files.values()]
    for secret in ("Kuijp", "Leiden", "nii", "table", *digests):
        assert holding(study / "anonymous", secret) == []
    shared = ssm.load_model(study / "anonymous")
    order = [int(abs(model.scores - each).sum(1).argmin()) for each in shared.scores]
    assert order != sorted(order) == list(range(8))
    np.testing.assert_allclose(shared.aligned, model.aligned[order], atol=1e-9)
    np.testing.assert_array_equal(shared.modes, model.modes)
    assert np.ptp([each.points.mean(0) for each in shared.members], axis=0).max() < 1e-9
    assert "node_history" in model.attachments.keys() - shared.attachments.keys()


def test_remarks_that_name_subjects_are_not_shared(study, tmp_path):
    model = ssm.load_model(study / "model")
    first = replace(model.members[0], notes=["Like KuijpB."], warnings=["Copies KuijpB."])
    record = {**model.record, "notes": ["KuijpA is odd."], "ranks": {"KuijpA": 1}}
    shared = ssm.anonymise(replace(model, members=(first, *model.members[1:]), record=record))
    shared.save(tmp_path / "model.ssm")
    assert holding(tmp_path, "Kuijp") == []
    warned = [each.name for each in shared.members if each.warnings]
    assert warned and set(warned) <= {each.name for each in ssm.judge(shared) if each.flagged}


@pytest.mark.parametrize("command", ["fit", "complete", "segment"])
def test_a_shared_model_gives_the_same_answers(study, command, tmp_path):
    line = COMMANDS[command].replace("~/model", "~/anonymous")
    assert run(f"{line} --no-report --out {tmp_path}", study) == 0
    for file in (study / command / "points").iterdir():
        found = np.loadtxt(tmp_path / "points" / file.name)
        np.testing.assert_allclose(found, np.loadtxt(file), atol=1e-3)
    assert [*rows(tmp_path / "subjects.csv")[0]] == [*rows(study / command / "subjects.csv")[0]]


@pytest.mark.parametrize("lost", [False, True], ids=["whole", "without its list"])
@pytest.mark.parametrize(
    "folder", ["test", "test/shapes", "fit", "fit/maps", "carry", "predict/shapes", "model/modes"]
)
def test_a_results_own_meshes_are_no_subjects(study, folder, lost, tmp_path):
    result = folder.partition("/")[0]
    shutil.copytree(study / result, tmp_path / result)
    if lost:
        (tmp_path / result / ".result-files.json").unlink()
    with pytest.raises(ssm.InputError, match="results, not subjects"):
        ssm.read_cohort(tmp_path / folder)
    if "/" not in folder:
        shutil.copytree(study / "new", tmp_path / folder, dirs_exist_ok=True)
        assert [each.name for each in ssm.read_cohort(tmp_path / folder)] == ["again", "bad", "new"]


def test_a_results_subjects_are_still_subjects(study):
    for folder in ("fit/meshes", "segment/labels"):
        assert ssm.read_cohort(study / folder)[-1].name == "new"
    for folder in ("shapeworks", "slicermorph", "tps", "fit", "model/points"):
        assert len(ssm.import_points(study / folder).members) == (2 if "fit" in folder else 8)


def test_a_list_that_outlived_its_result_hides_nothing(study, tmp_path):
    shutil.copy(study / "fit/.result-files.json", tmp_path)
    shutil.copy(study / "new/new.nii.gz", tmp_path)
    (tmp_path / "subjects.csv").write_text("subject,age\nnew,40\n")
    assert ssm.read_cohort(tmp_path)[0].covariates == {"age": "40"}


@pytest.mark.parametrize("python", [False, True], ids=["command", "python"])
def test_building_the_demos_cohort_over_the_demo_keeps_it(python, tmp_path, monkeypatch):
    def write_cohort(folder, seed):
        for number in range(4):
            save(folder / f"s{number}.nii.gz", np.uint8(flat_shape(number)))
        (folder / "subjects.csv").write_text("file\n" + "\n".join(f"s{n}.nii.gz" for n in range(4)))

    monkeypatch.setattr("SSMCorrespondenceLib.samples.anatomy.write_demo_cohort", write_cohort)
    assert run(f"demo --out ~/d {FAST} --no-report", tmp_path) == 0
    assert holding(tmp_path / "d", tmp_path.name) == holding(tmp_path / "d", "draft") == []
    assert list(ssm.load_model(tmp_path / "d").members[0].files) == [
        f"{tmp_path}/d/cohort/s0.nii.gz"
    ]
    before = contents(tmp_path / "d/cohort")
    with chdir(tmp_path):
        if python:
            model = ssm.build(ssm.read_cohort("d/cohort"), workers=ssm.Workers(1), points=24)
            ssm.write_results(model, "d", overwrite=True, report=False)
        else:
            assert (
                main(
                    [
                        "build",
                        "d/cohort",
                        "--out",
                        "d",
                        "--overwrite",
                        "--jobs",
                        "1",
                        "--points",
                        "24",
                    ]
                )
                == 0
            )
    assert len(ssm.load_model(tmp_path / "d").mean) == 24
    assert contents(tmp_path / "d/cohort") == before


@pytest.mark.parametrize(
    ("earlier", "read", "line"),
    [
        ("carry", "landmarks", f"build ~/new/new.nii.gz ~/new/again.nii.gz --landmarks @ {FAST}"),
        ("carry", "landmarks", "fit ~/model ~/new/new.nii.gz --landmarks @ --jobs 1"),
        ("carry", "landmarks", "segment ~/model ~/scans/new.nii.gz --starts @ --jobs 1"),
        ("carry", "landmarks/KuijpA.mrk.json", "carry ~/model @"),
        ("fit", "subjects.csv", "fit ~/model @ --jobs 1"),
        ("fit", "", "carry ~/model ~/mean.mrk.json --to @"),
        ("model", "scores.csv", "test ~/model --effect mode_1 --table @"),
        ("model", "scores.csv", f"build ~/labels/KuijpA.nii.gz ~/labels/KuijpB.nii.gz @ {FAST}"),
        ("model", "points", f"compare ~/labels --methods even --other @ {FAST}"),
    ],
)
def test_overwriting_spares_what_a_command_reads(study, earlier, read, line, capsys):
    out = study / "again"
    shutil.rmtree(out, ignore_errors=True)
    shutil.copytree(study / earlier, out, ignore=shutil.ignore_patterns(".cache"))
    before = {path: own for path, own in contents(out).items() if path.is_relative_to(out / read)}
    status = run(f"{line.replace('@', str(out / read))} --out {out} --overwrite --no-report", study)
    assert before and before.items() <= contents(out).items()
    assert status == 0 or re.search("is an input|this command reads", capsys.readouterr().err)


def test_overwriting_from_python_spares_what_was_read(study):
    for name in ("model", "fit", "carry"):
        shutil.copytree(study / name, study / f"{name} again")
    model, workers = ssm.load_model(study / "model again"), ssm.Workers(1)
    fitted = ssm.assess(model, ssm.read_cohort(study / "fit again/subjects.csv"), workers)
    carried = ssm.carry(model, study / "carry again/landmarks/KuijpA.mrk.json")
    imported = ssm.import_points([study / "model/points", study / "model again/scores.csv"])
    for write, found, name, why in [
        (ssm.write_assessment, fitted, "model", "It holds a model"),
        (ssm.write_assessment, fitted, "fit", r"subjects\.csv.*is an input"),
        (ssm.write_carried, carried, "carry", r"KuijpA\.mrk\.json.*is an input"),
        (ssm.write_results, imported, "model", r"scores\.csv.*is an input"),
    ]:
        with pytest.raises(ssm.InputError, match=why):
            write(found, study / f"{name} again", overwrite=True, report=False)
    with pytest.raises(ssm.InputError, match="with its subjects' names"):
        ssm.export_model(model, "anonymous", study / "model again", overwrite=True)


def test_a_report_replaces_only_a_report(study, tmp_path, capsys):
    (tmp_path / "report.html").write_text("mine")
    assert run(f"report ~/model --out {tmp_path} --overwrite", study) == 1
    assert "one of your own" in capsys.readouterr().err
    assert (tmp_path / "report.html").read_text() == "mine"


def test_only_the_caches_own_entries_are_pruned(tmp_path):
    own = ["notes.cached", ".download.part"]
    for name in (*own, "0" * 40 + ".cached", "." + "0" * 32 + ".part"):
        (tmp_path / name).touch()
    with ssm.Workers(1, cache=tmp_path):
        pass
    assert {path.name for path in tmp_path.iterdir()} == set(own)

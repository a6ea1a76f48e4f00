"""What release 52b36ed wrote opens whole, and serves every command that it served then."""

import json
import re

import numpy as np
import pytest
from support import released
from support.parts import cut_mesh, cut_outline
from support.scans import dice

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.io.points.markups import Landmarks, read_landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.shapes import Subject

KINDS = list(released.BUILDS)
NEW = released.MEMBERS
# The number of points, and the first variance in mm².
STORED = {
    "sphere": (100, 14.93579),
    "free": (120, 99.28408),
    "structures": (120, 6.725977),
    "outlines": (40, 1.894583),
    "scans": (64, 2.208959),
    "pictures": (32, 25.78185),
    "imported": (60, 89.9883),
}


def stored(kind):
    return released.FOLDER / f"{kind}.ssm"


def run(*words):
    assert main([str(word) for word in words]) == 0


def result(folder):
    return json.loads((folder / "result.json").read_text())


def points(folder, name):
    return np.loadtxt(folder / "points" / f"{name}.particles")


def holds(whole, part):
    """Whether JSON values have all that `part` has. A later release may add keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], each) for key, each in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_opens_whole_and_is_saved_whole(kind, tmp_path):
    model = ssm.load_model(stored(kind))
    count, variance = STORED[kind]
    assert model.modes.shape == (NEW - 1, count, 3)
    assert model.variances[0] == pytest.approx(variance, rel=1e-5)
    np.testing.assert_allclose(model.instance(model.scores), model.aligned, atol=1e-4)
    model.save(tmp_path / "again.ssm")
    with np.load(stored(kind)) as before, np.load(tmp_path / "again.ssm") as after:
        # Inputs are now named without the folders that lead to them.
        unrooted = re.sub(
            rb"/data/study/(?:[^/\"]+/)*([^/\"]+/[^/\"]+)", rb".../\1", before["manifest.json"]
        )
        assert holds(json.loads(after["manifest.json"]), json.loads(unrooted))
        for name in set(before) - {"manifest.json"}:
            np.testing.assert_array_equal(after[name], before[name], strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_is_reported_tested_and_classified(kind, tmp_path):
    run("report", stored(kind), "--out", tmp_path / "report")
    assert "s7" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    table = released.write_groups(tmp_path / "groups.csv")
    study = stored(kind), "--table", table, "--permutations", 99, "--no-report", "--out"
    run("test", "--effect", "group", *study, tmp_path / "test")
    run("classify", "--target", "group", *study, tmp_path / "classify")
    for command in ("test", "classify"):
        assert result(tmp_path / command)["groups"] == {"a": 4, "b": 4}
    # Only the imported subjects differ by group.
    assert kind != "imported" or result(tmp_path / "classify")["accuracy"] == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_is_exported_and_carries_landmarks(kind, tmp_path):
    model = ssm.load_model(stored(kind))
    for_surfaces = ["slicersalt"] if len(model.cells.triangles) else []
    for form in ("shapeworks", "statismo", "slicermorph", "tps", *for_surfaces):
        run("export", stored(kind), "--format", form, "--out", tmp_path / form)
    back = ssm.import_points(tmp_path / "shapeworks", alignment=model.alignment)
    np.testing.assert_allclose(back.variances, model.variances, rtol=1e-3)
    write_markups(marks := tmp_path / "mean.mrk.json", Landmarks(model.mean[[3, 20]], ("a", "b")))
    run("carry", stored(kind), marks, "--no-report", "--out", tmp_path / "carried")
    carried = read_landmarks(tmp_path / "carried" / "landmarks" / "s2.mrk.json").points
    np.testing.assert_allclose(carried, model.members[2].points[[3, 20]], atol=1e-4)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "imported"])
def test_a_model_fits_its_own_subject_to_the_same_points(kind, tmp_path):
    model = ssm.load_model(stored(kind))
    file = released.write_subject(kind, 1, tmp_path)
    run("fit", stored(kind), file, "--jobs", 1, "--no-report", "--out", tmp_path / "fit")
    moved = np.linalg.norm(points(tmp_path / "fit", "s1") - model.members[1].points, axis=1)
    assert moved.mean() < 0.2


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_completes_a_part(kind, tmp_path):
    model = ssm.load_model(stored(kind))
    whole = Form(model.members[1].points, model.cells)
    if whole.is_surface:
        part = cut_mesh(whole.points, model.cells.triangles, np.array([1, 0, 0]), 0.85)
    else:
        part = cut_outline(whole.points, 0.1, 0.85)
    cohort = [Subject("part", structures=(part,))]
    (found,) = ssm.complete(model, cohort, ssm.Workers(1), labels=(), mirror="never").wholes
    assert whole.distances(found.member.points).mean() < 0.15


@pytest.mark.parametrize("kind", ["scans", "pictures"])
def test_a_model_segments_a_new_scan(kind, tmp_path):
    label = released.write_subject(kind, NEW, tmp_path)
    out = tmp_path / "found"
    run("segment", stored(kind), tmp_path / "scans", "--jobs", 1, "--no-report", "--out", out)
    (found,) = result(out)["labels"]
    assert not found["flagged"]
    assert dice(read_volume(out / found["file"]), read_volume(label)) > 0.9


def test_the_classifier_opens_whole_and_predicts_new_subjects(tmp_path):
    file = released.FOLDER / "classifier.ssmc"
    ssm.load_classifier(file).save(tmp_path / "again.ssmc")
    assert (tmp_path / "again.ssmc").read_bytes() == file.read_bytes()
    new = [released.write_subject("imported", number, tmp_path) for number in (NEW, NEW + 1)]
    run("predict", file, *new, "--no-report", "--out", tmp_path / "out")
    assert result(tmp_path / "out")["predictions"] == {"s8": "a", "s9": "b"}

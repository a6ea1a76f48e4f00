"""`fit`, `carry`, `complete` and `validate`, on raw label volumes and raw outlines."""

import csv
import json
import shutil

import numpy as np
import pytest
from support.models import outline_model
from support.parts import cut_mesh, cut_outline

from SSMCorrespondenceLib import Workers, load_model, read_cohort
from SSMCorrespondenceLib.analyse.quality.reconstruction import surface_errors
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.io.points.markups import Landmarks, read_landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.pipeline.validate import validate
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort
from SSMCorrespondenceLib.shapes import Cells


def run(*words):
    running = [] if words[0] == "carry" else ["--jobs", "1"]
    return main([str(word) for word in (*words, *running)])


def result(folder):
    values = json.loads((folder / "result.json").read_text())
    assert values["summary"] and all(each.endswith(".") for each in values["summary"])
    for shape in values["shapes"]:
        assert f" {shape['array']} ".encode() in (folder / shape["file"]).read_bytes().replace(
            b"\n", b" "
        )
    return values


def rows(path):
    with path.open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def write_outlines(folder):
    folder.mkdir()
    for each in outline_model(10).members:
        lopsided = each.points + np.outer(each.points[:, 0] ** 2, [0, 0.015, 0])
        lopsided[:, 1] *= 1 + lopsided[:, 0] / 90
        np.savetxt(folder / f"{each.name}.txt", lopsided[:, :2])
    return sorted(folder.iterdir())


@pytest.fixture(scope="module", params=["surfaces", "outlines"])
def study(request, tmp_path_factory):
    """A model of eight, and a fit of two more."""
    home = tmp_path_factory.mktemp(request.param)
    surfaces = request.param == "surfaces"
    files = write_demo_cohort(home / "raw", 10) if surfaces else write_outlines(home / "raw")
    assert run("build", *files[:8], "--out", home / "model", "--no-report") == 0
    before = (home / "model" / "model.ssm").read_bytes()
    assert run("fit", home / "model", *files[8:], "--out", home / "fit") == 0
    assert (home / "model" / "model.ssm").read_bytes() == before
    return home, files, load_model(home / "model")


def test_fit_writes_points_scores_percentiles_maps_and_a_report(study):
    home, _, model = study
    for each, scores in zip(
        result(home / "fit")["fitted"], rows(home / "fit" / "scores.csv"), strict=True
    ):
        points = np.loadtxt(home / "fit" / "points" / f"{each['subject']}.particles")
        expected = model.coefficients(model.pose(points)(points))
        assert float(scores["mode_1"]) == pytest.approx(expected[0], abs=1e-4)
        assert 0 < each["percentile"] <= 100
        assert (home / "fit" / "meshes" / f"{each['subject']}.vtk").exists()
    assert each["subject"] in (home / "fit" / "report.html").read_text("utf-8")


def test_a_subject_gets_the_same_answer_alone_and_beside_a_bad_one(study, tmp_path, capsys):
    home, files, _ = study
    (bad := tmp_path / "bad.nii.gz").write_text("no volume")
    words = "fit", home / "model", files[9], bad, "--out", tmp_path / "out", "--no-report"
    assert run(*words) == 1 and "bad.nii.gz" in capsys.readouterr().err
    assert run(*words, "--skip-bad") == 0
    alone = result(tmp_path / "out")
    assert alone["fitted"] == result(home / "fit")["fitted"][1:]
    assert "bad" in alone["skipped"][0]["subject"]


def test_fit_never_replaces_the_model(study, capsys):
    home, files, _ = study
    assert run("fit", home / "model", files[9], "--out", home / "model", "--overwrite") == 1
    assert "result that this command reads" in capsys.readouterr().err


def test_landmarks_and_regions_reach_fitted_subjects(study, tmp_path):
    home, _, model = study
    name = result(home / "fit")["fitted"][0]["subject"]
    write_markups(marks := tmp_path / "a.mrk.json", Landmarks(model.mean[[5, 50]], ("=x", "y")))
    assert run("carry", home / "model", marks, "--to", home / "fit", "--out", tmp_path / "a") == 0
    found = read_landmarks(tmp_path / "a" / "landmarks" / f"{name}.mrk.json")
    points = np.loadtxt(home / "fit" / "points" / f"{name}.particles")
    assert np.allclose(found.points, points[[5, 50]]) and found.labels == ("=x", "y")
    assert len(result(tmp_path / "a")["markups"]) == 11
    assert rows(tmp_path / "a" / "landmarks.csv")[0]["label"] == "'=x"
    half = {"half": model.mean[:, 1] > np.median(model.mean[:, 1])}
    write_mesh(painted := tmp_path / "b.vtk", model.mean, model.cells, half)
    assert run("carry", home / "model", painted, "--to", home / "fit", "--out", tmp_path / "b") == 0
    shares = [float(row["percent"]) for row in rows(tmp_path / "b" / "regions.csv")]
    assert shares == pytest.approx([50] * 10, abs=10) and result(tmp_path / "b")["shapes"]


def test_subjects_of_another_model_are_refused(study, tmp_path, capsys):
    home, _, model = study
    ShapeModel.from_members(model.members[:6], model.cells).save(other := tmp_path / "other.ssm")
    assert run("carry", other, "a.fcsv", "--to", home / "fit", "--out", tmp_path / "out") == 1
    assert "another model" in capsys.readouterr().err


def test_a_mirrored_part_is_completed_in_its_own_space(study, tmp_path):
    home, _, model = study
    whole = Form(np.loadtxt(next((home / "fit" / "points").iterdir())) @ MIRROR, model.cells)
    if whole.is_surface:
        part = cut_mesh(whole.points, model.cells.triangles, np.array([0, 1, 0]), 0.75)
        write_mesh(file := tmp_path / "part.vtk", part.vertices, Cells(part.triangles))
    else:
        np.savetxt(file := tmp_path / "part.txt", cut_outline(whole.points, 0.1, 0.8).vertices)
    assert run("complete", home / "model", file, "--out", tmp_path / "out") == 0
    assert result(tmp_path / "out")["fitted"][0]["mirrored"]
    assert whole.distances(np.loadtxt(tmp_path / "out/points/part.particles")).mean() < 0.3
    if whole.is_surface:
        mesh = read_mesh(tmp_path / "out/meshes/part.vtk")
        assert enclosed_volume(mesh.vertices, mesh.triangles) > 0


def test_validation_holds_each_usable_subject_out_once(study, tmp_path):
    _, files, _ = study
    (bad := tmp_path / "bad.nii.gz").write_text("no volume")
    assert (
        run("validate", *files[:8], bad, "--folds", 2, "--skip-bad", "--out", tmp_path / "v") == 0
    )
    values = result(tmp_path / "v")
    assert values["built_from"] == [4, 4] and values["modes"] == [0, 1, 2, 3]
    assert values["mm"][0] > values["mm"][-1] > 2 * values["floor_mm"] > 0
    assert len(rows(tmp_path / "v" / "subjects.csv")) == 8 and len(values["skipped"]) == 1


def test_a_patients_subjects_and_copies_stay_in_one_fold(tmp_path):
    files = write_outlines(tmp_path / "raw")
    lines = [f"raw/{file.name},p{number // 2}" for number, file in enumerate(files)]
    (tmp_path / "table.csv").write_text("\n".join(["file,Patient", *lines]))
    cohort = read_cohort(tmp_path / "table.csv")
    folds = validate(cohort, workers=Workers(1), folds=3, block="patient").folds
    assert np.array_equal(folds[::2], folds[1::2])
    copies = [shutil.copy(file, file.with_stem(f"copy {file.stem}")) for file in files]
    folds = validate(read_cohort([*files, *copies]), workers=Workers(1), folds=2).folds
    assert np.array_equal(folds[:10], folds[10:])


def test_surface_distance_ignores_sliding_and_measures_a_known_gap():
    def circle(radius, start=0.0):
        angles = start + np.linspace(0, 2 * np.pi, 400, endpoint=False)
        return radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])

    cells = Cells.chain(400, True)
    model = ShapeModel.from_members(
        [Member(str(r), circle(r)) for r in (9, 10, 11)], cells, "rigid"
    )
    given = Form(circle(12, start=0.3), cells)
    errors = surface_errors(model, Member("new", circle(12)), given, np.array([0, 1]))
    assert errors == pytest.approx([2, 0, 0], abs=0.002)

import csv
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.models import blobs, model_of, outline_model, posed
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.model import ShapeModel, load_model
from SSMCorrespondenceLib.present.build_results import result_names, write_results
from SSMCorrespondenceLib.present.folder import stopwatch


@pytest.fixture(scope="module")
def model():
    shapes, cells = blobs()
    members = list(model_of(posed(shapes)).members)
    members[1] = replace(members[1], points=members[1].points @ MIRROR, mirrored=True)
    members[2] = replace(members[2], measures={"folds": 2}, covariates={"age": "7", "notes": "=x"})
    return ShapeModel.from_members(members, cells, record={"domain": "sphere"})


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result") / "Zoë's model"
    write_results(model, str(folder))
    return folder


def read_mesh(path):
    reader = vtkPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    mesh = reader.GetOutput()
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return vtk_to_numpy(mesh.GetPoints().GetData()), triangles, mesh.GetPointData()


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_folder_holds_exactly_the_announced_files(model, folder):
    found = {p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*") if p.is_file()}
    optional = {name for name in result_names(()) if name.startswith(("ica/", "appearance/"))}
    optional |= {"poses.csv", "structures.csv", "region.vtk", "aligned_on.vtk"}
    assert found - optional == set(result_names(model.names)) - optional
    assert {"ica/mode_01.vtk", "ica/scores.csv"} <= found
    assert_allclose(load_model(folder).mean, model.mean)


@pytest.mark.parametrize("index", [0, 1], ids=["as given", "mirrored"])
def test_a_subject_lies_where_it_was_found_and_faces_outwards(model, folder, index):
    member = model.members[index]
    points, triangles, _ = read_mesh(folder / f"meshes/{member.name}.vtk")
    assert_allclose(points, member.points, atol=1e-4)
    assert enclosed_volume(points, triangles) > 0
    assert_allclose(np.loadtxt(folder / f"points/{member.name}.particles"), member.points)


def test_a_mode_mesh_warps_the_mean_by_one_standard_deviation(model, folder):
    points, _, arrays = read_mesh(folder / "modes/mode_02.vtk")
    assert_allclose(points + vtk_to_numpy(arrays.GetVectors()), model.instance([0, 1]), atol=1e-4)


def test_growth_is_a_positive_displacement(tmp_path):
    (shape,), cells = blobs(1)
    model = model_of([shape, 1.1 * shape], cells, "rigid")
    write_results(model, tmp_path, report=False)
    signed = vtk_to_numpy(read_mesh(tmp_path / "modes/mode_01.vtk")[2].GetScalars())
    assert (signed * model.scores[1, 0] > 0).all()


def test_tables(model, folder):
    scores = read_rows(folder / "scores.csv")
    assert [row["subject"] for row in scores] == list(model.names)
    assert_allclose([float(row["mode_3"]) for row in scores], model.scores[:, 2], rtol=1e-6)
    worst = read_rows(folder / "subjects.csv")[0]
    wanted = {"subject": "s02", "verdict": "check", "age": "7", "notes (covariate)": "'=x"}
    assert wanted.items() <= worst.items()
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["flagged"], summary["mirrored"]) == (["s02"], ["s01"])
    assert {"Evaluating", "Writing", "Reporting"} <= set(summary["seconds"])
    assert len(summary["evaluation"]["generalisation"]["mm"]) == 10


def test_a_models_own_inputs_are_never_replaced(model, tmp_path):
    write_results(model, tmp_path, report=False)
    first = replace(model.members[0], files={str(tmp_path / "meshes/s00.vtk"): "00"})
    with pytest.raises(InputError, match=r"s00\.vtk.*is an input"):
        write_results(replace(model, members=(first, *model.members[1:])), tmp_path, True, False)


@pytest.mark.parametrize("package", ["plotly", "jinja2"])
def test_without_the_reports_packages_the_rest_is_written(model, tmp_path, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    results = write_results(model, tmp_path)
    assert not results.report
    assert f"pip install {package}" in results.notes[0].lower()
    assert {path.name for path in tmp_path.glob("*.[sh]*")} == {"model.ssm"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "small",
    [
        model_of(*blobs(1)),
        model_of(*blobs(2)),
        model_of(blobs(3)[0]),
        model_of(*blobs(6)).truncate(0),
        replace(outline_model(), members=()),
        outline_model(2, closed=False),
    ],
    ids=["one subject", "one mode", "bare points", "no modes", "no members", "open curve"],
)
def test_every_kind_of_model_is_written(small, tmp_path):
    assert write_results(small, tmp_path).report
    assert json.loads((tmp_path / "summary.json").read_text())["modes"] == small.rank


def test_stage_times_come_from_progress_calls(monkeypatch):
    monkeypatch.setattr(stopwatch, "perf_counter", iter([0, 1, 3, 6, 10, 15]).__next__)
    watch = stopwatch.Stopwatch()
    for stage, done in [("Read", 0), ("Read", 1), ("Map", 1), ("Read", 0), ("Read", 1)]:
        watch(stage, done, 1)
    assert watch.seconds == {"Starting": 1, "Read": 7, "Map": 7}

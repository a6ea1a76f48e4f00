"""Shapes of a model as files, read back by VTK and SimpleITK."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import SimpleITK as sitk
from support.joints import joint_model, joints
from support.models import blobs, outline_model, posed, sphere
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkFeatureEdges, vtkMassProperties
from vtkmodules.vtkIOGeometry import vtkOBJReader, vtkSTLReader
from vtkmodules.vtkIOLegacy import vtkPolyDataReader
from vtkmodules.vtkIOPLY import vtkPLYReader

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.connectivity import boundary_loop_numbers
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.present import shape as shape_module
from SSMCorrespondenceLib.present.folder.transforms import write_transforms
from SSMCorrespondenceLib.shapes import Cells

READERS = {"stl": vtkSTLReader, "ply": vtkPLYReader, "obj": vtkOBJReader, "vtk": vtkPolyDataReader}
DIRECTIONS, CELLS = sphere(60)
AGES = np.array([20, 35, 50, 80, 25, 40, 55, 70])


@pytest.fixture(autouse=True)
def fewer_points(monkeypatch):
    monkeypatch.setattr(shape_module, "_SMOOTH_POINTS", 900)


@pytest.fixture(scope="module")
def model():
    """Ellipsoids that lengthen by 0.1 mm a year. The men's are 10% larger."""
    axes = np.column_stack([20 + AGES / 10, [12] * 8, [8] * 8]) * np.repeat([1, 1.1], 4)[:, None]
    return joint_model(posed(DIRECTIONS * axes[:, None]), CELLS, [1], age=AGES, sex="FFFFMMMM")


def run(model, folder, *argv):
    model.save(folder / "model.ssm", overwrite=True)
    return main(["instance", *map(str, [folder / "model.ssm", *argv])])


@pytest.mark.parametrize("ending", READERS)
def test_each_format_is_watertight_outward_and_in_place(model, ending, tmp_path):
    path = tmp_path / f"shape.{ending}"
    assert run(model, tmp_path, "--sd", 2, -1, "--smooth", "--out", path) == 0
    reader, edges, mass = READERS[ending](), vtkFeatureEdges(), vtkMassProperties()
    reader.SetFileName(str(path))
    edges.FeatureEdgesOff()
    for each in (edges, mass):
        each.SetInputConnection(reader.GetOutputPort())
        each.Update()
    mesh, coarse = reader.GetOutput(), model.instance([2, -1])
    points = vtk_to_numpy(mesh.GetPoints().GetData())
    assert edges.GetOutput().GetNumberOfCells() == 0 and len(points) > 900
    assert np.linalg.norm(points - coarse[:, None], axis=2).min(1).max() < 1e-4
    triangles = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    assert enclosed_volume(points, triangles) == pytest.approx(mass.GetVolume(), rel=1e-4)
    assert b"SPACE=LPS" in path.read_bytes()[:100]
    assert ending == "stl" or mesh.GetPointData().GetNormals()
    assert run(model, tmp_path, "--out", path) == 1


def test_smoothing_recovers_a_ball_and_keeps_holes_structures_and_labels():
    ball = ssm.Shape(10 * DIRECTIONS, CELLS, {"top": DIRECTIONS[:, 2] > 0}).smoothed()
    assert np.linalg.norm(ball.points, axis=1) == pytest.approx(10, abs=0.25)  # Flat: 0.6.
    assert set(ball.arrays["top"]) == {0, 1}
    holed = ssm.Shape(DIRECTIONS, Cells(CELLS.triangles[1:])).smoothed()
    assert boundary_loop_numbers(holed.cells.triangles).max() == 0
    joint = joint_model(*joints(4))
    both = ssm.instance(joint, smooth=True)
    assert both.structure("Talus").points[:80] == pytest.approx(joint.mean[80:])
    curve = ssm.instance(outline_model(closed=False), smooth=True)
    assert len(curve.cells.lines) == len(curve.points) - 1 > 1000


def test_structures_that_touch_are_each_closed_and_print_as_one(tmp_path):
    """Two tetrahedra on one base."""
    points = np.array([[2, 0, 0], [-1, 2, 0], [-1, -2, 0], [0, 0, 3], [0, 0, -1.0]])
    triangles = [[0, 1, 3], [1, 2, 3], [2, 0, 3], [1, 0, 4], [2, 1, 4], [0, 2, 4], [0, 2, 1]]
    cells = Cells(
        triangles,
        structures=[0, 0, 0, 0, 1],
        names=("a", "b"),
        sides=[[0, -1]] * 3 + [[1, -1]] * 3 + [[0, 1]],
    )
    model = joint_model([points, 2 * points], cells, alignment="rigid")
    sizes = ssm.subject_sizes(model).columns
    assert [*sizes["a_volume_mm3"], *sizes["b_volume_mm3"]] == pytest.approx([6, 48, 2, 16])
    smooth = ssm.Shape(points, cells).smoothed()
    smooth.save(tmp_path / "both.ply")
    both, parts = read_mesh(tmp_path / "both.ply"), [smooth.structure(name) for name in "ab"]
    assert all(
        boundary_loop_numbers(e.triangles).max() < 0 for e in (both, *(p.cells for p in parts))
    )
    volumes = [enclosed_volume(each.points, each.cells.triangles) for each in parts]
    assert enclosed_volume(both.vertices, both.triangles) == pytest.approx(sum(volumes))
    assert (smooth.points[smooth.cells.structures == 1, 2] < 0).all()


def test_only_a_trimmed_end_is_capped():
    shapes, cells = joints(3)
    opened = replace(cells, triangles=cells.triangles[1:-1])
    model = replace(joint_model(shapes, opened), record={"trimmed_ends": [0, 1]})
    parts = (ssm.instance(model, structure=name, smooth=True) for name in cells.names)
    assert [boundary_loop_numbers(each.cells.triangles).max() + 1 for each in parts] == [1, 0]


def extents(points):
    return np.linalg.svd(points - points.mean(0), compute_uv=False)


def test_groups_and_covariates_give_shapes_at_true_size(model):
    for at, axes in [({"sex": "f"}, [24.625, 12, 8]), ({"sex": "M", "age": 60}, [28.6, 13.2, 8.8])]:
        found = ssm.instance(model, at=at).points
        assert extents(found) == pytest.approx(extents(DIRECTIONS * axes), rel=1e-3)
    same = ssm.instance(model, at={"sex": "F"}, same_size=True)
    assert same.points == pytest.approx(model.aligned[:4].mean(0))
    assert "extrapolation" in ssm.instance(model, at={"age": 120}).notes[1]
    with pytest.raises(ssm.InputError, match="Its values are: F, M"):
        ssm.instance(model, at={"sex": "X"})


def test_a_mirrored_subject_faces_outward_and_a_crossing_is_reported(model):
    own = ssm.instance(model, subject="s01")
    assert enclosed_volume(own.points, own.cells.triangles) > 0 and not own.notes
    twisted = DIRECTIONS * np.column_stack([[1] * 60, [1] * 60, DIRECTIONS[:, 0]])
    assert "through itself" in ssm.instance(model, subject=Member("x", twisted)).notes[0]


def test_a_random_cohort_is_the_models_sample_and_can_be_read_again(model, tmp_path):
    out = tmp_path / "random"
    assert run(model, tmp_path, "--random", 3, "--seed", 5, "--format", "ply", "--out", out) == 0
    again = ssm.build(out, jobs=1, method="given")
    assert np.array([e.points for e in again.members]) == pytest.approx(
        model.sample(3, 5), abs=1e-4
    )
    assert run(model, tmp_path, "--seed", 5, "--out", tmp_path / "a.stl") == 1
    assert run(outline_model(), tmp_path, "--out", tmp_path / "a.stl") == 1


def test_polydata_and_a_notebook_view(model, monkeypatch):
    shape, shown = ssm.instance(model, [1]), []
    points = vtk_to_numpy(shape.to_polydata(ras=True).GetPoints().GetData())
    assert points == pytest.approx(model.instance([1]) * [-1, -1, 1])
    display = SimpleNamespace(display=lambda content, raw: shown.append(content["text/html"]))
    notebook = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1), display=display)
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    shape.show()
    assert shown[0].startswith('<iframe srcdoc="&lt;!') and shown[0].count('"') == 4


@pytest.mark.parametrize("number", [0, 1], ids=["plain", "mirrored"])
def test_the_transform_resamples_a_scan_into_the_models_frame(number, tmp_path):
    shapes, cells = blobs(4, 40)
    model = joint_model(posed(shapes * np.array([1, 1.4, 0.8, 1])[:, None, None]), cells, [1])
    write_transforms(tmp_path, model, model.members)
    member = model.members[number]
    # Each voxel holds its own position, so the resampled scan says where it came from.
    size, spacing = [12] * 3, [15.0] * 3
    scan = sitk.PhysicalPointSource(
        sitk.sitkVectorFloat64, size, member.points.mean(0) - 80, spacing
    )
    transform = sitk.ReadTransform(tmp_path / "transforms" / f"{member.name}.tfm")
    for own, aligned in list(zip(member.points, model.aligned[number], strict=True))[::9]:
        moved = sitk.Resample(scan, [1] * 3, transform, sitk.sitkLinear, aligned)
        assert moved[0, 0, 0] == pytest.approx(own)

"""What the commands make of structures that share a boundary, and maps of thickness and gap."""

import re
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from support.solids import ellipsoid, together, torus
from support.touching import halved_ball, halved_model

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.maps.named import sample_map
from SSMCorrespondenceLib.analyse.maps.request import MapRequest
from SSMCorrespondenceLib.analyse.segmentation.labels import label_volume
from SSMCorrespondenceLib.geometry.connectivity import encloses_volume
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.io.volumes import Volume
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.present.pages.parts import matching_reason
from SSMCorrespondenceLib.shapes import Cells, Surface


@pytest.fixture(scope="module")
def model():
    return halved_model()


def volumes(points, cells):
    return [enclosed_volume(e.points, e.cells.triangles) for e in Form(points, cells).structures()]


def scaled_maps(points, cells, name):
    """The map of a shape, which a mirror image of twice its size must have twice over."""
    members = [Member("a", points), Member("b", points * [-2, 2, 2], True)]
    model = ShapeModel.from_members(members, cells, "rigid")
    first, second = sample_map(name, MapRequest(model, np.arange(2))).values[..., 0]
    assert second == pytest.approx(2 * first, rel=0.01, abs=1e-6)
    return first


def test_each_structure_is_written_closed_and_outward(tmp_path):
    model = halved_model(3, names=("label 3", "../a:b"))
    for _ in range(2):
        ssm.write_results(model, tmp_path, overwrite=True, report=False)
    for number, folder in enumerate(("3", "_._a_b")):
        files = [tmp_path / "structures" / folder / f"{name}.vtk" for name in model.names]
        shapes = [*(each.points for each in model.members), model.mean]
        for file, points in zip([*files, tmp_path / "mean" / f"{folder}.vtk"], shapes, strict=True):
            mesh = read_mesh(file)
            assert encloses_volume(mesh.triangles)
            expected = abs(volumes(points, model.cells)[number])
            assert enclosed_volume(mesh.vertices, mesh.triangles) == pytest.approx(expected, 1e-4)
    assert tuple(each.name for each in ssm.read_cohort(tmp_path / "structures/3")) == model.names
    for folder in ("", "mean", "structures"):
        with pytest.raises(ssm.InputError):
            ssm.read_cohort(tmp_path / folder)
    assert not (tmp_path / "poses.csv").exists()


def test_a_structure_whose_points_are_all_shared_is_kept(tmp_path):
    outer, inner = ellipsoid((9, 9, 9), 60), ellipsoid((5, 5, 5), 40)
    both = together(outer, Surface(inner.vertices, inner.triangles[:, ::-1]))
    sides = np.repeat([[0, -1], [0, 1]], [len(outer.triangles), len(inner.triangles)], 0)
    cells = Cells(both.triangles, sides=sides).with_structures(np.zeros(100, int))
    members = [Member(f"s{n}", both.vertices * [1, 1 + n / 10, 1]) for n in range(3)]
    ssm.write_results(ShapeModel.from_members(members, cells, "rigid"), tmp_path, report=False)
    assert ssm.load_model(tmp_path).cells.names == ("structure 1", "structure 2")
    assert len(read_mesh(tmp_path / "structures/structure 2/s0.vtk").vertices) == 40


def test_labels_keep_their_values_and_fill_the_whole_without_a_gap():
    points, cells = halved_ball()
    model = ShapeModel.from_members([Member("a", 10 * points)], cells, "rigid")
    model = replace(model, record={"labels": ["3", "7"]})
    to_physical = np.eye(4)
    to_physical[:3, 3] = -11.5
    labels = label_volume(model, 10 * points, Volume(np.zeros((24,) * 3), to_physical)).voxels
    places = np.indices(labels.shape) - 11.5
    radii = np.linalg.norm(places, axis=0)
    assert (labels == np.where(places[2] < 0, 3, 7))[radii < 9.7].all()
    assert not labels[radii > 10].any()


def test_a_structure_is_remodelled_whole_and_none_is_aligned_by_itself(model, tmp_path):
    told = replace(model, record={**model.record, "reason": "The structures touch."})
    (region := ssm.remodel(told, region="7")).save(tmp_path / "upper.ssm")
    assert matching_reason(told) and not matching_reason(region)
    upper = ssm.load_model(tmp_path / "upper.ssm")
    assert upper.cells.names == ("label 7",) and encloses_volume(upper.cells.triangles)
    expected = volumes(model.members[0].points, model.cells)[1]
    assert volumes(upper.members[0].points, upper.cells) == pytest.approx([expected])
    areas = [
        Form(model.mean, e).extents.sum() for e in (Cells(model.cells.surface_of(1)), model.cells)
    ]
    share = float(re.search(r"([\d.]+)%", upper.record["region"])[1])
    assert share == pytest.approx(100 * areas[0] / areas[1], abs=0.1)
    assert ssm.joint_variance(model) is None
    with pytest.raises(ssm.InputError, match="again with --align-each"):
        ssm.remodel(model, align_each=True)


def test_a_label_volume_is_completed_from_its_inner_boundary_too(model, tmp_path):
    truth, to_physical = model.members[0].points, np.diag([2, 2, 2, 1.0])
    to_physical[:3, 3] = -31
    labels = label_volume(model, truth, Volume(np.zeros((32,) * 3), to_physical)).voxels
    image = sitk.GetImageFromArray(labels.T)
    image.SetSpacing([2.0] * 3)
    image.SetOrigin([-31.0] * 3)
    sitk.WriteImage(image, tmp_path / "part.nrrd")
    found = ssm.complete(model, tmp_path / "part.nrrd", jobs=1, mirror="never")
    (whole,) = found.wholes
    assert whole.seen[truth[:, 2] == 0].mean() > 0.9
    ssm.write_completions(found, tmp_path / "out", report=False)
    upper = read_mesh(tmp_path / "out/structures/7/part.vtk")
    expected = volumes(truth, model.cells)[1]
    assert enclosed_volume(upper.vertices, upper.triangles) == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("wall", [0.8, 6])
def test_a_shell_has_its_thickness_from_both_sides(wall):
    outer, inner = ellipsoid((20,) * 3, 500), ellipsoid((20 - wall,) * 3, 300)
    both = together(outer, Surface(inner.vertices, inner.triangles[:, ::-1]))
    sides = np.repeat([[0, -1], [0, 1]], [len(outer.triangles), len(inner.triangles)], 0)
    cells = Cells(both.triangles, sides=sides).with_structures(np.zeros(800, int), ["wall", "pool"])
    assert scaled_maps(both.vertices, cells, "thickness") == pytest.approx(wall, abs=0.15)
    pool = scaled_maps(both.vertices, cells, "thickness:Pool")
    assert not pool[:500].any() and pool[500:] == pytest.approx(40 - 2 * wall, rel=0.02)
    gaps = scaled_maps(both.vertices, cells, "gap:pool")
    assert gaps[:500] == pytest.approx(wall, abs=0.3) and not gaps[500:].any()


def test_a_tube_and_an_outline_have_their_widths():
    ring = torus(steps=(32, 12))
    widths = 14 * (1 + 0.3 * np.cos(np.arctan2(ring.vertices[:, 1], ring.vertices[:, 0])))
    found = scaled_maps(ring.vertices, Cells(ring.triangles), "thickness")
    assert found == pytest.approx(widths, rel=0.05)
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circle = 5 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    assert scaled_maps(circle, Cells.chain(40, True), "thickness") == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("distance", [23, 17])
def test_the_gap_between_balls_is_negative_where_they_overlap(distance):
    centres = np.array([[0, 0, 0], [distance, 0, 0]])
    both = together(*(ellipsoid((10,) * 3, 300, centre) for centre in centres))
    cells = Cells(both.triangles).with_structures(np.repeat([0, 1], 300))
    expected = np.linalg.norm(both.vertices - centres[::-1].repeat(300, 0), axis=1) - 10
    assert scaled_maps(both.vertices, cells, "gap") == pytest.approx(expected, abs=0.15)


def test_a_map_names_the_structures_that_there_are(model):
    with pytest.raises(ssm.InputError, match="label 3, label 7"):
        ssm.subject_maps(model, "thickness:2")

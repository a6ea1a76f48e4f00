import numpy as np
import pytest
import SimpleITK as sitk
from support.models import blobs, outline_model, posed
from support.prisms import prism

from SSMCorrespondenceLib.analyse.transfer.carrying import carry
from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.io.points.markups import Landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells

UPRIGHT, CELLS = blobs(6, 500)
SUBJECTS = [
    Member(f"s{n}", shape @ MIRROR if n % 2 else shape, mirrored=n % 2 == 1)
    for n, shape in enumerate(posed(UPRIGHT))
]
MODEL = ShapeModel.from_members(SUBJECTS[:5], CELLS)


def marks_on(points):
    """In a triangle, at a corner, and deep inside."""
    places = [[0.2, 0.3, 0.5] @ points[CELLS.triangles[77]], points[300], points.mean(0)]
    return Landmarks(np.array(places), ("a", "=b", "centre"))


@pytest.mark.parametrize("source", [None, "s0", "s1", "s5"])
def test_landmarks_reach_the_same_place_on_either_side(source):
    points = SUBJECTS[int(source[1])].points if source else MODEL.mean
    found = carry(MODEL, marks_on(points), source, SUBJECTS[5:])
    for each in SUBJECTS:
        errors = np.linalg.norm(
            found.landmarks[each.name].points - marks_on(each.points)[0], axis=1
        )
        assert errors[:2].max() < 1e-6 and errors[2] < (1e-6 if each.name == source else 1.5)


def test_landmarks_follow_an_outline():
    model = outline_model()
    found = carry(model, Landmarks(model.mean[4:6].mean(0, keepdims=True), ("tip",)))
    for each in model.members:
        assert np.allclose(found.landmarks[each.name].points, each.points[4:6].mean(0))


def test_a_file_named_after_a_subject_in_ras_is_on_that_subject(tmp_path):
    x, y, z = SUBJECTS[1].points[9]
    file = tmp_path / "S1.fcsv"
    file.write_text(f"# CoordinateSystem = RAS\ntip,{-x},{-y},{z},1,1\n")
    assert np.allclose(carry(MODEL, file).landmarks["s2"].points, SUBJECTS[2].points[9])


def test_marks_that_are_not_on_the_source_are_refused(tmp_path):
    write_markups(file := tmp_path / "marks.mrk.json", marks_on(SUBJECTS[1].points + 500))
    with pytest.raises(InputError, match=r"mm from s1.*--from"):
        carry(MODEL, file, "s1")
    with pytest.raises(InputError, match="one of: s0"):
        carry(MODEL, file, "nobody")
    upright = ShapeModel.from_members([Member(f"u{n}", s) for n, s in enumerate(UPRIGHT)], CELLS)
    for count in (5, 2):
        with pytest.raises(InputError, match="lie on u3 rather than on the mean"):
            carry(upright, Landmarks(UPRIGHT[3, ::100][:count], tuple("abcde")[:count]))


def test_a_meshs_labels_stay_whole_and_its_measurements_are_blended(tmp_path):
    points = SUBJECTS[1].points
    labels, order = 7.0 * (UPRIGHT[1, :, 0] > 5), np.arange(500)[::-1]
    cells = type(CELLS)(order[CELLS.triangles])
    arrays = {"my region": labels[order], "height": points[order, 2]}
    write_mesh(file := tmp_path / "painted.vtk", points[order] + 0.01, cells, arrays)
    found = carry(MODEL, file, "s1").arrays
    assert np.array_equal(found["my region"], labels)
    assert np.allclose(found["height"], points[:, 2], atol=0.03)
    with pytest.raises(InputError, match="Choose from: my region"):
        carry(MODEL, file, "s1", arrays=["region"])


def test_a_segments_region_is_neither_widened_nor_nameless(tmp_path):
    points = SUBJECTS[1].points
    corner, edge = points.min(0) - 3, points[:, 0].mean()
    places = np.moveaxis(np.indices((120, 120, 120)), 0, -1) * 0.5 + corner
    image = sitk.GetImageFromArray((3 * (places[..., 0] > edge)).astype("u1").T)
    image.SetOrigin(corner.tolist())
    image.SetSpacing([0.5] * 3)
    for key, value in {"ID": "a", "Name": "Head", "Layer": "0", "LabelValue": "3"}.items():
        image.SetMetaData(f"Segment0_{key}", value)
    sitk.WriteImage(image, file := tmp_path / "s1.seg.nrrd")
    found, clear = carry(MODEL, file), np.abs(points[:, 0] - edge) > 0.8
    assert np.array_equal(found.arrays["label"][clear], 3 * (points[clear, 0] > edge))
    assert found.region_names == {("label", 3): "Head"}
    with pytest.raises(InputError, match="--from SUBJECT"):
        carry(MODEL, file.rename(tmp_path / "stranger.seg.nrrd"))


def test_one_far_landmark_is_refused_by_its_label():
    marks = MODEL.mean[::100]
    with pytest.raises(InputError, match=r'Landmark "Total" lies \d+.* mm from the mean'):
        carry(MODEL, Landmarks(np.vstack([marks, [90, 90, 90]]), (*"abcde", "Total")))


def test_values_are_read_exactly_from_a_mesh_of_long_triangles(tmp_path):
    coarse, fine = prism(48), prism(48, rings=30)
    members = [Member(f"s{n}", fine[0] * [1, 1, 1 + n / 10]) for n in range(3)]
    model = ShapeModel.from_members(members, Cells(fine[1]))
    arrays = {"slope": coarse[0] @ [1, 0.5, 0.25]}
    write_mesh(file := tmp_path / "s0.vtk", coarse[0], Cells(coarse[1]), arrays)
    assert np.allclose(carry(model, file).arrays["slope"], fine[0] @ [1, 0.5, 0.25], atol=1e-4)


def test_values_are_interpolated_along_a_painted_curve_of_few_points(tmp_path):
    corners = np.array([[0, 0, 0], [40, 0, 0], [40, 30, 0.0]])
    fine = np.vstack([np.linspace(*corners[:2], 20, endpoint=False), np.linspace(*corners[1:], 20)])
    members = [Member(f"s{n}", fine * [1, 1 + n / 10, 1]) for n in range(3)]
    model = ShapeModel.from_members(members, Cells.chain(40, False))
    arrays = {"slope": corners @ [0.11, 0.23, 0]}
    write_mesh(file := tmp_path / "s0.vtk", corners, Cells.chain(3, False), arrays)
    assert np.allclose(carry(model, file).arrays["slope"], fine @ [0.11, 0.23, 0], atol=1e-4)

"""Planted bends and shifts of one bone against another."""

import csv
import json

import numpy as np
import pytest
from support import released
from support.joints import LOWER, joint_model, joints
from support.models import posed
from support.scans import save, scan_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.normative.assessment import assess_subjects
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.io.meshes.vtk_formats import read_with_point_data
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.model.structures import with_structure_names
from SSMCorrespondenceLib.preprocess.reading import open_subjects
from SSMCorrespondenceLib.shapes import Cells

BENT = np.arange(12) % 2
MIRRORED = (1, 2, 3, 4)


@pytest.fixture(scope="module")
def bent():
    return joint_model(*joints(angles=20 * BENT), MIRRORED, group=np.array(["a", "b"])[BENT])


@pytest.fixture(scope="module")
def each(bent):
    return ssm.remodel(bent, align_each=True)


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def version(path):
    with np.load(path) as stored:
        return json.loads(stored["manifest.json"])["version"]


@pytest.mark.parametrize("align_each", [False, True])
def test_a_bend_reads_as_planted_on_either_side_in_any_position_and_size(align_each):
    shapes, cells = joints(angles=20 * BENT, varied=0)
    sizes = np.linspace(0.8, 1.3, 12)[:, None, None]
    model = joint_model(posed(shapes * sizes), cells, MIRRORED)
    poses = ssm.relative_poses(ssm.remodel(model, align_each=align_each))
    assert (poses.reference, poses.structures) == ("tibia", ("talus",))
    turns = poses.rotations[:, 0]
    np.testing.assert_allclose(np.linalg.norm(turns[1::2] - turns[::2], axis=1), 20, atol=1e-5)
    np.testing.assert_allclose(turns[1::2], np.tile(turns[1], (6, 1)), atol=1e-5)


def test_signs_follow_the_right_hand_rule_and_the_reference():
    shapes, cells = joints(angles=20 * BENT, varied=0)
    model = joint_model(shapes, cells, MIRRORED)
    expected = np.outer(20 * BENT - 10, [1, 0, 0])
    np.testing.assert_allclose(ssm.relative_poses(model).rotations[:, 0], expected, atol=0.3)
    other = ssm.relative_poses(ssm.remodel(model, align_on="Talus"))
    assert other.reference == "talus"
    np.testing.assert_allclose(other.rotations[:, 0], -expected, atol=0.3)


def test_a_shift_reads_in_the_subjects_own_mm_and_size_alone_is_none():
    shapes, cells = joints(shifts=np.outer(BENT, [1, 0, -3]), varied=0)
    model = joint_model(shapes, cells, MIRRORED)
    poses = ssm.relative_poses(model)
    # The axes are the mean's, which the shift tilts by half a degree.
    np.testing.assert_allclose(poses.shifts[:, 0], np.outer(BENT - 0.5, [1, 0, -3]), atol=0.02)
    np.testing.assert_allclose(poses.columns["talus_shift_mm"], 10**0.5 / 2)
    assert not poses.rotations.any()
    larger = ssm.relative_poses(model, [Member("twice", 2 * shapes[1])])
    np.testing.assert_allclose(larger.shifts[0, 0], 2 * poses.shifts[1, 0], atol=1e-6)


def test_the_share_of_pose_is_that_worked_by_hand():
    # One rectangle slides along x by ±3 mm, so every point moves by ±1.5. The other widens and
    # narrows, which moves each of its points by ±1 mm.
    box = np.array([[-4, -2, 0], [4, -2, 0], [4, 2, 0], [-4, 2, 0.0]])
    shapes = [
        np.vstack([box * [1, 1 + wide / 2, 1], box + np.array([20 + 3 * far, 0, 0])])
        for wide in (-1, 1)
        for far in (-1, 1)
    ]
    cells = Cells().with_structures(np.repeat([0, 1], 4))
    model = joint_model(shapes, cells, alignment="rigid")
    found = ssm.joint_variance(model)
    assert found.pose_share == pytest.approx(8 * 1.5**2 / (8 * 1.5**2 + 4))
    assert list(found.shape_sd_mm.values()) == pytest.approx([np.sqrt(4 / 3), 0])
    columns = ssm.relative_poses(model).columns
    assert "structure_2_rotation_x_degrees" not in columns
    np.testing.assert_allclose(columns["structure_2_shift_x_mm"], [-3, 3, -3, 3], atol=1e-6)


def test_aligning_each_structure_leaves_the_unbent_cohorts_variance(bent, each):
    straight = ssm.remodel(joint_model(*joints()), align_each=True)
    np.testing.assert_allclose(each.variances, straight.variances, rtol=1e-6)
    assert bent.variances.sum() > 3 * each.variances.sum()
    np.testing.assert_allclose(each.instance(each.scores), each.aligned, atol=1e-6)
    np.testing.assert_allclose(each.aligned.mean(0), each.mean, atol=1e-6)
    member = each.members[3]
    back = each.pose(member.points, member.mirrored).inverse()(each.aligned[3])
    np.testing.assert_allclose(back, member.points, atol=1e-9)
    for derived in (each.truncate(2), each.of_members(np.arange(12)), ssm.independent_modes(each)):
        np.testing.assert_allclose(derived.aligned, each.aligned, atol=1e-6)
    np.testing.assert_allclose(ssm.remodel(each).variances, bent.variances)


def test_the_same_bones_in_another_posture_are_not_copies():
    shapes = np.vstack([joints(6, angles=angle)[0] for angle in (0, 20)])
    model = joint_model([*shapes, shapes[0]], joints()[1])
    assert ssm.remodel(model, align_each=True).copies == {"s12": "s00"}


def test_a_test_finds_the_bend_in_the_poses_and_not_in_the_shapes(bent, each, tmp_path):
    assert ssm.analyse_effect(bent, "group", permutations=499).p_global < 0.01
    effect = ssm.analyse_effect(each, "group", permutations=499)
    assert effect.p_global > 0.05 and effect.p_size > 0.05
    summary = ssm.write_effect(effect, tmp_path, report=False)
    found = {row["pose"]: row for row in rows(tmp_path / "pose_effects.csv")}
    # The bones' own shapes tilt them a little, and by chance not equally in both groups.
    unbent = ssm.relative_poses(joint_model(*joints())).rotations[:, 0, 0]
    planted = 20 + unbent[1::2].mean() - unbent[::2].mean()
    assert float(found["talus_rotation_x_degrees"]["effect"]) == pytest.approx(planted, abs=0.1)
    assert float(found["talus_rotation_x_degrees"]["p_fwe"]) < 0.02
    assert float(found["talus_rotation_z_degrees"]["p_fwe"]) > 0.05
    assert any("rotation is of talus" in line and "about x" in line for line in summary)
    assert [row["structure"] for row in rows(tmp_path / "maps.csv")][79:81] == ["tibia", "talus"]


def test_a_pose_can_be_named_as_a_variable(tmp_path):
    shapes, cells = joints(angles=np.linspace(-15, 15, 12))
    model = joint_model(shapes, cells)
    effect = ssm.analyse_effect(model, "talus_rotation_x_degrees", permutations=99)
    assert effect.partial_r2 > 0.6 and effect.poses is None
    table = tmp_path / "groups.csv"
    table.write_text("subject,late\n" + "".join(f"s{at:02},{at > 5}\n" for at in range(12)))
    plain, adjusted = (
        ssm.analyse_effect(model, "late", table, adjust=names, permutations=199).p_global
        for names in ([], ["talus_rotation_x_degrees"])
    )
    assert plain < 0.05 < adjusted


def test_a_new_subjects_bend_changes_neither_its_scores_nor_its_percentile(each):
    new = [Member("new", joints(13, angles=angle)[0][12]) for angle in (0, 70)]
    straight, flexed = assess_subjects(each, new)
    np.testing.assert_allclose(flexed.scores, straight.scores, atol=1e-6)
    assert flexed.distance == pytest.approx(straight.distance)
    assert flexed.size_percentile == pytest.approx(straight.size_percentile)


def test_a_classifier_aligns_as_its_model_does(tmp_path):
    shapes, cells = joints(angles=np.linspace(-20, 20, 12))
    shapes[1::2, :80, 1] *= 1.3
    model = ssm.remodel(joint_model(shapes, cells, group=BENT), align_each=True)
    ssm.classify(model, "group", permutations=0).classifier.save(file := tmp_path / "c.ssmc")
    assert version(file) == 2
    classifier, new = ssm.load_classifier(file), joints(angles=80)[0][0]
    found = classifier.predict(new * [-1, 1, 1])
    np.testing.assert_allclose(found.scores, classifier.predict(shapes[0]).scores, atol=1e-6)
    assert (found.label, classifier.cells.names) == ("0", ("tibia", "talus"))


def test_only_a_model_that_older_readers_would_misread_has_a_new_version(bent, each, tmp_path):
    bent.save(tmp_path / "a.ssm")
    each.save(tmp_path / "b.ssm")
    assert [version(tmp_path / name) for name in ("a.ssm", "b.ssm")] == [1, 2]
    assert ssm.load_model(tmp_path / "a.ssm").cells.names == ("tibia", "talus")
    np.testing.assert_allclose(ssm.load_model(tmp_path / "b.ssm").scores, each.scores)


@pytest.mark.parametrize("format", ["shapeworks", "tps"])
def test_an_export_holds_the_shapes_without_their_poses(each, format, tmp_path):
    assert "mean pose" in " ".join(ssm.export_model(each, format, tmp_path))
    back = ssm.import_points(tmp_path / "landmarks.tps" if format == "tps" else tmp_path)
    assert back.variances.sum() == pytest.approx(each.variances.sum(), rel=0.1)


def test_a_released_model_knows_its_structures_and_can_be_remodelled():
    model = ssm.load_model(released.FOLDER / "structures.ssm")
    assert model.cells.names == ("label 1", "label 2")
    ball = ssm.remodel(model, region="2")
    # The ball is 10 to 13 mm long, and the body twice that.
    assert ball.cells.names == ("label 2",) and 8 < np.ptp(ball.mean, axis=0).max() < 14


def write_study(folder, header):
    shapes, cells = joints(5, angles=20 * BENT[:5])
    bone = Cells(cells.triangles[: len(cells.triangles) // 2])
    for at, shape in enumerate(shapes):
        write_mesh(folder / "upper" / f"s{at}.vtk", shape[~LOWER], bone)
        write_mesh(folder / "lower" / f"s{at}.vtk", shape[LOWER], bone)
    lines = [f"upper/s{at}.vtk,lower/s{at}.vtk" for at in range(5)]
    (folder / "subjects.csv").write_text("\n".join([header, *lines]), "utf-8")
    return folder / "subjects.csv"


def test_names_from_columns_reach_every_mesh_and_table(tmp_path, capsys):
    table, out = write_study(tmp_path, "file:Tibia ü,file: =talus"), tmp_path / "out"
    flags = ["--method", "given", "--align-each", "--jobs", "1", "--no-report", "--out"]
    assert main(["build", str(table), *flags, str(out)]) == 0
    assert "aligned by itself" in capsys.readouterr().out
    alone = {*out.glob("structures/*/*.vtk"), *out.glob("mean/*.vtk")}
    assert {file.parent.name for file in alone} == {"Tibia ü", "=talus", "mean"}
    for file in set(out.rglob("*.vtk")) - alone:
        mesh = read_with_point_data(file)
        names = mesh.GetFieldData().GetAbstractArray("structure_names")
        assert [names.GetValue(at) for at in range(2)] == ["Tibia ü", "=talus"]
        np.testing.assert_array_equal(mesh.GetPointData().GetArray("structure"), LOWER + 1)
    assert rows(out / "structures.csv")[-1]["structure"] == "'=talus"
    angles = [float(row["'=talus_rotation_x_degrees"]) for row in rows(out / "poses.csv")]
    assert angles[1] - angles[0] == pytest.approx(20, abs=2)
    summary = json.loads((out / "summary.json").read_text())
    assert summary["align_each"] and summary["pose_share"] > 0.7


def test_structures_have_their_columns_names_for_messages(tmp_path):
    table = write_study(tmp_path, "file:tibia,file:talus")
    (opened, *_), _ = open_subjects(ssm.read_cohort(table), ssm.Options(), ssm.Workers(1))
    assert opened.structure_names(ssm.Options()) == ("tibia", "talus")


def test_plain_columns_are_named_after_their_folders_and_an_import_keeps_them(tmp_path):
    assert ssm.import_points(write_study(tmp_path, "file,file2")).cells.names == ("upper", "lower")
    with pytest.raises(ssm.InputError, match="name the same structure"):
        ssm.read_cohort(write_study(tmp_path, "file,file:Upper"))


def test_outlines_are_fitted_by_their_names_in_any_order_of_columns(tmp_path):
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 60, endpoint=False))
    for at in range(5):
        egg = (12 + at) * ring.real + 6j * ring.imag + 1.5 * ring**2
        for name, line in {"a": egg, "b": 0.5 * egg * np.exp(0.05j * at) + 25}.items():
            np.savetxt(tmp_path / f"{name}{at}.txt", np.column_stack([line.real, line.imag]))
    lines = [f"s{at},a{at}.txt,b{at}.txt" for at in range(5)]
    (tmp_path / "all.csv").write_text("\n".join(["subject,file:big,file:small", *lines]))
    (tmp_path / "new.csv").write_text("subject,file:small,file:big\nnew,b3.txt,a3.txt")
    cohort, workers = ssm.read_cohort(tmp_path / "all.csv"), ssm.Workers(1)
    model = ssm.build(cohort, workers=workers, points=40, method="even", align_each=True)
    (new,) = ssm.fit(model, ssm.read_cohort(tmp_path / "new.csv"), workers)
    np.testing.assert_allclose(new.points, model.members[3].points, atol=0.5)
    assert model.cells.names == ("big", "small")


def test_measures_and_remarks_take_the_structures_names():
    member = Member("a", np.eye(3), measures={"folds of label 1": 1}, notes=("Label 17: Cut.",))
    named = with_structure_names(member, ["label 1", "label 17"], ["hip", "femur"])
    assert (named.measures, named.notes) == ({"folds of hip": 1}, ("Femur: Cut.",))


def test_a_scan_is_segmented_alike_however_the_model_is_aligned(tmp_path):
    model = ssm.load_model(released.FOLDER / "pictures.ssm")
    labels = released.flat_shape(released.MEMBERS)
    scan = save(tmp_path / "new.nii.gz", scan_of(labels, 1))
    half = save(tmp_path / "s0.nii.gz", np.uint8(np.indices(labels.shape)[0] > 55))
    anchored = ssm.remodel(model, align_on=half)
    assert 5 < anchored.grouping.anchors.sum() < 27
    (first,), (second,) = (ssm.segment(e, scan, ssm.Workers(1)) for e in (model, anchored))
    np.testing.assert_allclose(second.member.points, first.member.points, atol=1e-3)
    with pytest.raises(ssm.InputError, match="no inside to label"):
        ssm.segment(ssm.remodel(model, region=half), scan)


def test_one_structure_is_not_a_joint(tmp_path):
    model = joint_model(joints()[0], Cells())
    assert ssm.joint_variance(model) is None
    with pytest.raises(ssm.InputError, match="only one structure"):
        ssm.remodel(model, align_each=True)
    write_study(tmp_path, "file,file2")
    with pytest.raises(ssm.InputError, match="only one structure"):
        ssm.build(ssm.read_cohort(tmp_path / "upper"), workers=ssm.Workers(1), align_each=True)

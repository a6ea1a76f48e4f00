"""Sizes and measurements of ellipsoids and tubes, whose true values are known."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.joints import joint_model, joints, write_markup, write_plane
from support.models import model_of, posed, sphere
from support.scans import save

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.measures import tuning
from SSMCorrespondenceLib.analyse.regions import canvas
from SSMCorrespondenceLib.analyse.statistics.study import plan_study
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.fitting import fit_cylinder
from SSMCorrespondenceLib.io.points.markups import Landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups
from SSMCorrespondenceLib.shapes import Cells

DIRECTIONS, CELLS = sphere(200)
AXES = np.array(
    [[20, 20, 20], [23, 19, 21], [18, 22, 19], [21, 18, 24], [19, 23, 22], [22, 21, 17]]
)
NUMBERS = {"A": 0, "B": 199, "C": 100, "D": 61, "E": 140}


@pytest.fixture(scope="module")
def model():
    columns = {"age": [31, 47, 52, 68, 74, 59], "sex": "FFFMMM"}
    return joint_model(posed(DIRECTIONS * AXES[:, None]), CELLS, [2], "rigid", **columns)


@pytest.fixture
def marks(model, tmp_path):
    points = model.members[0].points[list(NUMBERS.values())]
    write_markups(path := tmp_path / "s00.mrk.json", Landmarks(points, tuple(NUMBERS)))
    return path


@pytest.fixture(scope="module")
def balls(tmp_path_factory):
    """Label volumes of five balls, their voxel volumes, and a coarse model of the first four."""
    folder, volumes = tmp_path_factory.mktemp("balls"), []
    distances = np.linalg.norm(np.mgrid[-12:13, -12:13, -12:13].T + 0.3, axis=-1)
    for number, radius in enumerate([8, 9, 10, 11, 9.5]):
        save(folder / f"b{number}.nii.gz", (distances < radius).astype(np.uint8), np.eye(4))
        volumes.append((distances < radius).sum())
    files = sorted(folder.iterdir())
    return files, volumes, ssm.build(files[:4], jobs=1, points=np.int64(48), method="even")


def rows_of(path):
    with path.open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def test_sizes_are_of_the_input_and_not_of_the_coarse_mesh(balls, tmp_path):
    files, volumes, model = balls
    ssm.write_assessment(ssm.assess(model, files[4], jobs=1), tmp_path / "fit", report=False)
    model.save(tmp_path / "model.ssm")
    argv = [tmp_path / "model.ssm", "--fitted", tmp_path / "fit", "--out", tmp_path / "out"]
    assert main(["measure", *map(str, argv), "--no-report", "--jobs=1"]) == 0
    rows = rows_of(tmp_path / "out" / "measures.csv")
    assert [float(row["volume_mm3"]) for row in rows] == volumes
    areas = 4 * np.pi * np.array([8, 9, 10, 11, 9.5]) ** 2
    assert [float(row["area_mm2"]) for row in rows] == pytest.approx(areas, rel=0.02)
    assert [row["fitted"] for row in rows] == ["no"] * 4 + ["yes"]
    assert (tmp_path / "fit" / "transforms" / "b4.tfm").exists()


def test_a_warning_that_all_share_is_said_once_and_flags_no_subject(balls):
    model = balls[2]
    members = [replace(each, warnings=("It has no voxel size.",)) for each in model.members]
    members[2] = replace(members[2], warnings=(*members[2].warnings, "It is in two pieces."))
    members = [replace(each, measures={"volume_mm3": 1, "area_mm2": 1}) for each in members]
    shared, flagged = ssm.measure(replace(model, members=tuple(members))).warnings[-2:]
    assert shared == "All 4 subjects: It has no voxel size."
    assert flagged.startswith("These subjects need a look: b2.")


def test_a_model_without_recorded_sizes_reads_its_inputs_or_says_that_it_estimates(balls):
    _, volumes, model = balls
    # As in release 0.1.0, where this figure was the change by repair alone.
    old = [replace(e, measures={"folds": 0, "volume_change_percent": 0}) for e in model.members[:2]]
    old[1] = replace(old[1], files={"gone.nii.gz": "0"})
    sizes = ssm.subject_sizes(model, old)
    assert sizes.columns["volume_mm3"][0] == volumes[0]
    assert sizes.columns["area_mm2"][0] == pytest.approx(
        model.members[0].measures["area_mm2"], 0.01
    )
    assert sizes.columns["volume_mm3"][1] == pytest.approx(volumes[1], rel=0.1)
    assert sizes.estimated.tolist() == [False, True] and sizes.notes[0].startswith("b1: ")


def test_structures_have_their_own_columns_and_add_up():
    shapes = np.hstack([DIRECTIONS * AXES[:, None], DIRECTIONS * AXES[:, None] / 2 + 50])
    columns = ssm.subject_sizes(joint_model(shapes, two_balls(), [1])).columns
    whole = 4 / 3 * np.pi * AXES.prod(1)
    assert columns["large_one_volume_mm3"] == pytest.approx(whole, rel=0.04)
    assert columns["small_volume_mm3"] == pytest.approx(columns["volume_mm3"] / 9)
    assert columns["small_centroid_size_mm"][0] == pytest.approx(10 * 200**0.5, rel=1e-3)


def two_balls():
    cells = Cells(np.vstack([CELLS.triangles, CELLS.triangles + 200]))
    return cells.with_structures(np.arange(400) // 200, ["large one", "small"])


@pytest.mark.parametrize(
    ("cells", "missing", "words"),
    [
        (Cells(CELLS.triangles[1:]), {"volume_mm3"}, "open surface"),
        (Cells(), {"volume_mm3", "area_mm2"}, "not joined"),
        (Cells.chain(200, False), {"volume_mm3", "area_mm2"}, "open outline"),
    ],
)
def test_what_cannot_be_measured_is_empty_and_explained(cells, missing, words):
    model = model_of(DIRECTIONS * AXES[:, None], cells)
    sizes = ssm.subject_sizes(model)
    assert {name for name, own in sizes.columns.items() if np.isnan(own).all()} == missing
    with pytest.raises(ssm.InputError, match=words):
        plan_study(model, "volume_mm3")


def test_other_units_are_pointed_out():
    shapes = DIRECTIONS * AXES[:, None] * np.array([1, 1, 1, 1, 1, 1000])[:, None, None]
    assert "s05: It is about 950 times" in ssm.subject_sizes(model_of(shapes, CELLS)).notes[0]


def test_lengths_and_angles_on_every_subject_and_along_the_modes(model, marks):
    define = {"ab": "length(A, B)", "at c": "angle(A, C, B)", "off": "length(C, axis(A, B))"}
    define["twist"] = "angle(axis(C, D), axis(C, E), -axis(B, A))"
    found = ssm.measure(model, marks, define, jobs=1)
    a, b, c, d, e = (DIRECTIONS[at] * AXES for at in NUMBERS.values())
    norm, along = (lambda v: np.linalg.norm(v, axis=1)), b - a
    cosines = ((a - c) * (b - c)).sum(1) / norm(a - c) / norm(b - c)
    assert found.measures["ab_mm"] == pytest.approx(norm(along))
    assert found.measures["at_c_degrees"] == pytest.approx(np.degrees(np.arccos(cosines)))
    assert found.measures["off_mm"] == pytest.approx(norm(np.cross(c - a, along)) / norm(along))
    first, second = np.cross(along, d - c), np.cross(along, e - c)
    sines = (np.cross(first, second) * along).sum(1) / norm(along)
    twists = np.degrees(np.arctan2(sines, (first * second).sum(1)))
    assert found.measures["twist_degrees"] == pytest.approx(twists)
    shapes = model.instance([[0, 0], [-2, 0], [2, 0], [0, -2], [0, 2]])
    assert found.along_modes["ab_mm"][:5] == pytest.approx(norm(shapes[:, 0] - shapes[:, 199]))


def test_a_drawn_line_needs_no_formula_and_follows_its_own_bone(tmp_path):
    model = ssm.remodel(joint_model(*joints(6, np.linspace(-30, 30, 6))), align_each=True)
    line = write_markup(tmp_path / "talus width.mrk.json", "Line", model.mean[[85, 150]])
    found = ssm.measure(model, line, source="mean", jobs=1)
    truth = [np.linalg.norm(e.points[85] - e.points[150]) for e in model.members]
    assert found.measures["talus_width_mm"] == pytest.approx(truth)
    assert found.measurements.at([1])["talus_width"].points == pytest.approx(
        model.instance([1])[[85, 150]]
    )


def test_lines_with_slicers_own_names_are_not_taken_for_subjects_and_give_axes(model, tmp_path):
    a, b, c = model.mean[[0, 199, 100]]
    lines = [
        write_markup(tmp_path / f"L_s0{n}.mrk.json", "Line", [a, e]) for n, e in enumerate([b, c])
    ]
    found = ssm.measure(model, lines, "between = angle(axis(L_s00), axis(L_s01))", jobs=1)
    cosine = (b - a) @ (c - a) / np.linalg.norm(b - a) / np.linalg.norm(c - a)
    assert found.along_modes["between_degrees"][0] == pytest.approx(np.degrees(np.arccos(cosine)))


def test_a_region_is_measured_on_the_inputs(balls, tmp_path, monkeypatch):
    monkeypatch.setattr(canvas, "_VERTICES", 1000)
    monkeypatch.setattr(tuning, "REGION_POINTS", 80)
    cap = write_plane(tmp_path / "cap.mrk.json", [12, 12, 12], [0, 0, 1])
    found = ssm.measure(balls[2], cap, ["ball = sphere(cap)"], source="b1", jobs=1)
    assert found.measures["ball_radius_mm"] == pytest.approx([8, 9, 10, 11], abs=0.12)


def test_the_axis_of_a_short_part_of_a_tube():
    angles, heights = (each.ravel() for each in np.meshgrid(np.linspace(0, 2, 12), [0, 2, 4]))
    points = np.column_stack([10 * np.cos(angles), 10 * np.sin(angles), heights])
    corners = np.arange(36).reshape(3, 12)[:2, :11].reshape(-1, 1, 1)
    turn = Rotation.from_rotvec([0.4, 1, 0.2]).as_matrix()
    triangles = (corners + np.array([[0, 1, 13], [0, 13, 12]])).reshape(-1, 3)
    origin, direction = fit_cylinder(points @ turn + 5, triangles)
    assert origin == pytest.approx(2 * turn[2] + 5) and abs(direction @ turn[2]) == pytest.approx(1)


def test_outlines_have_circles_areas_and_lengths():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    radii, ring = (
        np.array([3, 4, 6.0]),
        np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]),
    )
    model = model_of(radii[:, None, None] * ring + [7, 1, 0], Cells.chain(200, True), "rigid")
    found = ssm.measure(model, define="ring = sphere(shape)").measures
    assert found["ring_radius_mm"] == pytest.approx(radii)
    assert found["area_mm2"] == pytest.approx(np.pi * radii**2, rel=1e-3)
    assert found["length_mm"] == pytest.approx(2 * np.pi * radii, rel=1e-3)
    ovals = model_of(radii[:, None, None] * ring * [1, 2, 1], Cells.chain(200, True))
    built = ssm.measure(ovals, define="long = axis(shape)").constructions[0]["long"]
    assert built.points == pytest.approx(np.array([[0, -6, 0], [0, 6, 0]]), abs=1e-9)


@pytest.mark.parametrize(
    ("define", "words"),
    [
        ("x = lenght(A, B)", 'Did you mean "length"'),
        ("x = length(A, Q)", 'no mark or earlier measurement named "Q"'),
        ("x = length(A, B", "bracket is not closed"),
        ("length(A, B)", "no name"),
        ("x = sphere(A..C)", "x = sphere.*at least four"),
        (["ok = length(A, B)", "x = angle(A, axis(B, C))"], "x = angle.*three points"),
        ("centroid_size = length(A, B)", "already has the heading"),
        ((), "no line or angle"),
    ],
)
def test_a_wrong_formula_is_explained(model, marks, define, words):
    with pytest.raises(ssm.InputError, match=words):
        ssm.measure(model, marks, define, jobs=1)


def test_one_table_holds_everything_and_a_study_can_name_it(model, marks, tmp_path):
    table = {"subject": model.names[::-1], "dose": np.arange(6.0) ** 2}
    found = ssm.measure(model, marks, "ab = length(A, B)", table=table, jobs=1)
    ssm.write_measures(found, tmp_path / "out", report=False)
    rows = rows_of(tmp_path / "out" / "measures.csv")
    assert [(row["sex"], row["dose"]) for row in rows[::5]] == [("F", "25"), ("M", "0")]
    assert [float(row["mode_1_sd"]) for row in rows] == pytest.approx(model.scores[:, 0])
    scores = [float(rows[0][f"mode_{n + 1}_mm"]) for n in range(model.rank)]
    assert np.linalg.norm(scores) == pytest.approx(np.linalg.norm(model.aligned[0] - model.mean))
    assert len(rows_of(tmp_path / "out" / "modes.csv")) == 1 + 2 * model.rank
    for source in (tmp_path / "out" / "measures.csv", found.table):
        study = plan_study(model, "ab_mm", source, adjust="age")
        assert study.variable.values == pytest.approx(found.measures["ab_mm"])
    study = plan_study(model, "dose", table, adjust=["sex", "volume_mm3"])
    assert study.adjust[1].values == pytest.approx(found.measures["volume_mm3"])

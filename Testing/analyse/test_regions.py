"""Regions of ellipsoids, whose true surfaces and areas are known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import released
from support.joints import LOWER, joint_model, joints, write_markup, write_plane
from support.models import outline_model, posed, sphere
from support.parts import cut_mesh
from support.scans import save
from support.solids import torus

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.regions import canvas
from SSMCorrespondenceLib.analyse.regions.marking import mark_region
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.io.points.planes import read_planes
from SSMCorrespondenceLib.shapes import Cells

# The first subject is a ball of 20 mm. Its cap above z = 10 is a quarter of its area.
AXES = np.array([[20, 20, 20], [23, 19, 21], [18, 22, 19], [21, 18, 24], [19, 23, 22.0]])
DIRECTIONS, CELLS = sphere(150)
FINE, FINE_CELLS = sphere(1500)
ONE = ssm.Workers(1)


@pytest.fixture(autouse=True)
def coarse_canvas(monkeypatch):
    monkeypatch.setattr(canvas, "_VERTICES", 3000)


@pytest.fixture(scope="module")
def model():
    return joint_model(DIRECTIONS * AXES[:, None], CELLS, mirrored=[2], alignment="rigid")


def surfaces():
    shapes = [ssm.Surface(FINE * axes, FINE_CELLS.triangles) for axes in AXES]
    return [ssm.Subject(f"s{at:02}", structures=(each,)) for at, each in enumerate(shapes)]


def ring(radius, height, count=8):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), angles * 0 + height])


def write_cap(kind, folder):
    if kind == "plane":
        return write_plane(folder / "cap.mrk.json", [3, 4, 10], [0, 0, 1]), None
    if kind == "curve":
        return write_markup(folder / "cap.mrk.json", "ClosedCurve", ring(300**0.5, 10)), None
    if kind == "mesh":
        arrays = {"other": FINE[:, 0], "parts": 1 + (FINE[:, 2] > 0.5)}
        write_mesh(folder / "cap.vtk", 20 * FINE, FINE_CELLS, arrays)
        return folder / "cap.vtk", "parts=2"
    x, y, z = np.mgrid[-22:22, -22:22, -22:22] + 0.5
    coat = abs(np.sqrt(x**2 + y**2 + z**2) - 20) < 1
    to_physical = np.eye(4)
    to_physical[:3, 3] = -21.5
    return save(folder / "cap.nii.gz", np.uint8(coat * (1 + (z > 10))), to_physical), "2"


@pytest.mark.parametrize("kind", ["plane", "curve", "mesh", "volume"])
def test_every_kind_of_mark_gives_the_cap_or_the_rest(model, kind, tmp_path):
    file, patch = write_cap(kind, tmp_path)
    cap, rest = (mark_region(model, [file], "s00", patch, other) for other in (False, True))
    assert cap.share == pytest.approx(0.25, abs=0.015)
    clear = abs(DIRECTIONS[:, 2] - 0.5) > 0.05
    np.testing.assert_array_equal(cap.inside[clear], DIRECTIONS[clear, 2] > 0.5)
    np.testing.assert_array_equal(rest.inside[clear], ~cap.inside[clear])


def test_a_plane_is_read_however_slicer_wrote_it(tmp_path):
    file = tmp_path / "a.mrk.json"
    matrix = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]).ravel()
    for write in (
        lambda: write_plane(file, [-1, -2, 3], [-1, 0, 0], system="RAS"),
        lambda: write_plane(file, [1000, 2000, 3000], [1, 0, 0], coordinateUnits="um"),
        lambda: write_markup(file, "Plane", [[1, 2, 3], [1, 5, 3], [1, 2, 9]]),
        lambda: write_markup(
            file, "Plane", [[1, 2, 3]], planeType="pointNormal", baseToNode=matrix
        ),
    ):
        np.testing.assert_allclose(read_planes(write())[0], [[1, 2, 3], [1, 0, 0]])
    with pytest.raises(ssm.InputError, match="not been placed"):
        read_planes(write_markup(file, "Plane", center=[0, 0, 0], normal=[0, 0, 1]))


def test_a_mark_on_a_mirrored_subject_reaches_the_other_side_of_the_rest(model, tmp_path):
    marked = mark_region(model, [write_plane(tmp_path / "s02.mrk.json", [5, 0, 0], [1, 0, 0])])
    assert "left side" in marked.description and "s02" in marked.description
    np.testing.assert_array_equal(marked.inside, DIRECTIONS[:, 0] * 18 < -5)


def test_a_region_gets_points_of_its_own_on_the_true_surfaces(model, tmp_path):
    plane, _ = write_cap("plane", tmp_path)
    found = ssm.remodel(
        model, region=plane, source="s00", points=200, cohort=surfaces(), workers=ONE
    )
    assert len(found.mean) == 200
    for member, axes, whole in zip(found.members, AXES, model.members, strict=True):
        coarse = found.region.interpolate(whole.points)
        assert abs(np.linalg.norm(coarse / axes, axis=1) - 1).mean() > 0.01
        assert abs(np.linalg.norm(member.points / axes, axis=1) - 1).max() < 0.004
        assert (member.points[:, 2] / axes[2]).min() == pytest.approx(0.5, abs=0.02)
    cap = Form(found.members[0].points, found.cells)
    assert cap.extents.sum() == pytest.approx(2 * np.pi * 20 * 10, rel=0.05)
    assert ((cap.directions * cap.points).sum(1) > 18).all()
    shared = ssm.anonymise(found)
    for member, whole in zip(shared.members, shared.region.whole_points, strict=True):
        assert abs(shared.region.interpolate(whole) - member.points).max() < 1
    assert "s00" not in json.dumps(shared.record)


def test_without_the_surfaces_a_region_keeps_the_models_points_and_says_so(model, tmp_path):
    plane, _ = write_cap("plane", tmp_path)
    found = ssm.remodel(model, region=plane, source="s00", workers=ONE)
    np.testing.assert_allclose(found.members[0].points, 20 * DIRECTIONS[DIRECTIONS[:, 2] > 0.5])
    assert "not found" in found.record["region"]
    with pytest.raises(ssm.InputError, match="their own surfaces"):
        ssm.remodel(model, region=plane, source="s00", points=300)
    moved = [
        replace(e, structures=(ssm.Surface(FINE * 30, FINE_CELLS.triangles),)) for e in surfaces()
    ]
    with pytest.raises(ssm.InputError, match="from its points in the model"):
        ssm.remodel(model, region=plane, source="s00", points=50, cohort=moved, workers=ONE)


@pytest.mark.parametrize("alignment", ["rigid", "similarity"])
def test_growth_reads_in_full_when_aligned_on_the_stable_base(alignment, tmp_path):
    grown, top = np.arange(8) % 2, DIRECTIONS[:, 2] > 0.3
    base = DIRECTIONS * [25, 15, 20] + np.random.default_rng(0).normal(0, 0.01, (8, 150, 3))
    shapes = posed(base + np.multiply.outer(grown, np.outer(top, [0, 0, 3])))
    shapes[0] = base[0]
    whole = joint_model(shapes, CELLS, [3, 4], alignment, group=grown)
    plane = write_plane(tmp_path / "s00.mrk.json", [0, 0, 0], [0, 0, 1])
    ssm.remodel(whole, align_on=plane, other_side=True).save(tmp_path / "a.ssm")
    before, after = (
        np.linalg.norm(ssm.analyse_effect(each, "group", permutations=19).steps[0], axis=1)
        for each in (whole, ssm.load_model(tmp_path / "a.ssm"))
    )
    np.testing.assert_allclose(after, 3 * top, atol=0.04)
    assert before[top].mean() < 2.2


def test_names_and_files_combine(tmp_path):
    model = joint_model(*joints())
    front = write_plane(tmp_path / "a.mrk.json", [0, 0, 0], [0, -1, 0])
    left = write_plane(tmp_path / "b.mrk.json", [0, 0, 0], [1, 0, 0])
    x, y, _ = model.mean.T
    found = mark_region(model, ["talus", front, left], "mean")
    np.testing.assert_array_equal(found.inside, LOWER & (x > 0) & (y < 0))
    np.testing.assert_array_equal(mark_region(model, ["talus"], other_side=True).inside, ~LOWER)


def test_a_region_of_outlines_keeps_their_lines(tmp_path):
    plane = write_plane(tmp_path / "mean.mrk.json", [0, 1, 0], [0, 1, 0])
    found = ssm.remodel(outline_model(), region=plane, workers=ONE)
    assert (len(found.mean), len(found.cells.lines)) == (23, 22)
    assert not found.mean[:, 2].any()


def test_mistakes_are_explained(model, tmp_path):
    def refused(words, **given):
        with pytest.raises(ssm.InputError, match=words):
            ssm.remodel(model, **given)

    file = tmp_path / "a.mrk.json"
    refused("which shape it was marked on", region=write_plane(file, [0, 0, 90], [0, 0, 1]))
    refused("misses s00 by 70", region=file, source="s00")
    refused("No subject of the model", region=file, source="nobody")
    refused("too few to align on", align_on=write_plane(file, [0, 0, 19], [0, 0, 1]), source="s00")
    refused("mm from s00", region=write_markup(file, "ClosedCurve", ring(9, 50)), source="s00")
    refused("neither a plane nor", region=write_markup(file, "Curve", ring(9, 9)), source="mean")
    refused("several point arrays", region=write_cap("mesh", tmp_path)[0], source="s00")
    refused("Choose from: 1, 2", region=write_cap("volume", tmp_path)[0], source="s00", patch=7)
    refused("means nothing without", other_side=True)
    refused("together with region", region=file, align_on=file)


def test_a_curve_through_a_hole_encloses_nothing(tmp_path):
    tori = [torus(20, 7, squash) for squash in (1, 0.8, 0.6)]
    model = joint_model([each.vertices for each in tori], Cells(tori[0].triangles))
    file = write_markup(
        tmp_path / "s00.mrk.json", "ClosedCurve", ring(7, 0)[:, [0, 2, 1]] + [20, 0, 0]
    )
    with pytest.raises(ssm.InputError, match="does not divide"):
        mark_region(model, [file])


def test_the_commands_work_on_a_saved_model_of_a_region(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(released.MEMBERS):
        released.write_subject("sphere", number, tmp_path)
    stored = released.FOLDER / "sphere.ssm"
    whole = ssm.load_model(stored)
    write_plane(tmp_path / "mean.mrk.json", whole.mean.mean(0), [1, 0, 0])
    released.write_groups(tmp_path / "groups.csv")
    flags = "shapes --region mean.mrk.json --points 90 --jobs 1 --out part --no-report"
    assert main(["remodel", str(stored), *flags.split()]) == 0
    for line in (
        "fit part shapes/s1.vtk --jobs 1 --out fit",
        "test part --effect group --table groups.csv --permutations 19 --out test",
        "classify part --target group --table groups.csv --permutations 0 --out classify",
        "predict classify fit --out predict",
    ):
        assert main([*line.split(), "--no-report"]) == 0
    model = ssm.load_model("part")
    own = model.members[1].points
    assert np.linalg.norm(np.loadtxt("fit/points/s1.particles") - own, axis=1).mean() < 0.3
    cut = cut_mesh(whole.members[1].points, whole.cells.triangles, np.array([1, 0, 0]), 0.85)
    (found,) = ssm.complete(
        model, [ssm.Subject("a", structures=(cut,))], ONE, mirror="never"
    ).wholes
    assert Form(own, model.cells).distances(found.member.points).mean() < 0.7
    assert len(found.deviations) == len(found.seen) == 90

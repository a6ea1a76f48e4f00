from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.outlines import (
    blob,
    blobs,
    built,
    cohort_of,
    disguised,
    error_percent,
    points_of,
    shared_outlines,
    spun,
)

from SSMCorrespondenceLib import Contour, InputError, Subject, Workers, build, fit, load_model
from SSMCorrespondenceLib.geometry.measures import lengths
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.options import METHODS
from SSMCorrespondenceLib.samples.box_bump import box_bumps
from SSMCorrespondenceLib.samples.cuboids import cuboids


@pytest.fixture(scope="module")
def boxes():
    known = box_bumps(12)
    return known, built(known.cohort)


def off_line(points, vertices, closed):
    return KDTree(Polyline.through(vertices, closed).even(50_000)).query(points)[0].max()


def test_box_bumps_have_one_mode_and_corresponding_corners(boxes):
    known, model = boxes
    assert model.variance_shares[0] > 0.98
    assert error_percent(model, known.landmarks, True) < 0.1
    assert not model.mean[:, 2].any()
    assert model.record["domain"] == "curve"
    assert model.attachments["node_history"].shape[1] == 12
    assert all(0 < each.measures["distance_mm"] < 0.05 for each in model.members)


def test_hands_meet_their_manual_landmarks(shared):
    cohort, landmarks = disguised(shared_outlines(shared, "hands"), False)
    model = built(cohort, points=257)
    assert len(model.cells.lines) == 256
    assert error_percent(model, landmarks, False) < 0.18


def test_vertebrae_gain_on_equal_spacing_and_are_not_mirrored(shared):
    cohort, vertices = disguised(shared_outlines(shared, "mouse_vertebrae")[::2], True)
    model, even = built(cohort), built(cohort, method="even")
    landmarks = np.array(vertices)[:, ::10]
    assert error_percent(model, landmarks, True) < 0.65 * error_percent(even, landmarks, True)
    assert not any(each.mirrored for each in model.members)


def test_noise_is_not_taken_for_anatomy():
    random = np.random.default_rng(1)
    shapes = [blob(random, 0.1) + random.normal(0, 0.15, (200, 3)) * [1, 1, 0] for _ in range(15)]
    cohort, landmarks = cohort_of(shapes, closed=True), np.array(shapes)[:, ::20]
    model, even = built(cohort), built(cohort, method="even")
    assert error_percent(model, landmarks, True) < error_percent(even, landmarks, True)


@pytest.mark.parametrize("closed", [True, False])
def test_start_direction_pose_and_sampling_change_nothing(closed):
    shapes = [each if closed else each[:140] for each in blobs()]
    plain, other = built(cohort_of(shapes)), built(disguised(shapes, closed)[0])
    assert len(other.cells.lines) == 128 - (not closed)
    assert not any(each.mirrored for each in other.members)
    assert other.variance_shares[:3] == pytest.approx(plain.variance_shares[:3], abs=0.02)


def test_order_names_and_jobs_change_nothing_even_beyond_the_core(monkeypatch):
    for name in ("MOST_GROUPWISE", "CORE_SIZE"):
        monkeypatch.setattr(f"SSMCorrespondenceLib.correspondence.tuning.{name}", 6)
    cohort = cohort_of(blobs(14))
    model = built(cohort)
    other = build(
        [replace(each, name=each.name[::-1]) for each in cohort[::-1]], workers=Workers(2)
    )
    assert model.record["optimised_together"] == 6
    assert np.array_equal(points_of(model.members), points_of(other.members)[::-1])


@pytest.mark.parametrize("points", [4, 57, 1000])
@pytest.mark.parametrize("ends", ["closed", "fixed", "free"])
def test_any_number_of_points_lies_on_the_outline(points, ends):
    shapes = [each[:150] for each in blobs(3)]
    model = built(cohort_of(shapes), points=points, ends=ends)
    assert len(model.mean) == points
    assert off_line(model.members[1].points, shapes[1], ends == "closed") < 2e-3
    if ends == "fixed":
        assert model.members[1].points[[0, -1]] == pytest.approx(shapes[1][[0, -1]])


def test_free_ends_find_the_common_part_and_keep_it():
    random, whole = np.random.default_rng(0), blobs(10)
    cuts = zip(whole, random.integers(0, 14, 10), random.integers(146, 160, 10), strict=True)
    cohort = cohort_of([each[start:stop] for each, start, stop in cuts])
    landmarks = np.array(whole)[:, 20:141:20]
    fixed, free = built(cohort), built(cohort, ends="free")
    assert error_percent(free, landmarks, False) < error_percent(fixed, landmarks, False)
    uncut = built(cohort_of([each[14:146] for each in whole]))
    assert free.variances.sum() < 1.2 * uncut.variances.sum() < fixed.variances.sum()
    for member, shape in zip(free.members, whole, strict=True):
        common = Polyline(shape[14:146], False).length
        assert Polyline(member.points, False).length > 0.9 * common


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"given"}))
def test_every_method_builds_and_fits(method):
    cohort = disguised(blobs(7), True)[0]
    model = built(cohort[:6], method=method, anatomy=0, points=64)
    (member,) = fit(model, cohort[6:], Workers(1))
    gaps = lengths(model.pose(member.points)(member.points) - model.mean)
    assert gaps.mean() < 0.08 * lengths(model.mean - model.mean.mean(0)).mean()
    if method not in ("even", "closest"):
        assert model.variances.sum() < built(cohort[:6], method="even", points=64).variances.sum()


def test_the_master_stays_equally_spaced():
    shapes = blobs(5)
    for anatomy in (0, 1):
        model = built(cohort_of(shapes), master="s0003", anatomy=anatomy)
        spreads = [lengths(np.diff(each.points, axis=0)).std() for each in model.members]
        assert spreads[3] < 0.25 * min(np.delete(spreads, 3))
    with pytest.raises(InputError, match="nobody"):
        built(cohort_of(shapes), master="nobody")


def test_the_node_cost_limits_drift():
    def drift(node_cost):
        model = built(
            cohort_of(blobs()), method="trace", anatomy=0, guards=False, node_cost=node_cost
        )
        history = model.attachments["node_history"]
        return np.abs((history[-1] - history[0]).mean(0)).max()

    assert drift(1000) < 0.2 * drift(0)


def test_the_search_lowers_the_same_cost(monkeypatch):
    monkeypatch.setattr("SSMCorrespondenceLib.correspondence.curve.probing.PASSES", 4)
    cohort = cohort_of(blobs(4))
    model = built(cohort, method="trace", anatomy=0, optimiser="search")
    assert model.variances.sum() < 0.9 * built(cohort, method="even").variances.sum()


def test_landmarks_guide_where_shape_is_silent():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = 10 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    marks = [circle[[5 * each, 60 + 8 * each, 140 + each]] @ spun(each) for each in range(6)]
    cohort = [
        Subject(f"s{each}", structures=(Contour(circle @ spun(each)),), landmarks=own)
        for each, own in enumerate(marks)
    ]
    model = built(cohort[:5])
    members = (*model.members, *fit(model, cohort[5:], Workers(1)))
    nearest = [KDTree(each.points).query(own)[1] for each, own in zip(members, marks, strict=True)]
    assert np.abs((np.array(nearest) - nearest[0] + 64) % 128 - 64).max() <= 1


def test_fitting_is_the_same_alone_in_a_batch_and_from_a_file(boxes, tmp_path):
    known, model = boxes
    model.save(tmp_path / "model.ssm")
    new = box_bumps(5, seed=1)
    batch = fit(model, new.cohort, Workers(1))
    (alone,) = fit(load_model(tmp_path / "model.ssm"), new.cohort[2:3], Workers(1))
    assert np.array_equal(alone.points, batch[2].points)
    everyone = replace(model, members=(*model.members, *batch))
    assert error_percent(everyone, [*known.landmarks, *new.landmarks], True) < 0.1


def test_several_lines_a_subject_are_matched_together():
    cohort, landmarks = [], []
    for number, shape in enumerate(blobs(6)):
        outer, inner = shape @ spun(number), (shape[20:120] * 0.4 + [1, 0, 0]) @ spun(number)
        lines = Contour(np.roll(outer, 31 * number, 0)), Contour(inner[:: (-1) ** number])
        cohort.append(Subject(f"s{number}", structures=lines))
        landmarks.append([*outer[::40], *inner[::33]])
    model = built(cohort, points=150)
    assert (len(model.mean), len(model.cells.lines)) == (150, 149)
    assert error_percent(model, landmarks, False) < 0.2


def test_identical_outlines_give_no_modes():
    assert built(cohort_of(blobs(1) * 3)).rank == 0


def test_given_points_are_kept():
    shapes = blobs(4)
    shapes[1] = shapes[1] * [-1, 1, 1]
    model = built(cohort_of([np.vstack([each, each[:1]]) for each in shapes]), method="given")
    assert np.array_equal(points_of(model.members), shapes)
    assert [each.mirrored for each in model.members] == [False, True, False, False]
    assert len(model.cells.lines) == 200
    with pytest.raises(InputError, match="s0003: It has 199 points"):
        built(cohort_of([*shapes[:3], shapes[3][1:]]), method="given")
    with pytest.raises(InputError, match="already in correspondence"):
        fit(model, cohort_of(shapes))


def test_given_meshes_keep_their_triangles():
    (mesh,) = cuboids(1).cohort[0].structures
    meshes = [replace(mesh, vertices=mesh.vertices * [1, 1, each]) for each in (1, 1.1, 1.2)]
    cohort = [Subject(f"s{number}", structures=(each,)) for number, each in enumerate(meshes)]
    assert np.array_equal(built(cohort, method="given").cells.triangles, mesh.triangles)


def test_options_without_meaning_are_refused():
    outlines, surfaces = cohort_of(blobs(2)), cuboids(2).cohort
    for cohort, options, name in [
        (outlines, {"domain": "sphere"}, "domain"),
        (outlines, {"method": "even", "node_cost": 1}, "node_cost"),
        (outlines, {"method": "given", "points": 9}, "points"),
        (surfaces, {"ends": "free"}, "ends"),
        (surfaces, {"optimiser": "search"}, "optimiser"),
    ]:
        with pytest.raises(InputError, match=f"^{name}: "):
            built(cohort, **options)

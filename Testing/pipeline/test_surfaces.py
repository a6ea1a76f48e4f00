import numpy as np
import pytest
from support import solids
from support.solids import beans, cohort, drift, moved

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence.surface.sphere import fibonacci_sphere
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.connectivity import boundary_loop_numbers, genus, piece_numbers
from SSMCorrespondenceLib.geometry.measures import enclosed_volume, lengths
from SSMCorrespondenceLib.options import BASELINES, METHODS

BEANS = beans(6)


def build(shapes, columns=None, **options):
    return ssm.build(cohort(shapes, **columns or {}), workers=ssm.Workers(1), **options)


def assert_sound(model, surfaces, off=1e-6):
    for member, surface in zip(model.members, surfaces, strict=True):
        feet = closest_points(surface.vertices, surface.triangles, member.points)
        assert np.median(lengths(feet - member.points)) < off
        assert member.measures["folds"] == 0


@pytest.fixture(scope="module")
def plain():
    return build(BEANS)


def test_points_lie_on_each_subject_and_follow_the_true_correspondence(plain):
    assert (plain.record["domain"], plain.mean.shape, plain.rank) == ("sphere", (1024, 3), 5)
    assert_sound(plain, BEANS)
    assert drift(plain, BEANS) < 0.05
    assert enclosed_volume(plain.mean, plain.cells.triangles) > 0
    assert not any(member.mirrored or member.warnings for member in plain.members)


@pytest.mark.parametrize("scale", [0.01, 100])
def test_pose_scale_side_and_order_do_not_change_the_variances(plain, scale):
    sides = [False, True, False, True, True, False]
    shapes = [
        moved(each, seed, scale, sides[seed], [seed * scale, 0, 0])
        for seed, each in enumerate(BEANS)
    ]
    model = build(shapes[::-1])
    assert model.variances.sum() / scale**2 == pytest.approx(plain.variances.sum(), rel=0.05)
    assert model.variances[0] / scale**2 == pytest.approx(plain.variances[0], rel=0.05)
    found = [member.mirrored for member in model.members][::-1]
    assert found in (sides, [not side for side in sides])
    assert_sound(model, shapes[::-1], 1e-6 * scale)


def test_order_and_names_change_no_point(plain):
    model = build(BEANS[::-1])
    for first, second in zip(plain.members, model.members[::-1], strict=True):
        np.testing.assert_array_equal(first.points, second.points)


def test_a_side_column_decides_and_the_commoner_side_stays_unmirrored():
    shapes = [solids.ellipsoid((20 + n, 13, 9)) for n in range(3)]
    model = build(shapes, {"side": ["L", "R", "R"]})
    assert [member.mirrored for member in model.members] == [True, False, False]
    assert model.record["side"] == "R"
    assert not any(each.mirrored for each in build(shapes, {"side": "LRR"}, mirror="never").members)


def test_a_symmetric_body_with_a_wandering_bump_is_not_mirrored():
    directions, triangles = fibonacci_sphere(800)
    bumps = [solids.swelling(directions, [x, 0.3, 1], 0.08) for x in np.linspace(-0.5, 0.5, 6)]
    shapes = [
        ssm.Surface(directions * (1 + 0.4 * bump[:, None]) * [20, 13, 10], triangles)
        for bump in bumps
    ]
    assert not any(member.mirrored for member in build(shapes).members)


@pytest.mark.parametrize("points", [4, 37, 1500, 5000])
def test_any_number_of_points_is_met_exactly(points):
    model = build(BEANS[:2], points=points)
    assert model.mean.shape == (points, 3)
    assert (len(model.cells.triangles), genus(model.cells.triangles)) == (2 * points - 4, 0)


def test_identical_subjects_give_a_mean_and_next_to_no_variance():
    model = build([BEANS[0], BEANS[0], moved(BEANS[0], 1)])
    assert np.sqrt(model.variances.sum() / 1024) < 0.05


def test_boxes_of_twelve_triangles_keep_their_faces_in_correspondence():
    sides = np.array([[30, 20, 10], [36, 19, 12], [27, 22, 9], [33, 17, 11]])
    model = build([solids.box(each) for each in sides])
    unit = np.array([member.points / own for member, own in zip(model.members, sides, strict=True)])
    np.testing.assert_allclose(np.abs(unit).max(2), 0.5, atol=1e-6)
    assert lengths(unit - unit.mean(0)).mean() < 0.03


def test_a_shared_hole_is_kept():
    rings = [solids.torus(20, 6 + n / 2, 0.7 + n / 20) for n in range(4)]
    model = build(rings)
    assert (model.record["domain"], genus(model.cells.triangles)) == ("free", 1)
    assert "1 handle" in model.record["reason"]
    assert_sound(model, rings)
    assert drift(model, rings) < 0.06
    with pytest.raises(ssm.InputError, match="share 1 handle"):
        build(rings, domain="sphere")
    with pytest.raises(ssm.InputError, match="Ask for at least"):
        build(rings[:2], points=5)


def test_open_surfaces_keep_their_rim():
    upper = fibonacci_sphere(800)[0][:, 2] > -0.1
    caps = [moved(solids.opened(each, upper), seed) for seed, each in enumerate(BEANS[:4])]
    model = build(caps)
    assert boundary_loop_numbers(model.cells.triangles).max() == 0
    assert_sound(model, caps)
    assert drift(model, caps) < 0.06


def test_one_subject_with_a_hole_is_closed():
    holed = solids.opened(BEANS[0], fibonacci_sphere(800)[0][:, 1] < 0.97)
    model = build([holed, *BEANS[1:5]])
    assert model.record["domain"] == "sphere"
    assert "Closed 1 hole" in " ".join(model.members[0].notes + model.members[0].warnings)


def pair(number):
    """Which of its two balls is the larger changes from subject to subject."""
    radius = 8 + 0.5 * (-1) ** number
    return (
        solids.together(
            BEANS[number],
            solids.ellipsoid([radius] * 3, 300, (-12, -22 - number, 0)),
            solids.ellipsoid([16 - radius] * 3, 300, (14, -22, number)),
        ),
    )


def test_separate_pieces_make_one_joint_model_and_are_matched_by_place():
    model = build([pair(number) for number in range(4)])
    pieces = piece_numbers(model.cells.triangles)
    assert (len(model.mean), pieces.max()) == (1024, 2)
    centres = np.array([[m.points[pieces == p].mean(0) for p in range(3)] for m in model.members])
    assert np.ptp(centres, axis=0).max() < 6
    fitted = ssm.fit(model, cohort([pair(5)]), ssm.Workers(1))[0]
    assert np.abs([fitted.points[pieces == p].mean(0) for p in range(3)] - centres[0]).max() < 7


def test_touching_labels_share_the_points_of_their_border(tmp_path):
    def halves(cut):
        def part(sign):
            return solids.mask(
                lambda x, y, z: (
                    ((x / 20) ** 2 + (y / 11) ** 2 + (z / 7) ** 2 < 1) & (sign * (x - cut) > 0)
                )
            )

        return part(-1), part(1)

    cuts = [-5.5, -3.5, -7.5, -2.5]
    build([halves(cut) for cut in cuts[:3]], points=700).save(tmp_path / "model.ssm")
    model = ssm.load_model(tmp_path / "model.ssm")
    left, right = (model.cells.surface_of(each) for each in range(2))
    border = np.intersect1d(left, right)
    assert len(model.mean) == 700 and len(border) > 40
    fitted = ssm.fit(model, cohort([halves(cuts[3])]), ssm.Workers(1))
    for member, cut in zip([*model.members, *fitted], cuts, strict=True):
        assert np.abs(member.points[border, 0] - cut).mean() < 0.3
        assert member.measures["folds"] == 0
        for cells, label in zip((left, right), halves(cut), strict=True):
            volume = abs(enclosed_volume(member.points, cells))
            assert volume == pytest.approx(label.voxels.sum(), rel=0.05)


def test_a_large_second_piece_is_reported_and_a_missing_one_refused():
    extra = solids.together(BEANS[0], solids.ellipsoid((7, 7, 7), 300, (0, -25, 0)))
    model = build([extra, *BEANS[1:4]])
    assert "separate piece" in model.members[0].warnings[0]
    assert model.members[0].measures["volume_change_percent"] < -10
    with pytest.raises(ssm.InputError, match=r"s4: It lacks 2 separate pieces"):
        build([*map(pair, range(4)), BEANS[4]])


def test_landmarks_settle_a_pose_that_shape_leaves_open_and_draw_points_along():
    marks = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-0.6, 0, 0.8]])
    shapes, guides = [], []
    for seed, slip in enumerate([-0.15, -0.05, 0.05, 0.15]):
        own = marks.copy()
        own[2] = [np.sin(slip), 0, np.cos(slip)]
        axes = (20, 13, 9 + seed / 2)
        shapes.append(moved(solids.ellipsoid(axes), seed))
        guides.append(moved(ssm.Surface(own * axes, [[0, 1, 2]]), seed).vertices)
    model = build(shapes, {"landmarks": guides})
    for mark in range(4):
        first = lengths(model.members[0].points - guides[0][mark]).argmin()
        offsets = [
            lengths(m.points[first] - own[mark])
            for m, own in zip(model.members, guides, strict=True)
        ]
        assert max(offsets) < 1.6


def test_a_stranger_in_the_cohort_is_flagged():
    model = build([*beans(8), solids.box((30, 28, 26))])
    assert [bool(member.warnings) for member in model.members] == [False] * 8 + [True]


@pytest.mark.parametrize("method", [name for name in METHODS if name not in (*BASELINES, "blend")])
def test_each_pure_objective_tightens_the_bare_sphere_map(method):
    bare, model = (build(BEANS[:4], method=each, anatomy=0) for each in ("even", method))
    assert not bare.record["convergence"]["cost"]
    assert np.prod(model.variances) < 0.5 * np.prod(bare.variances)
    assert_sound(model, BEANS[:4])


def test_closest_points_are_worse_than_the_default(plain):
    assert drift(build(BEANS, method="closest"), BEANS) > drift(plain, BEANS)


def test_a_master_keeps_its_points():
    bare, model = (
        build(BEANS[:3], domain="free", **how) for how in ({"method": "even"}, {"master": "s1"})
    )
    shifts = [
        lengths(a.points - b.points).mean()
        for a, b in zip(bare.members, model.members, strict=True)
    ]
    assert shifts[1] < 1e-4 < min(shifts[0], shifts[2])
    with pytest.raises(ssm.InputError, match="No usable subject is named 'nobody'"):
        build(BEANS[:3], master="nobody")


def test_thodbergs_additions_give_a_sound_model_that_can_be_fitted():
    model = build(BEANS[:4], method="mdl", anatomy=0, node_cost=10, curvature_cost=1)
    assert_sound(model, BEANS[:4])
    assert drift(model, BEANS[:4]) < 0.08
    assert ssm.fit(model, cohort(BEANS[4:5]), ssm.Workers(1))[0].measures["folds"] == 0


def test_a_new_subject_in_any_pose_and_side_is_fitted_as_a_member_would(plain, tmp_path):
    plain.save(tmp_path / "model.ssm")
    model = ssm.load_model(tmp_path / "model.ssm")
    new_subjects = cohort([moved(BEANS[2], 5, 3.0, mirrored=True), BEANS[3]])
    both = ssm.fit(model, new_subjects, ssm.Workers(1))
    assert [member.mirrored for member in both] == [True, False]
    placed = model.pose(both[0].points, mirrored=True)(both[0].points)
    assert lengths(placed - model.aligned[2]).mean() < 0.2
    alone = ssm.fit(model, new_subjects[1:], ssm.Workers(1))
    np.testing.assert_array_equal(alone[0].points, both[1].points)


def test_all_bad_subjects_are_named_at_once_or_skipped_and_recorded():
    flat = ssm.Contour([[0, 0, 0], [1, 0, 0], [0, 1, 0]])
    broken = ssm.Surface(BEANS[0].vertices * np.nan, BEANS[0].triangles)
    shapes = [flat, broken, *BEANS[:2]]
    with pytest.raises(ssm.InputError) as raised:
        build(shapes)
    assert {problem.subject for problem in raised.value.problems} == {"s0", "s1"}
    model = build(shapes, skip_bad=True)
    assert model.names == ("s2", "s3")
    assert {each["subject"] for each in model.record["skipped"]} == {"s0", "s1"}
    with pytest.raises(ssm.InputError, match="1 usable subject"):
        build(BEANS[:1])


def test_landmarks_must_lie_at_their_subject_and_match_the_model():
    shapes = [moved(each, shift=(60, 40, 0)) for each in BEANS[:3]]
    marks = [each.vertices[::100] for each in shapes]
    with pytest.raises(
        ssm.InputError, match=r"s1: Its landmarks lie up to 1\d\d\.?\d? mm away.*RAS"
    ):
        build(shapes, {"landmarks": [marks[0], marks[1] * [-1, -1, 1], marks[2]]})
    model = build(shapes, {"landmarks": marks})
    with pytest.raises(ssm.InputError, match="5 landmarks, but the model's subjects have 8"):
        ssm.fit(model, cohort(shapes[:1], landmarks=[marks[0][:5]]), ssm.Workers(1))


def test_a_failed_fit_carries_a_warning_and_a_good_one_none(plain):
    ring, bean = ssm.fit(plain, cohort([solids.torus(), solids.bean()]), ssm.Workers(1))
    assert ring.warnings and not bean.warnings

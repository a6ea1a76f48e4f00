"""Pose and side: right where anything tells, and flagged where nothing does."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import solids
from support.outlines import blobs, built, cohort_of, spun
from support.solids import beans, cohort, drift, moved

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence.surface.sphere import fibonacci_sphere
from SSMCorrespondenceLib.geometry.measures import enclosed_volume, lengths
from SSMCorrespondenceLib.geometry.similarity import MIRROR, Similarity, angle_between
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.preprocess.pose.choice import RivalPoses, Stated, spread_doubt
from SSMCorrespondenceLib.preprocess.pose.prior import PRONE, PosePrior, learn_prior

DIRECTIONS, TRIANGLES = fibonacci_sphere(800)


def build(shapes, columns=None, **options):
    """Pose is settled before any optimisation, so these tests do without."""
    options = {"method": "even"} | options
    return ssm.build(cohort(shapes, **columns or {}), workers=ssm.Workers(1), **options)


def through(surface, matrix):
    flip = -1 if np.linalg.det(matrix) < 0 else 1
    return ssm.Surface(surface.vertices @ matrix, surface.triangles[:, ::flip])


def ellipsoids(count, bump=0.0):
    random = np.random.default_rng(0)
    heights = 1 + bump * solids.swelling(DIRECTIONS, [0.6, 0.5, 0.6])
    shapes = DIRECTIONS * heights[:, None] * random.uniform(0.9, 1.1, (count, 1, 3)) * [20, 13, 9]
    return [ssm.Surface(each, TRIANGLES) for each in shapes]


def reasons(model):
    return {each.name: " ".join(each.reasons) for each in ssm.judge(model) if each.flagged}


def rotations(model):
    return np.array([model.rotation_degrees(each) for each in model.members])


def test_a_faint_bump_settles_random_poses():
    shapes = [moved(each, seed) for seed, each in enumerate(ellipsoids(6, bump=0.15))]
    model = build(shapes)
    assert drift(model, shapes) < 0.1
    assert not any(member.warnings for member in model.members)


def test_a_stated_pose_is_obeyed_and_flagged_where_it_cannot_be_right():
    """The first is an ellipsoid in the usual pose, and the others have a bump."""
    shapes = [*ellipsoids(1), *ellipsoids(5, bump=0.3)[1:]]
    subjects, half_turn = list(cohort(shapes)), np.diag([1.0, -1.0, -1.0])
    like = subjects[4].name
    for at, pose in enumerate([(like, half_turn), (like, half_turn), ("absent", half_turn)]):
        subjects[at] = replace(subjects[at], pose_like=pose)
    model = ssm.build(subjects, method="even", points=200, jobs=1)
    assert (rotations(model) > 150).tolist() == [True, True, False, False, False]
    plain, bumped, lost, *_ = (" ".join(each.warnings) for each in model.members)
    assert "another pose" in bumped and "not used" in lost and not plain


def test_symmetric_shapes_are_all_flagged_in_random_poses_and_none_as_scanned():
    shapes = ellipsoids(5)
    doubts = reasons(build([moved(each, seed) for seed, each in enumerate(shapes)]))
    assert len(doubts) == 5
    assert all("landmarks" in each and "--orientation keep" in each for each in doubts.values())
    model = build(shapes)
    assert not reasons(model)
    assert rotations(model).max() < 3
    assert "No subject was mirrored" in ssm.cohort_notes(model)[0]


def test_round_cups_keep_the_twist_in_which_they_were_scanned():
    random = np.random.default_rng(0)
    cup = solids.opened(ssm.Surface(DIRECTIONS, TRIANGLES), DIRECTIONS[:, 2] < 0.1)
    tilts = Rotation.from_rotvec(random.normal(0, 0.08, (6, 3))).as_matrix()
    shapes = [through(cup, np.diag([*random.uniform(22, 28, 2), 60]) @ each) for each in tilts]
    model = build(shapes, method="blend")
    for member, tilt in zip(model.members, tilts, strict=True):
        twist = tilt @ model.pose(member.points).rotation
        assert np.degrees(Rotation.from_matrix(twist).magnitude()) < 15


def test_a_prone_subject_is_turned_and_named_and_its_rotation_is_in_the_table(tmp_path):
    shapes = beans(6)
    model = build([through(shapes[0], PRONE), *shapes[1:]])
    assert "turned round to lie like the others: s0." in ssm.cohort_notes(model)[0]
    ssm.write_results(model, tmp_path, report=False)
    with (tmp_path / "subjects.csv").open() as stream:
        rows = {row["subject"]: row for row in csv.DictReader(stream)}
    assert float(rows["s0"]["rotation_degrees"]) > 165 > 15 > float(rows["s1"]["rotation_degrees"])
    assert all(float(row["pose_margin"]) > 2 and row["verdict"] == "good" for row in rows.values())


def test_a_kept_orientation_turns_nobody_and_names_who_disagrees():
    shapes = beans(5)
    model = build([through(shapes[0], PRONE), *shapes[1:]], orientation="keep", mirror="never")
    assert rotations(model).max() < 60
    assert "its orientation was kept" in reasons(model)["s0"]
    assert not reasons(build(ellipsoids(2), orientation="keep"))


@pytest.mark.parametrize("wrong", [0, 2], ids=["the most typical", "another"])
def test_a_wrong_side_in_the_table_is_obeyed_and_flagged(wrong):
    model = build(beans(6), {"side": ["RL"[number == wrong] for number in range(6)]})
    assert [member.mirrored for member in model.members] == [n == wrong for n in range(6)]
    disputed = [name for name, why in reasons(model).items() if "as the other side" in why]
    assert disputed == [f"s{wrong}"]


def test_shape_may_dispute_the_scanner_and_many_disputes_flag_everybody():
    prior = PosePrior((0.99, 0.002, 0.002, 0.006), np.radians(8), mirrored_share=0)
    poses = np.array([np.eye(3), np.diag([1.0, -1, -1])])

    def choice(upside_down, stated=None):
        rivals = RivalPoses(poses, np.array([1, upside_down]), stated or Stated())
        return rivals.choose(prior, np.eye(3))

    chance, disputed = choice(0.9), choice(0.7)
    assert (chance.number, disputed.number) == (0, 0) and disputed.margin > 3
    assert not chance.doubts and "upside down" in disputed.doubts[0]
    assert not choice(0.7, Stated(upright=True)).doubts
    for count, flagged in ((2, 2), (3, 12)):
        choices = spread_doubt([disputed] * count + [chance] * (12 - count))
        assert sum(bool(each.doubts) for each in choices) == flagged


def test_prone_subjects_in_a_cohort_without_clear_sides_put_every_side_in_doubt():
    egg = DIRECTIONS * [13, 20, 9] * (1 + 0.4 * DIRECTIONS[:, 1:2]) * (1 + 0.3 * DIRECTIONS[:, 2:])
    sizes = np.random.default_rng(0).uniform(0.95, 1.05, (6, 3))
    shapes = [ssm.Surface(egg * each, TRIANGLES) for each in sizes]
    mixed = [*(through(each, PRONE) for each in shapes[:2]), *shapes[2:]]
    assert sum("a left or a right" in why for why in reasons(build(mixed)).values()) == 6
    assert not reasons(build(mixed, mirror="never"))
    assert not reasons(build(shapes))


@pytest.mark.parametrize("method", ["even", "given"])
@pytest.mark.parametrize("sides", ["RRR", ["R", None, None]])
def test_the_mean_shows_the_side_that_is_asked_for(method, sides):
    shapes = [moved(each, shift=(-50, 0, 0)) for each in beans(3)]
    right, left = (build(shapes, {"side": sides}, side=s, method=method) for s in ("right", "left"))
    assert [each.mirrored for each in (*right.members, *left.members)] == [False] * 3 + [True] * 3
    assert enclosed_volume(left.mean, left.cells.triangles) > 0
    gaps = lengths(left.mean[:, None] @ MIRROR - right.mean).min(1)
    assert gaps.max() < 1.5


def test_a_side_cannot_be_shown_without_knowing_any():
    with pytest.raises(ssm.InputError, match="side column"):
        build(beans(2), side="left")
    with pytest.raises(ssm.InputError, match="--mirror never"):
        build(beans(2), {"side": "LR"}, side="left", mirror="never")


def test_a_member_that_is_only_rotated_is_known_by_its_own_oddities():
    random = np.random.default_rng(1)
    lumps = [
        sum(solids.swelling(DIRECTIONS, e) for e in own) for own in random.normal(size=(8, 3, 3))
    ]
    shapes = [
        ssm.Surface(DIRECTIONS * (1 + 0.15 * e[:, None]) * [20, 13, 9], TRIANGLES) for e in lumps
    ]
    model = build(shapes, orientation="keep", mirror="never")
    rotations = Rotation.random(4, random_state=0).as_matrix()
    fitted = ssm.fit(
        model, cohort(list(map(through, shapes, rotations))), ssm.Workers(1), orientation="auto"
    )
    for member, again, rotation in zip(model.members, fitted, rotations, strict=False):
        assert lengths(again.points @ rotation.T - member.points).mean() < 1.5


def test_the_scanner_counts_by_degrees_with_no_cliff():
    random = np.random.default_rng(0)
    upright = Rotation.from_rotvec(random.normal(0, 0.15, (20, 1, 3)).reshape(-1, 3)).as_matrix()
    anyhow = Rotation.random(20, random_state=0).as_matrix()
    rivals, odds = np.array([np.eye(3), np.diag([1.0, -1, -1])]), []
    for count in (0, 2, 4, 8, 20):
        rotations = [*anyhow[:count, None], *upright[count:, None]]
        prior, _ = learn_prior(PosePrior(), rotations, [np.zeros(1)] * 20, np.eye(3), kept=False)
        odds.append(-np.diff(prior.evidence(rivals, np.ones(2)))[0])
    assert (np.diff(odds) < 0).all()
    assert odds[3] > np.log(100) and abs(odds[4]) < 0.1


def test_outlines_are_flagged_and_kept_as_surfaces_are():
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    ovals = [
        np.column_stack([a * np.cos(angles), np.sin(angles), 0 * angles])
        for a in np.linspace(2, 3, 8)
    ]
    assert not reasons(built(cohort_of(ovals)))
    spins = np.random.default_rng(0).uniform(0, 2 * np.pi, 8)
    assert (
        len(reasons(built(cohort_of([e @ spun(a) for e, a in zip(ovals, spins, strict=True)]))))
        == 8
    )
    shapes = blobs(6)
    model = built(cohort_of([shapes[0] @ PRONE, *shapes[1:]]), orientation="keep", mirror="never")
    assert rotations(model).max() < 60
    assert "s0000" in reasons(model)


def test_outlines_show_the_side_that_is_asked_for():
    subjects = [ssm.Subject(e.name, structures=e.structures, side="R") for e in cohort_of(blobs(4))]
    right, left = built(subjects), built(subjects, side="left")
    assert all(member.mirrored for member in left.members)
    assert lengths(left.mean[:, None] @ MIRROR - right.mean).min(1).max() < 0.05 * np.ptp(
        right.mean
    )


def test_no_kidney_is_upside_down_though_two_are_prone_and_no_side_is_given(shared):
    everyone = ssm.read_cohort(shared / "data/kidney/subjects.csv")
    healthy = [each for each in everyone if each.covariates["tumour"] == "0"][:14]
    subjects = []
    for number, each in enumerate(healthy):
        (mask,) = read_structures(each)
        matrix = np.diag([-1, -1, 1, 1]) if number in (3, 8) else np.eye(4)
        shape = replace(mask, to_physical=matrix @ mask.to_physical)
        subjects.append(ssm.Subject(each.name, structures=(shape,)))
    model = ssm.build(subjects, method="closest", workers=ssm.Workers(1))
    for member in model.members:
        assert (
            Similarity.between(member.points, model.mean, mirrored=member.mirrored).rotation[2, 2]
            > 0.7
        )
    assert len({(member.name[-1], member.mirrored) for member in model.members}) == 2


def test_femurs_that_lay_rotated_outward_are_turned_all_the_way_back(shared):
    folder = shared / "data/femur"
    files = sorted((folder / "meshes").iterdir())[4:12]
    model = ssm.build(ssm.read_cohort(files), method="closest", workers=ssm.Workers(1))
    marks = [np.loadtxt(folder / "landmarks" / f"{name}.txt") for name in model.names]
    pairs = zip(model.members, marks, strict=True)
    posed = np.array(
        [Similarity.between(e.points, model.mean, mirrored=e.mirrored)(own) for e, own in pairs]
    )
    usual = np.median(posed, 0)
    twists = [angle_between(Similarity.between(e, usual).rotation, np.eye(3)) for e in posed]
    assert max(twists) < 15

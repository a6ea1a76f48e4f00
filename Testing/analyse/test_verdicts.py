from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.models import blobs, model_of

from SSMCorrespondenceLib.analyse.quality.verdicts import judge

HEALTHY = {"distance_mm": 0.1, "distortion": 0.15, "folds": 0, "volume_change_percent": 0.4}


def flagged(model):
    return [verdict.name for verdict in judge(model) if verdict.flagged]


def with_members(model, changes):
    members = [
        replace(member, **{"measures": HEALTHY} | changes.get(index, {}))
        for index, member in enumerate(model.members)
    ]
    return replace(model, members=tuple(members))


@pytest.mark.parametrize(("modes", "noise"), [(1, 0), (3, 0), (30, 0.05)])
def test_healthy_cohorts_raise_no_alarm(modes, noise):
    alarms = [
        # With a single mode, two subjects can be the same to six digits, and so are copies.
        set(flagged(model := model_of(blobs(count, 24, seed, modes, noise)[0])))
        - (model.copies.keys() if modes == 1 else set())
        for count in (5, 8, 21, 60)
        for seed in range(15)
    ]
    assert not any(alarms)


def test_scores_of_healthy_subjects_are_near_standard_normal_in_the_upper_tail():
    cohorts = [model_of(blobs(30, 24, seed, modes=30)[0]) for seed in range(20)]
    scores = np.array([each.outlier_score for model in cohorts for each in judge(model)])
    # One such score exceeds 1.645 in 5% of subjects, and the larger of two in at most 10%.
    assert 0.02 < (scores > 1.645).mean() < 0.1


@pytest.mark.parametrize("wrong", [[4], [2, 9, 15]])
def test_hippocampi_matched_end_for_end_are_found_even_when_alike(shared, wrong):
    files = sorted((shared / "peers" / "shapeworks").glob("*.particles"))
    shapes = np.array([np.loadtxt(file) for file in files])
    assert not flagged(model_of(shapes))
    for index in wrong:
        centred = shapes[index] - shapes[index].mean(0)
        thinnest = np.linalg.svd(centred, full_matrices=False)[2][2]
        turned = 2 * np.outer(centred @ thinnest, thinnest) - centred
        shapes[index] = shapes[index, KDTree(centred).query(turned)[1]]
    assert sorted(flagged(model_of(shapes))) == [f"s{index:02}" for index in wrong]


def test_a_local_lump_is_found_though_its_own_model_would_absorb_it():
    shapes, _ = blobs(21, 60)
    shapes[7, :3, 2] += 12
    worst = judge(model_of(shapes))[0]
    assert (worst.name, worst.label) == ("s07", "check")
    assert "unlike the others" in worst.reasons[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"measures": HEALTHY | {"folds": 3}}, "3 triangles"),
        ({"measures": HEALTHY | {"distance_mm": 0.9}}, "0.9 mm"),
        ({"measures": HEALTHY | {"distortion": 0.6}}, "evenly"),
        ({"measures": HEALTHY | {"volume_change_percent": -12}}, "12% less volume"),
        ({"warnings": ("It touches the border.",)}, "border"),
    ],
)
def test_each_fault_has_a_plain_reason_and_comes_first(change, words):
    worst, *others = judge(with_members(model_of(blobs()[0]), {5: change}))
    assert worst.name == "s05"
    assert words in worst.reasons[0]
    assert not any(each.flagged for each in others)


def test_distance_is_judged_against_the_subjects_own_size():
    model = model_of(blobs()[0])
    large = {"points": 4 * model.members[0].points, "measures": {"distance_mm": 0.8}}
    model = with_members(model, {0: large})
    assert not flagged(type(model).from_members(model.members))


def test_a_cohort_that_is_all_far_from_its_shapes_is_all_flagged():
    far = {index: {"measures": {"distance_mm": 4}} for index in range(12)}
    assert len(flagged(with_members(model_of(blobs()[0]), far))) == 12


def test_small_or_identical_cohorts_have_no_outliers():
    assert all(np.isnan(each.outlier_score) for each in judge(model_of(blobs(4)[0])))
    same = judge(model_of(np.repeat(blobs(1)[0], 8, 0)))
    assert [len(each.reasons) for each in same] == [1] * 7 + [0]
    assert all("same shape as s00" in each.reasons[0] for each in same[:7])

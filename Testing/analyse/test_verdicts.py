from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.models import blobs, model_of

from SSMCorrespondenceLib.analyse.quality.verdicts import cohort_notes, judge
from SSMCorrespondenceLib.preprocess.surface.survey import CUT_BY_BORDER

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


def test_a_remedy_that_several_faults_share_is_given_once():
    faults = {"folds": 3, "distortion": 0.6, "distance_mm": 0.9, "volume_change_percent": -12}
    reasons = " ".join(
        judge(with_members(model_of(blobs()[0]), {5: {"measures": faults}}))[0].reasons
    )
    assert reasons.count("more --points") == reasons.count("thin bridge") == 1


def test_the_note_on_the_typical_subject_says_what_to_do():
    lossy = {index: {"measures": {"volume_change_percent": -9}} for index in range(12)}
    (note,) = cohort_notes(with_members(model_of(blobs()[0]), lossy))
    assert "9% less volume" in note and "more --points" in note


@pytest.mark.parametrize(
    ("usual", "worst", "names"), [(1, 3, []), (1, 6, ["s05"]), (18, 30, []), (18, 35, ["s05"])]
)
def test_a_deep_cut_is_flagged_though_all_touch_the_border(usual, worst, names):
    cuts = {
        index: {"measures": {"cut_percent": worst if index == 5 else usual}, "warnings": ("Cut.",)}
        for index in range(12)
    }
    assert flagged(with_members(model_of(blobs()[0]), cuts)) == names


@pytest.mark.parametrize(("usual_end", "names"), [(0.5, ["s05"]), (5, [])])
def test_a_face_on_the_border_is_no_cut_where_all_labels_end_as_bluntly(usual_end, names):
    ends = {index: {"measures": {"end_percent": usual_end}} for index in range(12)}
    ends[5] = {"measures": {"end_percent": 8, "cut_percent": 8}, "warnings": (CUT_BY_BORDER,)}
    assert flagged(with_members(model_of(blobs()[0]), ends)) == names

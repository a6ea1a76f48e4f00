"""Copies of a shape add no evidence to any analysis."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.models import blobs, model_of, outline_model, posed
from support.studies import study_model, with_columns

from SSMCorrespondenceLib import Contour, InputError, Subject, Workers, validate
from SSMCorrespondenceLib.analyse.classification.cross_validation import classify
from SSMCorrespondenceLib.analyse.normative.assessment import assess_subjects
from SSMCorrespondenceLib.analyse.quality.comparison import Comparison
from SSMCorrespondenceLib.analyse.quality.evaluation import evaluate
from SSMCorrespondenceLib.analyse.quality.outliers import outlier_limit, outlier_scores
from SSMCorrespondenceLib.analyse.statistics.effects import analyse_effect
from SSMCorrespondenceLib.analyse.statistics.study import plan_study
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.model import Member

SHAPES, CELLS = blobs(12, 40)
GROUP = np.arange(12) % 2
ONCE = study_model(SHAPES, CELLS, x=GROUP)


@pytest.fixture(params=["now", "older file"])
def twice(request):
    model = study_model([*SHAPES, *posed(SHAPES).round(3)], CELLS, x=[*GROUP, *GROUP])
    # The mean and modes of an older file count every member.
    return model if request.param == "now" else replace(model.of_members(range(24)))


def test_a_test_gives_what_it_gives_without_the_copies(twice):
    once, again = (analyse_effect(each, "x", permutations=199) for each in (ONCE, twice))
    assert again.p_procrustes == once.p_procrustes and again.f == pytest.approx(once.f, rel=1e-3)
    assert list(again.study.left_out) == list(twice.names[12:])
    assert "a copy of another subject's shape: 12 subjects" in again.study.notes[0]


def test_a_classifier_gains_nothing_even_if_rows_are_called_independent(twice):
    once, again = (classify(e, "x", permutations=19, independent=True) for e in (ONCE, twice))
    assert (again.accuracy, again.p_value) == (once.accuracy, once.p_value)


def test_the_quality_curves_are_those_without_the_copies(twice):
    once, again = evaluate(ONCE), evaluate(twice)
    for name, curve in once.curves.items():
        assert_allclose(again.curves[name].values, curve.values)
        assert_allclose(again.curves[name].errors, curve.errors)
    assert_allclose(outlier_scores(again), np.tile(outlier_scores(once), 2))


def test_copies_of_an_outlier_do_not_hide_it():
    model = model_of([*SHAPES, *[SHAPES[0] * [1, 8, 1]] * 6], CELLS)
    assert (outlier_scores(evaluate(model, samples=2))[12:] > outlier_limit(18)).all()


def test_percentiles_are_those_without_the_copies(twice):
    new = [Member("new", blobs(13, 40)[0][12]), Member("known", SHAPES[3])]
    for once, again in zip(assess_subjects(ONCE, new), assess_subjects(twice, new), strict=True):
        assert again.percentile == pytest.approx(once.percentile, abs=0.5)
        assert again.size_percentile == pytest.approx(once.size_percentile)
        assert again.twin == once.twin


def test_methods_are_compared_on_the_same_distinct_subjects():
    sound, piled_up = model_of(SHAPES[[*range(12), 0]]), model_of(SHAPES[[0, 1, 2, 3] * 3 + [0]])
    found = Comparison.of({"sound": sound, "piled up": piled_up}, {}, {})
    assert [len(e.curves["generalisation"].samples) for e in found.entries.values()] == [12, 12]
    assert "s12" in found.notes[0]


def test_copies_that_disagree_have_no_value():
    model = study_model([*SHAPES, SHAPES[0]], CELLS, x=[*GROUP, 1])
    with pytest.raises(InputError, match=r's00, s12: They are copies .* differ in "x"'):
        plan_study(model, "x")
    study = plan_study(model, "x", skip_missing=True)
    assert set(study.left_out) == {"s00", "s12"} and len(study.names) == 11


def test_the_copy_that_has_a_value_stands_for_the_shape():
    study = plan_study(study_model([*SHAPES, SHAPES[0]], CELLS, x=["", *GROUP[1:], 0]), "x")
    assert list(study.left_out) == ["s00"]


def test_a_patient_who_has_not_changed_stays_in_a_paired_study():
    model = study_model(SHAPES[[0, 0, *range(2, 12)]], CELLS, x=GROUP, patient=np.arange(12) // 2)
    assert len(plan_study(model, "x").names) == 12


def test_patients_who_share_a_shape_are_one_block():
    model = model_of([*SHAPES, SHAPES[0]], CELLS)
    study = plan_study(with_columns(model, x=[*GROUP, 0], patient=[*range(12), 11]), "x")
    assert study.units[0] == study.units[11] and len(set(study.units)) == 11


def test_validation_neither_builds_from_a_resampled_copy_nor_counts_it():
    random, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 48, endpoint=False)
    waves = 1 + random.normal(0, 0.02, (8, 5)) @ np.sin(np.outer(range(2, 7), angles))
    shapes = [e.points * w[:, None] for e, w in zip(outline_model(8).members, waves, strict=True)]
    shapes += [Polyline.through(each, True).even(300) for each in shapes]
    cohort = [Subject(f"s{at}", structures=(Contour(e, True),)) for at, e in enumerate(shapes)]
    once, again = (validate(each, workers=Workers(1), folds=2) for each in (cohort[:8], cohort))
    assert again.copies == {f"s{at + 8}": f"s{at}" for at in range(8)}
    assert again.built_from == (4, 4) and np.array_equal(again.folds[:8], again.folds[8:])
    assert_allclose(again.curve.values, once.curve.values)
    assert_allclose(again.curve.errors, once.curve.errors)

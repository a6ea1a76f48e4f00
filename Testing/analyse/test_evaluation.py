from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.models import blobs, model_of, outline_model

from SSMCorrespondenceLib.analyse.quality.evaluation import evaluate


def rms(offsets):
    return np.sqrt((offsets**2).sum(-1).mean(-1))


def naive_generalisation(shapes, subject, modes):
    """Errors with 0 to `modes` modes, by a fresh SVD of the other subjects."""
    others = np.delete(shapes, subject, 0).reshape(len(shapes) - 1, -1)
    vectors = np.linalg.svd(others - others.mean(0), full_matrices=False)[2]
    offset = shapes[subject].ravel() - others.mean(0)
    left = [offset - vectors[:m].T @ vectors[:m] @ offset for m in range(modes + 1)]
    return rms(np.reshape(left, (modes + 1, -1, 3)))


@pytest.mark.parametrize(("count", "points"), [(3, 30), (12, 30), (50, 8)])
def test_generalisation_equals_rebuilding_without_each_subject(count, points):
    model = model_of(blobs(count, points)[0])
    found = evaluate(model)
    modes = min(count - 2, model.rank)
    naive = np.array([naive_generalisation(model.aligned, each, modes) for each in range(count)])
    assert_allclose(found.from_mean, naive[:, 0], atol=1e-6)
    assert_allclose(found.generalisation.samples, naive[:, 1:], atol=1e-6)
    assert_allclose(found.generalisation.values, naive[:, 1:].mean(0), atol=1e-6)
    standard_errors = naive[:, 1:].std(0, ddof=1) / count**0.5
    assert_allclose(found.generalisation.errors, standard_errors, atol=1e-6)


def test_pooling_the_lesser_modes_of_a_large_cohort_costs_under_one_percent():
    model = model_of(blobs(280, 60, modes=150)[0])
    found = evaluate(model, samples=2).generalisation
    assert found.samples.shape == (280, 30)
    for subject in (0, 100, 279):
        naive = naive_generalisation(model.aligned, subject, 30)[1:]
        assert_allclose(found.samples[subject], naive, rtol=0.01)


def test_specificity_equals_measuring_each_random_shape():
    model = model_of(blobs(8, 30)[0])
    found = evaluate(model, samples=40, seed=3).specificity
    draws = np.random.default_rng(3).standard_normal((model.rank, 40)).T
    for modes in found.modes:
        naive = rms(model.instance(draws[:, :modes])[:, None] - model.aligned).min(1)
        assert_allclose(found.samples[:, modes - 1], naive, rtol=1e-6)


def test_compactness_is_the_root_of_cumulative_variance_per_point():
    model = model_of(blobs(8, 30)[0])
    found = evaluate(model).compactness
    cumulative = model.variances.cumsum() / 30
    assert_allclose(found.values**2, cumulative)
    assert_allclose(2 * found.values * found.errors, np.sqrt(2 / 8) * cumulative)


def test_a_truncated_model_is_judged_against_whole_subjects():
    model = model_of(blobs()[0])
    whole, cut = evaluate(model), evaluate(model.truncate(3))
    for name, curve in cut.curves.items():
        assert_allclose(curve.samples, whole.curves[name].samples[:, :3], rtol=1e-6)


def test_a_direction_that_only_one_subject_has_is_never_learnt():
    shapes = np.repeat(blobs(1, 30)[0], 6, 0)
    shapes[5, 0] += 1
    found = evaluate(model_of(shapes).of_members(range(6)))
    assert found.generalisation.samples[5, 0] == pytest.approx(found.from_mean[5])


@pytest.mark.parametrize(("count", "lengths"), [(1, [0, 0, 0]), (2, [0, 1, 1]), (3, [1, 2, 2])])
def test_tiny_cohorts_have_the_curves_that_mean_something(count, lengths):
    curves = evaluate(outline_model(count)).curves.values()
    assert [len(curve.values) for curve in curves] == lengths


def test_a_model_without_members_has_empty_curves():
    curves = evaluate(replace(outline_model(), members=())).curves.values()
    assert [len(curve.values) for curve in curves] == [0, 0, 0]

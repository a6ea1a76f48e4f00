import numpy as np
import pytest
from sklearn.decomposition import FastICA
from support.models import blobs, model_of

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.model.ica import independent_modes


@pytest.fixture(scope="module")
def mixed():
    """A model of three overlapping bumps with independent, uniform heights, and those heights."""
    (base, *_), cells = blobs(1, 80)
    bumps = np.exp(-(((base[:, 0] - [[-6], [0], [6]]) / 7) ** 2))[..., None] * base * [0, 1, 1]
    heights = np.random.default_rng(0).uniform(-0.05, 0.05, (400, 3))
    return model_of(base + np.tensordot(heights, bumps, 1), cells, "rigid"), heights


def best_correlations(first, second):
    return np.abs(np.corrcoef(first.T, second.T)[:3, 3:]).max(1)


def test_sources_are_recovered_where_pca_mixes_them(mixed):
    model, heights = mixed
    assert best_correlations(heights, model.scores[:, :3]).min() < 0.9
    scores = independent_modes(model, 3).scores
    assert best_correlations(heights, scores).min() > 0.99
    theirs = FastICA(3, random_state=0, tol=1e-8).fit_transform(model.scores[:, :3])
    assert best_correlations(theirs, scores).min() > 0.9999


def test_it_behaves_as_a_ranked_model_in_standard_deviations(mixed):
    model, independent = mixed[0].truncate(3), independent_modes(mixed[0], 3)
    np.testing.assert_allclose(np.cov(independent.scores.T), np.eye(3), atol=1e-6)
    np.testing.assert_allclose(independent.project(model.aligned), model.project(model.aligned))
    np.testing.assert_allclose(
        independent.coefficients(independent.instance([2, 0, -1])), [2, 0, -1], atol=1e-9
    )
    assert (np.diff(independent.variances) <= 0).all()
    assert independent.variance_shares.sum() == pytest.approx(model.variance_shares.sum())


@pytest.mark.parametrize("rank", [0, 1])
def test_a_model_with_no_modes_to_mix_is_unchanged(mixed, rank):
    model = mixed[0].truncate(rank)
    np.testing.assert_allclose(independent_modes(model).modes, model.modes)
    np.testing.assert_allclose(independent_modes(model).scores, model.scores)


def test_it_is_not_saved_as_if_it_were_principal(mixed, tmp_path):
    with pytest.raises(InputError, match="principal modes only"):
        independent_modes(mixed[0]).save(tmp_path / "model.ssm")


def test_its_posterior_is_that_of_the_principal_modes_that_it_spans(mixed):
    model, independent = mixed[0].truncate(3), independent_modes(mixed[0], 3)
    seen = [10, 40], model.instance([1, -2, 0.5])[[10, 40]], 0.1
    expected, found = model.posterior(*seen), independent.posterior(*seen)
    np.testing.assert_allclose(found.mean, expected.mean, atol=1e-9)
    np.testing.assert_allclose(found.variances, expected.variances)
    np.testing.assert_allclose(
        abs(np.einsum("mnd,knd", found.modes, expected.modes)), np.eye(3), atol=1e-6
    )
    np.testing.assert_allclose(found.coefficients(found.instance([1, 2, 3])), [1, 2, 3])
    assert independent.truncate(0).posterior(*seen).rank == 0


def test_truncated_it_still_projects_at_right_angles(mixed):
    independent = independent_modes(mixed[0], 3).truncate(2)
    residuals = independent.aligned - independent.project(independent.aligned)
    np.testing.assert_allclose(np.einsum("snd,mnd", residuals, independent.modes), 0, atol=1e-9)

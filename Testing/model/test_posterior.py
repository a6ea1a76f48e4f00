import numpy as np
import pytest
from support.models import blobs, model_of

from SSMCorrespondenceLib.errors import InputError


def covariance(model):
    modes = model.modes.reshape(model.rank, -1)
    return modes.T * model.variances @ modes


def test_the_posterior_is_the_textbook_conditional():
    model = model_of(*blobs(9, 20))
    numbers, noise = np.array([3, 7, 11]), np.array([0.1, 0.5, 0.2])
    seen = model.sample(seed=0)[numbers]
    found, prior = model.posterior(numbers, seen, noise), covariance(model)
    rows = (3 * numbers[:, None] + range(3)).ravel()
    gain = prior[:, rows] @ np.linalg.inv(prior[rows][:, rows] + np.diag(noise.repeat(3) ** 2))
    shift = gain @ (seen - model.mean[numbers]).ravel()
    assert np.allclose(found.mean, model.mean + shift.reshape(-1, 3))
    assert np.allclose(covariance(found), prior - gain @ prior[rows])
    assert np.allclose(np.tensordot(found.modes, found.modes, ((1, 2), (1, 2))), np.eye(8))
    assert (np.diff(found.variances) <= 0).all()


def test_seeing_nothing_or_having_no_modes_changes_nothing():
    model = model_of(*blobs(6, 20))
    assert np.allclose(covariance(model.posterior([], np.empty((0, 3)), 1)), covariance(model))
    assert np.array_equal(model.truncate(0).posterior([0], [[9, 9, 9]], 1).mean, model.mean)


@pytest.mark.parametrize(
    ("numbers", "points", "noise", "blamed"),
    [
        ([20], [[0, 0, 0]], 1, "numbers"),
        ([1, 2], [[0, 0, 0]], 1, "points"),
        ([1], [[0, 0, 0]], 0, "noise"),
    ],
)
def test_bad_observations_are_named(numbers, points, noise, blamed):
    with pytest.raises(InputError, match=f"^{blamed}"):
        model_of(*blobs(6, 20)).posterior(numbers, points, noise)

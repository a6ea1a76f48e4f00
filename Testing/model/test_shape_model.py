import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import procrustes as scipy_procrustes
from support.models import blobs, model_of, outline_model, posed

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.model.pca import principal_components
from SSMCorrespondenceLib.model.procrustes import procrustes

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0.0]])
ALIGNMENTS = pytest.mark.parametrize("alignment", ["similarity", "rigid"])


def test_rectangles_worked_by_hand():
    # Half-widths 1, 2 and 3 move four x coordinates by -1, 0 and 1: a variance of 4 mm².
    model = model_of([SQUARE * [width, 1, 1] for width in (1, 2, 3)], alignment="rigid")
    assert_allclose(model.mean, SQUARE * [2, 1, 1], atol=1e-12)
    assert_allclose(model.variances, [4])
    assert_allclose(np.abs(model.modes[0]), [[0.5, 0, 0]] * 4, atol=1e-12)
    assert_allclose(np.abs(model.scores[:, 0]), [1, 0, 1], atol=1e-12)
    assert_allclose(model.instance(2 * model.scores[2]), SQUARE * [4, 1, 1], atol=1e-12)


def test_similarity_removes_size_and_keeps_millimetres():
    model = model_of([SQUARE, 2 * SQUARE, 6 * SQUARE])
    assert model.rank == 0
    assert_allclose(model.instance(), 3 * SQUARE, atol=1e-12)
    assert model.scores.shape == (3, 0)


@pytest.mark.parametrize(("count", "points"), [(9, 40), (60, 6)])
def test_components_equal_a_plain_svd(count, points):
    shapes = np.random.default_rng(0).standard_normal((count, points, 3))
    mean, modes, variances = principal_components(shapes)
    _, values, vectors = np.linalg.svd((shapes - mean).reshape(count, -1), full_matrices=False)
    rank = min(count - 1, 3 * points)
    assert_allclose(variances, values[:rank] ** 2 / (count - 1))
    assert_allclose(np.abs(modes.reshape(rank, -1) @ vectors[:rank].T), np.eye(rank), atol=1e-8)


def test_two_shapes_align_as_scipy_aligns_them():
    shapes = posed(blobs(2)[0])
    first, second = procrustes(shapes)
    first, second = first - first.mean(0), second - second.mean(0)
    cosine = (first * second).sum() / (first**2).sum()
    assert 1 - cosine**2 == pytest.approx(scipy_procrustes(*shapes)[2])


@ALIGNMENTS
def test_pose_and_order_change_nothing(alignment):
    shapes, _ = blobs()
    plain, moved = (model_of(each, None, alignment) for each in (shapes, posed(shapes)[::-1]))
    assert_allclose(moved.variances, plain.variances, rtol=1e-6)
    assert_allclose(np.abs(moved.scores[::-1]), np.abs(plain.scores), atol=1e-5)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_variances_follow_the_unit(scale):
    shapes, _ = blobs()
    assert_allclose(model_of(shapes * scale).variances, model_of(shapes).variances * scale**2)


@pytest.mark.parametrize("shapes", [blobs()[0], outline_model().aligned], ids=["3D", "plane"])
def test_mirrored_subjects_enter_reflected(shapes):
    members = [
        Member(str(index), shape @ MIRROR if index % 2 else shape, mirrored=bool(index % 2))
        for index, shape in enumerate(shapes)
    ]
    mixed, plain = ShapeModel.from_members(members), model_of(shapes)
    assert_allclose(mixed.variances, plain.variances, rtol=1e-5)
    assert_allclose(np.abs(mixed.scores[:, :3]), np.abs(plain.scores[:, :3]), atol=1e-5)
    unmarked = model_of([member.points for member in members])
    assert unmarked.variances[0] > 2 * plain.variances[0]


def test_plane_data_stays_in_its_plane():
    model = outline_model()
    assert not model.mean[:, 2].any()
    assert not model.modes[..., 2].any()


def test_the_mean_stands_among_its_subjects():
    shapes = blobs()[0] + [100, -50, 20]
    assert np.abs(model_of(shapes).mean - shapes.mean(0)).max() < 0.1


@ALIGNMENTS
def test_members_are_reproduced_from_uncorrelated_unit_scores(alignment):
    model = model_of(posed(blobs()[0]), None, alignment)
    assert_allclose(np.cov(model.scores.T), np.eye(model.rank), atol=1e-6)
    assert_allclose(model.instance(model.scores), model.aligned, atol=1e-7)
    member = model.members[3]
    assert_allclose(model.pose(member.points).inverse()(model.aligned[3]), member.points)


def test_projection_is_the_closest_shape():
    model = model_of(blobs()[0]).truncate(3)
    shape = blobs(seed=1)[0][0]
    closest = model.project(shape)
    assert_allclose(model.project(closest), closest)
    assert_allclose(np.tensordot(model.modes, shape - closest, 2), 0, atol=1e-9)
    assert_allclose(model.coefficients(model.instance([2, 0, -1])), [2, 0, -1], atol=1e-9)


def test_truncation_keeps_shares_of_the_whole():
    model = model_of(blobs()[0])
    assert_allclose(model.truncate(2).variance_shares, model.variance_shares[:2])
    assert model.variance_shares.sum() == pytest.approx(1)


def test_samples_are_seeded_and_standard_normal():
    model = model_of(blobs()[0])
    assert_allclose(model.sample(seed=1), model.sample(seed=1))
    assert_allclose(model.coefficients(model.sample(2000, seed=0)).std(0), 1, atol=0.06)


def test_a_model_cannot_be_changed():
    model = model_of(blobs(3)[0])
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.mean = 0
    for array in (model.mean, model.modes, model.scores, model.aligned, model.members[0].points):
        assert not array.flags.writeable


def test_wrong_sizes_are_explained():
    model = model_of(blobs(3)[0])
    with pytest.raises(InputError, match="has 2 modes"):
        model.instance([1, 1, 1])
    with pytest.raises(InputError, match="correspondence"):
        model.coefficients(SQUARE)
    with pytest.raises(InputError, match="negative"):
        model.truncate(-1)

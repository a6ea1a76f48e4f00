import numpy as np
import pytest
from support.models import blobs, model_of, outline_model, posed
from support.parts import with_bump

from SSMCorrespondenceLib.analyse.normative.assessment import assess_subjects
from SSMCorrespondenceLib.analyse.normative.normative_model import NormativeModel
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.shapes import Cells


def standings(model, shapes):
    return assess_subjects(
        model, [Member(str(number), shape) for number, shape in enumerate(shapes)]
    )


@pytest.mark.parametrize("size", [8, 25])
def test_unseen_subjects_get_uniform_percentiles(size):
    ranks = []
    for seed in range(40):
        shapes, cells = blobs(size + 10, 100, seed, modes=30)
        found = standings(model_of(shapes[:size], cells), shapes[size:])
        ranks += [each.percentile for each in found]
        assert all((abs(e.z).max() > e.z_limit) == (e.local_percentile > 95) for e in found)
    assert np.histogram(ranks, 4, (0, 100))[0] / 400 == pytest.approx([0.25] * 4, abs=0.08)
    assert 0.02 < np.mean(np.greater(ranks, 95)) < 0.1


def test_the_closed_form_is_a_ridge_regression_on_the_others():
    # Noise is all left over, so the ridge is at its most, the total variance.
    rows = np.random.default_rng(0).standard_normal((7, 40))
    normative = NormativeModel.of(rows[..., None], Form(np.zeros((40, 3)), Cells()))
    for at, row in enumerate(rows):
        others = np.delete(rows, at, 0)
        spread, offset = others - others.mean(0), row - others.mean(0)
        ridge = rows.var(0, ddof=1).sum()
        residual = np.linalg.solve(spread.T @ spread / ridge + np.eye(40), offset)
        assert np.allclose(normative.unexplained[at, :, 0], residual)
        assert normative.distances[at] ** 2 == pytest.approx(offset @ residual / 40)


def test_sliding_along_the_surface_counts_for_little():
    shapes, cells = blobs(21, 300, modes=30)
    sideways = np.cross(Form(shapes[20], cells).directions, [0.5, 0, 0])
    outward = np.linalg.norm(sideways, axis=1)[:, None] * Form(shapes[20], cells).directions
    moved = [shapes[20], shapes[20] + sideways, shapes[20] + outward]
    plain, slid, swollen = (e.distance for e in standings(model_of(shapes[:20], cells), moved))
    assert abs(slid - plain) < (swollen - plain) / 3


@pytest.mark.parametrize("height", [2.5, -2.5])
def test_a_bump_or_dent_is_found_where_it_was_planted(height):
    shapes, cells = blobs(31, 400, modes=30)
    bumped = with_bump(Form(shapes[30], cells), 40, height, 2.5)
    (found,) = standings(model_of(shapes[:30], cells), posed(bumped[None]))
    assert found.percentile > 97 and found.z[40] * np.sign(height) > found.z_limit
    far = np.linalg.norm(shapes[30] - shapes[30, 40], axis=1) > 8
    assert (np.abs(found.z[far]) > found.z_limit).mean() < 0.05
    assert np.linalg.norm(shapes[30, np.abs(found.z).argmax()] - shapes[30, 40]) < 2.5


def test_an_outlines_bump_is_found():
    model = outline_model(20)
    (found,) = standings(model, [with_bump(Form(model.instance([1]), model.cells), 10, 2, 3)])
    assert found.percentile > 97 and found.z.argmax() == 10


def test_side_and_size_change_only_the_size_percentile():
    shapes, cells = blobs(13, 100, modes=30)
    members = [Member("a", shapes[12]), Member("b", 2 * shapes[12] @ MIRROR, mirrored=True)]
    plain, other = assess_subjects(model_of(shapes[:12], cells), members)
    assert np.allclose(plain.z, other.z) and plain.percentile == pytest.approx(other.percentile)
    assert plain.size_percentile < 99 < other.size_percentile


def test_a_member_is_not_compared_with_itself():
    shapes, cells = blobs(20, 100, modes=30)
    found = standings(model_of(shapes, cells), shapes)
    assert [each.twin for each in found] == [f"s{number:02}" for number in range(20)]
    assert np.mean([each.percentile for each in found]) == pytest.approx(50, abs=8)


@pytest.mark.parametrize("count", [2, 4])
def test_a_tiny_cohort_gives_maps_but_no_percentile(count):
    shapes, cells = blobs(5, 60)
    (found,) = standings(model_of(shapes[:count], cells), shapes[4:])
    assert np.isnan(found.percentile) and np.isfinite(found.z).all()

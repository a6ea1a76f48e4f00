from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.models import blobs, model_of, outline_model, posed, sphere
from support.parts import with_bump

from SSMCorrespondenceLib import Contour, Subject, Workers, build
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.similarity import MIRROR, rms_radius
from SSMCorrespondenceLib.model import Member, ShapeModel, load_model
from SSMCorrespondenceLib.pipeline.import_ import import_points
from SSMCorrespondenceLib.shapes import Cells

SHAPES, CELLS = blobs(12, 600, modes=30)


def remeshed(shape, seed=0):
    """As through another format: rough by a twentieth of a millimetre, and its points slid."""
    normals = Form(shape, CELLS).directions
    roughness = np.random.default_rng(seed).normal(0, 0.05, (len(shape), 1))
    return shape + roughness * normals + np.cross(normals, [0.2, 0.1, 0])


@pytest.mark.parametrize("cells", [CELLS, None], ids=["mesh", "particles"])
def test_a_copy_is_found_even_if_every_subject_has_one(cells):
    copies = posed(np.array([remeshed(each, seed) for seed, each in enumerate(SHAPES)]))
    assert model_of([*SHAPES, *copies], cells).originals.tolist() == [*range(12)] * 2


def test_one_shape_may_be_filed_many_times():
    variants = [remeshed(SHAPES[3], seed) for seed in range(5)]
    model = model_of([*SHAPES, *variants, *posed(SHAPES[[3] * 30])], CELLS)
    assert model.originals.tolist() == [*range(12), *[3] * 35]


@pytest.mark.parametrize("mirrored", [True, False])
def test_a_mirror_image_is_a_copy_only_if_the_model_reflects_it(mirrored):
    members = [*model_of(SHAPES).members, Member("other", SHAPES[2] @ MIRROR, mirrored)]
    expected = {"other": "s02"} if mirrored else {}
    assert ShapeModel.from_members(members, CELLS).copies == expected


@pytest.mark.parametrize("factor", [1000, 0.1, 1 / 25.4, 0.9, 2.5])
def test_where_size_counts_only_a_change_of_unit_leaves_a_copy(factor):
    shapes = [SHAPES[4] * factor, *SHAPES]
    assert len(model_of(shapes, CELLS).copies) == 1
    expected = {} if factor in (0.9, 2.5) else {"s00": "s05"}
    assert model_of(shapes, CELLS, "rigid").copies == expected


@pytest.mark.parametrize(("height", "width"), [(1, 2), (0.5, 3), (-1, 6)])
def test_a_follow_up_with_a_local_change_is_no_copy(height, width):
    later = [with_bump(Form(e, CELLS), 40 * at, height, width) for at, e in enumerate(SHAPES)]
    assert not model_of([*SHAPES, *later], CELLS).copies


@pytest.mark.parametrize("noise", [0, 0.02])
def test_close_steps_of_one_parameter_are_no_copies(noise):
    random, (directions, cells) = np.random.default_rng(0), sphere(200)
    shapes = [directions * [length, 10, 6] for length in random.uniform(15, 25, 60)]
    assert not model_of(shapes + random.normal(0, noise, (60, 200, 3)), cells).copies


@pytest.mark.parametrize("sizes", [[5, 7], [4, 20, 20]])
def test_tight_groups_are_no_copies(sizes):
    shapes = SHAPES[np.repeat(np.arange(len(sizes)), sizes)]
    assert not model_of(
        shapes + np.random.default_rng(0).normal(0, 0.03, shapes.shape), CELLS
    ).copies


@pytest.mark.parametrize("points", [3, 4, 6, 12])
def test_few_landmarks_are_not_alike_by_chance(points):
    random = np.random.default_rng(0)
    shapes = (random.normal(0, 20, (points, 3)) + random.normal(size=(500, points, 3))) * [1, 1, 0]
    assert model_of([*shapes, shapes[7].round(4)]).originals.tolist() == [*range(500), 7]


def test_a_rounded_outline_is_a_copy():
    model = outline_model(20)
    shapes = [each.points for each in model.members]
    shapes += np.random.default_rng(0).normal(0, 0.2, (20, 48, 3)) * [1, 1, 0]
    assert model_of([*shapes, shapes[5].round(2)], model.cells).copies == {"s20": "s05"}


@pytest.mark.parametrize("alignment", ["similarity", "rigid"])
def test_the_mean_and_modes_count_each_shape_once(alignment, tmp_path):
    once = model_of(SHAPES, CELLS, alignment)
    model_of([*SHAPES, SHAPES[0] * 1000, remeshed(SHAPES[1])], CELLS, alignment).save(
        tmp_path / "m"
    )
    model = load_model(tmp_path / "m")
    assert model.copies == {"s12": "s00", "s13": "s01"}
    assert_allclose(model.mean, once.mean)
    assert_allclose(model.variance_shares, once.variance_shares)
    assert_allclose(model.scores[:12], once.scores, atol=1e-8)
    assert replace(model, members=()).copies == {}


def test_no_two_corpus_callosum_outlines_are_copies(shared):
    for outline in (None, "closed"):
        assert not import_points(shared / "data/outlines/corpus_callosum", outline=outline).copies


def test_close_relatives_beside_a_distant_group_are_no_copies():
    random = np.random.default_rng(0)
    kinds = np.repeat(random.normal(0, 10, (2, 40, 3)), [8, 4], 0)
    assert not model_of(kinds + random.normal(0, 0.1, kinds.shape), Cells()).copies


def test_ellipses_of_nearly_the_same_proportions_are_no_copies():
    angles = np.arange(16) * 2 * np.pi / 16
    circle = np.c_[np.cos(angles), np.sin(angles), np.zeros(16)]
    radii = [12, 6, 9] * np.random.default_rng(0).normal(1, 0.1, (6, 3))
    cohort = [
        Subject(f"s{n}", structures=(Contour(circle * e, True),)) for n, e in enumerate(radii)
    ]
    assert not build(cohort, workers=Workers(1), points=32).copies


def test_subjects_that_are_close_only_beside_a_distant_group_are_no_copies():
    normals, random = Form(SHAPES[0], CELLS).directions, np.random.default_rng(0)
    rough = 0.027 * rms_radius(SHAPES[0]) / np.sqrt(2)
    group = SHAPES[0] + random.normal(0, rough, (4, len(normals), 1)) * normals
    assert not model_of([*group, *SHAPES[1:] * [1, 2, 1]], CELLS).copies

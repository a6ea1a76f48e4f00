import numpy as np
import pytest
from support.models import blobs, outline_model, posed, sphere

from SSMCorrespondenceLib import Contour, InputError, Subject, Workers, build, judge
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.points.particles import write_particles
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.model.handedness import rarer_side
from SSMCorrespondenceLib.model.numbering import check_numbering
from SSMCorrespondenceLib.pipeline.import_ import import_points
from SSMCorrespondenceLib.shapes import Cells

SHAPES, CELLS = blobs(10, 200)
OUTLINES = np.array([each.points for each in outline_model(10).members])
_RANDOM = np.random.default_rng(0)
KINDS = {
    "mesh": (posed(SHAPES), CELLS),
    "particles": (posed(SHAPES), Cells()),
    "outline": (OUTLINES, Cells.chain(48, True)),
    "bare outline": (OUTLINES, Cells()),
    "landmarks": (
        posed(_RANDOM.normal(0, 20, (12, 3)) + _RANDOM.normal(size=(10, 12, 3))),
        Cells(),
    ),
}


@pytest.fixture(params=KINDS)
def kind(request):
    shapes, cells = KINDS[request.param]
    return shapes.copy(), cells


def warnings(shapes, cells):
    members = check_numbering([Member(f"s{at}", e) for at, e in enumerate(shapes)], cells)
    return {at: each.warnings[0] for at, each in enumerate(members) if each.warnings}


def shuffled(shape, seed=0):
    return shape[..., np.random.default_rng(seed).permutation(shape.shape[-2]), :]


def test_an_unusual_shape_size_or_side_is_no_fault_of_numbering(kind):
    shapes, cells = kind
    shapes[1] *= [1.3, 1, 1]
    shapes[2] *= 200
    shapes[3:6] = shapes[3:6] @ MIRROR
    assert warnings(shapes, cells) == {}


@pytest.mark.parametrize("count", [2, 10])
def test_points_that_are_shuffled_in_all_are_refused(kind, count):
    shapes, cells = kind
    with pytest.raises(InputError, match="points do not correspond"):
        warnings([shuffled(each, seed) for seed, each in enumerate(shapes[:count])], cells)


def test_two_swapped_points_are_named(kind):
    shapes, cells = kind
    shapes[4, [2, 9]] = shapes[4, [9, 2]]
    ((subject, warning),) = warnings(shapes, cells).items()
    assert subject == 4 and "points 3 and 10 " in warning


def test_neighbours_that_are_swapped_on_an_outline_are_named():
    shapes = OUTLINES.copy()
    shapes[4, [20, 21]] = shapes[4, [21, 20]]
    assert "points 21 and 22 " in warnings(shapes, Cells.chain(48, True))[4]


@pytest.mark.parametrize("count", [1, 4])
def test_the_minority_that_is_numbered_otherwise_is_named(kind, count):
    shapes, cells = kind
    shapes[:count] = shuffled(shapes[:count])
    found = warnings(shapes, cells)
    assert list(found) == list(range(count)) and "not numbered like" in found[0]


def test_two_builds_of_equal_size_are_refused(kind):
    shapes, cells = kind
    shapes[:5] = shuffled(shapes[:5])
    with pytest.raises(InputError, match=r"s0, s1, s2, s3, s4.* separate builds"):
        warnings(shapes, cells)


def test_outlines_that_each_start_anywhere_are_refused():
    shapes = [np.roll(each, 7 * at, 0) for at, each in enumerate(OUTLINES)]
    with pytest.raises(InputError, match="points do not correspond"):
        warnings(shapes, Cells.chain(48, True))


@pytest.mark.parametrize(("lopsided", "pose"), [(3, posed), (0, np.array)])
def test_a_subject_turned_round_shows_by_its_shape_or_else_by_its_pose(lopsided, pose):
    directions, cells = sphere(400)
    shapes = []
    for at, axes in enumerate(np.random.default_rng(0).normal([20, 11, 8], 0.5, (8, 3))):
        own = directions * ([-1, -1, 1] if at == 3 else 1)
        shapes.append(own * (axes + lopsided * own[:, :1] * [0, 1, 1]))
    assert list(warnings(pose(np.array(shapes)), cells)) == [3]


def test_a_misnumbered_first_subject_does_not_decide_the_sides():
    shapes = [shuffled(SHAPES[0]), *SHAPES[1:8], *SHAPES[8:] @ MIRROR]
    assert rarer_side(shapes)[1:] == [False] * 7 + [True] * 2


def test_import_and_given_flag_an_outline_that_starts_elsewhere(tmp_path):
    shapes = [np.roll(each, 9 * (at == 6), 0) for at, each in enumerate(OUTLINES)]
    for at, shape in enumerate(shapes):
        write_particles(tmp_path / f"s{at}.particles", shape)
    cohort = [Subject(f"s{at}", structures=(Contour(e, True),)) for at, e in enumerate(shapes)]
    for model in (import_points(tmp_path), build(cohort, workers=Workers(1), method="given")):
        (odd,) = (each for each in judge(model) if each.flagged)
        assert odd.name == "s6" and any("not numbered like" in each for each in odd.reasons)


@pytest.mark.parametrize(
    ("folder", "odd"),
    [
        ("cases/shapes/one_turned_round", ["s3"]),
        ("cases/shapes/two_points_swapped", ["s3"]),
        ("peers/shapeworks", []),
        ("data/outlines/hands", []),
        *((f"data/{each}/landmarks", []) for each in ("femur", "hip", "teeth", "skull")),
    ],
)
def test_real_points(shared, folder, odd):
    assert [each.name for each in import_points(shared / folder).members if each.warnings] == odd


@pytest.mark.parametrize("count", [5, 6])
def test_a_swap_in_half_of_the_subjects_or_more_is_named(kind, count):
    shapes, cells = kind
    shapes[:count, [2, 9]] = shapes[:count, [9, 2]]
    found = warnings(shapes, cells)
    assert sorted(found) in ([*range(count)], [*range(count, 10)])
    assert all("points 3 and 10 " in each for each in found.values())
    assert all(("Both orders" in each) == (len(found) >= 5) for each in found.values())

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support.outlines import blobs, built, cohort_of, disguised, error_percent, shared_outlines

from SSMCorrespondenceLib import Contour, InputError, Subject, Workers, fit
from SSMCorrespondenceLib.geometry.measures import lengths
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.pipeline.check import check
from SSMCorrespondenceLib.preprocess.curve.tracing import looks_closed, trace_contour
from SSMCorrespondenceLib.samples.box_bump import box_bumps
from SSMCorrespondenceLib.shapes import Mask

LEFT = np.array([-1, 1, 1])


def mirrored(members):
    return [number for number, each in enumerate(members) if each.mirrored]


def with_left(shapes, left):
    return [each * LEFT if number in left else each for number, each in enumerate(shapes)]


@pytest.mark.parametrize("left", [[], [4], [0, 2, 5]])
def test_the_rarer_side_is_mirrored(left):
    cohort, vertices = disguised(with_left(blobs(), left), True)
    model = built(cohort)
    assert mirrored(model.members) == left
    assert error_percent(model, np.array(vertices)[:, ::25], True) < 0.4
    assert mirrored(fit(model, cohort_of(with_left(blobs(2, 1), [1])), Workers(1))) == [1]
    assert not mirrored(built(cohort, mirror="never", method="even").members)


def test_real_left_and_right_hands_are_told_apart(shared):
    left = list(range(0, 40, 3))
    cohort = disguised(with_left(shared_outlines(shared, "hands"), left), False)[0]
    assert mirrored(built(cohort, method="even").members) == left


@pytest.mark.parametrize("count", [3, 4, 5, 8, 24])
def test_box_bumps_are_neither_mirrored_nor_turned_over(count):
    known = box_bumps(count, seed=count)
    model = built(known.cohort)
    assert not mirrored(model.members)
    assert error_percent(model, known.landmarks, True) < 0.2


def test_given_sides_decide_for_a_symmetric_structure():
    cohort = [replace(each, side="LRR"[n % 3]) for n, each in enumerate(box_bumps(6).cohort)]
    assert mirrored(built(cohort, method="even").members) == [0, 3]


def test_ellipses_stay_as_they_were_given():
    random, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 100, endpoint=False)
    ellipse = np.column_stack([2 * np.cos(angles), np.sin(angles), 0 * angles])
    shapes = [
        ellipse * (1 + 0.03 * np.cos(3 * angles + random.uniform(0, 7)))[:, None] for _ in range(20)
    ]
    model = built(cohort_of([np.roll(e, 7 * n, 0)[:: (-1) ** n] for n, e in enumerate(shapes)]))
    assert not mirrored(model.members)
    assert all(lengths(each.points - model.mean).max() < 0.5 for each in model.members)


@pytest.mark.parametrize("height", [0, 4])
@pytest.mark.parametrize("closed", [True, False])
def test_curves_in_space_come_back_where_they_were_drawn(height, closed):
    rise = height * np.outer(np.sin(np.linspace(0, 2 * np.pi, 200) + 1), [0, 0, 1])
    rotations = Rotation.random(9, 0).as_matrix()
    shapes = [
        (each + rise)[: None if closed else 150] @ rotation + 50
        for each, rotation in zip(blobs(9), rotations, strict=True)
    ]
    cohort = cohort_of([each[:: (-1) ** number] for number, each in enumerate(shapes)])
    model = built(cohort[:8])
    members = (*model.members, *fit(model, cohort[8:], Workers(1)))
    assert not mirrored(members)
    assert error_percent(replace(model, members=members), np.array(shapes)[:, ::25], closed) < 0.5
    assert np.sqrt(model.variances.sum() / 128) < 0.6
    dense = Polyline.through(shapes[8], closed).even(50_000)
    assert KDTree(dense).query(members[8].points)[0].max() < 2e-3


def test_box_bumps_on_sagittal_slices_are_not_turned_over():
    known = box_bumps(8)
    shapes = [each[:, [2, 0, 1]] + [3.0 * n, 0, 0] for n, each in enumerate(known.points)]
    model = built(cohort_of(shapes))
    assert not mirrored(model.members)
    assert error_percent(model, np.array(shapes)[:, [0, 42, 58, 112]], True) < 0.1


def test_left_and_right_on_sagittal_slices_are_mirrored():
    shapes = [each[:, [2, 0, 1]] + [n, 0, 0] for n, each in enumerate(with_left(blobs(), [1, 6]))]
    model = built(cohort_of(shapes))
    assert mirrored(model.members) == [1, 6]
    assert np.sqrt(model.variances.sum() / 128) < 0.6


def test_closed_is_told_from_open():
    square = np.array([[0, 0, 0], [4, 0, 0], [4, 4, 0], [0, 4, 0.0]])
    shape = blobs(1)[0]
    assert all(looks_closed(Contour(each)) for each in (square, shape, shape[:-2]))
    assert not any(looks_closed(Contour(each)) for each in (shape[:170], square[:3]))


def test_an_unfinished_outline_is_named_by_build_and_check():
    shapes = blobs(4)
    cohort = cohort_of([*shapes[:3], shapes[3][:120]])
    with pytest.raises(InputError, match="s0003: Its ends are far apart"):
        built(cohort)
    assert [each.subject for each in check(cohort, workers=Workers(1)).problems] == ["s0003"]
    assert len(built(cohort, skip_bad=True).members) == 3
    assert len(built(cohort, ends="closed").members) == 4


def test_a_tangled_outline_is_flagged():
    shapes = blobs(8)
    shapes[2] = np.random.default_rng(0).permutation(shapes[2])
    model = built(cohort_of(shapes, closed=True))
    assert [bool(each.warnings) for each in model.members] == [n == 2 for n in range(8)]


def test_a_label_image_is_traced_in_millimetres():
    i, j = np.indices((50, 90))
    pixels = np.hypot(i - 25, (j - 45) / 2) < 20
    pixels[25, 45], pixels[0, 0] = False, True
    to_physical = np.diag([1, 0.5, 1, 1.0])
    to_physical[:3, 3] = 10, 20, 0
    contour, notes, warnings = trace_contour(Mask(pixels[..., None], to_physical))
    radii = lengths(contour.vertices - [35, 42.5, 0])
    assert np.abs(radii - 20).max() < 0.6
    assert abs(radii.mean() - 20) < 0.1
    assert (len(notes), warnings) == (2, ())


def test_label_images_of_any_thickness_build():
    shapes = [np.ones((1, 1, 1)), np.ones((9, 1, 1)), np.eye(6)[..., None], np.ones((4, 7, 1))]
    cohort = [Subject(f"s{n}", structures=(Mask(e, np.eye(4)),)) for n, e in enumerate(shapes)]
    model = built(cohort)
    assert np.isfinite(model.modes).all()
    assert not model.mean[:, 2].any()

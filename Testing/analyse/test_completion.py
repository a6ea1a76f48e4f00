import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.models import blobs, model_of, outline_model
from support.parts import cut_mask, cut_mesh, cut_outline

from SSMCorrespondenceLib import Workers, build, read_cohort
from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.pipeline.complete import complete
from SSMCorrespondenceLib.preprocess.raw_shape import raw_shape
from SSMCorrespondenceLib.shapes import Cells, Contour, Subject, Surface

SHAPES, CELLS = blobs(31, 400, modes=12)
MODEL = model_of(SHAPES[:30], CELLS)
TURN = Rotation.from_rotvec([1.0, -2.0, 0.7]).as_matrix()


def completed(model, *parts, **changes):
    subjects = [Subject(str(number), structures=(part,)) for number, part in enumerate(parts)]
    return complete(model, subjects, Workers(1), **changes)


@pytest.mark.parametrize("mirrored", [False, True])
def test_an_open_mesh_in_any_pose_is_completed_where_it_lies(mirrored):
    rotation = MIRROR @ TURN if mirrored else TURN
    whole = Form(SHAPES[30] @ rotation + 100, CELLS)
    (found,) = completed(MODEL, cut_mesh(whole.points, CELLS.triangles, rotation[0], 0.65)).wholes
    errors, added = whole.distances(found.member.points), ~found.seen
    assert found.member.mirrored == mirrored and found.seen_share == pytest.approx(0.7, abs=0.1)
    assert errors[added].mean() < 0.3 and errors[found.seen].mean() < 0.05
    assert found.deviations[added].mean() > 2 * found.deviations[found.seen].mean()
    assert (errors < 2 * found.deviations).mean() > 0.85


def test_a_cohort_of_arbitrary_sizes_completes_a_part_of_any_size():
    model = model_of(SHAPES[:30] * np.geomspace(0.1, 10, 30)[:, None, None], CELLS)
    whole = Form(SHAPES[30] @ TURN * 50, CELLS)
    (found,) = completed(model, cut_mesh(whole.points, CELLS.triangles, TURN[0], 0.7)).wholes
    errors = whole.distances(found.member.points)
    assert errors.mean() < 50 * 0.15 and (errors < 2 * found.deviations).mean() > 0.85


@pytest.mark.parametrize("plane", [np.eye(3), TURN], ids=["flat", "oblique"])
def test_an_outline_is_completed_whichever_way_it_was_traced(plane):
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    waves = np.cos(np.outer([2, 3, 4, 5], angles) + np.c_[[0, 1, 3, 2]])
    radii = 1 + np.random.default_rng(0).normal([0.2, 0.2, 0.1, 0], 0.02, (21, 4)) @ waves
    shapes = 20 * radii[..., None] * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    shapes, cells = shapes @ plane, Cells.chain(96, True)
    part = cut_outline(shapes[20], 0.2, 0.7)
    for found in completed(model_of(shapes[:20], cells), part, Contour(part.vertices[::-1])).wholes:
        assert Form(shapes[20], cells).distances(found.member.points).max() < 0.6
        assert np.allclose(found.member.points @ plane[2], 0, atol=1e-6)


def test_real_label_volumes_grow_back_beyond_the_cut_within_their_uncertainty(shared):
    cohort = read_cohort(shared / "data" / "hippocampus" / "labels")
    model = build(cohort[:12], workers=Workers(1))
    masks = [read_structures(each)[0] for each in cohort[12:18]]
    parts = [cut_mask(mask, np.array([0.2, (-1) ** n, 0.1]), 0.75) for n, mask in enumerate(masks)]
    covered, gains = [], []
    for found, mask, part in zip(completed(model, *parts).wholes, masks, parts, strict=True):
        shape = Form(found.member.points, model.cells)
        whole, given = (raw_shape([each], shape) for each in (mask, part))
        covered += list((whole.distances(shape.points) < 1.96 * found.deviations)[~found.seen])
        gains.append(shape.distances(whole.points).mean() / given.distances(whole.points).mean())
    assert 0.85 < np.mean(covered) < 0.995 and np.mean(gains) < 0.5


def flattened(points, level):
    return np.minimum(points, [np.inf, np.inf, level])


def test_a_completed_shape_reaches_beyond_its_cut_though_the_model_is_shorter():
    long = SHAPES[30] - SHAPES[30].mean(0)
    long[long[:, 2] > 0, 2] *= 2
    level = 0.8 * long[:, 2].max()
    (found,) = completed(MODEL, Surface(flattened(long, level), CELLS.triangles)).wholes
    assert found.member.points[:, 2].max() > 1.03 * level
    assert not any("may be whole" in each for each in found.member.warnings)


def test_a_flat_end_that_the_model_has_too_may_be_no_cut():
    centred = SHAPES - SHAPES.mean(1, keepdims=True)
    top = centred[..., 2].max(1).mean()
    model = model_of([flattened(each, 0.4 * top) for each in centred[:30]], CELLS)
    (found,) = completed(model, Surface(flattened(centred[30], 0.0), CELLS.triangles)).wholes
    assert found.member.points[:, 2].max() > 0.25 * top
    assert any("may be whole" in each for each in found.member.warnings)


def test_unusable_parts_are_named_or_skipped():
    good = cut_mesh(SHAPES[30], CELLS.triangles, TURN[0], 0.7)
    parts = Surface(good.vertices / 1000, good.triangles), Contour(SHAPES[0, :9]), good
    with pytest.raises(InputError, match=r"(?s)0: Its area .* units.*1: It is flat"):
        completed(MODEL, *parts)
    found = completed(MODEL, *parts, skip_bad=True)
    assert [each.subject for each in found.skipped] == ["0", "1"] and len(found.wholes) == 1


@pytest.mark.parametrize(
    ("model", "cause"), [(model_of(SHAPES), "not joined"), (outline_model(4), "too few")]
)
def test_unusable_models_are_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        completed(model, Contour(SHAPES[0, :9]))


def test_options_that_do_not_apply_or_do_not_exist_are_all_refused():
    with pytest.raises(InputError) as raised:
        complete(MODEL, [], points=512, mirror="never", lables=[1])
    (points, typo) = raised.value.problems
    assert (points.subject, typo.subject) == ("points", "lables")
    assert "model fixes" in points.cause and "no such option" in typo.cause
    assert "labels" in typo.remedy

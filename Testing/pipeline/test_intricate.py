"""Surfaces that share no topology, and openings that are matched by place."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import solids

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence.surface import tuning
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.connectivity import genus, piece_numbers
from SSMCorrespondenceLib.geometry.measures import lengths
from SSMCorrespondenceLib.geometry.volumes import isosurface
from SSMCorrespondenceLib.preprocess.surface import tuning as surface_tuning
from SSMCorrespondenceLib.preprocess.surface.openings import opening_vertices

ONE, X = ssm.Workers(1), np.eye(3)[0]


def sieve(seed, knob=False):
    """A tapered slab with one wide foramen, and some fifty pinholes that differ in everyone."""
    rng = np.random.default_rng(seed)
    length = 1 + 0.06 * (seed - 2)
    x, y, z = (np.indices((112, 64, 30)).T * 0.6 - [33, 19, 7]).T
    x = x / length
    depth = np.minimum(2.4 + x / 20 - np.abs(z), np.minimum(26 - np.abs(x), 13 + x / 8 - np.abs(y)))
    if knob:
        depth = np.maximum(depth, 5 - np.sqrt((x + 15) ** 2 + y**2 + (z - 4) ** 2))
    depth = np.minimum(depth, np.hypot(x - 12, y - 3) - 6)
    for centre in rng.uniform([-23, -9], [2, 9], (85, 2)):
        depth = np.minimum(depth, 3 * (np.hypot(x - centre[0], y - centre[1]) - 0.45))
    vertices, triangles = isosurface(depth.astype(np.float32), 0)
    return ssm.Surface(vertices * 0.6 - [33, 19, 7], triangles), length


@pytest.fixture(scope="module")
def sieves():
    made = [sieve(seed, knob=seed == 2) for seed in range(5)]
    with pytest.MonkeyPatch.context() as patch:
        # A quarter of the usual sizes is plenty for a slab.
        patch.setattr(tuning, "WORKING_POINTS", (256, 1024))
        patch.setattr(surface_tuning, "INTRICATE_VERTICES", 4000)
        model = ssm.build(solids.cohort([shape for shape, _ in made[:4]]), workers=ONE)
        yield model, made


def test_the_mean_keeps_the_shared_foramen_and_loses_pinholes_and_one_subjects_knob(sieves):
    model, made = sieves
    assert min(genus(shape.triangles) for shape, _ in made) > surface_tuning.MOST_HANDLES
    assert "many handles" in model.record["reason"]
    assert (genus(model.cells.triangles), piece_numbers(model.cells.triangles).max()) == (1, 0)
    plain = model.members[0].points
    assert np.abs(plain[:, 2]).max() < 4 and np.hypot(*(plain[:, :2] - [10.6, 3]).T).min() > 4.5


def test_points_lie_on_each_sieve_and_follow_its_stretch(sieves):
    model, made = sieves
    unstretched = []
    for member, (shape, length) in zip(model.members, made, strict=False):
        feet = closest_points(shape.vertices, shape.triangles, member.points)
        assert np.quantile(lengths(feet - member.points), 0.9) < 0.02
        unstretched.append(member.points / [length, 1, 1])
    assert np.median(lengths(unstretched - np.median(unstretched, 0))) < 0.4
    assert model.record["convergence"]["cost"]


def test_a_stored_intricate_model_fits_a_new_subject(sieves, tmp_path):
    model, made = sieves
    model.save(tmp_path / "model.ssm")
    shape, length = made[4]
    (fitted,) = ssm.fit(ssm.load_model(tmp_path / "model.ssm"), solids.cohort([shape]), ONE)
    first = model.members[0].points / [made[0][1], 1, 1]
    assert np.median(lengths(fitted.points / [length, 1, 1] - first)) < 0.6


def test_one_riddled_subject_among_sound_ones_is_covered_and_named(sieves):
    _, made = sieves
    slabs = [solids.ellipsoid((26 + n, 14, 3)) for n in range(3)]
    findings = ssm.check(solids.cohort([*slabs, made[0][0]]), workers=ONE)
    assert [bool(each) for each in findings.warnings.values()] == [False, False, False, True]
    assert "tunnels or bridges" in findings.warnings["s3"][0]
    model = ssm.build(solids.cohort([*slabs, made[0][0]]), workers=ONE, points=256)
    assert (model.record["domain"], genus(model.cells.triangles)) == ("free", 0)


def holed(shape, holes):
    """Without the parts of the bean that lie towards these directions, within these angles."""
    directions, keep = solids.fibonacci_sphere(len(shape.vertices))[0], True
    for towards, angle in holes:
        keep &= directions @ (towards / np.linalg.norm(towards)) < np.cos(angle)
    return solids.opened(shape, keep)


def centres(points, triangles):
    return np.array([points[each].mean(0) for each in opening_vertices(triangles)])


def test_openings_follow_each_subjects_own_and_a_larger_defect_is_the_one_that_is_closed():
    beans = [solids.bean(20 + n / 2, count=3000) for n in range(5)]
    ostia = [(np.array([x, 0.0, -1]), 0.22) for x in (-0.25, 0.25, -0.1, 0.1, 0.2)]
    sound = [holed(*pair) for pair in zip(beans, ([each] for each in ostia), strict=True)]
    damaged = holed(beans[3], [ostia[3], (np.array([-1.0, 0, 0.5]), 0.4)])
    model = ssm.build(solids.cohort([*sound[:3], damaged]), workers=ONE, orientation="keep")
    members = [*model.members, *ssm.fit(model, solids.cohort(sound[4:]), ONE)]
    for member, shape in zip(members, sound, strict=True):
        (found,) = centres(member.points, model.cells.triangles)
        assert lengths(found - centres(shape.vertices, shape.triangles)) < 1
        assert member.measures["opening_miss_mm"] < 0.2
    assert "Closed 1 hole" in " ".join(members[3].notes + members[3].warnings)


def test_holes_in_different_places_are_not_anatomy_though_everyone_has_one():
    places = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    shapes = [
        holed(*pair) for pair in zip(solids.beans(4), ([(e, 0.25)] for e in places), strict=True)
    ]
    model = ssm.build(solids.cohort(shapes), workers=ONE, orientation="keep", method="even")
    assert not opening_vertices(model.cells.triangles)


def test_a_bent_joint_leaves_each_bones_correspondence_as_it_was():
    def joint(number, degrees):
        lower = solids.bean(14 + number / 2, 0.2, count=500)
        turned = Rotation.from_euler("z", degrees, degrees=True).apply(lower.vertices + 16 * X)
        return solids.bean(20 + number, count=500), ssm.Surface(turned + 26 * X, lower.triangles)

    joints = [joint(number, degrees) for number, degrees in enumerate([0, 60, -10, 45])]
    model = ssm.build(solids.cohort(joints), workers=ONE, mirror="never")
    lower = model.cells.structures == 1
    members = [replace(each, points=each.points[lower]) for each in model.members]
    assert solids.drift(SimpleNamespace(members=members), [each for _, each in joints]) < 0.05


def test_a_thin_plate_gets_more_points_unless_their_number_is_given():
    plates = solids.cohort([solids.ellipsoid((25 + n, 18, 2.4)) for n in range(2)])
    free, given = (ssm.build(plates, workers=ONE, method="even", points=n) for n in (None, 1024))
    assert (len(free.mean), len(given.mean)) == (2048, 1024)
    assert "2,048 points" in free.record["reason"] and "points" not in given.record["reason"]


def test_a_plate_too_thin_for_a_vote_is_still_modelled_to_its_edge():
    plates = [solids.ellipsoid((25 + n, 18, 0.12)) for n in range(2)]
    model = ssm.build(solids.cohort(plates), workers=ONE, domain="free", method="even", points=1024)
    assert genus(model.cells.triangles) == 0
    assert np.abs(model.members[0].points).max(0)[:2] == pytest.approx([25, 18], abs=1)

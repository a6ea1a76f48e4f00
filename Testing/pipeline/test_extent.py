"""Bones and vessels that were cut at planted levels are modelled up to the level that all reach."""

from dataclasses import replace

import numpy as np
import pytest
from support.solids import bean, box, cohort, ellipsoid, mask, moved

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.clipping import clip
from SSMCorrespondenceLib.geometry.connectivity import boundary_vertices
from SSMCorrespondenceLib.geometry.volumes import isosurface
from SSMCorrespondenceLib.preprocess.extent.levels import agree_on_levels
from SSMCorrespondenceLib.preprocess.extent.specimen import Specimen
from SSMCorrespondenceLib.preprocess.surface.survey import survey
from SSMCorrespondenceLib.preprocess.surface.topology import capped
from SSMCorrespondenceLib.present.pages.build import model_page

ONE = ssm.Workers(1)


def limb(x, y, z, towards, radius):
    """Positive inside a rod from the origin."""
    points, towards = np.stack([x, y, z], -1), np.divide(towards, np.linalg.norm(towards))
    along = np.maximum(points @ towards, 0)
    return radius - np.linalg.norm(points - along[..., None] * towards, axis=-1)


def in_bone(x, y, z):
    """A head and a knob at about z = 0, and a shaft up the z axis."""
    head, knob = np.hypot(np.hypot(x - 7, y), z) - 12, np.hypot(np.hypot(x + 4, y - 7), z - 9) - 6
    return np.maximum(limb(x, y, z, (0, 0, 1), 7), -np.minimum(head, knob))


def surface_of(field):
    grid = np.mgrid[-40:41:2.0, -21:22:2.0, -71:92:2.0]
    indices, triangles = isosurface(np.pad(field(*grid), 1, constant_values=-2), 0.01)
    return ssm.Surface(2 * (indices - 1) + [-40, -21, -71], triangles)


def cut(surface, depths, closed=True):
    part = ssm.Surface(*clip(surface.vertices, surface.triangles, depths(*surface.vertices.T)))
    return capped(part) if closed else part


WHOLE = surface_of(in_bone)


def bone(length, closed=True, slope=0.0):
    return cut(WHOLE, lambda x, y, z: length + slope * x - z, closed)


def specimen(shape):
    return Specimen.of(survey([shape], 100).structures[0])


def agreement(shapes, **options):
    specimens = list(map(specimen, shapes))
    return agree_on_levels(specimens, ssm.Options(**options), lambda f, xs: list(map(f, xs)))


@pytest.fixture(scope="module")
def model():
    """A cap, an oblique opening at twice the size, a label, and one that is very short."""
    label = mask(lambda x, y, z: (in_bone(x, y, z + 30) > 0) & (z < 30), (1.5, 1.5, 2), reach=45)
    shapes = [bone(45), moved(bone(70, False, 0.6), scale=2, mirrored=True), bone(18), bone(80)]
    shapes.append(replace(label, cut=True, cut_area=150.0))
    return ssm.build(cohort(shapes), workers=ONE, method="even")


def test_all_end_at_the_shortest_level_in_proportion_to_their_size(model):
    assert model.names == ("s0", "s1", "s3", "s4")
    edge = boundary_vertices(model.cells.triangles)
    levels = [each.points[edge, 2].mean() for each in model.members]
    assert levels == pytest.approx([43.5, 2 * 43.5, 43.5, 43.5 - 30], abs=2)
    assert model.members[2].measures["trimmed_mm"] == pytest.approx(80 - 43.5, abs=2)
    assert model.record["topology"]["rims"] == 1


def test_the_very_short_one_is_named_and_the_cuts_are_not_flagged(model):
    (skipped,) = model.record["skipped"]
    assert skipped["subject"] == "s2" and "complete" in skipped["remedy"]
    label = model.members[-1]
    assert "cut_percent" not in label.measures and label.measures["worst_miss_mm"] < 3
    assert not any("border" in each for each in label.warnings)
    assert "Common extent" in [each.title for each in model_page(model).sections]


def test_a_saved_model_trims_new_subjects_and_refuses_short_ones(model, tmp_path):
    model.save(tmp_path / "model.ssm")
    loaded = ssm.load_model(tmp_path / "model.ssm")
    (fitted,) = ssm.fit(loaded, cohort([WHOLE]), ONE)
    assert fitted.points[:, 2].max() == pytest.approx(44, abs=1.5)
    with pytest.raises(ssm.InputError, match=r"s0: It stops 1\d mm short.*complete"):
        ssm.fit(loaded, cohort([bone(32)]), ONE)


def test_check_says_which_structure_would_be_trimmed():
    beside = moved(bean(), shift=(50, 0, 0))
    subjects = cohort([(beside, bone(length)) for length in (45, 60, 80)])
    (note,) = ssm.check(subjects, workers=ONE).notes["s2"]
    assert "2" in note.partition(":")[0] and "Trimmed to the common extent by 3" in note
    assert ssm.check(subjects[1:], workers=ONE, trim=False).notes["s2"] == ()


def test_each_branch_of_a_vessel_has_a_level_of_its_own():
    limbs = (((0, 0, 1), 9), ((0.5, 0.2, -1), 7), ((-0.4, 0.2, -1), 5))
    tree = surface_of(lambda *grid: np.max([limb(*grid, *each) for each in limbs], 0))

    def vessel(top, left, right):
        return cut(tree, lambda x, y, z: np.minimum(top - z, np.where(x > 0, left, right) + z))

    found = agreement([vessel(40, 60, 50), vessel(70, 35, 60), vessel(55, 50, 45)])
    levels = sorted(each.centre[2] for each in found.limits.carried(found.poses[0]))
    assert levels == pytest.approx([-43.5, -33.5, 38.5], abs=2)


def test_a_hollow_shaft_in_the_last_slice_is_a_cut():
    def hollow(x, y, z):
        return (in_bone(x / 2, y / 2, z / 2) > 0) & (z < 40) & ((np.hypot(x, y) > 9) | (z < 20))

    (found,) = specimen(mask(hollow, (1.5, 1.5, 2), reach=42)).cuts
    assert found.centre == pytest.approx([0, 0, 39], abs=1.5)


def test_ends_that_agree_or_are_anatomy_stay():
    assert agreement([moved(bone(50), scale=each) for each in (0.8, 1, 1.3)]).limits is None
    domes = [cut(ellipsoid((20, 24, each)), lambda x, y, z: -z) for each in (35, 45, 60)]
    assert specimen(domes[0]).cuts and agreement(domes).limits is None
    assert not specimen(box()).cuts and not specimen(bean()).cuts

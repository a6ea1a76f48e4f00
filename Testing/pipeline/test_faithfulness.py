"""Verdicts measure against what the user gave: its volume, its extent, its pieces and its units."""

from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from support import solids
from support.models import blobs, model_of
from support.solids import beans, cohort, ellipsoid, mask, moved, together

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.connectivity import piece_numbers
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.geometry.similarity import rms_radius
from SSMCorrespondenceLib.model import ShapeModel


def build(shapes, **options):
    return ssm.build(cohort(shapes), workers=ssm.Workers(1), method="even", **options)


def reasons(model):
    return {each.name: " ".join(each.reasons) for each in ssm.judge(model) if each.flagged}


def egg(length, centre=0):
    return lambda x, y, z: (x / length) ** 2 + ((y - centre) / 7) ** 2 + (z / (6 + x / 9)) ** 2 < 1


def test_each_structure_is_measured_against_its_own_voxels_and_named():
    def strayed(x, y, z):
        # A piece that only this subject has, and that its mesh therefore leaves out.
        return egg(10, 12)(x, y, z) | ((x - 12) ** 2 + (y - 20) ** 2 + (z - 9) ** 2 < 3)

    seconds = [mask(each) for each in (strayed, egg(11, 12), egg(12, 12))]
    shapes = [(mask(egg(14 + n, -8)), second) for n, second in enumerate(seconds)]
    model = build(shapes, labels=[3, 7], separate=True, orientation="keep")
    pieces = piece_numbers(model.cells.triangles)[model.cells.triangles[:, 0]]
    for member, own in zip(model.members, shapes, strict=True):
        for number, name in enumerate(["label 3", "label 7"]):
            volume = enclosed_volume(member.points, model.cells.triangles[pieces == number])
            change = 100 * (volume / own[number].voxels.sum() - 1)
            assert member.measures[f"volume_change_percent of {name}"] == pytest.approx(change)
    measures = model.members[0].measures
    assert measures["worst_miss_mm"] == measures["worst_miss_mm of label 7"] > 5
    assert measures["worst_miss_mm of label 3"] < 1
    assert "Label 7: Part of the shape that was given lies" in reasons(model)["s0"]
    assert "s1" not in reasons(model)


def test_a_loss_of_volume_is_flagged_even_if_everyone_has_it():
    model = ssm.build(cohort(beans(3)), workers=ssm.Workers(1), points=20)
    assert all("less volume" in reasons(model)[name] for name in model.names)
    assert any("less volume" in each for each in ssm.cohort_notes(model))


def test_what_nearly_all_have_is_one_note_and_the_real_fault_shows():
    shapes = [replace(mask(egg(14 + n)), cut=True) for n in range(4)]
    shapes[0] = replace(shapes[0], voxels=shapes[0].voxels | mask(egg(4, 17)).voxels)
    model = build(shapes, orientation="keep")
    assert list(reasons(model)) == ["s0"]
    assert "border" not in reasons(model)["s0"]
    assert ssm.cohort_notes(model)[0].startswith("All 4 subjects: The label is cut")
    (fitted,) = ssm.fit(model, cohort(shapes[1:2]), ssm.Workers(1))
    assert not fitted.warnings and "border" in fitted.notes[-1]


def test_the_cut_is_measured_on_the_border_and_a_deep_one_stays_flagged(tmp_path):
    z, y, x = np.mgrid[-12:13, -12:13, -22:23]
    for number in range(5):
        voxels = egg(14.5 + number)(x, y, z).astype(np.uint8)
        first = 8 - number if number else 16
        sitk.WriteImage(sitk.GetImageFromArray(voxels[..., first:]), tmp_path / f"s{number}.nrrd")
    subjects = ssm.read_cohort(tmp_path)
    model = ssm.build(subjects, workers=ssm.Workers(1), method="even", orientation="keep")
    deep, *touching = (each.measures["cut_percent"] for each in model.members)
    assert deep == pytest.approx(12, abs=2) and max(touching) < 2
    assert [name for name, why in reasons(model).items() if "cuts through" in why] == ["s0"]


def test_a_piece_that_most_but_too_few_have_is_left_out_for_a_true_reason():
    shapes = [mask(egg(14 + n)) for n in range(3)]
    shapes[:2] = [replace(e, voxels=e.voxels | mask(ball).voxels) for e in shapes[:2]]
    found = reasons(build(shapes, orientation="keep"))
    assert all("too few subjects have such a piece" in found[name] for name in ("s0", "s1"))


def ball(x, y, z):
    return x**2 + (y - 17) ** 2 + z**2 < 10


def pair(number, fused):
    body = ellipsoid((13 + number / 2, 9, 7))
    return (
        ellipsoid((26 + number, 9, 7)) if fused else together(body, moved(body, shift=(29, 2, 0)))
    )


def test_subjects_whose_two_bodies_are_fused_are_named():
    with pytest.raises(ssm.InputError, match="fused") as raised:
        build([pair(number, number < 3) for number in range(8)])
    assert sorted(each.subject for each in raised.value.problems) == ["s0", "s1", "s2"]


def test_where_most_are_fused_the_others_are_flagged():
    found = ssm.check(
        cohort([pair(number, number < 3) for number in range(5)]), None, ssm.Workers(1)
    )
    assert [name for name, said in found.warnings.items() if said] == ["s3", "s4"]
    assert "--separate" in found.warnings["s3"][0]


@pytest.mark.parametrize("consistent", [True, False])
def test_a_small_body_that_everyone_has_is_modelled_but_scattered_specks_are_not(consistent):
    places = [(0, 0, 12)] * 4 if consistent else [(0, 0, 12), (28, 0, 0), (0, 24, 0), (-18, -15, 9)]
    shapes = [
        together(each, ellipsoid((1.5, 1.5, 1.5), 100, place))
        for each, place in zip(beans(4), places, strict=True)
    ]
    model = build(shapes)
    assert piece_numbers(model.cells.triangles).max() == consistent
    assert all(("Removed 1 speck." in each.notes) != consistent for each in model.members)


@pytest.mark.parametrize("factor", [0.001, 0.1, 10, 25.4, 1000])
def test_a_subject_in_other_units_is_flagged_and_leaves_the_millimetres_alone(factor):
    shapes = blobs()[0] + 100
    plain = model_of(shapes)
    shapes[3] *= factor
    model = model_of(shapes)
    assert list(reasons(model)) == ["s03"]
    assert "other units" in reasons(model)["s03"]
    assert model.variances[0] == pytest.approx(plain.variances[0], rel=0.03)
    assert np.abs(model.mean - plain.mean).max() < 1
    np.testing.assert_allclose(model.instance(model.scores), model.aligned, atol=1e-6)


def test_half_a_cohort_in_other_units_is_flagged_but_arbitrary_scales_are_not():
    shapes = blobs()[0]
    assert len(reasons(model_of(shapes * np.repeat([1, 10], 6)[:, None, None]))) == 6
    assert not reasons(model_of(shapes * np.geomspace(0.1, 20, 12)[:, None, None]))


def test_a_model_stored_at_the_mean_of_all_sizes_keeps_its_subjects_on_its_mean():
    model = model_of(blobs()[0])
    large = ShapeModel(50 * model.mean, model.modes, 2500 * model.variances, members=model.members)
    assert rms_radius(large.aligned.mean(0)) == pytest.approx(rms_radius(large.mean))


def test_where_size_is_kept_other_units_are_refused():
    shapes = [*beans(3), moved(solids.bean(), scale=1000)]
    with pytest.raises(ssm.InputError, match=r"s3: It is about \S+ times larger .* other units"):
        build(shapes, alignment="rigid")
    assert "other units" in ssm.check(cohort(shapes), None, ssm.Workers(1)).warnings["s3"][0]
    model = build(shapes, alignment="rigid", skip_bad=True)
    assert model.names == ("s0", "s1", "s2")
    assert "other units" in ssm.fit(model, cohort(shapes[3:]), ssm.Workers(1))[0].warnings[0]

"""Per-subject maps: sampled, changing, asymmetric, and as the input of a test or a classifier."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import stats
from scipy.spatial import ConvexHull
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from support.models import blobs, posed
from support.studies import bump, study_model
from support.symmetry import skulls

from SSMCorrespondenceLib import InputError, analyse_effect, classify, load_classifier, subject_maps
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.measures import outward_normals
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.present.build_results import write_results
from SSMCorrespondenceLib.shapes import Cells

SHAPES, CELLS = blobs(24, 60)
ORDER, FEW = np.arange(24), {"permutations": 99}
ILL = ORDER // 2 % 2
MODEL = study_model(SHAPES, CELLS, ill=ILL)
STEP = bump(SHAPES.mean(0), CELLS, centre=30)[0]
# Twelve patients, of whom the ill ones grow a bump of 2 mm by their second visit.
VISITS = SHAPES[ORDER // 2] + (SHAPES - SHAPES.mean(0)) / 30
VISITS += np.multiply.outer(2 * ILL * (ORDER % 2), STEP)
COLUMNS = {"ill": ILL, "patient": ORDER // 2, "visit": ["pre", "post"] * 12}


def run(*words):
    assert main([str(word) for word in words]) == 0
    return json.loads((words[-1] / "result.json").read_text())


def test_a_scan_and_a_mesh_array_are_sampled_on_each_subject(tmp_path):
    model = study_model(SHAPES[:4] + ORDER[:4, None, None], CELLS)
    for folder in ("scans", "meshes"):
        (tmp_path / folder).mkdir()
    for at, each in enumerate(model.members):
        scan = sitk.GetImageFromArray(np.indices((30, 30, 40))[2] * 2.0 - 40 + 100 * at)
        scan.SetSpacing((2, 2, 2))
        scan.SetOrigin((-40, -30, -30))
        sitk.WriteImage(scan, tmp_path / "scans" / f"{each.name}.nrrd")
        arrays = {"depth": each.points[:, 1] + at}
        write_mesh(tmp_path / "meshes" / f"{each.name}.vtk", each.points, CELLS, arrays)
    x, y, _ = np.array([each.points for each in model.members]).transpose(2, 0, 1)
    on, inside = (
        subject_maps(model, name, images=tmp_path / "scans").values
        for name in ("intensity", "intensity:-1")
    )
    assert on == pytest.approx(x + 100 * ORDER[:4, None], abs=1e-3)
    assert (on - inside)[0] == pytest.approx(outward_normals(SHAPES[0], CELLS)[:, 0], abs=1e-3)
    depths = subject_maps(model, "array:depth", shapes=tmp_path / "meshes").values
    assert depths == pytest.approx(y + ORDER[:4, None], abs=1e-3)
    for name, words in [("intensity", "--images"), ("array:x", "--shapes"), ("x", "array:x")]:
        with pytest.raises(InputError, match=words):
            subject_maps(model, name)


def test_a_map_is_tested_like_shape_and_its_gaps_are_told():
    values = np.random.default_rng(0).normal(size=(24, 60))
    values[:, 7] += 3 * ILL
    values[:12, 0] = values[0, 1] = np.nan
    effect = analyse_effect(MODEL, "ill", map=values, **FEW)
    welch = stats.ttest_ind(*(values[each == ILL, 2:] for each in (1, 0)), equal_var=False)
    assert effect.null_peak[0] == pytest.approx((welch.statistic**2).max())
    assert np.flatnonzero(effect.p_fwe <= 0.05).tolist() == [7]
    assert np.flatnonzero(np.isnan(effect.effect_mm)).tolist() == [0]
    assert "no value at 1 point" in effect.notes[0] and "s00" in effect.notes[1]
    values[5] = np.nan
    with pytest.raises(InputError, match="most points of s05"):
        analyse_effect(MODEL, "ill", map=values)


def test_a_written_table_can_be_tested_again(tmp_path):
    MODEL.save(model := tmp_path / "model.ssm")
    run("map", model, "--out", tmp_path / "a")
    found = [
        run("test", model, "--effect=ill", "--permutations=19", "--map", each, "--out", out)
        for each, out in (("shape", tmp_path / "b"), (tmp_path / "a/values.csv", tmp_path / "c"))
    ]
    assert found[0]["largest_effect_mm"] == pytest.approx(found[1]["largest_effect"], rel=0.02)


def test_change_is_a_map_of_each_patient():
    maps = subject_maps(study_model(posed(VISITS), CELLS, **COLUMNS), change="visit", **FEW)
    assert maps.response.title == "change in shape (post minus pre)"
    assert maps.values[:, 30] == pytest.approx(2 * ILL[::2], abs=0.25)
    one_sample = stats.ttest_1samp(maps.values, 0).statistic
    assert maps.shared.points.null_peak[0] == pytest.approx((one_sample**2).max())
    timed = study_model(VISITS, CELLS, **COLUMNS, years=(ORDER % 2) * (ORDER + 1.0))
    rates = subject_maps(timed, change="years", **FEW).values
    assert rates * (ORDER[1::2, None] + 1) == pytest.approx(maps.values, abs=1e-4)


def test_a_patient_without_a_second_visit_is_named():
    model = study_model(VISITS[:-1], CELLS, **COLUMNS)
    with pytest.raises(InputError, match='no shape at another "visit" for s22'):
        subject_maps(model, change="visit")
    assert len(subject_maps(model, change="visit", skip_missing=True, **FEW).names) == 11


@pytest.mark.parametrize("flag", ["--change", "--together"])
def test_a_classifier_of_two_visits_predicts_new_patients(flag, tmp_path):
    shapes = VISITS + np.multiply.outer(8 * ILL * (ORDER % 2), STEP)
    write_results(study_model(shapes, CELLS, **COLUMNS), model := tmp_path / "m", report=False)
    trained = run(
        "classify",
        model,
        "--target=ill",
        "--permutations=0",
        flag,
        "visit",
        "--out",
        tmp_path / "a",
    )
    assert trained["subjects"] == 12 and trained["balanced_accuracy"] > 0.9
    with (table := tmp_path / "visits.csv").open("w", newline="") as stream:
        rows = zip(MODEL.names, COLUMNS["patient"], COLUMNS["visit"], strict=True)
        csv.writer(stream).writerows([["subject", "patient", "visit"], *list(rows)[:0:-1]])
    found = run(
        "predict", tmp_path / "a", model, "--table", table, "--no-report", "--out", tmp_path / "b"
    )
    assert found["predictions"] == {str(at): str(at % 2) for at in range(1, 12)}
    assert [each["subject"] for each in found["skipped"]] == ["s00", "0"]


def test_a_number_is_predicted_as_scikit_learn_does(tmp_path):
    age = 50 + 10 * MODEL.scores[:, 1] + np.random.default_rng(0).normal(0, 2, 24)
    model = study_model(SHAPES, CELLS, "rigid", age=age, noise=age[::-1])
    result, flat = classify(model, "age", folds=4, **FEW), model.aligned.reshape(24, -1)
    for fold, modes in enumerate(result.fold_modes):
        held, steps = result.folds == fold, (PCA(modes, svd_solver="full"), LinearRegression())
        expected = make_pipeline(*steps).fit(flat[~held], age[~held]).predict(flat[held])
        assert result.predicted[held] == pytest.approx(expected)
    assert result.r2 > 0.8 and result.p_value == 0.01
    assert classify(model, "noise", folds=4, **FEW).p_value > 0.05
    result.classifier.save(tmp_path / "age.ssmc")
    again = load_classifier(tmp_path / "age.ssmc").predict(posed(SHAPES)[3])
    assert again.scores == pytest.approx([age[3]], abs=4)


def test_a_symmetric_object_shows_a_bulge_on_its_own_side_only():
    shapes, cells, height = skulls(14, 300, fluctuating=0.1, bulge=1.0)
    maps = subject_maps(study_model(posed(shapes), cells), "asymmetry", **FEW)
    opposite = shapes[0, :, 0].argmin()
    assert maps.mean[height.argmax()] > 0.7 and maps.mean[opposite] < -0.55
    assert maps.shared.p_global <= 0.02 and maps.shared.points.p_fwe[height.argmax()] <= 0.05


def test_symmetric_subjects_on_a_lopsided_mesh_have_no_directional_asymmetry():
    for fluctuating in (0, 0.3):
        shapes, cells, _ = skulls(14, 300, 1, fluctuating)
        shared = subject_maps(study_model(shapes, cells), "asymmetry", **FEW).shared
        assert shared.p_global > 0.05 and (shared.individual_rms > 0.1) == bool(fluctuating)


def test_a_symmetric_surface_gives_zero_whatever_the_models_mesh(tmp_path):
    shapes, coarse, _ = skulls(3, 100, fluctuating=0)
    model = study_model(shapes, coarse)
    for at, (name, shape) in enumerate(zip(model.names, shapes, strict=True)):
        # A faceted hull of both the points and their mirror images; the last has a longer side.
        points = np.vstack([shape, shape @ MIRROR])
        points[:, 0] += (at == 2) * (points[:, 0] > 9)
        hull = ConvexHull(points)
        write_mesh(tmp_path / f"{name}.vtk", points, Cells(hull.simplices))
    index = subject_maps(model, "asymmetry", shapes=tmp_path, **FEW).indices["rms"]
    assert index[:2].tolist() == [0, 0] and index[2] > 0.1


def test_landmarks_give_klingenbergs_procrustes_anova():
    half, random = SHAPES[0, ::6] * [0.3, 1, 1] + [12, 0, 0], np.random.default_rng(0)
    shapes = np.vstack([half, half @ MIRROR]) + random.normal(0, 0.2, (15, 20, 3))
    model = study_model(shapes, alignment="rigid")
    shared = subject_maps(model, "asymmetry", **FEW).shared
    # Each configuration and its reflected, relabelled copy enter one Procrustes fit.
    both = study_model([*shapes, *np.roll(shapes, 10, 1) @ MIRROR], alignment="rigid").aligned
    differences = both[:15] - both[15:]
    side, interaction = 15 * (differences.mean(0) ** 2).sum(), differences.var(0, ddof=1).sum()
    assert shared.f == pytest.approx(side / interaction, rel=0.01)


def test_two_sides_give_one_map_as_subjects_and_as_labels():
    shapes, cells = blobs(8, 400, noise=0.0)
    step, height = bump(shapes.mean(0), cells, centre=200, radius=7)
    left, right = shapes + step + [40, 0, 0], (shapes + np.array([40, 0, 0])) @ MIRROR
    members = [
        Member(f"{at}{side}", own[at], side == "R", covariates={"patient": str(at), "side": side})
        for at in range(8)
        for side, own in (("L", left), ("R", right))
    ]
    paired = subject_maps(ShapeModel.from_members(members, cells), "asymmetry", **FEW)
    assert paired.response.title == "asymmetry (L minus R)"
    triangles = np.vstack([cells.triangles, cells.mirrored().triangles + 400])
    joint = Cells(triangles).with_structures(np.repeat([0, 1], 400))
    # How the right one lies against the left is no asymmetry of shape.
    both = np.hstack([left, right + np.random.default_rng(0).normal(0, 2, (8, 1, 3))])
    labels = subject_maps(study_model(both, joint), "asymmetry", **FEW)
    assert paired.mean == pytest.approx(height, abs=0.15)
    assert labels.mean == pytest.approx(np.r_[height, -height], abs=0.15)
    unmirrored = [replace(each, mirrored=False) for each in members]
    with pytest.raises(InputError, match="No side was mirrored"):
        subject_maps(ShapeModel.from_members(unmirrored, cells), "asymmetry")


def test_an_outline_is_mirrored_and_a_lopsided_shape_is_refused():
    angles, random = (
        np.linspace(0.05, 2 * np.pi + 0.05, 90, endpoint=False),
        np.random.default_rng(0),
    )
    radii = 20 + 4 * np.cos(3 * angles) + random.normal(0, 1, (8, 1)) * np.cos(2 * angles)
    radii += np.linspace(0, 0.7, 8)[:, None] * np.sin(5 * angles)
    shapes = radii[..., None] * np.column_stack([np.sin(angles), np.cos(angles), 0 * angles])
    model = study_model(shapes, Cells.chain(90, closed=True))
    index = subject_maps(model, "asymmetry", **FEW).indices["rms"]
    assert index == pytest.approx(np.linspace(0, 0.7, 8) * 2**0.5, abs=0.12)
    with pytest.raises(InputError, match="not symmetric"):
        subject_maps(MODEL, "asymmetry")

"""The parts of the search, each against an answer that is known."""

import nibabel
import numpy as np
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation
from support.models import blobs, model_of, outline_model, sphere
from support.scans import save

from SSMCorrespondenceLib.analyse.segmentation.fitting import Fit, field_stiffness, fit_model, relax
from SSMCorrespondenceLib.analyse.segmentation.labels import label_volume
from SSMCorrespondenceLib.analyse.segmentation.network import OFFSETS, Network, train
from SSMCorrespondenceLib.analyse.segmentation.prior import ModePrior, fit_mixtures
from SSMCorrespondenceLib.geometry.connectivity import joined
from SSMCorrespondenceLib.geometry.measures import outward_normals
from SSMCorrespondenceLib.geometry.similarity import Similarity
from SSMCorrespondenceLib.io.volumes import Volume
from SSMCorrespondenceLib.io.volumes.label_writer import write_labels
from SSMCorrespondenceLib.io.volumes.scans import read_scan
from SSMCorrespondenceLib.preprocess.appearance import Window, appearance_features
from SSMCorrespondenceLib.shapes import Cells

OBLIQUE = np.eye(4)
OBLIQUE[:3, :3] = Rotation.from_rotvec([0.3, 0.5, -0.2]).as_matrix() * [0.5, -0.8, 1.5]
OBLIQUE[:3, 3] = -OBLIQUE[:3, :3] @ [20, 10, 10]


def centres(size, matrix=OBLIQUE):
    return np.moveaxis(np.indices(size), 0, -1) @ matrix[:3, :3].T + matrix[:3, 3]


@pytest.mark.parametrize("step", [0.3, 3])
def test_a_window_keeps_a_ramp_in_its_place(step):
    scan = Volume(centres((120, 90, 50)) @ [1, 2, 3], OBLIQUE)
    points = centres((120, 90, 50))[60, 45, 25] + np.random.default_rng(0).normal(0, 2, (50, 3))
    window = Window.around(scan, points, 3 * step, step)
    np.testing.assert_allclose(window(points), points @ [1, 2, 3], atol=0.01)
    assert window.values.size < scan.voxels.size / 10


def test_features_do_not_depend_on_the_intensity_range(tmp_path):
    normals, _ = sphere(200)
    voxels = np.sin(centres((40, 24, 20)) / 3).sum(-1)
    first, second = (
        appearance_features(save(tmp_path / "scan.nrrd", each, OBLIQUE), 6 * normals, normals)
        for each in (voxels, 4000 * voxels + 900)
    )
    np.testing.assert_allclose(first, second, atol=1e-4)
    np.testing.assert_allclose(first.var(0), 1, atol=0.25)


def test_the_networks_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    seen, sites = random.standard_normal((30, 5)), random.integers(3, size=30)
    choices = random.integers(len(OFFSETS), size=30)
    trained = train(seen.astype(np.float32), sites, OFFSETS[choices], 20, random)
    arrays = {name: array.astype(float) for name, array in trained.arrays.items()}

    def cost(name, change):
        probabilities = Network(arrays | {name: arrays[name] + change})._forward(seen, sites)[0][-1]
        return -np.log(probabilities[np.arange(30), choices]).mean()

    for name, gradient in Network(arrays).gradients(seen, sites, OFFSETS[choices]).items():
        change = 1e-7 * random.standard_normal(gradient.shape)
        slope = (cost(name, change) - cost(name, -change)) / 2
        assert slope == pytest.approx((gradient * change).sum(), rel=1e-4)


def test_a_mixture_finds_two_groups():
    random = np.random.default_rng(0)
    scores = np.r_[random.normal(-1, 0.4, 7000), random.normal(1.5, 0.6, 3000)]
    expected = [[0.7, 0.3], [-1, 1.5], [0.16, 0.36]]
    np.testing.assert_allclose(np.vstack(fit_mixtures(scores[:, None])), expected, atol=0.06)


def test_the_fit_recovers_pose_and_shape():
    model = model_of(*blobs(30))
    prior = ModePrior.of(model, "pca")
    pose = Similarity(Rotation.from_rotvec([0.1, 0.2, -0.1]).as_matrix(), 1.1, np.array([2, 1, -2]))
    targets = pose(model.instance([2, -1]))
    normals = outward_normals(targets, model.cells)
    fit = Fit(Similarity(np.eye(3), 1, np.zeros(3)), np.zeros(len(prior.scaled_modes)))
    for _ in range(10):
        fit = fit_model(fit, model.mean, prior, targets, normals, np.full(150, 1e3))
    np.testing.assert_allclose(fit.points(model.mean, prior), targets, atol=0.02)


def test_the_field_follows_a_bulge_but_not_a_doubtful_spike():
    normals, cells = sphere(1000)
    gaps, precisions = np.exp(4 * normals[:, 2] - 4), np.full(1000, 3.0)
    gaps[-1], precisions[-1] = 4, 0.3
    points, stiffness = 10 * normals, field_stiffness(10 * normals, cells.edges, 1)
    moved = relax(points, points + gaps[:, None] * normals, normals, precisions, stiffness)
    heights = np.linalg.norm(moved, axis=1) - 10
    assert heights[0] > 0.85
    assert heights[-1] < 0.5


def test_labels_are_the_voxels_inside_even_where_the_scan_cuts_the_shape():
    directions, cells = sphere(60)
    points, size = directions * [14, 9, 6], (40, 24, 20)
    grid = Volume(np.zeros(size), OBLIQUE)
    labels = label_volume(model_of([points, 2 * points], cells), points, grid)
    expected = Delaunay(points).find_simplex(centres(size)) >= 0
    assert expected[0].any()
    np.testing.assert_array_equal(labels.voxels, expected)
    assert not label_volume(model_of([points] * 2, cells), points + 99, grid).voxels.any()


def test_a_structure_inside_another_keeps_its_own_label():
    directions, cells = sphere(60)
    points, triangles = joined([(r * directions, cells.triangles) for r in (3, 8)])
    model = model_of([points] * 2, Cells(triangles), record={"options": {"labels": ["300", "7"]}})
    labels = label_volume(model, points, Volume(np.zeros((40, 24, 20)), OBLIQUE)).voxels
    assert labels[[20, 30, 39], 10, 10].tolist() == [300, 7, 0]


def test_an_open_outline_has_no_labels():
    model = outline_model(closed=False)
    assert label_volume(model, model.mean, Volume(np.zeros((9, 9, 1)), np.eye(4))) is None


def test_labels_keep_the_grid_of_a_tilted_gantry(tmp_path):
    sheared = np.array([[0.7, 0, 0, 5], [0, 0.7, 0.9, -3], [0, 0, 2.5, 8], [0, 0, 0, 1]])
    voxels = np.arange(60, dtype=np.uint8).reshape(3, 4, 5)
    nibabel.save(nibabel.Nifti1Image(voxels, sheared), scan := tmp_path / "scan.nii")
    write_labels(tmp_path / "labels.nii.gz", read_scan(scan), scan)
    written = nibabel.load(tmp_path / "labels.nii.gz")
    np.testing.assert_allclose(written.affine, sheared, atol=1e-5)
    np.testing.assert_array_equal(written.dataobj, voxels)

import tracemalloc

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.scans import save
from support.solids import mask

from SSMCorrespondenceLib.geometry.closest import locate_closest
from SSMCorrespondenceLib.geometry.connectivity import genus, piece_numbers, twin_sides
from SSMCorrespondenceLib.geometry.measures import area_vectors, unit
from SSMCorrespondenceLib.geometry.volumes import bounding_box
from SSMCorrespondenceLib.io.volumes.labels import read_masks
from SSMCorrespondenceLib.preprocess.surface.labels import mask_surfaces, noted_surfaces
from SSMCorrespondenceLib.preprocess.surface.pooling import pooling_factors
from SSMCorrespondenceLib.preprocess.surface.survey import survey, volume_of
from SSMCorrespondenceLib.shapes import Mask


def cropped(voxels, spacing=(1, 1, 1)):
    box, matrix = bounding_box(voxels), np.diag([*spacing, 1.0])
    matrix[:3, 3] = np.multiply([side.start for side in box], spacing)
    return Mask(voxels[box], matrix)


def assert_whole(surface, label, handles=0):
    assert (twin_sides(surface.triangles) >= 0).all()
    assert not piece_numbers(surface.triangles).any()
    assert genus(surface.triangles) == handles
    assert volume_of(surface) == pytest.approx(label.voxels.sum() * label.spacing.prod(), rel=0.015)


def cavity_and_wall(radii, thickness):
    """Rings 3 mm wide round discs of these radii in mm, one in each slice."""
    x, y = np.mgrid[-22:23, -22:23, :1][:2] * 1.5
    outward = np.hypot(x, y) - radii
    parts = outward < 0, (outward >= 0) & (outward < 3)
    return [cropped(each, (1.5, 1.5, thickness)) for each in parts]


@pytest.mark.parametrize("thickness", [5, 10])
@pytest.mark.parametrize("alone", [False, True])
def test_rings_that_do_not_overlap_make_one_cup(thickness, alone):
    labels = cavity_and_wall([27, 26, 21, 15, 8], thickness)[alone:]
    surfaces, notes = zip(*noted_surfaces(labels, 12_000), strict=True)
    assert ["assumed bottom" in " ".join(each) for each in notes] == [False, True][alone:]
    for surface, label in zip(surfaces, labels, strict=True):
        assert_whole(surface, label)
    on_axis = surfaces[-1].vertices[np.hypot(*(surfaces[-1].vertices[:, :2] - 33).T) < 2]
    assert on_axis[:, 2].min() > 4 * thickness


@pytest.mark.parametrize("thickness", [3, 10])
def test_a_tube_stays_open_at_both_ends(thickness):
    wall = cavity_and_wall([9, 8, 8, 9], thickness)[1]
    ((surface, notes),) = noted_surfaces([wall], 12_000)
    assert_whole(surface, wall, handles=1)
    assert not notes


def test_a_cavity_has_the_vertices_of_its_wall_except_at_the_mouth():
    cavity, wall = mask_surfaces(cavity_and_wall([27, 26, 21, 15, 8], 10), 12_000)
    covered = cavity.vertices[cavity.vertices[:, 2] > 0]
    assert KDTree(wall.vertices).query(covered)[0].max() < 1e-3


def test_masks_that_overlap_or_have_other_grids_are_surfaced_apart():
    def ball(x, y, z):
        return x**2 + y**2 + z**2 < 64

    balls = [mask(ball), mask(lambda x, y, z: ball(x - 5, y, z)), mask(ball, (0.9, 1, 1.2))]
    for surface, label in zip(mask_surfaces(balls, 12_000), balls, strict=True):
        np.testing.assert_allclose(surface.vertices, mask_surfaces([label], 12_000)[0].vertices)


@pytest.mark.parametrize(
    "thin",
    [
        lambda i, j, k: i == j,
        lambda i, j, k: i + j + k == 30,
        lambda i, j, k: np.rint(0.37 * i + 0.61 * j) == k,
        lambda i, j, k: (i == j) & (j == k),
    ],
)
@pytest.mark.parametrize("detail", [12_000, 100])
def test_an_oblique_label_one_voxel_thick_stays_whole(thin, detail):
    label = cropped(thin(*np.indices((20, 20, 20))))
    assert_whole(mask_surfaces([label], detail)[0], label)


def test_a_thin_sheet_does_not_cross_the_label_that_it_runs_through():
    i, j, _ = np.indices((12, 12, 12))
    sheet, block = mask_surfaces([cropped(i == j), cropped(i != j)], 12_000)
    probes = block.vertices[block.triangles].mean(1)
    nearest = locate_closest(sheet.vertices, sheet.triangles, probes)
    normals = unit(area_vectors(sheet.vertices, sheet.triangles))[nearest.triangle]
    heights = ((probes - nearest.interpolate(sheet.triangles, sheet.vertices)) * normals).sum(1)
    assert heights.min() > -0.2


def test_a_thread_keeps_two_bodies_joined_when_pooled_but_a_gap_keeps_them_apart():
    voxels = np.ones((65, 30, 30), bool)
    voxels[30:35] = False
    for pieces in (2, 1):
        assert pooling_factors([voxels], np.ones(3), 500).min() > 2
        assert piece_numbers(mask_surfaces([cropped(voxels)], 500)[0].triangles).max() == pieces - 1
        voxels[:, 14, 14] = True


def test_a_shell_is_pooled_less_than_a_solid():
    radii = np.linalg.norm(np.indices((60, 60, 60)) - 29.5, axis=0)
    assert pooling_factors([radii < 29], np.ones(3), 500).min() >= 4
    assert pooling_factors([(radii < 29) & (radii > 26)], np.ones(3), 500).max() <= 2


def test_remote_specks_are_counted_and_remote_bodies_kept_at_no_cost(tmp_path):
    voxels = np.zeros((140, 140, 140), np.uint8)
    voxels[60:72, 60:72, 60:72] = voxels[0, 0, 0] = voxels[-1, -1, -1] = 1
    save(tmp_path / "a.nii", voxels, np.eye(4))
    (label,) = read_masks(tmp_path / "a.nii", (), False)
    assert (label.voxels.shape, label.cut) == ((12, 12, 12), False)
    np.testing.assert_allclose(label.to_physical[:3, 3], 60)
    assert survey([label], 256).structures[0].specks == 2

    voxels[:5, :5, :5] = voxels[-5:, -5:, -5:] = 1
    save(tmp_path / "a.nii", voxels, np.eye(4))
    labels = read_masks(tmp_path / "a.nii", (), False)
    tracemalloc.start()
    (surface,) = mask_surfaces(labels, 12_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert piece_numbers(surface.triangles).max() == 2
    assert peak < 2 * voxels.size

import numpy as np
import pytest
from support.solids import ellipsoid, mask, together

from SSMCorrespondenceLib.geometry.connectivity import genus
from SSMCorrespondenceLib.geometry.measures import lengths, unit, vertex_normals
from SSMCorrespondenceLib.preprocess.surface.labels import mask_surfaces
from SSMCorrespondenceLib.preprocess.surface.repair import repair_topology
from SSMCorrespondenceLib.preprocess.surface.shared_topology import Topology
from SSMCorrespondenceLib.preprocess.surface.survey import survey, volume_of
from SSMCorrespondenceLib.preprocess.surface.topology import split_pieces
from SSMCorrespondenceLib.shapes import Mask


def ball(x, y, z, radius=16):
    return x**2 + y**2 + z**2 < radius**2


def mask_surface(mask, detail=12_000):
    return mask_surfaces([mask], detail)[0]


BALL_VOLUME = 4 / 3 * np.pi * 16**3
SPHERE = Topology((1,), 0, 0)


@pytest.mark.parametrize("detail", [12_000, 500])
def test_an_oblique_left_handed_grid_gives_an_outward_surface_in_physical_space(detail):
    plain = mask(ball)
    frame = np.array([[0, 0.6, 0.8, 5], [0, 0.8, -0.6, -7], [1, 0, 0, 30], [0, 0, 0, 1]])
    assert np.linalg.det(frame) < 0
    surface = mask_surface(Mask(plain.voxels, frame @ plain.to_physical), detail)
    assert volume_of(surface) == pytest.approx(BALL_VOLUME, rel=0.015)
    np.testing.assert_allclose(lengths(surface.vertices - [5, -7, 30]), 16, atol=0.7)


@pytest.mark.parametrize("axis", range(3))
def test_thick_slices_give_no_staircase(axis):
    surface = mask_surface(mask(ball, np.roll([4.8, 0.75, 0.75], axis)), 12_000)
    normals = vertex_normals(surface.vertices, surface.triangles)
    angles = np.degrees(np.arccos((normals * unit(surface.vertices)).sum(1)))
    assert np.quantile(angles, 0.9) < 16
    assert volume_of(surface) == pytest.approx(BALL_VOLUME, rel=0.015)
    np.testing.assert_allclose(surface.vertices.mean(0), 0, atol=0.2)


@pytest.mark.parametrize("detail", [12_000, 300])
def test_a_spike_one_voxel_wide_does_not_vanish(detail):
    spiked = mask(lambda x, y, z: ball(x, y, z, 12) | ((y == 0) & (z == 0) & (x > 0) & (x < 23)))
    surface = split_pieces(mask_surface(spiked, detail))[0][0]
    assert surface.vertices[:, 0].max() > 21


def repair_percent(mended):
    return float(mended.notes[-1].removeprefix("Repair changed its volume by ").rstrip("%."))


def test_specks_and_cavities_are_repaired_and_the_volume_change_reported():
    found = survey(
        [mask(lambda x, y, z: ball(x, y, z) ^ ball(x, y, z, 8) | ball(x - 21, y, z, 2))], 1024
    )
    mended = repair_topology(found, SPHERE)
    assert mended.notes[:2] == ("Filled 1 cavity.", "Removed 1 speck.")
    assert repair_percent(mended) == pytest.approx(100 / 7, abs=1)


def tunnel(x, y, z):
    return ball(x, y, z) & (y**2 + z**2 > 2.2**2)


def arch(x, y, z):
    return ball(x, y, z) | ((np.hypot(x - 15, y) - 7) ** 2 + z**2 < 1.5**2)


@pytest.mark.parametrize("shape", [tunnel, arch])
def test_an_accidental_handle_goes_with_hardly_any_change(shape):
    found = survey([mask(shape, reach=26)], 1024)
    assert found.structures[0].pieces[0].handles == 1
    mended = repair_topology(found, SPHERE)
    assert genus(mended.meshes[0].triangles) == 0
    assert mended.notes == ("Removed 1 handle.",)


def test_the_shared_hole_stays_while_a_thinner_handle_goes():
    def ring(x, y, z):
        return (np.hypot(x, y) - 14) ** 2 + z**2 < 6**2

    def pierced(x, y, z):
        return ring(x, y, z) & ((x - 14) ** 2 + y**2 > 1.8**2)

    surveys = [survey([mask(shape)], 1024) for shape in (pierced, ring, ring, ring)]
    topology = Topology.shared_by(surveys)
    assert (surveys[0].structures[0].pieces[0].handles, topology) == (2, Topology((1,), 0, 1))
    mesh = repair_topology(surveys[0], topology).meshes[0]
    assert genus(mesh.triangles) == 1
    assert np.hypot(*mesh.vertices[:, :2].T).min() > 7


def test_a_label_cut_by_the_border_is_closed_and_flagged():
    cut = mask(lambda x, y, z: ball(x - 24, y, z))
    found = survey([Mask(cut.voxels, cut.to_physical, cut=True)], 1024)
    assert not found.structures[0].pieces[0].boundary_loops
    assert "cut by the image border" in found.structures[0].warnings[0]


def test_among_several_structures_the_thinnest_handle_goes():
    small_ring = mask(lambda x, y, z: (np.hypot(x, y) - 9) ** 2 + z**2 < 4**2)
    mended = repair_topology(survey([mask(tunnel), small_ring], 1024), Topology((1, 1), 0, 1))
    assert [genus(mesh.triangles) for mesh in mended.meshes] == [0, 1]


def test_a_cavity_in_a_mesh_counts_as_volume_gained():
    hollow = together(ellipsoid((16, 16, 16)), ellipsoid((8, 8, 8)))
    assert repair_percent(repair_topology(survey([hollow], 1024), SPHERE)) == pytest.approx(
        100 / 7, abs=0.1
    )

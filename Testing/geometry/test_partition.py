import numpy as np
import pytest
from support import solids

from SSMCorrespondenceLib.geometry.connectivity import (
    counted_edges,
    genus,
    neighbour_average,
    without_unused,
)
from SSMCorrespondenceLib.geometry.crossings import crossing_triangles
from SSMCorrespondenceLib.geometry.measures import area_vectors, enclosed_volume, triangle_areas
from SSMCorrespondenceLib.geometry.partition import boundaries, simplified, small_patches
from SSMCorrespondenceLib.geometry.remesh import cluster, subdivide
from SSMCorrespondenceLib.geometry.volumes import indicator
from SSMCorrespondenceLib.geometry.welding import Welding


def parts_of(vertices, triangles, sides):
    welding = Welding.of(triangles, sides)
    owners = welding.parts[welding.cells[:, 0]]
    return [
        without_unused(vertices[welding.ties], welding.cells[owners == part])
        for part in np.unique(owners)
    ]


def is_closed_manifold(triangles):
    directed = np.stack([triangles, triangles[:, [1, 2, 0]]], -1).reshape(-1, 2)
    once = len(np.unique(directed, axis=0)) == len(directed)
    return once and (counted_edges(triangles)[2] == 2).all()


@pytest.fixture(scope="module")
def halves():
    """A ball of radius 9, cut through its middle."""
    x, y, z = np.indices((24, 24, 24)) - 11.4
    depth = 9 - np.sqrt(x**2 + y**2 + z**2)
    fields = np.array([-depth, np.minimum(depth, x), np.minimum(depth, -x)])
    return boundaries(fields.argmax(0), fields)


@pytest.mark.parametrize("count", [250, 600, 4000])
def test_two_halves_of_a_ball_share_their_flat_face_at_any_size(halves, count):
    vertices, triangles, sides = simplified(*halves, np.ones(len(halves[0])), count)
    assert len(vertices) == count
    assert triangle_areas(vertices, triangles)[sides[:, 1] == 1].sum() == pytest.approx(
        np.pi * 81, rel=0.15
    )
    for points, cells in parts_of(vertices, triangles, sides):
        assert is_closed_manifold(cells) and genus(cells) == 0
        assert enclosed_volume(points, cells) == pytest.approx(2 / 3 * np.pi * 729, rel=0.08)
    assert not crossing_triangles(vertices, triangles).any()
    np.testing.assert_allclose(neighbour_average(triangles).sum(1), 1)


def test_every_part_is_a_manifold_even_among_random_labels():
    fields = np.random.default_rng(0).random((4, 7, 7, 7))
    labels = np.pad(fields.argmax(0)[1:-1, 1:-1, 1:-1], 1)
    for points, cells in parts_of(*boundaries(labels, fields)):
        assert is_closed_manifold(cells) and enclosed_volume(points, cells) > 0


def test_welding_is_undone_and_finds_the_junction(halves):
    vertices, triangles, sides = halves
    welding = Welding.of(triangles, sides)
    again = Welding.of(*welding.welded)
    np.testing.assert_array_equal(again.ties, welding.ties)
    assert len(welding.welded[0]) == len(triangles) < len(welding.cells)
    junction = vertices[welding.ties[welding.on_junction]] - 11.4
    assert np.abs(junction[:, 0]).max() < 0.6
    np.testing.assert_allclose(np.hypot(*junction[:, 1:].T), 9, atol=0.6)


def test_the_smallest_patch_is_surrounded_by_the_outside(halves):
    ((corners, around),) = small_patches(*halves, 300)
    assert around == -1 and np.abs(corners[:, 0] - 11.4).max() < 0.6


def test_crossings_are_where_two_balls_meet_and_nowhere_else():
    apart, overlapping = (
        solids.together(solids.ellipsoid([5] * 3, 200), solids.ellipsoid([5] * 3, 60, (x, 0, 0)))
        for x in (10.5, 8)
    )
    assert not crossing_triangles(apart.vertices, apart.triangles).any()
    found = crossing_triangles(overlapping.vertices, overlapping.triangles)
    centres = overlapping.vertices[overlapping.triangles].mean(1)
    assert found.sum() > 20 and np.abs(centres[found, 0] - 4).max() < 1.3
    upper = crossing_triangles(overlapping.vertices, overlapping.triangles, centres[:, 2] > 0)
    assert upper[found & (centres[:, 2] > 0)].all() and not upper[centres[:, 2] < -2.5].any()


def test_the_indicator_of_a_ball_is_one_inside_and_holds_its_volume():
    ball = solids.ellipsoid([8] * 3, 4000, (20, 19, 21))
    centres = ball.vertices[ball.triangles].mean(1)
    field = indicator(centres, area_vectors(ball.vertices, ball.triangles), (40, 40, 48), 0.8)
    assert field[20, 19, 21] == pytest.approx(1, abs=0.02)
    assert (field > 0.5).sum() == pytest.approx(4 / 3 * np.pi * 512, rel=0.05)


def test_clustering_keeps_the_two_faces_of_a_plate_apart():
    plate = solids.box((30, 30, 0.4))
    fine = subdivide(plate.vertices, plate.triangles, 0.7)
    vertices, triangles = cluster(*fine, 3)
    assert len(vertices) < len(fine[0]) / 10
    assert enclosed_volume(vertices, triangles) == pytest.approx(360, rel=0.15)

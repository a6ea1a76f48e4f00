import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from support import solids

from SSMCorrespondenceLib.geometry.banded import MeshSystem, laplacian_blocks
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.connectivity import (
    boundary_loop_numbers,
    boundary_vertices,
    genus,
    piece_numbers,
    side_ends,
)
from SSMCorrespondenceLib.geometry.measures import (
    enclosed_volume,
    lengths,
    triangle_areas,
    vertex_normals,
)
from SSMCorrespondenceLib.geometry.remesh import coarsen, resample_mesh, subdivide
from SSMCorrespondenceLib.geometry.sampling import farthest_points, nearest
from SSMCorrespondenceLib.geometry.voronoi import voronoi_dual
from SSMCorrespondenceLib.geometry.walker import BarycentricPoints, MeshWalker

EGG = solids.ellipsoid()
SHAPES = {
    "egg": EGG,
    "ring": solids.torus(),
    "cap": solids.opened(EGG, EGG.vertices[:, 2] > 0),
    "tube": solids.opened(EGG, np.abs(EGG.vertices[:, 0]) < 14),
    "two": solids.together(EGG, solids.ellipsoid((8, 8, 8), 200, (40, 0, 0))),
}


def topology(triangles):
    sides = np.column_stack(side_ends(triangles))
    assert len(np.unique(sides, axis=0)) == len(sides), "not an oriented manifold"
    return (
        genus(triangles),
        boundary_loop_numbers(triangles).max() + 1,
        piece_numbers(triangles).max() + 1,
    )


def test_handles_and_rims_are_counted():
    found = [topology(SHAPES[name].triangles)[:2] for name in ("egg", "ring", "cap", "tube")]
    assert found == [(0, 0), (1, 0), (0, 1), (0, 2)]


def test_a_subdivided_box_is_the_same_box():
    box = solids.box((30, 20, 10))
    vertices, triangles = subdivide(box.vertices, box.triangles, 3.0)
    starts, ends = side_ends(triangles)
    assert lengths(vertices[starts] - vertices[ends]).max() <= 3
    assert enclosed_volume(vertices, triangles) == pytest.approx(6000)
    assert triangle_areas(vertices, triangles).sum() == pytest.approx(2200)
    assert topology(triangles) == (0, 0, 1)


@given(st.sampled_from(sorted(SHAPES)), st.floats(1, 60), st.integers(0, 99))
def test_no_coarsening_changes_topology(name, shortest, seed):
    shape = SHAPES[name]
    rough = shape.vertices + np.random.default_rng(seed).normal(0, 0.3, shape.vertices.shape)
    vertices, triangles = coarsen(rough, shape.triangles, shortest)
    assert topology(triangles) == topology(shape.triangles)
    assert KDTree(rough).query(vertices)[0].max() == 0


@given(st.sampled_from(sorted(SHAPES)), st.floats(1, 60), st.integers(0, 99))
def test_a_voronoi_dual_keeps_topology_and_rims(name, spacing, seed):
    shape = SHAPES[name]
    rough = shape.vertices + np.random.default_rng(seed).normal(0, 0.3, shape.vertices.shape)
    kept, triangles = voronoi_dual(rough, shape.triangles, spacing)
    assert topology(triangles) == topology(shape.triangles)
    rim = np.flatnonzero(boundary_vertices(shape.triangles))
    assert sorted(kept[boundary_vertices(triangles)]) == rim.tolist()


def test_a_voronoi_dual_is_as_coarse_as_asked_and_keeps_both_faces_of_a_thin_plate():
    plate = solids.box((40, 40, 1))
    vertices, triangles = subdivide(plate.vertices, plate.triangles, 0.8)
    kept, coarse = voronoi_dual(vertices, triangles, 3.0)
    assert len(kept) < len(vertices) / 10
    assert enclosed_volume(vertices[kept], coarse) == pytest.approx(1600, rel=0.15)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("count", [211, 1500])
def test_resampling_is_exact_in_number_and_leaves_no_gap(name, count):
    vertices, triangles = SHAPES[name].vertices, SHAPES[name].triangles
    locations, cells = resample_mesh(
        vertices, triangles, vertex_normals(vertices, triangles), count
    )
    points = locations.interpolate(triangles, vertices)
    assert (len(points), topology(cells)) == (count, topology(triangles))
    spacing = np.sqrt(triangle_areas(vertices, triangles).sum() / count)
    assert KDTree(points).query(vertices)[0].max() < (1.3 if name == "tube" else 1.1) * spacing


def test_a_spot_slides_round_the_edge_of_a_thin_plate_by_its_whole_step():
    plate = solids.box((20, 20, 0.2))
    vertices, triangles = subdivide(plate.vertices, plate.triangles, 3.0)
    walker = MeshWalker(vertices, triangles)
    start = BarycentricPoints.at_vertices(
        triangles, lengths(vertices - [7.5, 0, 0.1]).argmin(keepdims=True)
    )
    x = walker.positions(start)[0, 0]
    end = walker.positions(walker.slide(start, np.array([[10 - x + 0.2 + 4, 0.3, 0]])))[0]
    np.testing.assert_allclose(end[[0, 2]], [6, -0.1], atol=1e-9)


def test_a_spot_stops_at_a_rim():
    cap = SHAPES["cap"]
    walker = MeshWalker(cap.vertices, cap.triangles)
    top = BarycentricPoints.at_vertices(cap.triangles, cap.vertices[:, 2].argmax(keepdims=True))
    end = walker.positions(walker.slide(top, np.array([[0, 22.0, 0]])))[0]
    assert end[1] > 11 and 0 < end[2] < 3


def test_closest_points_on_a_box_are_those_of_clipping():
    box = solids.box((30, 20, 10))
    mesh = subdivide(box.vertices, box.triangles, 4.0)
    points = np.random.default_rng(0).uniform(-1, 1, (400, 3)) * [17, 12, 7]
    points = points[(np.abs(points) > [15, 10, 5]).any(1)]
    errors = lengths(closest_points(*mesh, points) - np.clip(points, [-15, -10, -5], [15, 10, 5]))
    assert np.quantile(errors, 0.9) < 1e-9 and errors.max() < 1


def test_band_solution_equals_the_dense_one():
    cap = SHAPES["cap"]
    blocks, count = laplacian_blocks(cap.vertices, cap.triangles), len(cap.vertices)
    dense = 0.1 * np.eye(count)
    np.add.at(dense, (cap.triangles[:, :, None], cap.triangles[:, None]), blocks)
    solution = MeshSystem(cap.triangles).solve(blocks, 0.1, cap.vertices)
    np.testing.assert_allclose(solution, np.linalg.solve(dense, cap.vertices), atol=1e-8)


def test_nearest_and_farthest_points_agree_with_plain_searches():
    keys, queries = np.random.default_rng(1).normal(size=(2, 200, 7))
    np.testing.assert_array_equal(nearest(queries, keys), KDTree(keys).query(queries)[1])
    chosen = farthest_points(keys, 6)
    assert chosen[5] == KDTree(keys[chosen[:5]]).query(keys)[0].argmax()

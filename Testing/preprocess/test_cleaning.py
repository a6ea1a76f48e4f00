import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from support.input_files import ellipsoid

from SSMCorrespondenceLib.geometry.measures import area_vectors, enclosed_volume, triangle_areas
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.preprocess.surface.cleaning import clean_surface
from SSMCorrespondenceLib.shapes import Surface

seeds = st.integers(0, 2**32 - 1)
EGG = ellipsoid()


def open_edges(surface):
    """Asserts an oriented manifold without flat triangles, and counts its border edges."""
    assert (triangle_areas(surface.vertices, surface.triangles) > 0).all()
    links = [{} for _ in surface.vertices]
    for a, b, c in surface.triangles.tolist():
        for centre, start, end in (a, b, c), (b, c, a), (c, a, b):
            assert start not in links[centre]
            links[centre][start] = end
    border = 0
    for link in links:
        loose = set(link) - set(link.values())
        border += len(loose)
        at = min(loose or link)
        while at in link:
            at = link.pop(at)
        assert not link
    return border


def volume(surface):
    return enclosed_volume(surface.vertices, surface.triangles)


def piece_count(surface):
    ends = surface.triangles.ravel(), surface.triangles[:, [1, 2, 0]].ravel()
    links = coo_array((np.ones(len(ends[0])), ends), shape=(len(surface.vertices),) * 2)
    return connected_components(links)[0]


def voxel_faces(voxels):
    """The exposed faces of the voxels, on shared corners."""
    voxels = np.pad(voxels, 1)
    grid = np.add(voxels.shape, 1)
    triangles = []
    for axis in range(3):
        normal, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        for cell in np.argwhere(np.diff(voxels, axis=axis)):
            corners = cell + normal + [0 * u, u, u + v, v]
            a, b, c, d = np.ravel_multi_index(corners.T, grid)
            triangles += [[a, b, c], [a, c, d]]
    return Surface(np.indices(grid).reshape(3, -1).T, np.reshape(triangles, (-1, 3)))


def test_a_clean_mesh_is_left_as_it_is():
    cleaned, repairs = clean_surface(EGG)
    assert repairs == []
    assert np.array_equal(cleaned.vertices, EGG.vertices)
    assert np.array_equal(cleaned.triangles, EGG.triangles)


@given(seeds, st.sampled_from([1e-4, 1, 1e4]))
def test_a_soup_with_repeats_and_any_winding_becomes_the_mesh_again(seed, scale):
    rng = np.random.default_rng(seed)
    triangles = np.vstack([EGG.triangles, EGG.triangles[:5], [[0, 0, 1]]])
    corners = EGG.vertices[rng.permuted(rng.permutation(triangles), axis=1)].reshape(-1, 3)
    corners = np.vstack([corners + rng.normal(0, 1e-7, corners.shape), [[0, 0, 0]]]) * scale
    cleaned, repairs = clean_surface(Surface(corners, np.arange(len(corners) - 1).reshape(-1, 3)))
    assert open_edges(cleaned) == 0
    assert len(cleaned.vertices) == len(EGG.vertices)
    assert volume(cleaned) == pytest.approx(volume(EGG) * scale**3, rel=1e-5)
    assert repairs[:4] == [
        "Merged 306 duplicate vertices.",
        "Removed 1 collapsed triangle.",
        "Removed 5 duplicate triangles.",
        "Removed 1 unused vertex.",
    ]


def test_each_piece_is_turned_outward():
    both = Surface(
        np.vstack([EGG.vertices, EGG.vertices + 50]),
        np.vstack([EGG.triangles, EGG.triangles[:, ::-1] + 60]),
    )
    cleaned, repairs = clean_surface(both)
    assert volume(cleaned) == pytest.approx(2 * volume(EGG))
    assert repairs == ["Turned 116 triangles to face outward."]


@pytest.mark.parametrize("step", [1, -1])
def test_an_open_piece_faces_its_convex_side(step):
    cap = EGG.triangles[EGG.vertices[EGG.triangles, 2].mean(1) > 17]
    cleaned, _ = clean_surface(Surface(EGG.vertices, cap[:, ::step]))
    assert (area_vectors(cleaned.vertices, cleaned.triangles)[:, 2] > 0).all()


def test_a_bow_tie_is_split_and_flat_pieces_keep_their_side():
    vertices = [[0, 0, 0], [1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]
    cleaned, repairs = clean_surface(Surface(vertices, [[0, 1, 2], [0, 3, 4]]))
    assert (open_edges(cleaned), len(cleaned.vertices)) == (6, 6)
    assert repairs == ["Split 1 vertex where sheets touched."]


def test_a_fin_comes_loose_and_the_surface_stays_closed():
    fin = [*EGG.triangles[0, :2], 60]
    finned = Surface(np.vstack([EGG.vertices, [50, 0, 0]]), np.vstack([fin, EGG.triangles]))
    cleaned, repairs = clean_surface(finned)
    assert (open_edges(cleaned), piece_count(cleaned)) == (3, 2)
    assert "Separated the faces at 1 non-manifold edge." in repairs


def test_cubes_that_share_an_edge_become_two_cubes():
    cleaned, _ = clean_surface(voxel_faces(np.eye(2, dtype=bool)[..., None]))
    assert (open_edges(cleaned), piece_count(cleaned), len(cleaned.vertices)) == (0, 2, 16)
    assert volume(cleaned) == pytest.approx(2)


@given(seeds)
def test_the_faces_of_a_rough_voxel_blob_lose_no_triangle(seed):
    blob = voxel_faces(np.random.default_rng(seed).random((4, 4, 3)) < 0.6)
    cleaned, _ = clean_surface(blob)
    assert len(cleaned.triangles) == len(blob.triangles)
    assert open_edges(cleaned) == 0


def test_a_flat_triangle_leaves_no_hole():
    (a, b, c), middle = EGG.triangles[0], 60
    vertices = np.rint(EGG.vertices * 1024) * 2
    vertices = np.vstack([vertices, (vertices[a] + vertices[b]) / 2])
    split = [[a, middle, c], [middle, b, c], [a, b, middle]]
    cleaned, repairs = clean_surface(Surface(vertices, np.vstack([EGG.triangles[1:], split])))
    assert open_edges(cleaned) == 0
    assert volume(cleaned) == pytest.approx(enclosed_volume(vertices[:60], EGG.triangles))
    assert repairs == ["Removed 1 triangle without area."]


def test_a_one_sided_strip_is_cut_once():
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False).repeat(2)
    offsets = np.tile([-1, 1], 20)
    radii = 5 + offsets * np.cos(angles / 2)
    vertices = np.c_[radii * np.cos(angles), radii * np.sin(angles), offsets * np.sin(angles / 2)]
    strip = np.lib.stride_tricks.sliding_window_view([*range(40), 1, 0], 3)
    cleaned, _ = clean_surface(Surface(vertices, strip))
    assert (open_edges(cleaned), piece_count(cleaned), len(cleaned.triangles)) == (42, 1, 40)


@settings(max_examples=100)
@given(seeds, st.integers(0, 60))
def test_any_triangles_become_a_manifold_on_their_own_vertices(seed, count):
    rng = np.random.default_rng(seed)
    vertices = rng.integers(0, 3, (12, 3))
    cleaned, _ = clean_surface(Surface(vertices, rng.integers(0, 12, (count, 3))))
    open_edges(cleaned)
    assert set(map(tuple, cleaned.vertices)) <= set(map(tuple, vertices))


@pytest.mark.parametrize("cohort", ["femur", "hip", "teeth"])
def test_real_meshes_keep_their_area(shared, cohort):
    for index, path in enumerate(sorted((shared / "data" / cohort / "meshes").iterdir())):
        raw = read_mesh(path)
        cleaned, repairs = clean_surface(raw)
        before, after = (triangle_areas(s.vertices, s.triangles).sum() for s in (raw, cleaned))
        assert after == pytest.approx(before, rel=1e-3)
        assert volume(cleaned) > 0
        if repairs or not index:
            assert (open_edges(cleaned) > 0) == (cohort == "teeth")

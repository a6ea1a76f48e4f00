import numpy as np
import pytest
from support.prisms import prism

from SSMCorrespondenceLib.geometry.closest import closest_points, locate_closest_exactly
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.shapes import Cells


def naive_distances(vertices, triangles, points):
    """Every side and every face is tried."""
    best = np.full(len(points), np.inf)
    for a, b, c in vertices[triangles]:
        normal = np.cross(b - a, c - a)
        over = np.full(len(points), normal @ normal > 1e-20)
        for start, end in ((a, b), (b, c), (c, a)):
            side = end - start
            along = np.clip((points - start) @ side / (side @ side or 1), 0, 1)
            best = np.minimum(best, np.linalg.norm(start + along[:, None] * side - points, axis=1))
            over &= np.cross(side, points - start) @ normal > 0
        best[over] = np.minimum(
            best[over], abs((points[over] - a) @ normal) / np.hypot.reduce(normal)
        )
    return best


def uneven(kind, random):
    vertices = random.normal(0, 1, (90, 3)) * 10 ** random.uniform(-1, 1.5, (90, 1))
    numbers = np.arange(90).reshape(-1, 3)
    if kind == "cylinder":
        return prism(48)
    if kind == "obtuse":
        vertices[2::3] = 0.3 * vertices[::3] + 0.7 * vertices[1::3] + random.normal(0, 0.1, (30, 3))
    if kind == "collapsed":
        vertices[2:60:3] = 1.7 * vertices[:60:3] - 0.7 * vertices[1:60:3]
    if kind.startswith("flat"):
        vertices[:, 2] = 0
    if kind == "straight lines":
        vertices[:, 1:] = 0
    if kind == "one point":
        return vertices[:1], np.zeros((1, 3), int)
    corners = [0, 1, 1] if "lines" in kind else [0, 0, 0] if "points" in kind else [0, 1, 2]
    return vertices, numbers[:, corners]


KINDS = ["cylinder", "soup", "obtuse", "collapsed", "flat soup", "lines", "flat lines"]


@pytest.mark.parametrize("kind", [*KINDS, "straight lines", "points", "flat points", "one point"])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e4])
def test_closest_points_are_exact_on_any_mesh_in_any_unit(kind, unit):
    random = np.random.default_rng(0)
    vertices, triangles = uneven(kind, random)
    points = random.normal(0, 1, (600, 3)) * 10 ** random.uniform(0, 2.5, (600, 1))
    given = (vertices + 500) * unit, triangles, (points + 500) * unit
    found = np.linalg.norm(closest_points(*given) - given[2], axis=1) / unit
    np.testing.assert_allclose(found, naive_distances(vertices, triangles, points), atol=1e-7)
    weights = locate_closest_exactly(*given).weights
    assert weights.min() >= 0 and np.allclose(weights.sum(1), 1)


def test_a_long_line_is_found_beside_many_short_ones():
    points = np.array([[0, 0, 0], [100, 0, 0], *([100 - step, 5, 0] for step in range(12))], float)
    assert Form(points, Cells.chain(14, False)).distances(
        np.array([[95, 1, 0.0]])
    ) == pytest.approx(1)

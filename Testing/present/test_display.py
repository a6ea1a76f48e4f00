import numpy as np
from support.models import sphere

from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.present.viewing.display import (
    Displacements,
    Viewpoint,
    correspondence_colours,
    swing,
)
from SSMCorrespondenceLib.shapes import Cells

ANGLES = np.arange(24) * np.pi / 12
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES]
# The radius has a mean of 10 mm and a standard deviation of 1 mm.
CIRCLES = ShapeModel.from_members(
    [Member(str(radius), CIRCLE * radius) for radius in (9, 10, 11)], Cells.chain(24, True), "rigid"
)


def test_displacement_is_signed_outward_and_its_scale_reaches_three_deviations():
    displacements = Displacements(CIRCLES)
    signed = displacements.signed(np.array([CIRCLE * 12, CIRCLE * 9]))
    np.testing.assert_allclose(signed, np.repeat([[2], [-1]], 24, axis=1))
    assert 3 <= displacements.limit([]) == displacements.limit([0.1]) <= 3.2001


def test_arrows_stay_outside_the_shape():
    shapes, shifts = np.array([CIRCLE * 12, CIRCLE * 9]), np.zeros((2, 3))
    tails, vectors = Displacements(CIRCLES).arrows(shapes, shifts, CIRCLES.cells)
    ends = np.linalg.norm([tails, tails + vectors], axis=-1).reshape(2, 2, -1)
    np.testing.assert_allclose(ends.mean(-1).T, [[12, 14], [10, 9]])


def test_a_grid_is_in_reading_order_without_overlap():
    shapes = np.tile(CIRCLE * [3, 1, 1], (7, 1, 1))
    viewpoint = Viewpoint.facing(shapes[0])
    shifts, captions = viewpoint.arrange(shapes)
    across, up = shifts @ viewpoint.right, shifts @ viewpoint.up
    assert np.lexsort([across, -up]).tolist() == list(range(7))
    apart = (abs(across - across[:, None]) > 6) | (abs(up - up[:, None]) > 2)
    assert (apart | np.eye(7, dtype=bool)).all()
    assert (captions @ viewpoint.up < up - 1).all()


def test_views_are_from_the_left_the_front_or_below():
    cloud = np.random.default_rng(0).standard_normal((50, 3))
    towards = [Viewpoint.facing(cloud * (1 - flat)).towards_viewer for flat in np.eye(3)]
    np.testing.assert_allclose(towards, np.diag([1, -1, -1]))
    # This plate is narrowest from left to right, but is edge-on from there.
    tilted = cloud[:, :2] @ [[1, 0, 0], [0, 4, 2]]
    assert Viewpoint.facing(tilted).towards_viewer.tolist() == [0, 0, -1]


def test_corresponding_points_have_colours_of_their_own():
    assert len(np.unique(correspondence_colours(CIRCLE * [3, 1, 1]), axis=0)) == 24


def test_a_swing_starts_at_the_mean_and_reaches_both_ends():
    np.testing.assert_allclose(swing(4), [0, 3, 0, -3], atol=1e-12)


def test_an_open_patch_is_seen_from_its_outside():
    directions, cells = sphere(100)
    for side in (-1, 1):
        cap = Cells(cells.triangles[(side * directions[cells.triangles, 1] > 0.3).all(1)])
        assert Viewpoint.facing(directions, cap).towards_viewer.tolist() == [0, side, 0]

"""Builds from the panel with separate structures, with landmarks, and of outlines."""

import numpy as np
import pytest
from support.slicer_host import specimens
from support.slicer_host.specimens import CENTRE, labelNode, markups, pointsOf, radii, voxels

pytestmark = pytest.mark.usefixtures("stockSlicer")


def build(host, panel, kind, points):
    panel["build"].addNodes(kind)
    panel["build"].enter("points", points)
    assert panel["build"].press("build").startswith("The model is ready.")


def test_separate_labels_stay_two_structures(host, panel, logic):
    for number, size in enumerate(radii(3)):
        halves = voxels(size)
        halves[:, :, 23:] *= 2
        labelNode(f"case {number}", halves)
    panel["build"].enter("labels", "1, 2")
    panel["build"].press("separate")
    build(host, panel, "Label maps", 160)
    model = logic.model
    for triangles in map(model.cells.surface_of, range(2)):
        # Euler's characteristic is two for a closed piece without a handle.
        assert len({*triangles.ravel()}) - len(triangles) / 2 == 2
    assert specimens.drawn(host.threeD.pixels()).mean() > 0.05


def test_point_lists_decide_which_end_is_which(host, panel, logic):
    """An ellipsoid's shape cannot say, and the last subject's marks are half a turn round."""
    tips = []
    for number, size in enumerate(radii(3)):
        labelNode(f"case {number}", voxels(size))
        tips.append(CENTRE + np.diag(size) * ([-1, -1, 1] if number == 2 else 1))
        markups("Fiducial", f"case {number}_marks", tips[-1])
    panel["build"].pick("landmarks", "point lists")
    build(host, panel, "Label maps", 100)
    first, _, last = (each.points for each in logic.model.members)
    nearest = np.linalg.norm(first[:, None] - tips[0], axis=2).argmin(0)
    assert np.linalg.norm(last[nearest] - tips[2], axis=1).max() < 4

    # The point lists are then carried, to surfaces that exist only as nodes.
    carry = panel["carry"]
    carry.tick("marks", "case 0_marks", "case 2_marks")
    assert carry.press("run") == ""
    found = logic.finding("carry")
    assert list(found.values["sources"]) == ["case 0", "case 2"] and not found.values["warnings"]
    assert (found.files / "landmarks.csv").read_text("utf-8").count("full surface") == 3


@pytest.mark.parametrize("ends", ["auto", "free"])
def test_curve_nodes_give_curves_under_the_sliders(host, panel, logic, ends):
    drawn = [each.points[:9] for each in specimens.ellipses(4, 16).members]
    for number, points in enumerate(drawn):
        markups("Curve", f"curve {number}", points + CENTRE)
    panel["build"].pick("ends", {"auto": "Automatic", "free": "free ends"}[ends])
    build(host, panel, "Curves", 40)
    model = logic.model
    assert model.record["options"]["ends"] == ends
    if ends == "auto":
        tips = np.sort(model.members[1].points[[0, -1], 0])
        np.testing.assert_allclose(tips, drawn[1][[-1, 0], 0] + CENTRE[0], atol=1e-3)
    panel["explore"].slide(1, 2)
    shape = logic.results.find("shape")
    assert shape.GetPolyData().GetNumberOfLines() == 39
    np.testing.assert_allclose(pointsOf(shape), model.instance([2]))

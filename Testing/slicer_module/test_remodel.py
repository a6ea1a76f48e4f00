"""Regions and joints, from Slicer's own nodes."""

import numpy as np
import slicer
from support.joints import LOWER, joint_model, joints
from support.slicer_host import specimens
from support.slicer_host.specimens import CENTRE, TO_RAS, offEllipsoid, radii

from SSMCorrespondenceLib.io.points.markups import read_curves


def test_a_plane_drawn_on_the_mean_gives_the_model_of_its_side(host, panel, logic, tmp_path):
    logic.showModel(specimens.ellipsoids(3, files=specimens.writeLabels(tmp_path, 3)))
    region = panel["region"]
    region.choose("draw", "Plane")
    (plane,) = region["marks"]
    plane.AddControlPoint((CENTRE * TO_RAS).tolist())
    plane.SetNormal(np.array([0, -1, 0]) * TO_RAS)
    region.enter("points", 100)
    assert "anterior" in region.press("run")
    points = logic.model.members[1].points
    assert len(points) == 100 and offEllipsoid(points, radii(3)[1]) < 0.4
    assert abs(points[:, 1].max() - CENTRE[1]) < 0.5
    assert not plane.GetDisplayVisibility()
    assert "drawn on another model" in panel["region"].press("run")
    panel["region"].press("whole")
    assert len(logic.model.mean) == 300 and "region" not in logic.model.record
    logic.showSubject("case 1")
    assert logic.results.state["sourceShown"]


def test_a_patch_painted_on_the_mean_is_aligned_on(host, panel, logic):
    logic.showModel(specimens.ellipsoids(3))
    region = panel["region"]
    region.choose("draw", "Painted patch")
    patch, grid, module = host.user.opened
    assert module == "SegmentEditor" and region["marks"] == [patch]
    painted = np.zeros_like(slicer.util.arrayFromVolume(grid))
    painted[:, :, : painted.shape[2] // 3] = 1
    specimens.paint(patch, painted, grid)
    region.pick("use", "align on")
    region.press("run")
    # The grid starts at the patient's left, which is the far end of x in LPS.
    spread = logic.model.aligned[:, :, 0].std(0)
    left, right = logic.model.mean[:, 0].argmax(), logic.model.mean[:, 0].argmin()
    assert spread[right] > 3 * spread[left] and "the mean" in logic.model.record["aligned_on"]


def test_a_joint_shows_its_structures_and_poses(host, logic):
    shape = logic.showModel(joint_model(*joints(4, angles=[0, 20, 0, 20], varied=0.01)))
    np.testing.assert_array_equal(
        slicer.util.arrayFromModelPointData(shape, "structure"), LOWER + 1
    )
    angles = slicer.util.arrayFromTableColumn(logic.showTable("poses"), "talus_rotation_x_degrees")
    np.testing.assert_allclose(angles, [-10, 10, -10, 10], atol=0.3)


def test_a_curve_node_is_exported_as_it_is_drawn(host, tmp_path):
    from SSMCorrespondenceSlicer.cohortexport import exportMark

    corners = CENTRE + np.array([[9, 0, 0], [0, 9, 0], [-9, 0, 0], [0, -9, 0]])
    ((_, curve),) = read_curves(
        exportMark(specimens.markups("ClosedCurve", "C", corners), tmp_path)
    )
    assert curve.closed and len(curve.vertices) > 20
    np.testing.assert_allclose(np.linalg.norm(curve.vertices - CENTRE, axis=1), 9, atol=0.4)

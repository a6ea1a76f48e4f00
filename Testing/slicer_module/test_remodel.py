"""Regions and joints, from Slicer's own nodes."""

import numpy as np
import slicer
from support.joints import LOWER, joint_model, joints
from support.slicer_host import specimens
from support.slicer_host.specimens import CENTRE, TO_RAS, offEllipsoid, radii


def test_a_plane_node_gives_the_model_of_its_side(host, logic, tmp_path):
    logic.showModel(specimens.ellipsoids(3, files=specimens.writeLabels(tmp_path, 3)))
    plane = specimens.markups("Plane", "front", [CENTRE])
    plane.SetNormal(np.array([0, -1, 0]) * TO_RAS)
    model = logic.remodel(region=plane, source="case 1", points=100, jobs=1)
    points = model.members[1].points
    assert len(points) == 100 and offEllipsoid(points, radii(3)[1]) < 0.4
    assert abs(points[:, 1].max() - CENTRE[1]) < 0.5 and "anterior" in model.record["region"]
    logic.showSubject("case 1")
    assert logic.results.state["sourceShown"]


def test_a_joint_shows_its_structures_and_poses(host, logic):
    shape = logic.showModel(joint_model(*joints(4, angles=[0, 20, 0, 20], varied=0.01)))
    np.testing.assert_array_equal(
        slicer.util.arrayFromModelPointData(shape, "structure"), LOWER + 1
    )
    angles = slicer.util.arrayFromTableColumn(logic.showTable("poses"), "talus_rotation_x_degrees")
    np.testing.assert_allclose(angles, [-10, 10, -10, 10], atol=0.3)

"""From a flagged subject to a sound model, without leaving the Check tab."""

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from support.slicer_host import specimens
from support.slicer_host.specimens import CENTRE, TO_RAS, offEllipsoid, radii, voxels

from SSMCorrespondenceLib import InputError


def test_a_fault_is_shown_corrected_and_rebuilt(host, panel, logic, stockSlicer, tmp_path):
    """Case 1 is a file with a stray piece, and case 4 a node that is cut and is then renamed."""
    paths, sizes = specimens.writeLabels(tmp_path, 4), radii(5)
    image = sitk.ReadImage(paths[1])
    image[30:37, 31:37, 30:37] = 1
    sitk.WriteImage(image, paths[1])
    original = paths[1].read_bytes()
    node = specimens.labelNode("case 4", voxels(sizes[4])[:, :, :26].copy())
    logic.build([tmp_path, node], points=128, method="even")
    node.SetName("renamed")
    assert [e == "Good" for e in panel["build"].column(2)] == [True, False, True, True, False]

    def pointedAt():
        faults = logic.results.find("stage.faults")
        place = slicer.util.arrayFromMarkupsControlPoints(faults)[0] * TO_RAS - CENTRE + 20
        axial = host.slices[0].logic.GetSliceOffset() - CENTRE[2] + 20
        assert axial == pytest.approx(place[2])
        return faults.GetNthControlPointLabel(0), place

    check = panel["check"]
    check.select("case 4")
    assert pointedAt() == ("Cut by the border", pytest.approx([25, 20, 20], abs=0.5))
    check.press("exclude")
    check.select("case 1")
    label, place = pointedAt()
    assert label.startswith("Missed by") and place == pytest.approx([36, 36, 36])

    check.press("edit")
    corrected, volume, module = host.user.opened
    assert module == "SegmentEditor" and not logic.results.find("stage.subject")
    specimens.paint(corrected, voxels(sizes[1]), volume)
    check.select("case 2")
    check.pick("flip", "end for end")
    assert set(check.column(1)) == {"", "left out", "edited", "pose"}
    host.saveScene(tmp_path / "scene.mrb")
    host.loadScene(tmp_path / "scene.mrb")
    before = logic.model.members[2].points - logic.model.members[0].points

    assert panel["check"].press("build").startswith("The model is ready.")
    model = logic.model
    assert model.names == ("case 0", "case 1", "case 2", "case 3")
    assert not model.members[1].warnings and offEllipsoid(model.members[1].points, sizes[1]) < 0.4
    assert paths[1].read_bytes() == original
    along = [each.points[:, 0] - CENTRE[0] for each in model.members]
    assert np.abs(before).max() < 4 and np.sign(np.dot(along, along[0])).tolist() == [1, 1, -1, 1]
    panel["check"].select("case 2")
    assert panel["check"].widget("flip").currentText == "As it lies now"
    logic.setSide("case 2", "R")
    assert not logic.inputs.poses and logic.entry("case 2").subject.side == "R"


def test_an_opened_model_lists_its_own_subjects_to_be_mended(logic, cohort):
    logic.showModel(specimens.ellipsoids(4, files=sorted(cohort.glob("*.nii.gz"))))
    logic.exclude("case 2")
    assert [each.name for each in logic.inputs.included()] == ["case 0", "case 1", "case 3"]
    with pytest.raises(InputError, match="no such flip"):
        logic.flipPose("case 1", "over")
    logic.showModel(specimens.ellipsoids(4))
    logic.setInputs()
    with pytest.raises(InputError, match="List its inputs"):
        logic.exclude("case 2")

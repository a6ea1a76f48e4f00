"""Scans in the model: appearance and ICA under the sliders, and segmentation."""

import numpy as np
import pytest
import slicer
import vtk
from support.scans import centre_of, dice, grid_around, resample_mesh, save, scan_of
from support.slicer_host import specimens
from support.slicer_host.specimens import TO_RAS, markups, pointsOf, volumeNode

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.model.appearance import appearance_of
from SSMCorrespondenceLib.model.ica import independent_modes


def voxelsOn(segmentation, scan):
    """(I, J, K) what Slicer itself makes of the first segment on the scan's grid."""
    labels = specimens.add("LabelMapVolume", "on the scan")
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    assert logic.ExportVisibleSegmentsToLabelmapNode(segmentation, labels, scan)
    return slicer.util.arrayFromVolume(labels).T


def test_ica_and_appearance_move_under_the_same_sliders(host, panel, logic, study):
    model, explore = logic.openModel(study / "model.ssm"), panel["explore"]
    explore.pick("modes", "ICA")
    explore.slide(2, 2)
    shape = logic.results.find("shape")
    np.testing.assert_allclose(pointsOf(shape), independent_modes(model).instance([0, 2]))
    assert explore.sliders == [0, 2]
    np.testing.assert_allclose(model.instance(logic.coefficients), pointsOf(shape))

    explore.pick("modes", "inside")
    appearance = appearance_of(model)
    inside = len(appearance.offsets) // 2 - 2
    explore.slide(1, -1.5)
    np.testing.assert_allclose(
        slicer.util.arrayFromModelPointData(shape, "Intensity"),
        appearance.mean[:, inside] - 1.5 * appearance.modes[0, :, inside],
        atol=1e-5,
    )
    np.testing.assert_allclose(pointsOf(shape), model.mean)
    bright = host.threeD.pixels().mean()
    explore.pick("modes", "outside")
    assert host.threeD.pixels().mean() < bright - 3
    for button in ("play", "sideBySide", "random"):
        explore.press(button)

    logic.showModel(specimens.ellipsoids())
    assert explore.widget("modes").isHidden()
    assert "without scans" in panel["segment"].widget("run").toolTip
    with pytest.raises(InputError, match="no such modes"):
        logic.useModes("inside")


def test_a_segment_lies_on_its_volume_and_can_be_corrected(
    host, panel, logic, study, stockSlicer, tmp_path
):
    """The scan is oblique and under a transform, and the structure is far from its centre."""
    label, size = read_volume(study / "labels" / "subject_11.nii.gz"), (110, 64, 50)
    axes = np.array([[0.96, -0.28, 0], [0.28, 0.96, 0], [0, 0, 1.2]])
    grid = grid_around(label, size, axes, shift=axes @ [32, 0, 0])
    truth = resample_mesh(label, size, grid)
    scan = volumeNode(save(tmp_path / "scan.nrrd", scan_of(truth), grid), "MR head")
    (moved := vtk.vtkTransform()).Translate(50, -20, 10)
    (parent := specimens.add("Transform", "moved")).SetAndObserveTransformToParent(moved)
    scan.SetAndObserveTransformNodeID(parent.GetID())
    centre = centre_of(label) + np.multiply([50, -20, 10], TO_RAS)
    markups("Fiducial", "here", [centre])
    logic.openModel(study / "model.ssm")

    section = panel["segment"]
    section.pick("scans", "MR head")
    section.pick("start", "here")
    assert section.press("run") == ""
    (found,) = logic.finding("segment").segmentations
    assert dice(voxelsOn(found, scan), truth) > 0.8
    confidence = float(found.GetAttribute("SSMCorrespondence.Confidence"))
    assert f"MR head: confidence {confidence:.2f}" in panel["analyse"].widget("view").currentText
    assert found.GetSegmentation().GetSourceRepresentationName() == "Binary labelmap"
    assert specimens.reds(host.slices[0].pixels()).mean() > 0.02
    section.press("edit")
    assert host.user.opened == [found, scan, "SegmentEditor"]

    box = specimens.add("MarkupsROI", "box")
    with pytest.raises(InputError, match="not been placed"):
        logic.segment(scan, start=box)
    with pytest.raises(InputError, match="MR head: The start lies outside it"):
        logic.segment(scan, start=[900, 0, 0])
    box.SetCenter(*centre * TO_RAS)
    box.SetSize(40, 50, 30)
    (again,) = logic.segment(scan, start=box, modes="ica", mirror="never").segmentations
    assert dice(voxelsOn(again, scan), truth) > 0.8
    # Either may hold the user's corrections.
    logic.showModel(specimens.ellipsoids())
    assert found.GetScene() and again.GetScene()
    assert not again.GetSegmentation().ContainsRepresentation("Closed surface")


def test_scans_in_the_scene_are_matched_to_their_subjects(host, panel, logic, study, stockSlicer):
    scans = []
    for name in ("subject_01", "subject_02", "subject_03"):
        volumeNode(study / "labels" / f"{name}.nii.gz", f"{name}-label", labels=True)
        scans.append(volumeNode(study / "images" / f"{name}.nii.gz", name))
    build = panel["build"]
    build.addNodes("Label maps")
    build.pick("images", "volumes")
    build.enter("points", 100)
    scans[2].SetName("other")
    assert "subject_03-label: 0 volumes" in build.press("build")
    scans[2].SetName("subject_03")
    assert build.press("build").startswith("The model is ready.")
    assert len(appearance_of(logic.model).mean) == 100
    logic.showSubject("subject_02-label")
    layers = host.scene.GetFirstNodeByClass("vtkMRMLSliceCompositeNode")
    assert layers.GetBackgroundVolumeID() == scans[1].GetID()

    slicer.util.arrayFromVolume(scans[1])[:] = 7
    maps = panel["maps"]
    maps.pick("map", "intensity")
    maps.enter("depth", -1)
    assert maps.press("run") == ""
    means = slicer.util.arrayFromTableColumn(logic.finding("map").find("table.indices"), "mean")
    assert means[1] == pytest.approx(7) != means[0]

    panel["build"].pick("images", "Folder…", study / "images")
    assert logic.inputs.folderFlags == [f"--images={study / 'images'}"]

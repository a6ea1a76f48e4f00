"""Each kind of label file is offered by name, shown where the library reads it, and edited."""

import json

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from PyQt5 import QtCore, QtTest
from support import dicom_files
from support.slicer_host import specimens
from support.slicer_host.specimens import TO_RAS, centreOf, voxels

from SSMCorrespondenceLib import InputError, Subject

ORGAN = voxels([12, 6, 9]).T
LABELS = ORGAN.copy()
LABELS[2:6, 2:6, 2:6] = 2
TILTED = np.array([[1, 0, 0, 20], [0, 1, 0.4, 5], [0, 0, 1, -30], [0, 0, 0, 1.0]])


def nifti(path, array, matrix=TILTED):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = nibabel.Nifti1Image(array, matrix)
    image.set_qform(matrix, "scanner")
    image.set_sform(matrix, "scanner")
    nibabel.save(image, path)


def tilted(stem):
    nifti(stem.with_suffix(".nii.gz"), LABELS)
    (stem.parent / "dataset.json").write_text(json.dumps({"labels": {"liver": 1, "rib": 2}}))


def subjectFolder(stem):
    for value, name in enumerate(["liver", "rib"], 1):
        nifti(stem / f"{name}.nii.gz", np.uint8(value == LABELS), np.eye(4))


def stack(stem):
    sitk.WriteImage(sitk.GetImageFromArray(LABELS.T), stem.with_suffix(".tif"))


def slices(stem):
    stem.mkdir()
    for number, each in enumerate(ORGAN.T):
        sitk.WriteImage(sitk.GetImageFromArray(each), stem / f"slice_{number:02}.tif")


def seg(stem):
    masks = [("liver", LABELS == 1), ("rib", LABELS == 2)]
    dicom_files.write_segmentation(stem.with_suffix(".dcm"), masks, TILTED)


def rtstruct(stem):
    regions = {"liver": dicom_files.ball(9, range(-8, 9, 2)), "rib": dicom_files.ball(2, [0, 1])}
    dicom_files.write_structure_set(stem.with_suffix(".dcm"), regions)


def volumeOf(mask):
    return mask.voxels.sum() * abs(np.linalg.det(mask.to_physical))


def shownCentre(node):
    """In LPS, of the label 1 or of the first segment."""
    if node.IsA("vtkMRMLSegmentationNode"):
        first = node.GetSegmentation().GetNthSegmentID(0)
        image = node.GetBinaryLabelmapInternalRepresentation(first)
        image.GetImageToWorldMatrix(toRas := slicer.util.vtkMatrixFromArray(np.eye(4)))
        indices = np.reshape(image.GetExtent(), (3, 2)).mean(1)
    else:
        node.GetIJKToRASMatrix(toRas := slicer.util.vtkMatrixFromArray(np.eye(4)))
        indices = np.argwhere(slicer.util.arrayFromVolume(node).T == 1).mean(0)
    return np.array(toRas.MultiplyPoint([*indices, 1]))[:3] * TO_RAS


def test_an_edited_picture_stays_in_pixels(host, logic, exported, tmp_path):
    (folder := tmp_path / "cohort").mkdir()
    for number in range(2):
        sitk.WriteImage(sitk.GetImageFromArray(ORGAN[20] * 255), folder / f"case {number}.png")
    logic.setInputs(folder)
    logic.editSubject("case 0")
    host.saveScene(tmp_path / "scene.mrb")
    host.loadScene(tmp_path / "scene.mrb")
    (subject, (edited,)), (_, (other,)) = exported(logic.inputs)
    assert subject.files[0].name == "shape.seg.nrrd"
    assert edited.unit == other.unit == "px" and volumeOf(edited) == volumeOf(other)


@pytest.mark.parametrize(
    ("write", "offered"),
    [
        *((each, ["liver", "rib"]) for each in (tilted, subjectFolder, seg, rtstruct)),
        (stack, ["1", "2"]),
        (slices, ["1"]),
    ],
)
def test_a_label_is_chosen_shown_and_edited(host, panel, logic, exported, tmp_path, write, offered):
    (folder := tmp_path / "cohort").mkdir()
    for number in range(2):
        write(folder / f"case {number}")
    build = panel["build"]
    build.press("folder", folder)
    build.enter("spacing", "0.5")
    assert list(build.menu("offered")) == offered
    build.choose("offered", offered[0])
    (subject, (before,)), _ = exported(logic.inputs, offered[:1], spacing="0.5")

    options = {"labels": offered[:1], "spacing": "0.5"}
    logic.showModel(specimens.ellipsoids(2, files=subject.files, record={"options": options}))
    logic.showSubject("case 0")
    source = logic.results.find("stage.source.0")
    np.testing.assert_allclose(shownCentre(source), centreOf(before), atol=0.01)

    panel["check"].select("case 0")
    assert panel["check"].press("edit") == ""
    host.saveScene(tmp_path / "scene.mrb")
    host.loadScene(tmp_path / "scene.mrb")
    (subject, (after,)), _ = exported(logic.inputs, offered[:1], spacing="0.5")
    assert subject.files[0].name == "shape.seg.nrrd" and not after.cut
    np.testing.assert_allclose(centreOf(after), centreOf(before), atol=0.01)
    assert volumeOf(after) == pytest.approx(volumeOf(before), rel=1e-3)


def test_a_tilted_scan_lies_under_its_labels(host, logic, tmp_path):
    nifti(scan := tmp_path / "scan.nii.gz", ORGAN.astype(float))
    logic.showModel(specimens.ellipsoids())
    from SSMCorrespondenceSlicer.scene import sources

    (table := tmp_path / "t.csv").write_text(
        "subject,file,image\n" + "".join(f"case {n},{n}.nrrd,{scan}\n" for n in range(6))
    )
    sources.link(logic.results, host.module.Inputs([table]).included(), {})
    logic.showSubject("case 0")
    shown = host.slices[0].logic.GetBackgroundLayer().GetVolumeNode()
    np.testing.assert_allclose(shownCentre(shown) * TO_RAS, (TILTED @ [20, 20, 20, 1])[:3], 1e-5)


def test_edited_files_may_hold_different_labels(logic, exported, tmp_path):
    """As kidneys with and without a tumour do. Joined, they are one structure all the same."""
    for name, array in {"a": LABELS, "b": ORGAN, "c": ORGAN}.items():
        nifti(tmp_path / f"{name}.nii.gz", array, np.eye(4))
    logic.addInputs([tmp_path])
    nodes = [logic.editSubject(name) for name in "abc"]
    assert [each.GetDisplayVisibility() for each in nodes] == [0, 0, 1]
    sizes = [mask.voxels.sum() for _, (mask,) in exported(logic.inputs)]
    assert sizes == [ORGAN.sum() + 64, ORGAN.sum(), ORGAN.sum()]


def test_a_subjects_folder_keeps_its_tick_and_is_not_read_at_each_key(host, panel, logic, tmp_path):
    for name in ("p1", "p2", "p3"):
        subjectFolder(tmp_path / name)
    build = panel["build"]
    build.press("folder", tmp_path)
    build.tick("list", "p2", on=False)
    line, before = build.widget("labels").real, build.page.entries
    QtTest.QTest.keyClicks(line, "rib")
    assert build.page.entries is before
    files = [each.subject.files for each in logic.inputs.included()]
    assert files == [(tmp_path / name / "rib.nii.gz",) for name in ("p1", "p3")]
    QtTest.QTest.keyClick(line, QtCore.Qt.Key_Return)
    assert [each.subject.files for each in build.page.included] == files


def test_labels_in_several_files_become_one_segmentation(logic, exported, tmp_path):
    subjectFolder(tmp_path / "p1")
    subjectFolder(tmp_path / "p2")
    logic.addInputs([tmp_path])
    logic.setOptions({"labels": (labels := ["rib", "liver"]), "separate": True})
    logic.editSubject("p1")
    for _, masks in exported(logic.inputs, labels, separate=True):
        assert [each.voxels.sum() for each in masks] == [64, ORGAN.sum()]

    logic.setOptions({})
    logic.setInputs(Subject("p1", tuple(sorted((tmp_path / "p1").iterdir()))))
    with pytest.raises(InputError, match="told apart only by their files"):
        logic.editSubject("p1")


def test_a_label_that_names_the_file_adds_nothing_to_the_edit(logic, exported, tmp_path):
    for name in ("p1", "p2"):
        nifti(tmp_path / name / "aparc+aseg.nii.gz", LABELS, np.eye(4))
    logic.addInputs([tmp_path])
    logic.setOptions({"labels": (labels := ["aparc+aseg", "2"])})
    logic.editSubject("p1")
    assert [mask.voxels.sum() for _, (mask,) in exported(logic.inputs, labels)] == [64, 64]

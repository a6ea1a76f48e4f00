import numpy as np
import SimpleITK as sitk

from SSMCorrespondenceLib.cli.main import main


def write(path, voxels):
    sitk.WriteImage(sitk.GetImageFromArray(voxels.astype(np.uint8)), path)


def block(*, speck=False, label=1):
    voxels = np.zeros((20, 20, 20))
    voxels[4:12, 4:15, 4:10], voxels[4:12, 4:15, 10:14] = label, 2
    voxels[16:18, 17:19, 17] = speck
    return voxels


def test_every_problem_and_repair_is_listed_at_once(tmp_path, capsys):
    write(tmp_path / "clean.nii.gz", block())
    write(tmp_path / "specked.nii.gz", block(speck=True))
    write(tmp_path / "cut.nii.gz", block()[4:])
    write(tmp_path / "empty.nii.gz", 0 * block())
    (tmp_path / "torn.nii.gz").write_bytes((tmp_path / "clean.nii.gz").read_bytes()[:-30])
    assert main(["check", str(tmp_path), "--jobs=1"]) == 1
    said = capsys.readouterr()
    assert "specked: Removed 1 speck." in said.out
    assert "warning: cut: The label is cut by the image border" in said.out
    assert "3 of 5 subjects can be used." in said.out
    assert "empty.nii.gz" in said.err and "torn.nii.gz" in said.err


def test_separate_labels_must_be_the_same_in_every_subject(tmp_path, capsys):
    for name, label in (("a", 1), ("b", 1), ("c", 3)):
        write(tmp_path / f"{name}.nrrd", block(label=label))
    assert main(["check", str(tmp_path), "--jobs=1"]) == 0
    assert main(["check", str(tmp_path), "--jobs=1", "--separate"]) == 1
    assert "c: It holds labels 2, 3, but most subjects hold 1, 2." in capsys.readouterr().err

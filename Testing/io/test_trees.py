"""Cohorts as other tools leave them on disk."""

import json

import numpy as np
import pytest
import SimpleITK as sitk
from support.input_files import refusal, workbook, written

from SSMCorrespondenceLib.analyse.statistics.covariates import match_rows
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.io.cohorts.reader import as_cohort, read_cohort
from SSMCorrespondenceLib.io.cohorts.scans import read_scans
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.io.tables.memory import as_table
from SSMCorrespondenceLib.model import Member

ORGANS = [f"segmentations/{e}.nii.gz" for e in ("liver", "liver_vessels", "spleen")]


def tree(root, subjects, *names):
    for subject in subjects.split():
        for name in names:
            written(root / subject / name.format(subject), "unopened")
    return root


def chosen(cohort):
    return {each.name: [file.name for file in each.files] for each in cohort}


def passed_over(cohort):
    return [each["name"] for each in cohort.passed_over]


def volume(path, spacing=2.0, **boxes):
    """Slabs of 4 by 4 voxels along x, given as v3=(first, end) for the value 3."""
    voxels = np.zeros((6, 6, 12), np.uint8)
    for value, span in boxes.items():
        voxels[1:5, 1:5, slice(*span)] = int(value[1:])
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing([spacing] * 3)
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, path)


def counts(inputs, *labels, separate=False):
    (subject,) = read_cohort(inputs, labels=labels)
    return [int(each.voxels.sum()) for each in read_structures(subject, labels, separate)]


@pytest.mark.parametrize("given", ["", "s*", "*/segmentations/liver.nii.gz", "*/seg*/*"])
def test_totalsegmentator(tmp_path, given):
    tree(tmp_path, "s1 s2", "ct.nii.gz", *ORGANS)
    table = written(tmp_path / "meta.csv", "image_id;age\ns2;32\ns1;31\n")
    inputs = [tmp_path / given, *[table] * bool(given)]
    cohort = read_cohort(inputs, labels="Liver", images=tmp_path)
    assert chosen(cohort) == {"s1": ["liver.nii.gz"], "s2": ["liver.nii.gz"]}
    assert (cohort[1].covariates, cohort[1].image) == ({"age": "32"}, tmp_path / "s2/ct.nii.gz")


def test_the_choice_may_wait_for_the_command(tmp_path):
    tree(tree(tmp_path, "s1 s2", "ct.nii.gz", *ORGANS), "s3", *ORGANS[1:])
    tree(tmp_path, "results", ".result-files.json", "mean.vtk")
    listed = read_cohort(tmp_path)
    cohort = as_cohort(listed, ["liver"])
    assert list(chosen(cohort)) == ["s1", "s2"]
    assert passed_over(cohort) == ["s3", "ct", "liver_vessels", "spleen"]
    assert chosen(as_cohort(tmp_path / "s3", ["spleen"])) == {"s3": ["spleen.nii.gz"]}
    with refusal("s1: It holds several shapes: liver, liver_vessels, spleen. Choose"):
        as_cohort(listed)
    with refusal("None of them is named livr"):
        as_cohort(listed, ["livr"])


@pytest.mark.parametrize(
    ("names", "labels", "file"),
    [
        (["imaging.nii.gz", "segmentation.nii.gz"], ["1"], "segmentation.nii.gz"),
        (["{}_t1ce.nii", "{}_flair.nii", "{}_seg.nii"], [], "p1_seg.nii"),
        (["{}.nrrd", "{}_gt.nrrd"], [], "p1_gt.nrrd"),
        (["femur.stl", "view.png"], [], "femur.stl"),
        (["{}_femur_mesh.stl", "{}_hip_mesh.stl"], ["hip"], "p1_hip_mesh.stl"),
        (["mri/aseg.mgz", "mri/wm.mgz", "surf/lh.pial"], ["Left-Hippocampus"], "aseg.mgz"),
        (["mri/aseg.mgz", "surf/lh.white", "surf/lh.pial"], ["lh.pial"], "lh.pial"),
    ],
)
def test_a_folder_for_each_subject(tmp_path, names, labels, file):
    tree(tmp_path, "p1 p2 fsaverage", *names)
    found = chosen(read_cohort(tmp_path, labels=labels))
    assert (list(found), found["p1"]) == (["p1", "p2"], [file])


def test_folders_of_groups_are_not_taken_for_subjects(tmp_path):
    tree(tmp_path, "controls patients", "01.nii", "02.nii")
    with refusal("If each file is a subject, give the folder .*controls"):
        as_cohort(tmp_path)


def test_outlines_beside_a_folder_of_scans_stay_a_cohort(tmp_path):
    tree(tmp_path, "mri", "a.nii")
    cohort = read_cohort(written(tmp_path / "a.txt", "0 0\n4 0\n0 3\n").parent)
    assert (chosen(cohort), passed_over(cohort)) == ({"a": ["a.txt"]}, ["mri/"])


def test_structures_side_by_side_in_one_folder(tmp_path):
    tree(tmp_path, ".", "Case_1_liver.nii", "Case_1_rib_2.nii", "Case_2_liver.nii", "view.png")
    workbook(tmp_path / "subjects.xlsx", Sheet=[["ID", "age"], ["case_1", 40.0], ["case_2", 50]])
    cohort = read_cohort(tmp_path, labels="liver")
    assert {each.name: each.covariates["age"] for each in cohort} == {
        "Case_1": "40",
        "Case_2": "50",
    }
    assert passed_over(cohort) == ["view.png", "Case_1_rib_2.nii"]


def test_bids_with_sessions_and_derivatives(tmp_path):
    written(tmp_path / "participants.tsv", "participant_id\tsex\nsub-1\tF\nsub-2\tM\n")
    written(tmp_path / "sub-1/sub-1_sessions.tsv", "session_id\tage\nses-a\t30\nses-b\t33\n")
    for sub, ses in [("sub-1", "ses-a"), ("sub-1", "ses-b"), ("sub-2", "ses-a")]:
        start = f"{sub}/{ses}/anat/{sub}_{ses}"
        tree(tmp_path, ".", f"{start}_T1w.nii.gz")
        masks = (f"{start}_hemi-{side}_label-hipp_mask.nii.gz" for side in "LR")
        tree(tmp_path, "derivatives/manual", *masks)
    cohort = read_cohort(tmp_path, labels="hemi-L", images=tmp_path)
    assert [each.name for each in cohort] == ["sub-1_ses-a", "sub-1_ses-b", "sub-2_ses-a"]
    assert cohort[1].files[0].name == "sub-1_ses-b_hemi-L_label-hipp_mask.nii.gz"
    assert cohort[1].image.name == "sub-1_ses-b_T1w.nii.gz"
    described = {"participant_id": "sub-1", "session_id": "ses-b", "sex": "F", "age": "33"}
    assert cohort[1].covariates == described
    for given in ("derivatives/manual", "derivatives/**/*hemi-R*"):
        again = read_cohort(tmp_path / given, labels="R")
        assert [(e.name, e.covariates["sex"]) for e in again][2] == ("sub-2_ses-a", "M")
    with refusal("hemi-L_label-hipp_mask, hemi-R_label-hipp_mask"):
        read_cohort(tmp_path, labels="hipp")
    assert [each.name for each in read_scans(tmp_path)] == [each.name for each in cohort]
    members = [Member(each.name, np.zeros((3, 3))) for each in cohort]
    table = as_table({"participant_id": ["sub-2", "sub-1"], "iq": [2, 1]})
    assert match_rows(members, table)[0].column("iq") == ("1", "1", "2")


def test_the_anatomical_scan_is_taken_and_the_wildcard_for_another_fits_everyone(tmp_path):
    names = "anat/{}_dseg.nii.gz", "anat/{}_T1w.nii.gz", "func/{}_task-rest_bold.nii.gz"
    root = tree(tmp_path, "sub-1 sub-2", *names)
    assert read_cohort(root, images=root)[1].image.name == "sub-2_T1w.nii.gz"
    tree(root, "sub-1 sub-2", "anat/{}_T2w.nii.gz")
    with refusal(r'"…/\*\*/\*T1w.nii.gz"'):
        read_cohort(root, images=root)
    assert read_cohort(root, images=root / "**/*T1w.nii.gz")[1].image.name == "sub-2_T1w.nii.gz"


def test_a_table_may_name_bids_subjects_by_their_files(tmp_path):
    root = tree(tmp_path / "bids", "sub-1 sub-2", "anat/{}_dseg.nii.gz")
    table = written(tmp_path / "ages.csv", "subject,age\nsub-2_dseg,20\nsub-1_dseg,10\n")
    assert [each.covariates["age"] for each in read_cohort([root, table])] == ["10", "20"]


def test_compressed_files_and_old_workbooks_are_named(tmp_path):
    root = tree(tmp_path, ".", "a.nii.gz", "b.nii.gz", "c.stl.gz", "d.nii (1).gz", "subjects.xls")
    assert passed_over(read_cohort(root)) == ["c.stl.gz", "d.nii (1).gz", "subjects.xls"]


def test_a_table_that_was_only_found_need_not_fit(tmp_path):
    tree(tmp_path, "sub-1 sub-2", "anat/{}_dseg.nii")
    written(tmp_path / "participants.tsv", "participant_id\tage\nsub-1\t30\n")
    cohort = read_cohort(tmp_path)
    assert [each.covariates.get("age") for each in cohort] == ["30", None]
    assert passed_over(cohort) == ["participants.tsv for sub-2"]
    cohort = read_cohort(tree(tmp_path, "sub-3", "anat/{}_dseg.nii"))
    assert not any(each.covariates for each in cohort)
    (unused,) = cohort.passed_over
    assert unused == {"name": "participants.tsv", "reason": "It has no row for sub-2, sub-3."}


def test_nnunet(tmp_path):
    tree(tmp_path, "labelsTr labelsTs", "hip_1.nii.gz", "hip_2.nii.gz")
    tree(tmp_path, "imagesTr", *(f"hip_{n}_000{c}.nii.gz" for n in "12" for c in "01"))
    scans = ["hip_1_0000.nii.gz", "hip_2_0000.nii.gz"]
    apart = read_cohort(tmp_path / "labelsTr", images=tmp_path / "imagesTr")
    for cohort in (apart, whole := read_cohort(tmp_path)):
        assert [each.image.name for each in cohort] == scans
    assert passed_over(whole) == ["labelsTs/"]
    assert chosen(read_scans(tmp_path / "imagesTr")) == {"hip_1": scans[:1], "hip_2": scans[1:]}


@pytest.mark.parametrize(
    "labels", [{"background": 0, "liver": 1, "tumour": 2}, {"1": "Liver", "2": "tumour"}]
)
def test_labels_are_named_in_dataset_json(tmp_path, labels):
    volume(tmp_path / "labelsTr/liver_1.nii.gz", v1=(1, 4), v2=(4, 6))
    written(tmp_path / "dataset.json", json.dumps({"labels": labels}))
    assert counts(tmp_path, "liver") == [48]
    assert counts(tmp_path, "tumour", "liver", separate=True) == [32, 48]
    written(tmp_path / "dataset.json", json.dumps({"labels": {"whole organ": [1, 2]}}))
    assert counts(tmp_path, "whole_organ") == [80]
    with refusal('no segment named "organ".*known too: whole organ'):
        counts(tmp_path, "organ")


def test_labels_are_named_by_bids_or_freesurfer(tmp_path):
    volume(path := tmp_path / "sub-1/anat/sub-1_desc-aseg_dseg.nii", v17=(1, 4), v53=(6, 8))
    assert counts(tmp_path, "Right-Hippocampus") == counts(path, "aseg", "53") == [32]
    written(tmp_path / "desc-aseg_dseg.tsv", "index\tname\n0\tnone\n17\tleft one\n")
    assert counts(tmp_path, "left one") == [48]


def test_the_files_of_several_labels_are_merged_or_kept_apart(tmp_path):
    volume(tmp_path / "s1/spleen.nii.gz", v1=(6, 9))
    volume(tmp_path / "s1/liver.nii.gz", v1=(2, 7))
    assert counts(tmp_path, "spleen", "liver", separate=True) == [48, 80]
    (subject,) = read_cohort(tmp_path / "s1", labels=["spleen", "liver"])
    (mask,) = read_structures(subject, ["spleen", "liver"])
    assert (subject.name, mask.voxels.shape, mask.voxels.all()) == ("s1", (7, 4, 4), True)
    assert mask.to_physical[:3, 3].tolist() == [4, 2, 2]
    volume(tmp_path / "s1/liver.nii.gz", 3.0, v1=(2, 7))
    with refusal("different voxel grids"):
        counts(tmp_path, "spleen", "liver")


def test_the_command_line_expands_wildcards_and_names_what_it_passes_over(tmp_path, capsys):
    for number in (3, 4, 5):
        written(tmp_path / f"in/p{number}/outline.txt", f"0 0\n{number} 0\n3 3\n0 2\n")
    written(tmp_path / "in/p6/notes.md", "Lost")
    how = ["--out", str(tmp_path / "out"), "--no-report"]
    assert main(["import", str(tmp_path / "i?"), *how]) == 0
    assert "Passed over p6. The folder has no" in capsys.readouterr().out
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert [each["name"] for each in summary["passed_over"]] == ["p6"]

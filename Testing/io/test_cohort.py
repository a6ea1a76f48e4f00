import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import refusal, written

from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.io.names import unique_names

TRIANGLE = "0.5 0\n4 0\n0 3\n"


def files(folder, *names, text="unopened"):
    return [written(folder / name, text) for name in names]


def names(*inputs):
    return [subject.name for subject in read_cohort(inputs)]


def test_a_folder_gives_its_shapes_in_natural_order(tmp_path):
    files(tmp_path, "sub.10.nii.gz", "sub.9.SEG.NRRD", "Zoë 1.mhd", "Zoë 1.zraw", "a.pts", "a.fce")
    files(tmp_path, "._a.nii", "README.txt", "a.json", "view.png", "a.mrk.json", "inner/b.nii")
    written(tmp_path / "a.txt", TRIANGLE)
    written(tmp_path / "volumes.csv", "subject,volume\na,3\n")
    assert names(tmp_path) == ["a", "sub.9", "sub.10", "Zoë 1"]


def test_a_folder_of_outlines_keeps_an_empty_one_for_the_checks(tmp_path):
    files(tmp_path, "a.txt", "b.csv", text=TRIANGLE)
    files(tmp_path, "a.png", "notes.txt")
    written(tmp_path / "c.txt", "")
    written(tmp_path / "d.txt", f"Subject Ann\n{TRIANGLE}")
    assert names(tmp_path) == ["a", "b", "c", "d"]


def test_inputs_keep_their_order_and_count_once(tmp_path):
    a, b = files(tmp_path, "a.stl", "b.stl")
    assert names(b, tmp_path, str(a), tmp_path / "missing.stl") == ["b", "a", "missing"]


def test_files_of_one_name_are_kept_apart(tmp_path):
    paths = files(tmp_path, "p1/mri/seg.nii", "p2/mri/SEG.nii", "a.stl", "a.nii.gz", "b.stl")
    assert names(*paths) == ["p1_seg", "p2_SEG", "a_stl", "a_nii", "b"]


@given(st.lists(st.sampled_from(["a", "A", "a_2", "é", "e\u0301", "CON", ".."]) | st.text()))
def test_any_names_become_distinct_file_names(wanted):
    result = unique_names(wanted, [Path("table.csv")] * len(wanted))
    assert len({name.casefold() for name in result}) == len(wanted)
    for name in result:
        assert name.upper() != "CON" and name[0] != "." and name[-1] not in ". "
        assert not set(name) & set('<>:"/\\|?*\0\n')
        assert len(name.encode()) < 200


def test_a_subjects_table(tmp_path):
    written(tmp_path / "marks/a.txt", "1 2 3\n")
    written(
        tmp_path / "study.csv",
        "File2;File;Subject;Side;Landmarks;Image;Age\n"
        "t.stl;bones\\f.stl;Ann/1;LEFT;marks\\a.txt;ct.nii;41,5\n"
        ";g.stl;;r;;;\n",
    )
    ann, other = read_cohort(tmp_path)
    assert ann.files == (tmp_path / "bones/f.stl", tmp_path / "t.stl")
    assert (ann.name, ann.side, ann.image) == ("Ann_1", "L", tmp_path / "ct.nii")
    assert ann.landmarks.tolist() == [[1, 2, 3]]
    assert ann.covariates == {"Side": "L", "Age": "41,5"}
    assert (other.name, other.side, other.landmarks, other.image) == ("g", "R", None, None)


def test_files_beside_their_table_are_not_counted_twice(tmp_path):
    files(tmp_path, "a.nii", "a_ct.nii", "b.nii")
    written(tmp_path / "subjects.csv", "file,image\na.nii,a_ct.nii\n")
    assert sorted(names(tmp_path)) == ["a", "b"]


def test_a_row_of_totals_is_no_subject(tmp_path):
    text = "subject,file,age\nmean,a.nii,3\nb,b.nii,4\nTotal,,7\nSD,,0.7\n"
    assert names(written(tmp_path / "a.csv", text)) == ["mean", "b"]


def test_wildcards_are_expanded(tmp_path):
    files(tmp_path / "x[1]", "a10.nii", "a2.nii", "b.nii", "c[1].nii", ".a3.nii", "in/side/a4.nii")
    assert names(tmp_path / "x[1]/a*.nii") == ["a2", "a10"]
    assert names(f"{tmp_path}/x[1]/**/[ab]?.nii", tmp_path / "x[1]/c[1].nii") == [
        "a2",
        "a4",
        "c[1]",
    ]
    with refusal(r"\*.stl: No file or folder matches"):
        names(tmp_path / "*.stl")


def test_every_bad_row_is_named(tmp_path):
    text = "file,side,landmarks\na.nii,up,\n,L,\na.nii,L,\nb.nii,,gone.fcsv\n"
    with refusal('(?s)line 2 is "up".*Line 3 names no file.*Lines 2 and 4.*gone.fcsv'):
        read_cohort(written(tmp_path / "a.csv", text))


@pytest.mark.parametrize("header", ["filename,age", "subject,filename"])
def test_a_misspelt_file_column(tmp_path, header):
    with refusal('Did you mean "filename"'):
        read_cohort(written(tmp_path / "a.csv", f"{header}\na,b\n"))


def test_covariates_join_by_subject(tmp_path):
    shapes = files(tmp_path / "shapes", "007.nii", "Bo.nii")
    table = written(tmp_path / "a.csv", "subject,side,age\nbo.nii,R,3\n7,R,4\n007,l,5\n")
    cohort = read_cohort([table, *shapes])
    assert [(each.side, each.covariates["age"]) for each in cohort] == [("L", "5"), ("R", "3")]
    with refusal("no row for Bo"):
        read_cohort([written(table, "subject,age\n007,1\n"), *shapes])
    with refusal("no row for 007. 7 is not 007"):
        read_cohort([written(table, "subject,age\n7,1\nBo,2\n"), *shapes])


def test_each_folder_brings_its_own_covariates(tmp_path):
    for group in "ab":
        files(tmp_path / group, f"{group}1.nii")
        written(tmp_path / group / "subjects.csv", f"subject,group\n{group}1,{group}\n")
    cohort = read_cohort([tmp_path / "a", tmp_path / "b"])
    assert [each.covariates["group"] for each in cohort] == ["a", "b"]


def test_landmarks_and_images_match_by_name(tmp_path):
    shapes = files(tmp_path, "a.nii", "b.nii")
    scans = files(tmp_path / "scans", "A.nrrd", "b.mhd", "b.raw")
    written(tmp_path / "marks/a.txt", TRIANGLE)
    assert [each.image for each in read_cohort(shapes, images=tmp_path / "scans")] == scans[:2]
    with refusal("b: .*has no landmark file"):
        read_cohort(shapes, landmarks=tmp_path / "marks")
    written(tmp_path / "marks/b.csv", "1,2,3\n")
    with refusal("b: It has 1 landmarks, and most subjects have 3"):
        read_cohort(shapes, landmarks=tmp_path / "marks")


def test_inputs_without_shapes(tmp_path):
    files(tmp_path, "notes.md")
    with refusal("holds no shapes"):
        read_cohort(tmp_path)
    with refusal("no such file or folder"):
        read_cohort(tmp_path / "lables")
    with refusal("No shapes"):
        read_cohort([])


def test_discovery_loads_neither_itk_nor_vtk(tmp_path):
    files(tmp_path, "a.nii", "b.vtk")
    script = (
        "import sys; from SSMCorrespondenceLib.io.cohorts.reader import read_cohort;"
        "read_cohort(sys.argv[1]); print({'SimpleITK', 'vtkmodules', 'scipy'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=root).strip()
        == b"set()"
    )


@pytest.mark.parametrize(
    ("folder", "count", "covariate"),
    [
        ("kidney", 60, "side"),
        ("teeth", 58, "genus"),
        ("outlines/corpus_callosum", 647, "diagnosis"),
        ("outlines/olive", 210, "var"),
    ],
)
def test_real_cohorts(shared, folder, count, covariate):
    cohort = read_cohort(shared / "data" / folder)
    assert len(cohort) == count
    assert all(covariate in each.covariates and each.files[0].exists() for each in cohort)


def test_real_landmarks(shared):
    cohort = read_cohort(shared / "data/femur", landmarks=shared / "data/femur/landmarks")
    assert {each.landmarks.shape for each in cohort} == {(22, 3)}
    assert sum(each.side == "L" for each in cohort) == 10

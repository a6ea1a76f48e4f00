"""Headers that place a volume in more than one way, in other units, or under another locale."""

import locale
import shutil
import subprocess

import nibabel
import numpy as np
import pytest
import SimpleITK
from support.input_files import FLIP, OBLIQUE, assert_is, read, refusal, two_labels, write_volume

from SSMCorrespondenceLib import Subject, check
from SSMCorrespondenceLib.io import native
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.io.volumes.label_writer import write_labels
from SSMCorrespondenceLib.shapes.structures import remarks_on

TILTED = OBLIQUE @ [[1, 0, 0, 0], [0, 1, 1.3, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
MOVED = OBLIQUE @ [[1, 0, 0, 50], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
MIRRORED, LARGER = MOVED @ np.diag([-1, 1, 1, 1]), OBLIQUE @ np.diag([1.2, 1.2, 1.2, 1])
REGISTERED = MOVED @ [[1.1, 0.1, 0, 0], [0, 1, 0.2, 0], [0, 0, 0.9, 0], [0, 0, 0, 1]]
UNIT = OBLIQUE / [0.5, 0.75, 3, 1]


def write_forms(path, qform, sform, codes):
    """The pixdim is the qform's, even where that has no code."""
    header = nibabel.Nifti1Header()
    header.set_data_shape(two_labels().shape)
    header.set_qform(np.diag([*FLIP, 1]) @ qform, codes[0])
    header.set_sform(np.diag([*FLIP, 1]) @ sform, codes[1])
    nibabel.Nifti1Image(two_labels(), None, header).to_filename(path)
    return path


@pytest.mark.parametrize(
    ("qform", "sform", "codes", "expected", "note", "warning"),
    [
        (OBLIQUE, OBLIQUE, (1, 2), OBLIQUE, "", ""),
        (OBLIQUE, MOVED, (1, 0), OBLIQUE, "", ""),
        (OBLIQUE, MOVED, (1, 1), MOVED, "", ""),
        (OBLIQUE, MOVED, (1, 2), OBLIQUE, "different places", ""),
        (OBLIQUE, MIRRORED, (1, 2), OBLIQUE, "", "left and right are in doubt. The qform"),
        (OBLIQUE, MIRRORED, (1, 1), MIRRORED, "", "left and right are in doubt. The sform"),
        (OBLIQUE, LARGER, (1, 1), OBLIQUE, "", "0.6 × 0.9 × 3.6 mm in its sform"),
        (OBLIQUE, REGISTERED, (1, 4), OBLIQUE, "", "in its sform"),
        (UNIT, OBLIQUE, (0, 2), OBLIQUE, "The sform was used", ""),
        (OBLIQUE, UNIT, (0, 2), OBLIQUE, "", "The pixdim was used"),
        (OBLIQUE, TILTED, (1, 1), TILTED, "The sform was used", ""),
        (TILTED, TILTED, (1, 2), TILTED, "tilted gantry", ""),
        (TILTED, TILTED, (0, 2), TILTED, "", ""),
    ],
)
def test_nifti_forms(tmp_path, qform, sform, codes, expected, note, warning):
    (mask,) = read(scan := write_forms(tmp_path / "a.nii", qform, sform, codes))
    assert_is(mask, two_labels(), expected)
    for said, words in zip(map("".join, remarks_on(mask)), (note, warning), strict=True):
        assert words in said and bool(said) == bool(words)

    write_labels(labels := tmp_path / "labels.nii.gz", read_volume(scan), scan)
    assert_is(*read(labels), two_labels(), expected)
    assert np.array_equal(nibabel.load(labels).affine, nibabel.load(scan).affine)
    if codes[0]:
        ours, theirs = SimpleITK.ReadImage(labels), SimpleITK.ReadImage(scan)
        assert ours.IsSameImageGeometryAs(theirs)


def test_a_label_on_the_straightened_grid_does_not_pass_for_the_scans(tmp_path):
    scan = write_forms(tmp_path / "scan.nii", OBLIQUE, TILTED, (1, 1))
    SimpleITK.WriteImage(SimpleITK.ReadImage(scan), label := tmp_path / "label.nrrd")
    subjects = [Subject("redrawn", (label,), image=scan), Subject("sound", (scan,), image=scan)]
    (problem,) = check(subjects, jobs=1).problems
    assert (problem.subject, "distorted view" in problem.cause) == ("redrawn", True)


def test_check_names_a_disagreement(tmp_path):
    write_forms(tmp_path / "a.nii", OBLIQUE, MIRRORED, (1, 2))
    assert "mirror images" in check(tmp_path, jobs=1).warnings["a"][0]


@pytest.mark.parametrize(
    ("name", "before", "line", "scale"),
    [
        ("a.nrrd", b"encoding", b'space units: "um" "um" "um"', 1e3),
        ("a.nhdr", b"encoding", 'space units: "µm" "µm" "µm"'.encode("latin-1"), 1e3),
        ("a.nrrd", b"encoding", b'space units: "m" "m" "m"', 1e-3),
        ("a.nrrd", b"encoding", b'space units: "pixel" "pixel" "pixel"', 1),
        ("a.mha", b"DimSize", b"DistanceUnits = cm", 0.1),
    ],
)
def test_units_are_converted(tmp_path, name, before, line, scale):
    path = write_volume(tmp_path / name, two_labels(), np.diag([scale] * 3 + [1]) @ OBLIQUE)
    path.write_bytes(path.read_bytes().replace(before, line + b"\n" + before))
    assert_is(*read(path), two_labels())


def test_a_header_with_decimal_commas_is_refused(tmp_path):
    path = write_volume(tmp_path / "a.mhd", two_labels())
    path.write_text(path.read_text().replace("0.75", "0,75"))
    with refusal("decimal commas"):
        read(path)


def test_a_decimal_comma_locale_changes_nothing(tmp_path, monkeypatch):
    paths = [write_volume(tmp_path / name, two_labels()) for name in ("a.nrrd", "a.mha", "a.nii")]
    if not shutil.which("localedef"):
        pytest.skip("no locale can be made here")
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    subprocess.run(
        ["localedef", "-c", tmp_path / "comma"], input=source.encode(), capture_output=True
    )
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    earlier = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
    except locale.Error:
        pytest.skip("no locale can be made here")
    try:
        for mask in read(*paths):
            assert_is(mask, two_labels())
        assert locale.localeconv()["decimal_point"] == ","
    finally:
        locale.setlocale(locale.LC_NUMERIC, earlier)


def test_on_windows_a_name_beyond_ascii_is_opened_under_utf_8(tmp_path, monkeypatch):
    settings = {locale.LC_CTYPE: "German_Germany.1252"}

    def setlocale(category, name=None):
        settings[category] = name or settings[category]
        return settings[category]

    monkeypatch.setattr(native.locale, "setlocale", setlocale)
    monkeypatch.setattr(native, "sys", type("sys", (), {"platform": "win32"}))
    with native.native_access(tmp_path / "Zoë.nrrd"):
        assert settings[locale.LC_CTYPE] == ".UTF-8"
    assert settings[locale.LC_CTYPE] == "German_Germany.1252"

import numpy as np
import pytest
from pydicom import dcmread, uid
from scipy import ndimage
from support.dicom_files import ball, circle, write_image, write_segmentation, write_structure_set
from support.input_files import OBLIQUE, assert_is, positions, read, refusal, two_labels, written

from SSMCorrespondenceLib import read_cohort
from SSMCorrespondenceLib.io.volumes.scans import read_scan
from SSMCorrespondenceLib.shapes.structures import remarks_on

# A frame of 11 × 9 bits does not fill whole bytes.
LABELS = two_labels()[:11, :9]
MASKS = [("Liver", LABELS == 1), ("Spleen", LABELS == 2)]


def volume(mask):
    return mask.voxels.sum() * abs(np.linalg.det(mask.to_physical))


def pieces(mask):
    return ndimage.label(mask.voxels)[1]


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
@pytest.mark.parametrize("tilt", [0, 0.9])
def test_segments_lie_on_their_oblique_or_tilted_grid(tmp_path, kind, tilt):
    grid = OBLIQUE.copy()
    grid[:, 2] += tilt * grid[:, 1]
    syntax = uid.DeflatedExplicitVRLittleEndian if tilt else uid.ExplicitVRLittleEndian
    path = write_segmentation(tmp_path / "no extension", MASKS, grid, kind, syntax=syntax)
    assert_is(*read(path, labels=["spleen"]), LABELS == 2, grid)
    assert_is(*read(path), LABELS, grid)
    liver, spleen = read(path, separate=True)
    assert (liver.label, spleen.label, liver.cut) == ("liver", "spleen", False)


def test_segments_may_overlap_be_empty_and_leave_out_frames(tmp_path):
    tumour = np.roll(LABELS == 1, 2, axis=0) | np.roll(LABELS == 1, 4, axis=2)
    masks = [MASKS[0], ("Tumör", tumour), ("Cyst", LABELS > 5)]
    path = write_segmentation(tmp_path / "a.dcm", masks, OBLIQUE)
    liver, found = read(path, labels=["Liver", "tumo\u0308r"], separate=True)
    assert_is(liver, LABELS == 1)
    assert_is(found, tumour)
    assert_is(*read(path, labels=["Cyst", 1]), LABELS == 1)
    with refusal("No voxel has label Cyst"):
        read(path, labels=["Cyst"])
    with refusal('no segment named "lung".*"Cyst" .3., "Liver" .1., "Tumör"'):
        read(path, labels=["lung"])


def test_segments_of_one_name_are_told_apart_by_their_side(tmp_path):
    masks = [("Kidney", mask) for _, mask in MASKS]
    path = write_segmentation(tmp_path / "a.dcm", masks, OBLIQUE, sides=["Left", "Right"])
    assert_is(*read(path, labels=["kidney_right"]), LABELS == 2)
    assert_is(*read(path, labels=["left kidney"]), LABELS == 1)
    with refusal('could be any of "Kidney Left" .1., "Kidney Right"'):
        read(path, labels=["kidney"])


@pytest.mark.parametrize("gaps", [[1] * 10 + [2] * 7, [2.5] * 4 + [1] * 15, [1, 1.5] * 10])
@pytest.mark.parametrize("kind", ["SEG", "RTSTRUCT"])
def test_uneven_planes_give_one_round_ball(tmp_path, gaps, kind):
    heights = np.cumsum([-11.5, *gaps])
    if kind == "SEG":
        x, y, z = np.meshgrid(*[np.arange(-13, 13, 0.5)] * 2, heights, indexing="ij")
        grid = np.diag([0.5, 0.5, 1, 1])
        grid[:2, 3] = -13
        masks = [("Ball", x**2 + y**2 + z**2 < 144)]
        path = write_segmentation(tmp_path / "a.dcm", masks, grid, slices=heights)
    else:
        path = write_structure_set(tmp_path / "a.dcm", {"Ball": ball(12, heights)})
    (mask,) = read(path)
    points = positions(mask.voxels, mask.to_physical)
    assert (pieces(mask), volume(mask)) == (1, pytest.approx(4 / 3 * np.pi * 12**3, 0.025))
    np.testing.assert_allclose([points.mean(0), points.std(0) * 5**0.5 - 12], 0, atol=0.3)


def test_contours_on_oblique_planes_are_chosen_by_name(tmp_path):
    rotation = OBLIQUE[:3, :3] / [0.5, 0.75, 3]
    heights = np.arange(-40, 41, 2.5)
    regions = {"BODY": ball(40, heights), "Parotid_L": ball(14, heights, (9, -5))}
    regions |= {"Iso": [np.zeros((1, 3))], "Unused": []}
    moved = {
        name: [each[:: (-1) ** at] @ rotation.T + [100, -200, 300] for at, each in enumerate(own)]
        for name, own in regions.items()
    }
    path = write_structure_set(tmp_path / "RS.dcm", moved)
    (mask,) = read(path, labels=["parotid l"])
    centre = positions(mask.voxels, mask.to_physical).mean(0)
    np.testing.assert_allclose(centre, rotation @ [9, -5, 0] + [100, -200, 300], atol=0.03)
    assert volume(mask) == pytest.approx(4 / 3 * np.pi * 14**3, 0.01)
    assert (mask.spacing[2], mask.cut) == (pytest.approx(2.5, 1e-3), False)
    assert [each.label for each in read(path, separate=True)] == ["body", "parotid_l"]
    with refusal('2 structures, and --label names none.*"BODY" .1., "Parotid_L"'):
        read(path)


def keyhole(z):
    outer, inner = circle(10, z), circle(5, z)
    return [np.vstack([outer, outer[:1], inner[:1], inner[::-1]])]


LENS = 200 * np.pi / 3 - 50 * 3**0.5


@pytest.mark.parametrize(
    ("section", "kind", "area"),
    [
        (keyhole, "CLOSED_PLANAR", 75 * np.pi),
        (lambda z: [circle(5, z), circle(10, z)], "CLOSED_PLANAR", 75 * np.pi),
        (lambda z: [circle(r, z) for r in (3, 10, 5)], "CLOSED_PLANAR", 84 * np.pi),
        (lambda z: [circle(10, z)] * 2, "CLOSED_PLANAR", 100 * np.pi),
        (lambda z: [circle(10, z), circle(10, z, (10, 0))], "CLOSED_PLANAR", 200 * np.pi - LENS),
        (
            lambda z: [circle(10, z), circle(10, z, (10, 0))],
            "CLOSEDPLANAR_XOR",
            200 * np.pi - 2 * LENS,
        ),
    ],
    ids=["keyhole", "hole", "island", "twice", "overlap", "exclusive"],
)
def test_what_the_contours_of_a_plane_enclose(tmp_path, section, kind, area):
    contours = [each for z in (0, 3, 6) for each in section(z)]
    (mask,) = read(write_structure_set(tmp_path / "a.dcm", {"Ring": contours}, kind))
    assert volume(mask) == pytest.approx(9 * area, 0.005)


@pytest.mark.parametrize(
    ("heights", "with_body", "length", "count", "words"),
    [
        ([0, 2, 4, 20, 22, 24], False, 12, 2, ""),
        ([0, 4, 8, 12], True, 16, 1, ""),
        ([0, 2, 4, 8, 10, 12], False, 14, 1, "Bridged 1 gap"),
        ([0, 2, 4, 8, 10, 12], True, 12, 2, "skip 1 single slice"),
        (np.round(np.arange(9) * 1.25, 1), False, 11.25, 1, ""),
    ],
)
def test_gaps_between_contours(tmp_path, heights, with_body, length, count, words):
    regions = {"Rod": [circle(5, z) for z in heights]}
    regions["Body"] = [circle(20, z) for z in range(0, 14, 2)] * with_body
    (mask,) = read(write_structure_set(tmp_path / "a.dcm", regions), labels=["Rod"])
    assert (pieces(mask), volume(mask)) == (count, pytest.approx(length * 25 * np.pi, 0.01))
    said = " ".join(sum(remarks_on(mask), ()))
    assert words in said and bool(said) == bool(words)


def test_a_structure_set_needs_no_preamble_but_parallel_planes(tmp_path):
    path = write_structure_set(tmp_path / "a.dcm", {"Ball": ball(9, range(-8, 9, 2))})
    bare = dcmread(path)
    bare.preamble = None
    del bare.file_meta
    bare.save_as(tmp_path / "bare.dcm", implicit_vr=True, little_endian=True)
    assert volume(*read(tmp_path / "bare.dcm")) == volume(*read(path))
    crossed = {"Cross": [circle(9, 0), circle(9, 0)[:, ::-1]]}
    with refusal("parallel planes"):
        read(write_structure_set(path, crossed))


def test_truncated_files_and_images_are_refused_quietly(tmp_path, capfd):
    segments = write_segmentation(tmp_path / "a.dcm", MASKS, OBLIQUE)
    contours = write_structure_set(tmp_path / "b.dcm", {"Ball": ball(9, range(-8, 9, 2))})
    for path in (segments, contours):
        data = path.read_bytes()
        for share in (0.02, 0.3, 0.6, 0.99):
            path.write_bytes(data[: int(len(data) * share)])
            with refusal("truncated"):
                read(path)
    with refusal("not a DICOM segmentation.*dcm2niix"):
        read(write_image(tmp_path / "IM1"))
    with refusal("Scans are not read from DICOM.*dcm2niix"):
        read_scan(tmp_path / "IM1")
    assert capfd.readouterr() == ("", "")


def test_a_patients_folder_gives_its_structure_set_and_not_its_images(tmp_path):
    for name in ("p1", "p2"):
        for number in range(3):
            write_image(tmp_path / name / "CT" / f"CT.{number}.dcm")
        regions = {"Body": ball(9, range(-8, 9, 2)), "Heart": ball(5, range(-8, 9, 2))}
        write_structure_set(tmp_path / name / "RS.1.2.3", regions)
    cohort = read_cohort(tmp_path, labels="heart")
    assert [(each.name, each.files[0].name) for each in cohort] == [
        ("p1", "RS.1.2.3"),
        ("p2", "RS.1.2.3"),
    ]
    with refusal("Scans are not read from DICOM"):
        read_cohort(tmp_path, labels="heart", images=tmp_path)
    written(tmp_path / "p1" / "CT" / "skull.am", "# AmiraMesh")
    with refusal("no shapes.*CT.0.dcm, CT.1.dcm, CT.2.dcm.*dcm2niix.*skull.am.*Amira"):
        read_cohort(tmp_path / "p1" / "CT")

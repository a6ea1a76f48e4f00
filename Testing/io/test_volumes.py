import gc
import hashlib
import os
import struct
import sys
import tracemalloc

import nibabel
import numpy as np
import pytest
import SimpleITK
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import (
    FLIP,
    OBLIQUE,
    VOLUME_NAMES,
    assert_is,
    positions,
    read,
    refusal,
    two_labels,
    write_volume,
    written,
)

from SSMCorrespondenceLib.io.cohorts.structures import file_hashes, read_structures
from SSMCorrespondenceLib.io.files import companions
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.shapes import Mask, Subject


def segment(number, name, layer, value):
    fields = {"ID": f"id{number}", "Name": name, "Layer": layer, "LabelValue": value}
    return {f"Segment{number}_{key}": text for key, text in fields.items()}


@pytest.mark.parametrize("name", VOLUME_NAMES)
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_every_format_puts_the_voxels_in_their_place(tmp_path, name, dtype):
    (folder := tmp_path / "Zoë 1").mkdir()
    # GIPL has no field for directions.
    grid = np.diag([0.5, 0.75, 3, 1]) if "gipl" in name else OBLIQUE
    path = write_volume(folder / name, two_labels(dtype), grid)
    (mask,) = read(path)
    assert_is(mask, two_labels(), grid)
    assert (mask.voxels.shape, mask.cut) == ((7, 5, 6), False)
    voxels = read_volume(path).voxels
    gc.collect()
    assert np.array_equal(voxels, two_labels())
    assert not voxels.flags.writeable


@pytest.mark.parametrize("name", VOLUME_NAMES)
def test_a_truncated_volume_is_refused_quietly(tmp_path, capfd, name):
    path = write_volume(tmp_path / name, np.random.default_rng(0).integers(0, 3, (12,) * 3, "u1"))
    part = (path, *companions(path))[-1]
    data = part.read_bytes()
    capfd.readouterr()
    for share in (0.01, 0.3, 0.6, 0.9):
        part.write_bytes(data[: int(len(data) * share)])
        with refusal("truncated"):
            read(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["z.mha", "z.mhd", "z.nrrd", "a.nii.gz", "a.mgz", "a.gipl.gz"])
def test_a_gap_in_compressed_voxels_is_noticed(tmp_path, name):
    path = write_volume(tmp_path / name, np.random.default_rng(0).integers(0, 3, (20,) * 3, "u1"))
    part = (path, *companions(path))[-1]
    data = part.read_bytes()
    part.write_bytes(data[:-500] + bytes(200) + data[-300:])
    with refusal("damaged"):
        read(path)


@given(st.integers(0, 2**32 - 1), st.sampled_from(["<i2", ">i2", ">f4", "<u4", "i1", "<f8"]))
def test_masks_agree_with_a_plain_comparison(tmp_path_factory, seed, dtype):
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 9, 3)
    voxels = rng.integers(1, 5, shape) * (rng.random(shape) < rng.random() / 4)
    voxels[1, 1, 1], voxels[0, 0, 0] = 3, 0
    header = nibabel.Nifti1Header(endianness=">" if ">" in dtype else "<")
    image = nibabel.Nifti1Image(voxels, np.diag([*FLIP, 1]) @ OBLIQUE, header, dtype=dtype)
    image.to_filename(path := tmp_path_factory.getbasetemp() / "random.nii.gz")
    assert_is(*read(path, labels=["3", 4]), voxels >= 3)
    for mask, value in zip(read(path, separate=True), np.unique(voxels)[1:], strict=True):
        own = voxels == value
        assert_is(mask, own)
        assert mask.voxels.shape == tuple(np.ptp(np.argwhere(own), axis=0) + 1)
        assert mask.cut == (own.sum() > own[1:-1, 1:-1, 1:-1].sum())


def test_labels_come_in_the_order_asked_and_files_in_theirs(tmp_path):
    path = write_volume(tmp_path / "a.nrrd", two_labels())
    other = write_volume(tmp_path / "b.nrrd", two_labels() // 2)
    assert [m.voxels.sum() for m in read(path, labels=[2, 1], separate=True)] == [40, 45]
    assert [m.voxels.sum() for m in read(other, path)] == [40, 85]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"labels": [7]}, "No voxel has label 7.*holds: 1, 2"),
        ({"labels": [1, 7], "separate": True}, "No voxel has label 7"),
        ({"labels": [1, "liver"]}, 'no segment named "liver"'),
    ],
)
def test_an_absent_label_is_named(tmp_path, choices, words):
    with refusal(words):
        read(write_volume(tmp_path / "a.nrrd", two_labels()), **choices)


def test_scaled_nifti_values_and_nan_are_labels(tmp_path):
    scaled = nibabel.Nifti1Image(two_labels(float), np.diag([*FLIP, 1]), dtype="u1")
    scaled.to_filename(tmp_path / "a.nii")
    assert read_volume(tmp_path / "a.nii").voxels.max() == pytest.approx(2)
    assert_is(*read(tmp_path / "a.nii", labels=[1]), two_labels() == 1, np.eye(4))
    holed = np.where(two_labels(), two_labels(float), np.nan)
    assert_is(*read(write_volume(tmp_path / "a.nrrd", holed)), two_labels())


def test_an_nrrd_in_ras_is_turned_to_lps(tmp_path):
    path = write_volume(tmp_path / "a.nrrd", two_labels())
    path.write_bytes(path.read_bytes().replace(b"left-posterior", b"right-anterior"))
    assert_is(*read(path), two_labels(), np.diag([*FLIP, 1]) @ OBLIQUE)


@pytest.mark.parametrize(
    ("voxels", "words"),
    [
        (np.zeros((4, 4, 4), "u1"), "no labelled voxels"),
        (two_labels("i2") + 5, "no background"),
        (two_labels("f4") * 0.3, "not whole numbers"),
        (np.random.default_rng(0).integers(0, 200, (20, 20, 20), "u1"), "grey-level scan"),
    ],
)
def test_volumes_that_are_not_labels(tmp_path, voxels, words):
    with refusal(words):
        read(write_volume(tmp_path / "a.nrrd", voxels))


def test_a_parcellation_is_not_taken_for_a_scan(tmp_path):
    parcels = np.kron(np.arange(1000).reshape(10, 10, 10), np.ones((2, 2, 2))).astype("i2")
    (mask,) = read(write_volume(tmp_path / "aseg.mgz", parcels), labels=[17])
    assert_is(mask, parcels == 17)


def test_an_oversized_volume_is_refused_from_its_header(tmp_path):
    data = bytearray((path := write_volume(tmp_path / "a.nii", two_labels())).read_bytes())
    struct.pack_into("<3h", data, 42, 4000, 4000, 4000)
    path.write_bytes(data)
    with refusal("4000 × 4000 × 4000 voxels, and the limit"):
        read(path)


def test_a_series_and_nifti_2_are_named(tmp_path):
    nibabel.Nifti1Image(np.stack([two_labels()] * 2, -1), OBLIQUE).to_filename(tmp_path / "a.nii")
    nibabel.Nifti2Image(two_labels(), OBLIQUE).to_filename(tmp_path / "b.nii")
    with refusal("(?s)a.nii: It is a series.*b.nii: It is a NIfTI-2"):
        read(tmp_path / "a.nii", tmp_path / "b.nii")


def test_missing_empty_and_unknown_files_are_all_named(tmp_path):
    (header := write_volume(tmp_path / "a.mhd", two_labels())).with_suffix(".raw").unlink()
    paths = tmp_path / "b.nii", written(tmp_path / "c.ply", ""), written(tmp_path / "d.doc", "x")
    with refusal("(?s)a.raw, which is missing.*does not exist.*is empty.*extension") as raised:
        read(header, *paths)
    assert len(raised.value.problems) == 4


def test_reading_holds_the_volume_once(tmp_path):
    voxels = np.zeros((256, 256, 400), "i2")
    voxels[100:140, 100:140, 50:90] = 3
    path = write_volume(tmp_path / "a.nii.gz", voxels)
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * voxels.nbytes


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.nrrd", "a.nii.gz"])
def test_a_2d_image_is_one_slice(tmp_path, name):
    (mask,) = read(write_volume(tmp_path / name, two_labels()[:, :, 2]))
    assert_is(mask, two_labels()[:, :, 2:3], np.eye(4))
    assert (mask.voxels.shape, mask.cut) == ((7, 5, 1), False)


def test_a_single_coronal_slice_stays_in_its_plane(tmp_path):
    (mask,) = read(write_volume(tmp_path / "a.nrrd", two_labels()[:, 4:5]))
    assert mask.voxels.shape[2] == 1
    expected = positions(two_labels()[:, 4:5], OBLIQUE)
    np.testing.assert_allclose(positions(mask.voxels, mask.to_physical).mean(0), expected.mean(0))


def test_segments_by_name_in_layers(tmp_path):
    ball = np.roll(two_labels() == 1, 2, axis=0)
    header = segment(0, "Tibia", 0, 1) | segment(1, "Fémur", 0, 2)
    header |= segment(2, "Lesion", 1, 1) | segment(3, "Empty", 1, 2)
    voxels = np.stack([two_labels(), ball], -1)
    path = write_volume(tmp_path / "a.seg.nrrd", voxels, header=header, layers=True)
    assert_is(*read(path, labels=["lesion", "Fémur"]), ball | (two_labels() == 2))
    by_name = [two_labels() == 2, ball, two_labels() == 1]
    for mask, expected in zip(read(path, separate=True), by_name, strict=True):
        assert_is(mask, expected)
    with refusal('several layers, by "Lesion" .1., "Tibia"'):
        read(path, labels=[1])
    with refusal("No voxel has label Empty"):
        read(path, labels=["Empty"])


@pytest.mark.parametrize(("last", "cut"), [(40, False), (13, True)])
def test_a_cropped_segmentation_is_cut_only_by_its_scan(tmp_path, last, cut):
    geometry = f"-1;0;0;0;0;-1;0;0;0;0;1;0;0;0;0;1;0;40;0;40;0;{last};"
    header = segment(0, "Block", 0, 1)
    header["Segmentation_ConversionParameters"] = f"Reference image geometry|{geometry}|About&"
    grid = np.eye(4)
    grid[:3, 3] = 10
    path = write_volume(tmp_path / "a.seg.nrrd", np.ones((4, 4, 4), "u1"), grid, header)
    assert read(path)[0].cut == cut


def test_names_in_a_nifti_extension_choose_labels_that_keep_their_numbers(tmp_path):
    names = {1: "<![CDATA[kidney_left]]>", 2: "L&amp;R", 3: "<![CDATA[liver]]>"}
    table = "".join(f'<Label Key="{n}" Red="1.0">{name}</Label>\n' for n, name in names.items())
    image = nibabel.Nifti1Image(two_labels(), np.diag([*FLIP, 1]) @ OBLIQUE)
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, table.encode()))
    image.to_filename(path := tmp_path / "a.nii.gz")
    assert_is(*read(path, labels=["Kidney left", "liver"]), two_labels() == 1)
    assert_is(*read(path, labels=["l&r"]), two_labels() == 2)
    assert [each.label for each in read(path, separate=True)] == ["1", "2"]
    with refusal('No voxel has label liver.*"kidney_left" .1., "L&R" .2.'):
        read(path, labels=["liver"])


def test_names_in_freesurfers_colour_table(tmp_path):
    path = write_volume(tmp_path / "aseg.mgh", two_labels())
    command = struct.pack(">iq5s", 3, 5, b"mri_\0")
    table = struct.pack(">iiii4si", 1, -2, 3, 4, b"LUT\0", 1)
    entry = struct.pack(">ii17s4i", 2, 17, b"Left-Hippocampus\0", 220, 216, 20, 0)
    path.write_bytes(path.read_bytes() + command + table + entry)
    assert_is(*read(path, labels=["left hippocampus"]), two_labels() == 2)


def test_a_header_in_latin_1_and_a_file_name_that_is_not_utf_8(tmp_path):
    header = segment(0, "F?mur", 0, 1) | {"cl?": "x"}
    path = write_volume(tmp_path / "a.seg.nrrd", two_labels(), header=header)
    path.write_bytes(path.read_bytes().replace(b"?", b"\xe9"))
    assert_is(*read(path, labels=["fémur"]), two_labels() == 1)
    if sys.platform == "linux":
        with refusal("not in UTF-8"):
            read(path.rename(tmp_path / os.fsdecode(b"Zo\xeb.nrrd")))


def test_a_format_that_is_not_read_is_named_with_the_way_to_convert_it(tmp_path):
    with refusal("Amira.*Export the label field"):
        read(written(tmp_path / "a.am", "# AmiraMesh BINARY-LITTLE-ENDIAN 2.1"))


def test_structures_in_memory_are_not_read(tmp_path):
    structures = (Mask(two_labels(), OBLIQUE),)
    assert read_structures(Subject("a", (tmp_path / "gone.nii",), structures)) == structures


def test_hashes_cover_companion_files(tmp_path):
    paths = write_volume(tmp_path / "z.mhd", two_labels()), tmp_path / "z.zraw"
    expected = {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
    assert file_hashes(Subject("z", paths[:1])) == expected


@pytest.mark.parametrize(
    "name",
    [
        "formats/itk/hippocampus_001.mhd",
        "formats/itksnap/MRIcrop-seg.gipl.gz",
        "formats/slicer/Segmentation.seg.nrrd",
        "hippocampus/images/hippocampus_003.nii.gz",
        "kidney/labels/case_00000_L.nii.gz",
    ],
)
def test_real_volumes_agree_with_simpleitk(shared, name):
    volume, image = read_volume(shared / "data" / name), SimpleITK.ReadImage(shared / "data" / name)
    assert np.array_equal(volume.voxels.T, SimpleITK.GetArrayFromImage(image))
    expected = image.TransformIndexToPhysicalPoint([3, 5, 7])
    np.testing.assert_allclose((volume.to_physical @ [3, 5, 7, 1])[:3], expected)


def test_real_segmentations(shared):
    formats = shared / "data/formats"
    flat, layered = (formats / f"slicer/Segmentation{end}.seg.nrrd" for end in ("", "Overlapping"))
    ribs, sphere = read(layered, labels=["ribs", "overlapping sphere"], separate=True)
    assert np.array_equal(ribs.voxels, read(flat, labels=[1])[0].voxels)
    assert np.ptp(sphere.voxels.shape * sphere.spacing) < 2
    assert len(read(formats / "itksnap/vb-seg.mha", separate=True)) == 8


def test_real_scans_and_distance_maps_are_not_labels(shared):
    distances = shared / "data/formats/shapeworks/ellipsoid/ellipsoid_00_DT.nrrd"
    for path in [*sorted((shared / "data/hippocampus/images").iterdir())[:20], distances]:
        with refusal("grey-level scan"):
            read(path)

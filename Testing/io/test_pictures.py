"""PNG and TIFF pictures, stacks and folders of slices."""

import numpy as np
import pytest
import SimpleITK
import tifffile
from PIL import Image
from support.input_files import assert_is, read, refusal, two_labels, written

from SSMCorrespondenceLib import InputError, Options, check, read_cohort
from SSMCorrespondenceLib.io.cohorts.scans import read_scans
from SSMCorrespondenceLib.io.volumes.scans import read_scan
from SSMCorrespondenceLib.io.volumes.slice_folders import holds_slices
from SSMCorrespondenceLib.preprocess.units import length_unit
from SSMCorrespondenceLib.shapes.structures import remarks_on

FINE = np.diag([0.02, 0.025, 0.05, 1])
OME = {"axes": "ZYX", "PhysicalSizeX": 20, "PhysicalSizeY": 25, "PhysicalSizeZ": 0.05}


def stack(path, voxels=None, **how):
    tifffile.imwrite(path, (two_labels() if voxels is None else voxels).T, **how)
    return path


def imagej(per_unit, **fields):
    return {"imagej": True, "resolution": (50 * per_unit, 40 * per_unit), "metadata": fields}


def write_slices(folder, voxels, ending=".tif"):
    folder.mkdir(parents=True)
    for number, pixels in enumerate(voxels.T, 8):
        Image.fromarray(pixels).save(folder / f"rec_{number}{ending}")
    return folder


def ball(radius=7):
    return np.uint8(np.linalg.norm(np.indices((20, 20, 12)).T - [9, 9, 5.5], axis=3) < radius).T


@pytest.mark.parametrize(
    ("ink", "paper"),
    [([0] * 3, [255] * 3), ([0, 0, 200], [0] * 3), ([0, 0, 0, 255], [0] * 4)],
)
def test_silhouettes_on_white_black_or_nothing(tmp_path, ink, paper):
    shape = two_labels()[:, :, 2:3] > 0
    pixels = np.where(shape, ink, paper).astype("u1").transpose(1, 0, 2)
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(pixels, isVector=True), tmp_path / "a.png")
    assert_is(*read(tmp_path / "a.png"), shape, np.eye(4))


@pytest.mark.parametrize(
    "how",
    [
        imagej(1, spacing=0.05, unit="mm"),
        imagej(1e-3, spacing=50, unit="micron", axes="ZYX") | {"byteorder": ">"},
        imagej(1e-3, spacing=0.05, unit="\\u00B5m", zunit="mm", axes="TYX"),
        {"ome": True, "metadata": OME | {"PhysicalSizeZUnit": "mm"}, "compression": "zlib"},
    ],
)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_stack_has_the_voxel_size_that_it_states(tmp_path, how, dtype):
    path = stack(tmp_path / "a.tif", two_labels(dtype), **how)
    (mask,) = read(path, labels=[2], spacing="9")
    assert_is(mask, two_labels() == 2, FINE)
    assert "--spacing was not used" in remarks_on(mask)[0][0]


@pytest.mark.parametrize(
    "how",
    [
        {"resolution": (500, 500), "resolutionunit": "CENTIMETER"},
        {"resolution": (72, 72)},
        imagej(1, unit="mm"),
        {"ome": True, "metadata": OME | {"PhysicalSizeZ": None}},
    ],
)
def test_a_stack_with_half_a_voxel_size_asks_for_it(tmp_path, how):
    how = how | {"metadata": {k: v for k, v in how.get("metadata", {}).items() if v}}
    path = stack(tmp_path / "a.tif", **how)
    with refusal("not the spacing of its slices.*--spacing"):
        read(path)
    assert_is(*read(path, spacing="0.02,0.025,0.05"), two_labels(), FINE)
    written(tmp_path / "a.json", '{"PixelSize": [20, 25, 50], "PixelSizeUnits": "um"}')
    np.testing.assert_allclose(read_scan(path, "9").to_physical, FINE)


def test_a_stack_without_any_size_is_read_with_a_warning(tmp_path):
    (mask,) = read(path := stack(tmp_path / "a.tif"))
    assert_is(mask, two_labels(), np.eye(4))
    assert "states no voxel size" in remarks_on(mask)[1][0]
    assert remarks_on(*read(path, spacing="1")) == ((), ())


@pytest.mark.parametrize(
    ("slices", "how", "spacing", "unit"),
    [
        (8, {}, "", "px"),
        (8, {}, "1", "mm"),
        (8, imagej(1, spacing=0.05, unit="mm"), "", "mm"),
        (1, {}, "1", "mm"),
        (1, {"resolution": (72, 144)}, "", "px"),
        (1, {"resolution": (254, 254)}, "", "mm"),
    ],
)
def test_only_a_picture_of_unknown_size_is_in_pixels(tmp_path, slices, how, spacing, unit):
    path = stack(tmp_path / "a.tif", two_labels()[:, :, 2 : 2 + slices], **how)
    assert length_unit(read(path, separate=True, spacing=spacing)) == unit


@pytest.mark.parametrize(("dpi", "spacing", "side"), [(254, "", 0.1), (72, "", 1), (254, "2", 2)])
def test_the_resolution_of_a_2d_picture_counts_unless_it_is_a_screens(tmp_path, dpi, spacing, side):
    path = stack(tmp_path / "a.tif", two_labels()[:, :, 2], resolution=(dpi, dpi))
    np.testing.assert_allclose(read(path, spacing=spacing)[0].spacing, [side, side, 1])


def test_the_spacing_option():
    assert Options(spacing=(0.02, 0.02, 1)).spacing == "0.02,0.02,1.0"
    for wrong in ("0,02", "1,2,3,4", "fine", -1, "nan"):
        with pytest.raises(InputError, match="not a voxel size"):
            Options(spacing=wrong)


def test_stored_values_count_and_not_how_they_are_shown(tmp_path):
    colours = np.random.default_rng(0).integers(0, 256, (3, 256))
    path = stack(tmp_path / "lut.tif", photometric="palette", colormap=colours.astype("u2") * 257)
    assert_is(*read(path, labels=[2]), two_labels() == 2, np.eye(4))
    grey = colours[:, 2] @ [0.299, 0.587, 0.114]
    assert read_scan(path).voxels[6, 4, 3] == pytest.approx(grey, abs=1)
    picture = Image.fromarray(two_labels()[:, :, 2].T)
    picture.putpalette(colours.T.astype("u1").tobytes())
    picture.save(tmp_path / "a.png")
    assert_is(*read(tmp_path / "a.png", labels=[2]), two_labels()[:, :, 2:3] == 2, np.eye(4))
    for voxels in (two_labels() * 100, two_labels() > 0):
        path = stack(tmp_path / "inverted.tif", voxels, photometric="miniswhite")
        assert_is(*read(path, labels=[200, 255]), voxels == voxels.max(), np.eye(4))


def test_hyperstacks_and_truncated_stacks_are_refused_quietly(tmp_path, capfd):
    with refusal("several channels"):
        read(stack(tmp_path / "a.tif", np.stack([two_labels()] * 2, 2), imagej=True))
    for how in ({}, {"imagej": True}, {"compression": "zlib"}):
        data = (path := stack(tmp_path / "a.tif", **how)).read_bytes()
        for share in (0.01, 0.3, 0.6, 0.9):
            path.write_bytes(data[: int(len(data) * share)])
            with refusal("truncated"):
                read(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("ending", [".tif", ".png"])
def test_a_folder_of_slices_is_one_volume(tmp_path, ending):
    folder = write_slices(tmp_path / "specimen", ball(), ending)
    Image.new("L", (5, 5)).save(folder / "rec_spr.tif")
    assert holds_slices(folder)
    assert_is(*read(folder, spacing="0.02,0.025,0.05"), ball(), FINE)
    (folder / f"rec_10{ending}").unlink()
    with refusal("lacks 1 of its slices, after number 9"):
        read(folder)


def test_a_cohort_of_slice_folders_with_their_scans(tmp_path):
    noise = np.random.default_rng(0).integers(0, 99, ball().shape, "u1")
    for name in ("a.1", "a.2"):
        write_slices(tmp_path / "labels" / name, ball(5))
        write_slices(tmp_path / "scans" / name, ball(5) * 20 + noise)
    cohort = read_cohort(tmp_path / "labels", images=tmp_path / "scans")
    assert [(e.name, e.image) for e in cohort] == [
        (e.name, e) for e in sorted(tmp_path.glob("s*/*"))
    ]
    assert [each.name for each in read_cohort(tmp_path / "labels" / "a.1")] == ["a.1"]
    assert [each.files for each in read_scans(tmp_path / "scans")] == [(e.image,) for e in cohort]
    assert [len(read_scans(cohort[0].image, dimensions)) for dimensions in (3, 2)] == [1, 12]
    found = check(cohort, jobs=1, spacing=0.5)
    assert (found.problems, found.warnings) == ((), {"a.1": (), "a.2": ()})


def test_a_cohort_of_numbered_silhouettes_is_not_a_volume(tmp_path):
    radii = np.linspace(3, 9, 12)
    growing = np.dstack([ball(radius)[:, :, 5] for radius in radii])
    assert not holds_slices(write_slices(tmp_path / "by age", growing, ".png"))
    shuffled = growing[:, :, np.random.default_rng(0).permutation(12)]
    assert not holds_slices(write_slices(tmp_path / "any order", shuffled))

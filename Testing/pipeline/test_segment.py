"""From scans and labels to a model, and from a new scan to its labels."""

import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation
from support.browser import canvas_of, chromium, pixels, show, visit  # noqa: F401
from support.scan_faults import REPLACEMENTS, replace_structure
from support.scans import (
    centre_of,
    dice,
    flat_shape,
    grid_around,
    resample_mesh,
    save,
    scan_of,
    write_flats,
    write_solids,
)

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.model.appearance import appearance_of
from SSMCorrespondenceLib.pipeline.segment import segment
from SSMCorrespondenceLib.present.pages.build import model_page
from SSMCorrespondenceLib.present.segment_results import write_segmentations
from SSMCorrespondenceLib.shapes import Cells

SIZE = (50, 60, 44)


def cohort_in(folder):
    return ssm.read_cohort(folder / "labels", images=folder / "images")


def one(model, path, **how):
    return segment(model, path, ssm.Workers(1), **how)[0]


@pytest.fixture(scope="module")
def solids(tmp_path_factory):
    """A folder, a model of its first eight subjects, and the label of the ninth."""
    folder = tmp_path_factory.mktemp("solids")
    label = write_solids(folder, 9)[-1]
    built = ssm.build(cohort_in(folder)[:8], workers=ssm.Workers(1), points=300)
    built.save(folder / "model.ssm")
    return folder, ssm.load_model(folder), label


@pytest.fixture(scope="module")
def found_once(solids):
    return one(solids[1], sorted((solids[0] / "images").iterdir())[-1])


@pytest.fixture(scope="module")
def flats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flats")
    write_flats(folder, 6)
    return folder, ssm.build(cohort_in(folder), workers=ssm.Workers(1), labels=[1])


def test_appearance_is_bright_inside_whatever_the_scans_ranges(solids):
    appearance = appearance_of(solids[1])
    profile = appearance.mean.mean(0)
    assert profile[appearance.offsets < -1].min() > 0.5 > -0.5 > profile[-3:].max()
    assert appearance.modes.shape == (7, 300, 9)
    assert appearance.shares.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("how", "least"), [({}, 0.93), ({"modes": "ica"}, 0.93), ({"mrf": False}, 0.9)]
)
def test_a_new_scan_is_segmented(solids, tmp_path, how, least):
    _, model, label = solids
    matrix = grid_around(label, SIZE, shift=[5, -4, 3])
    truth = resample_mesh(label, SIZE, matrix)
    found = one(model, save(tmp_path / "new.nrrd", scan_of(truth), matrix), **how)
    assert dice(found.labels(), truth) > least
    assert not found.flagged
    assert not found.member.mirrored
    aligned = model.pose(found.member.points)(found.member.points)
    leaves_the_model = np.abs(model.instance(found.scores) - aligned).max() > 0.15
    assert leaves_the_model == how.get("mrf", True)


def test_the_command_writes_labels_on_an_oblique_anisotropic_grid(solids, tmp_path, visit):  # noqa: F811
    folder, _, label = solids
    axes = Rotation.from_rotvec([0.5, -0.9, 0.4]).as_matrix() * [0.7, -0.9, 2]
    matrix = grid_around(label, (90, 70, 32), axes)
    truth = resample_mesh(label, (90, 70, 32), matrix)
    scan, out = save(tmp_path / "in" / "a <b>.mha", scan_of(truth), matrix), tmp_path / "out"
    assert main(["segment", str(folder), str(scan.parent), "--out", str(out), "--jobs", "1"]) == 0
    (entry,) = json.loads((out / "result.json").read_text())["labels"]
    assert entry.pop("confidence") > 0.5
    assert entry == {"file": "labels/a _b_.nii.gz", "subject": "a _b_", "flagged": False}
    written = read_volume(out / entry["file"])
    np.testing.assert_allclose(written.to_physical, matrix, atol=1e-4)
    assert dice(written, truth) > 0.9
    (row,) = csv.DictReader((out / "subjects.csv").read_text().splitlines())
    assert float(row["volume_mm3"]) == pytest.approx(np.count_nonzero(label.voxels), rel=0.1)
    assert np.loadtxt(out / "points" / "a _b_.particles").shape == (300, 3)
    assert visit(out / "report.html").locator(".heatmaplayer image").count() == 3


@pytest.mark.parametrize(
    ("names", "said"), [((), "no labels"), (("femur",), "no labels"), (("a", "b"), "lack 1 struct")]
)
def test_the_summary_says_that_an_open_shape_has_no_label(found_once, tmp_path, names, said):
    model = found_once.model
    count, closed = len(model.mean), model.cells.triangles
    owners = np.zeros(count, int)
    cells = Cells(closed[1:])
    if len(names) == 2:
        # The second structure is a lone triangle, and the first a tetrahedron.
        cells, owners[4:] = (
            Cells(np.array([[0, 1, 2], [0, 3, 1], [1, 3, 2], [2, 3, 0], [4, 5, 6]])),
            1,
        )
    if names:
        cells = cells.with_structures(owners, names)
    opened = replace(found_once, model=replace(model, cells=cells))
    assert said in write_segmentations([opened], tmp_path / "out", report=False)[-1]
    assert (tmp_path / "out" / "labels").exists() == (len(names) == 2)


def test_a_small_structure_in_a_large_scan_needs_a_start(solids, tmp_path):
    _, model, label = solids
    size, centre = (150, 140, 80), centre_of(label)
    matrix = grid_around(label, size, shift=[-52, 40, 0])
    truth = resample_mesh(label, size, matrix)
    voxels = scan_of(truth)
    voxels[:30] *= 1000
    voxels[128, 5, 5] = np.nan
    scan = save(tmp_path / "large.nrrd", voxels, matrix)
    assert one(model, scan).flagged
    tip = (matrix @ [*np.argwhere(truth)[-1], 1])[:3]
    (tmp_path / "starts").mkdir()
    np.savetxt(tmp_path / "starts" / "large.txt", [tip])
    starts = {"start": tip, "region": [centre + 40, centre - 25], "starts": tmp_path / "starts"}
    for way, where in starts.items():
        found = one(model, scan, mirror="never", **{way: where})
        assert dice(found.labels(), truth) > 0.93
        assert not found.flagged
    with pytest.raises(ssm.InputError, match=r"large: The start lies outside.*RAS"):
        one(model, scan, start=centre + 500)


@pytest.fixture(scope="module")
def among_tissues(tmp_path_factory):
    """A grey structure between bright and dark tissue, so that a cavity has much the same edges."""
    folder = tmp_path_factory.mktemp("tissues")

    def scan(seed):
        inside, noise = flat_shape(seed), np.random.default_rng(seed).normal(0, 0.1, (110, 90))
        around = np.where(np.arange(90) < 60, 1.0, 0.0)
        return np.where(inside, 0.6, around) + noise, inside

    for seed in range(6):
        for kind, voxels in zip(("images", "labels"), scan(seed), strict=True):
            save(folder / kind / f"{seed}.nii.gz", voxels.astype(np.float32))
    return ssm.build(cohort_in(folder), workers=ssm.Workers(1)), *scan(6)


@pytest.mark.parametrize("kind", REPLACEMENTS)
def test_a_structure_that_is_replaced_is_flagged(among_tissues, tmp_path, kind):
    model, voxels, inside = among_tissues
    found = one(model, save(tmp_path / "a.nrrd", replace_structure(voxels, inside, kind)))
    assert found.flagged
    reason = {"dark": "darker", "noise": "more uneven", "flat": "more uniform"}.get(kind, "")
    assert reason in " ".join(found.member.warnings)


def test_a_flat_fill_of_the_structures_own_grey_is_flagged(among_tissues, tmp_path):
    model, voxels, inside = among_tissues
    found = one(model, save(tmp_path / "a.nrrd", np.where(inside, 0.6, voxels)))
    assert found.flagged and "more uniform" in found.member.warnings[0]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_sound_structure_is_not_taken_for_replaced(among_tissues, tmp_path, noise):
    model, voxels, inside = among_tissues
    voxels = 300 * (voxels + np.random.default_rng(9).normal(0, noise, voxels.shape)) - 1000
    found = one(model, save(tmp_path / "a.nrrd", voxels))
    assert dice(found.labels(), inside) > 0.95 and not found.flagged


def test_the_other_side_is_found_unless_forbidden(solids, tmp_path):
    _, model, label = solids
    truth = resample_mesh(label, SIZE, grid_around(label, SIZE))[::-1]
    scan = save(tmp_path / "other.nrrd", scan_of(truth))
    for mirror in ("auto", "always"):
        found = one(model, scan, mirror=mirror)
        assert found.member.mirrored
        assert dice(found.labels(), truth) > 0.93
        assert np.abs(found.scores).max() < 5
    assert not one(model, scan, mirror="never").member.mirrored


@pytest.mark.parametrize("wrong", ["noise", "blotches", "blank", "ball", "dark"])
def test_a_failed_search_is_flagged(solids, tmp_path, wrong):
    _, model, label = solids
    noise = np.random.default_rng(0).standard_normal(SIZE)
    voxels = {
        "noise": noise,
        "blotches": ndimage.gaussian_filter(noise, 3),
        "blank": 0 * noise,
        "ball": scan_of(np.linalg.norm(np.indices(SIZE).T - 23, axis=-1).T < 13),
        "dark": -scan_of(resample_mesh(label, SIZE, grid_around(label, SIZE))),
    }[wrong]
    found = one(model, save(tmp_path / "wrong.nrrd", voxels))
    assert found.flagged
    assert found.member.warnings


def test_the_model_shows_appearance_and_independent_modes(solids, tmp_path, show):  # noqa: F811
    ssm.write_results(solids[1], tmp_path, report=False)
    for name in ("appearance/mean.vtk", "appearance/mode_07.vtk", "ica/mode_02.vtk"):
        assert (tmp_path / name).is_file()
    page = show(model_page(solids[1]))
    assert page.get_by_role("slider", name="ICA 2").count() == 1
    before = pixels(canvas := canvas_of(page, "Appearance"))
    page.get_by_role("slider", name="Appearance 1").fill("2")
    assert (pixels(canvas) != before)[60:-60].any(2).sum() > 1000


def test_segmenting_needs_only_slicers_own_packages(solids, tmp_path):
    folder = solids[0]
    words = ["segment", folder, folder / "images" / "subject_09.nii.gz", "--modes", "ica"]
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'nibabel', 'plotly', 'jinja2']));"
        "from SSMCorrespondenceLib.cli.main import main; sys.exit(main(sys.argv[1:]))"
    )
    subprocess.run([sys.executable, "-c", script, *words, "--out", tmp_path], check=True)
    assert (tmp_path / "labels" / "subject_09.nii.gz").is_file()


@pytest.mark.parametrize("kind", ["nifti", "colour", "coronal"])
def test_a_2d_image_is_segmented_on_its_own_grid(flats, tmp_path, kind):
    truth = np.pad(flat_shape(50), [(20, 0), (0, 12)])
    voxels, scan = scan_of(truth), tmp_path / ("new.png" if kind == "colour" else "new.nii.gz")
    if kind == "colour":
        grey = (voxels - voxels.min()).T / np.ptp(voxels)
        colours = (grey[..., None] * [90, 250, 160]).astype(np.uint8)
        sitk.WriteImage(sitk.GetImageFromArray(colours, isVector=True), scan)
    else:
        save(scan, voxels[:, None] if kind == "coronal" else voxels)
    model = flats[1]
    if kind == "coronal":
        write_flats(tmp_path, 5, coronal=True)
        model = ssm.build(cohort_in(tmp_path), workers=ssm.Workers(1))
    found = one(model, scan)
    write_segmentations([found], tmp_path / "out")
    written, given = sitk.ReadImage(tmp_path / "out/labels/new.nii.gz"), sitk.ReadImage(scan)
    assert written.IsSameImageGeometryAs(given)
    assert dice(sitk.GetArrayFromImage(written).T, truth) > 0.97
    assert not found.flagged


def test_a_2d_start_has_two_coordinates_and_noise_is_flagged(flats, tmp_path):
    truth = np.pad(flat_shape(51), [(300, 0), (0, 200)])
    scan = save(tmp_path / "wide.nrrd", scan_of(truth))
    assert dice(one(flats[1], scan, start=[360, 40]).labels(), truth) > 0.97
    assert dice(one(flats[1], scan, region=[0, 0, 500, 500]).labels(), truth) > 0.97
    assert one(flats[1], scan).flagged


def test_bad_scans_are_named_together_or_skipped(flats, tmp_path):
    folder = shutil.copytree(flats[0], tmp_path / "copy")
    cohort, far = list(cohort_in(folder)), np.eye(4)
    far[0, 3] = 900
    cohort[0].image.write_text("not a scan")
    save(cohort[1].image, scan_of(flat_shape(1)), far)
    save(cohort[2].image, np.zeros((110, 90)))
    cohort[3] = replace(cohort[3], image=None)
    with pytest.raises(ssm.InputError) as caught:
        ssm.build(cohort, workers=ssm.Workers(1))
    causes = ["damaged", "does not overlap", "blank", "no scan"]
    for number, (problem, cause) in enumerate(zip(caught.value.problems, causes, strict=True)):
        assert problem.subject == f"flat_{number}"
        assert cause in problem.cause
    model = ssm.build(cohort, workers=ssm.Workers(1), skip_bad=True)
    assert model.names == tuple(model.record["appearance"]["scans"]) == ("flat_4", "flat_5")


def test_unusable_requests_get_plain_messages(solids, flats, tmp_path):
    folder, model, _ = solids
    scan = folder / "images" / "subject_09.nii.gz"
    with pytest.raises(ssm.InputError, match=r"built without scans.*--images"):
        one(ssm.ShapeModel.from_members(model.members, model.cells), scan)
    with pytest.raises(ssm.InputError, match="3D image, but the model learnt from 2D"):
        one(flats[1], scan)
    with pytest.raises(ssm.InputError, match="holds no scans"):
        one(model, tmp_path)
    with pytest.raises(ssm.InputError, match="no third coordinate"):
        one(model, scan, start=[1, 2])
    with pytest.raises(ssm.InputError, match="not its coordinates"):
        one(model, scan, region=[1, 2, 3])
    with pytest.raises(ssm.InputError) as caught:
        one(model, [tmp_path / "first.nii", scan, tmp_path / "second.nii"])
    assert ["does not exist" in each.cause for each in caught.value.problems] == [True, True]

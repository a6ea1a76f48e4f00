"""Landmarks from several marked subjects, placed on the subjects' own full surfaces."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.models import blobs, model_of, posed, sphere

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.transfer.full_surface import FullSurface
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.measures import lengths, unit
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.cohorts.structures import file_hashes
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.io.points.markups import Landmarks, read_landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups
from SSMCorrespondenceLib.io.storage.fitted import fingerprint, stored_files
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells

NAMES = ["A_J", "B6", "B6_F1", "NZO", "SF"]
LABELS = ("left front", "right front", "left back", "right back", "nose", "top", "centre")
PLACES = unit(
    np.array([[2, 2, 1], [2, -2, 1], [-2, 2, -1], [-2, -2, -1], [1, 0, -0.3], [-0.4, 0, 1]])
)
(COARSE, CELLS), (FINE, FINE_CELLS) = sphere(200), sphere(6000)


def head(number, directions=None):
    """An ellipsoid with six small knobs, each a little off the place that the model expects.

    Without `directions`, the knobs' tips and the centre. Subject 3 is a mirror image.
    """
    random = np.random.default_rng(number)
    knobs = unit(PLACES + random.normal(0, 0.035, PLACES.shape))
    at = np.vstack([knobs, np.zeros(3)]) if directions is None else directions
    swell = 1 + 0.08 * np.exp(-((lengths(at[:, None] - knobs) / 0.09) ** 2)).sum(1, keepdims=True)
    points = at * swell * [20, 15, 12] * random.uniform(0.95, 1.05, 3)
    return posed(points[None], number)[0] @ (MIRROR if number == 3 else np.eye(3))


def mark(folder, number, name=None, order=range(7), labels=LABELS):
    file = folder / f"{name or NAMES[number]}.mrk.json"
    write_markups(file, Landmarks(head(number)[list(order)], tuple(labels)))
    return file


def errors(found, number):
    return lengths(found.landmarks[NAMES[number]].points - head(number))


def carry(model, marks, **more):
    return ssm.carry(model, marks, workers=ssm.Workers(1), **more)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The mirror image's file is inside out, and the last one's is wound at random."""
    home, members = tmp_path_factory.mktemp("meshes"), []
    for number, name in enumerate(NAMES):
        triangles = FINE_CELLS.triangles.copy()
        if number == 4:
            triangles[::2] = triangles[::2, ::-1]
        write_mesh(file := home / f"{name}.vtk", head(number, FINE), Cells(triangles))
        files = file_hashes(ssm.Subject(name, (file,)))
        members.append(Member(name, head(number, COARSE), number == 3, files))
    return ShapeModel.from_members(members, CELLS)


@pytest.fixture(scope="module")
def bare(model):
    """The same model, without its files."""
    return replace(model, members=tuple(replace(each, files={}) for each in model.members))


def test_the_full_surfaces_find_knobs_that_the_models_points_miss(model, bare, tmp_path):
    files = [mark(tmp_path, number) for number in range(3)]
    found, rough = carry(model, tmp_path), carry(bare, files)
    assert list(found.sources) == NAMES[:3] and not found.warnings
    assert "All subjects: No mesh or label file is known" in rough.warnings[0]
    for number in (3, 4):
        assert errors(found, number)[:6].mean() < 0.5 * errors(rough, number)[:6].mean()
        points = found.landmarks[NAMES[number]].points
        feet = closest_points(head(number, FINE), FINE_CELLS.triangles, points)
        assert lengths(feet - points)[:6].max() < 1e-4
        assert errors(found, number)[6] < 0.5
    assert errors(found, 1).max() < 1e-8
    # The leave-one-out error is what a run without that subject's file would have made.
    without = carry(model, files[1:])
    np.testing.assert_allclose(found.placements["A_J"].errors, errors(without, 0), atol=1e-6)


def test_a_landmark_never_reaches_the_far_face_of_a_thin_plate():
    square = np.array([[0, 0, 0], [9, 0, 0], [9, 9, 0], [0, 9, 0.0]])
    faces = np.array([[0, 1, 2], [0, 2, 3], [6, 5, 4], [7, 6, 4]])
    plate = FullSurface(np.vstack([np.add(square, [0, 0, 0.2]), square]), faces, 0.55)
    point, up = np.array([[4, 3, 0.03]]), np.array([[0, 0, 1.0]])
    np.testing.assert_allclose(plate.closest(point)[0], [[4, 3, 0]], atol=1e-9)
    np.testing.assert_allclose(plate.closest(point, up)[0], [[4, 3, 0.2]], atol=1e-9)


def test_moved_files_are_found_by_content_and_changed_ones_are_not_used(model, tmp_path):
    moved = tmp_path / "moved"
    shutil.copytree(next(iter(model.members[0].files)).removesuffix("A_J.vtk"), moved)
    (moved / "B6.vtk").rename(moved / "renamed.vtk")
    (moved / "SF.vtk").unlink()
    shutil.copy(moved / "A_J.vtk", moved / "NZO.vtk")
    stored = [
        replace(each, files={f".../moved/{each.name}.vtk": next(iter(each.files.values()))})
        for each in model.members
    ]
    marks = mark(tmp_path / "marks", 0)
    found = carry(replace(model, members=tuple(stored)), marks)
    problems = [each.problem for each in found.placements.values()]
    assert problems == ["", "file not found", "", "file changed", "file not found"]
    assert found.warnings[0].startswith("B6, SF: ") and "--shapes" in found.warnings[0]
    again = carry(replace(model, members=tuple(stored)), marks, shapes=moved)
    assert again.placements["B6"].on_surface.tolist() == [True] * 6 + [False]


def test_a_fitted_subject_is_placed_on_its_own_file(model, tmp_path):
    fewer, new = ShapeModel.from_members(model.members[:4], CELLS), model.members[4]
    (tmp_path / "points").mkdir()
    np.savetxt(tmp_path / "points" / "SF.particles", new.points)
    result = {"model": fingerprint(fewer.mean), "fitted": [{"subject": "SF", "mirrored": False}]}
    result["files"] = stored_files([new], tmp_path)
    (tmp_path / "result.json").write_text(json.dumps(result))
    assert carry(fewer, mark(tmp_path, 0), fitted=[tmp_path]).placements["SF"].on_surface.sum() == 6


def test_files_are_matched_by_loose_names_and_landmarks_by_label(bare, tmp_path):
    plain = carry(bare, [mark(tmp_path / "plain", number) for number in range(3)])
    mark(tmp_path, 0, "a-j_")
    mark(tmp_path, 0, "A_J_old_LM", order=[0] * 7)
    mark(tmp_path, 2, "B6_F1_LM", range(6, -1, -1), [each.upper() for each in LABELS[::-1]])
    mark(tmp_path, 4, "template")
    rows = (
        f"1,{-x},{-y},{z},0,0,0,1,1,1,0,{label},,"
        for (x, y, z), label in zip(head(1), LABELS, strict=True)
    )
    header = "# Markups fiducial file version = 4.10\n# CoordinateSystem = 0\n"
    (tmp_path / "b6.fcsv").write_text(header + "\n".join(rows))
    for stray in ("README.txt", "NZO notes.txt", "NZO.png", "settings.json", "._SF.mrk.json"):
        (tmp_path / stray).write_text("Not landmarks.")
    found = carry(bare, tmp_path)
    assert list(found.sources) == NAMES[:3] and found.landmarks["B6_F1"].labels == LABELS
    np.testing.assert_allclose(
        found.landmarks["SF"].points, plain.landmarks["SF"].points, atol=1e-6
    )
    assert errors(found, 2).max() < 1e-8
    assert "A_J_old_LM" in found.warnings[0] and found.warnings[1].endswith(": template.mrk.json.")
    assert carry(bare, tmp_path / "B6_F1_LM.mrk.json").source == "B6_F1"
    write_markups(on_mean := tmp_path / "plain" / "like_SF.json", plain.on_mean)
    assert carry(bare, on_mean).source == "mean"


def test_files_that_cannot_be_paired_are_named(bare, tmp_path):
    def refused(marks, words, **more):
        with pytest.raises(ssm.InputError, match=words):
            carry(bare, marks, **more)

    stranger = mark(tmp_path, 0, "C57")
    refused(tmp_path, r"no landmark file .* only C57.mrk.json.* one of: A_J")
    refused([mark(tmp_path, 0), stranger], "C57.mrk.json: It is not named after a subject")
    refused(tmp_path, "--from", source="A_J")
    mark(tmp_path, 1, order=range(6), labels=LABELS[:6])
    refused(tmp_path, r"B6.mrk.json: It has 6 landmarks, but A_J.mrk.json has 7.* centre")
    mark(tmp_path, 4, "B6")
    refused(tmp_path, r"B6.mrk.json: It lies about .* mm from B6")
    mark(tmp_path, 1, "B6_")
    refused(tmp_path, "B6: Several different files")


def test_an_unplaced_landmark_comes_from_the_other_sources(bare, tmp_path):
    content = json.loads((file := mark(tmp_path, 0)).read_text())
    content["markups"][0]["controlPoints"][1] |= {"positionStatus": "undefined", "position": ""}
    file.write_text(json.dumps(content))
    with pytest.raises(ssm.InputError, match="not been placed: right front"):
        carry(bare, tmp_path)
    alone, found = carry(bare, mark(tmp_path, 1)), carry(bare, tmp_path)
    assert found.placements["A_J"].marked.tolist() == [True, False] + [True] * 5
    for name in ("A_J", "SF"):
        np.testing.assert_allclose(found.landmarks[name].points[1], alone.landmarks[name].points[1])
    assert np.isnan(found.placements["SF"].spread).tolist() == [False, True] + [False] * 5


@pytest.mark.parametrize(
    ("order", "others", "words"),
    [
        ([0, 1, 2, 3, 5, 4, 6], 2, 'A_J: These landmarks seem to be swapped: "nose" with "top"'),
        (
            [0, 1, 2, 3, 4, 0, 6],
            2,
            'A_J: These landmarks lie far from where the others put them: "top"',
        ),
        ([1, 0, 3, 2, 4, 5, 6], 2, "A_J: Left and right are exchanged"),
        ([1, 0, 3, 2, 4, 5, 6], 1, "A_J or B6: Left and right are exchanged"),
    ],
)
def test_a_source_that_disagrees_is_named_and_outvoted(bare, tmp_path, order, others, words):
    sound = carry(bare, [mark(tmp_path, 1 + number) for number in range(others)])
    mark(tmp_path, 0, order=order)
    found, wrong = carry(bare, tmp_path), np.not_equal(order, range(7))
    assert found.warnings[0].startswith(words)
    if others > 1:
        carried, expected = (each.landmarks["SF"].points[wrong] for each in (found, sound))
        np.testing.assert_allclose(carried, expected)


def test_the_result_has_spreads_and_what_slicermorphs_gpa_reads(bare, tmp_path, capsys):
    bare.save(tmp_path / "model.ssm")
    marks, out = tmp_path / "marks", tmp_path / "out"
    mark(marks, 0)
    write_markups(marks / "B6.mrk.json", Landmarks(head(1), LABELS), descriptions=["Semi"] * 7)
    assert main(["carry", str(tmp_path / "model.ssm"), str(marks), "--out", str(out)]) == 0
    assert "from A_J, B6 to 5 subjects" in capsys.readouterr().out
    points = json.loads((out / "landmarks/SF.mrk.json").read_text())["markups"][0]["controlPoints"]
    assert {(each["positionStatus"], each["description"]) for each in points} == {
        ("defined", "Semi")
    }
    np.testing.assert_allclose(
        read_landmarks(out / "landmarks/B6.mrk.json").points, head(1), atol=1e-8
    )
    rows = list(csv.DictReader((out / "landmarks.csv").read_text("utf-8-sig").splitlines()))
    first, second = (carry(bare, file).landmarks["SF"].points for file in marks.iterdir())
    spreads = [float(row["spread_mm"]) for row in rows if row["subject"] == "SF"]
    np.testing.assert_allclose(spreads, lengths(first - second) / 2, rtol=1e-4)
    assert (rows[0]["placed"], rows[-1]["placed"]) == ("marked", "model")
    assert list(json.loads((out / "result.json").read_text())["leave_one_out_mm"]) == NAMES[:2]
    assert "Least sure landmark" in (out / "report.html").read_text("utf-8")


def test_each_kind_of_shape_gets_a_suggested_subject(tmp_path, capsys):
    kinds, cells = blobs(3, 60)
    numbers = np.repeat([0, 1, 2], [3, 7, 5])
    noise = np.random.default_rng(0).normal(0, 0.05, (15, 60, 3))
    noise[[1, 6, 12]] /= 10
    (model := model_of(posed(kinds[numbers] + noise), cells)).save(tmp_path / "model.ssm")
    assert main(["suggest", str(tmp_path), "--count", "3"]) == 0
    assert capsys.readouterr().out.split() == ["s06", "s12", "s01"]
    assert len(set(ssm.suggest_subjects(model, 99))) == 15

"""How a result names its inputs."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.models import outline_model

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.errors import Problem
from SSMCorrespondenceLib.io.storage.paths import located_names, portable_names, portable_problems


@pytest.mark.parametrize(
    ("file", "home", "name"),
    [
        ("/users/ann/study/labels/a.nii", "/users/ann/study/out", "../labels/a.nii"),
        ("/users/ann/study/labels/a.nii", "/users/ann/study", "./labels/a.nii"),
        ("/users/ann/study/labels/a.nii", "/users/bob/out", ".../labels/a.nii"),
        ("/disk/study/labels/a.nii", "/users/ann/out", ".../labels/a.nii"),
        ("/disk/labels/a.nii", "/disk/out", "../labels/a.nii"),
        ("/scratch/a/b/labels/a.nii", "/scratch/out", ".../labels/a.nii"),
    ],
)
def test_a_route_never_spells_out_where_a_file_is(file, home, name, monkeypatch):
    monkeypatch.setenv("HOME", "/users/ann")
    monkeypatch.setattr(tempfile, "tempdir", "/scratch")
    assert portable_names([file], Path(home)) == {file: name}
    assert located_names([name], Path(home), [file, "/other/a.nii"]) == {name: file}


def test_links_are_followed_as_the_disk_follows_them(tmp_path):
    for name in ("study", "far/away/labels", "far/out"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "study/labels").symlink_to(tmp_path / "far/away/labels")
    (tmp_path / "study/linked").symlink_to(tmp_path / "far/out")
    file = str(tmp_path / "study/labels/a.nii")
    assert portable_names([file], tmp_path / "study/out")[file] == "../labels/a.nii"
    assert portable_names([file], tmp_path / "study/linked")[file] == "../away/labels/a.nii"


def test_an_end_that_fits_several_files_finds_none():
    assert located_names([".../t/a"], None, ["/p1/t/a", "/p2/t/a"]) == {".../t/a": ".../t/a"}


@pytest.mark.parametrize(
    "root", ["/home/Ann Lee/", "C:\\Users\\Ann Lee\\", "\\\\server\\Ann Lee\\"]
)
def test_a_model_with_absolute_paths_gives_results_without(root, tmp_path):
    problem = Problem(f"{root}new/bad.nii", f"Its scan {root}scans/x.nii is blank.", "Copy it.")
    record = {"skipped": [problem._asdict()], "appearance": {"scans": {"s00": f"{root}t1/a.nii"}}}
    model = outline_model(record=record)
    members = [replace(e, files={f"{root}labels/{e.name}.nii": "00"}) for e in model.members]
    ssm.write_results(replace(model, members=tuple(members)), tmp_path)
    assert [p.name for p in tmp_path.rglob("*.*") if b"Ann Lee" in p.read_bytes()] == []
    with np.load(tmp_path / "model.ssm") as archive:
        saved = json.loads(archive["manifest.json"])
    assert saved["members"][0]["files"] == {".../labels/s00.nii": "00"}
    assert saved["record"]["skipped"] == [
        {
            "subject": ".../new/bad.nii",
            "cause": "Its scan .../x.nii is blank.",
            "remedy": "Copy it.",
        }
    ]


def test_other_slashes_stay():
    problem = Problem("a/b", "It has 1/2 of mm/s, or x / y.", "See https://example.org/a/b.")
    assert portable_problems([problem]) == [problem]

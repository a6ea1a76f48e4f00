import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.archives import npy
from support.models import blobs, model_of

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.model import load_model


@pytest.fixture
def model():
    model = model_of(*blobs(4, 30), record={"domain": "sphere"}, attachments={"a": np.eye(2)})
    first = replace(
        model.members[0],
        name="Zoë",
        mirrored=True,
        files={"a.nii": "00"},
        covariates={"age": "4"},
        measures={"folds": 2},
        notes=["Filled."],
        warnings=["Cut."],
    )
    return replace(model, members=(first, *model.members[1:]))


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.ssm")
    return tmp_path / "model.ssm"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {each: archive.read(each) for each in archive.namelist()}
    entries[name] = change(entries[name])
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in entries.items():
            if content is not None:
                archive.writestr(each, content)


def test_everything_comes_back(model, saved):
    loaded = load_model(saved.parent)
    for name in ("mean", "modes", "variances", "scores"):
        assert_array_equal(getattr(loaded, name), getattr(model, name))
    assert_array_equal(loaded.cells.triangles, model.cells.triangles)
    assert_array_equal(loaded.attachments["a"], np.eye(2))
    assert loaded.record == model.record
    assert vars(loaded.members[0]) | {"points": 0} == vars(model.members[0]) | {"points": 0}


@pytest.mark.parametrize("change", [{}, {"members": ()}])
def test_saving_again_gives_the_same_bytes(model, tmp_path, change):
    replace(model, **change).save(tmp_path / "a.ssm")
    load_model(tmp_path / "a.ssm").save(tmp_path / "b.ssm")
    assert (tmp_path / "a.ssm").read_bytes() == (tmp_path / "b.ssm").read_bytes()


def test_a_file_is_overwritten_only_on_request(model, saved):
    with pytest.raises(InputError, match="already exists"):
        model.truncate(1).save(saved)
    assert load_model(saved).rank == 3
    model.truncate(1).save(saved, overwrite=True)
    assert load_model(saved).rank == 1


def test_a_failed_save_leaves_the_earlier_file(model, saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="pickle"):
        replace(model, attachments={"bad": np.array([{}])}).save(saved, overwrite=True)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_explained(saved, kept):
    content = saved.read_bytes()
    saved.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)


def test_a_changed_number_is_noticed(model, saved):
    saved.write_bytes(saved.read_bytes().replace(model.mean[5].tobytes(), bytes(24)))
    with pytest.raises(InputError, match="damaged"):
        load_model(saved)


@pytest.mark.parametrize(
    ("entry", "content", "cause"),
    [
        ("manifest.json", None, "damaged"),
        ("manifest.json", b"{", "damaged"),
        ("modes.npy", None, "incomplete"),
        ("modes.npy", npy(np.array([{}])), "damaged"),
        ("points.npy", npy(np.zeros((1, 30, 3))), "should be 4 × 30 × 3"),
    ],
    ids=["no manifest", "broken manifest", "no modes", "pickled modes", "too few subjects"],
)
def test_a_damaged_entry_is_explained(saved, entry, content, cause):
    rewrite(saved, entry, lambda _: content)
    with pytest.raises(InputError, match=cause):
        load_model(saved)


@pytest.mark.parametrize(
    ("change", "words"), [({"version": 99}, "Update"), ({"kind": "classifier"}, "a classifier")]
)
def test_another_version_or_kind_is_explained(saved, change, words):
    rewrite(saved, "manifest.json", lambda text: json.dumps(json.loads(text) | change))
    with pytest.raises(InputError, match=words):
        load_model(saved)


def test_a_subject_name_may_not_be_a_path(saved):
    rewrite(saved, "manifest.json", lambda text: text.replace(b"s01", b"left/s01"))
    with pytest.raises(InputError, match="is a path"):
        load_model(saved)


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_model(tmp_path)

import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.io.storage import atomic
from SSMCorrespondenceLib.present.folder.staging import adopt, check_folder, staged_folder

OLD = {"model": "old", "points/a": "old", "points/b": "old", "stale/deep/c": "old"}
NEW = {"model": "new", "points/a": "new", "extra/d": "new"}
OWN = {"notes.txt": "mine", "points/mine.txt": "mine", "inputs/scan": "mine"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, files, **how):
    with staged_folder(folder, **how) as draft:
        fill(draft, files)


def visible(folder):
    found = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    return {name: path.read_text() for name, path in found.items() if not name.startswith(".")}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "out", OLD)
    return tmp_path / "out"


def test_nothing_shows_until_the_end(tmp_path):
    with staged_folder(tmp_path / "a" / "b") as draft:
        fill(draft, NEW)
        assert not visible(tmp_path / "a" / "b")
    assert visible(tmp_path / "a" / "b") == NEW


def test_an_occupied_folder_is_refused(folder, tmp_path):
    with pytest.raises(InputError, match="earlier result"):
        write(folder, NEW)
    with pytest.raises(InputError, match="not empty"):
        write(tmp_path, NEW)
    with pytest.raises(InputError, match="not a folder"):
        write(folder / "model" / "below", NEW, overwrite=True)
    assert visible(folder) == OLD


def test_a_cache_is_no_result_and_is_kept(tmp_path):
    fill(tmp_path, {".cache/a": "kept"})
    write(tmp_path, OLD)
    write(tmp_path, NEW, overwrite=True)
    assert (tmp_path / ".cache/a").read_text() == "kept"


def test_overwriting_removes_the_stale_and_keeps_the_users(folder):
    fill(folder, OWN)
    write(folder, NEW, overwrite=True)
    assert visible(folder) == NEW | OWN
    assert not (folder / "stale").exists()
    assert [path.name for path in folder.glob(".*")] == [".result-files.json"]


@pytest.mark.parametrize("name", ["extra/d", "extra"])
def test_a_users_file_in_the_way_stops_everything(folder, name):
    fill(folder, {name: "mine"})
    with pytest.raises(InputError, match="one of your own"):
        write(folder, NEW, overwrite=True)
    assert visible(folder) == OLD | {name: "mine"}


def test_earlier_results_that_are_inputs_now_belong_to_the_user(folder):
    with pytest.raises(InputError, match="is an input"):
        write(folder, NEW, overwrite=True, inputs=[folder / "points/a"])
    write(folder, NEW, overwrite=True, inputs=[folder / "points/b"])
    write(folder, NEW, overwrite=True)
    assert visible(folder) == NEW | {"points/b": "old"}


def test_an_input_folder_keeps_all_that_is_in_it(folder):
    write(folder, NEW, overwrite=True, inputs=[folder / "stale", folder, folder.parent])
    assert visible(folder) == NEW | {"stale/deep/c": "old"}


def test_a_changed_file_belongs_to_the_user(folder):
    fill(folder, {"points/b": "odd", "model": "odd"})
    with pytest.raises(InputError, match=r"model: .*has been changed since it was written"):
        write(folder, NEW, overwrite=True)
    (folder / "model").unlink()
    write(folder, NEW, overwrite=True)
    assert visible(folder) == NEW | {"points/b": "odd"}


@pytest.mark.parametrize("part", ["cohort", "labels", "landmarks"])
def test_data_gives_way_only_to_its_like(part, tmp_path):
    write(tmp_path, {f"{part}/a": "old", "table": "old"})
    write(tmp_path, {f"{part}/b": "new"}, overwrite=True)
    write(tmp_path, {"table": "last"}, overwrite=True)
    assert visible(tmp_path) == {f"{part}/b": "new", "table": "last"}


@pytest.mark.parametrize("name", ["model.ssm", "classifier.ssmc", "points/a", "a/b/model.ssm"])
def test_what_analyses_are_made_from_never_gives_way_to_one(name, tmp_path):
    write(tmp_path, {name: "old"})
    with pytest.raises(InputError, match="which this result would remove"):
        write(tmp_path, {"result.json": "new"}, overwrite=True)
    assert visible(tmp_path) == {name: "old"}


@pytest.mark.parametrize(
    "listed",
    [
        ["notes.txt", "../beside.csv", "meshes/../notes.txt", "meshes/a.vtk", 7, ["a"]],
        {"notes.txt": "00", "inputs/scan": None, "../beside.csv": "00", "meshes/a.vtk": 1},
        "notes.txt",
        7,
    ],
)
def test_a_wrong_list_costs_nothing(listed, tmp_path):
    fill(tmp_path, {"beside.csv": "mine", "elsewhere/a.vtk": "mine"})
    fill(out := tmp_path / "out", OWN)
    (out / "meshes").symlink_to(tmp_path / "elsewhere")
    before = visible(tmp_path)
    (out / ".result-files.json").write_text(json.dumps(listed))
    write(out, {"new": "new"}, overwrite=True)
    assert before.items() <= visible(tmp_path).items()
    assert (out / "meshes").is_symlink()


@pytest.mark.parametrize("adopting", [False, True])
def test_a_list_of_names_alone_is_trusted_for_files_no_newer_than_it(adopting, tmp_path):
    names = ["mean.vtk", "scores.csv", "meshes/a.vtk", "meshes/b.vtk"]
    fill(tmp_path, dict.fromkeys(names, "old") | {".result-files.json": json.dumps(names)})
    for name in (*names[:-1], ".result-files.json"):
        os.utime(tmp_path / name, (1e9, 1e9))
    if adopting:
        fill(tmp_path, {"report.html": "old"})
        adopt(tmp_path, "report.html")
    write(tmp_path, {"mean.vtk": "new"}, overwrite=True)
    assert visible(tmp_path) == {"mean.vtk": "new", "meshes/b.vtk": "old"}


def test_work_done_after_a_kill_survives_the_mending(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("SSMCorrespondenceLib.present.folder.staging._move_in", lambda _: None)
        write(folder, NEW, overwrite=True)
    fill(folder, {"points/b": "mine", "extra/d": "mine"})
    with pytest.raises(InputError, match="interrupted needs this name"):
        check_folder(folder, overwrite=True)
    (folder / "extra/d").rename(folder / "extra/e")
    check_folder(folder, overwrite=True)
    assert visible(folder) == NEW | {"points/b": "mine", "extra/e": "mine"}


def test_a_file_added_later_goes_with_its_result(folder):
    fill(folder, {"report": "old"})
    adopt(folder, "report")
    write(folder, NEW, overwrite=True)
    assert visible(folder) == NEW


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "Full"), KeyboardInterrupt()])
def test_a_failure_leaves_things_as_they_were(folder, tmp_path, fault):
    for target in (folder, tmp_path / "new"):
        with pytest.raises(type(fault)), staged_folder(target, overwrite=True) as draft:
            fill(draft, NEW)
            raise fault
        assert not draft.exists()
    assert visible(folder) == OLD
    assert not (tmp_path / "new").exists()


def test_of_two_runs_into_one_folder_only_one_lands(tmp_path):
    with pytest.raises(InputError, match="Another run"), staged_folder(tmp_path) as draft:
        write(tmp_path, OLD)
        fill(draft, NEW)
    assert visible(tmp_path) == OLD


def test_a_kill_at_any_rename_mixes_nothing_and_is_mended(folder, tmp_path, monkeypatch):
    """The folder is copied before each rename, as a kill at that moment would leave it."""
    fill(folder, OWN)
    copies = (tmp_path / str(number) for number in itertools.count())
    moments = []

    def copying_first(move):
        def copy_and_move(source, target):
            moments.append(shutil.copytree(folder, next(copies)))
            return move(source, target)

        return copy_and_move

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", copying_first(Path.rename))
        patch.setattr(Path, "replace", copying_first(Path.replace))
        write(folder, NEW, overwrite=True)
    assert len(moments) > 8
    for moment in moments:
        assert not {"old", "new"} <= set(visible(moment).values())
        check_folder(moment, overwrite=True)
        assert visible(moment) in (OLD | OWN, NEW | OWN)
        write(moment, {"points/last": "one"}, overwrite=True)
        assert visible(moment) == OWN | {"points/last": "one"}
        assert len(list(moment.glob(".*"))) == 1


def lock(monkeypatch, is_locked):
    """Refuse renames as Windows does while a scanner has the file open."""

    def refusing(move):
        def move_unless_locked(source, target):
            if is_locked():
                raise PermissionError(errno.EACCES, "Access is denied", str(source))
            return move(source, target)

        return move_unless_locked

    monkeypatch.setattr(atomic, "PAUSES", (0, 0))
    monkeypatch.setattr(Path, "rename", refusing(Path.rename))
    monkeypatch.setattr(Path, "replace", refusing(Path.replace))


def test_a_brief_lock_on_every_file_is_waited_out(folder, monkeypatch):
    lock(monkeypatch, itertools.cycle([True, True, False]).__next__)
    write(folder, NEW, overwrite=True)
    assert visible(folder) == NEW


@pytest.mark.parametrize("renames", range(11))
def test_a_lasting_lock_loses_nothing(folder, monkeypatch, renames):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Nothing is lost"):
        lock(patch, itertools.chain([False] * renames, itertools.repeat(True)).__next__)
        write(folder, NEW, overwrite=True)
    with pytest.raises(InputError, match="now in place"):
        check_folder(folder)
    assert visible(folder) == NEW


def test_a_file_that_cannot_be_replaced_is_kept_beside_the_new_one(tmp_path, monkeypatch):
    fill(tmp_path, {"model": "old"})
    lock(monkeypatch, lambda: True)
    saving = atomic.atomic_file(tmp_path / "model", overwrite=True)
    with pytest.raises(InputError, match="new file is kept"), saving as stream:
        stream.write(b"new")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["new", "old"]

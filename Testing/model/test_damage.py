"""An edited or damaged model or classifier either opens and works, or gets a plain message."""

import io
import re
import struct
import tracemalloc
import zipfile
from contextlib import suppress
from dataclasses import fields, replace

import numpy as np
import pytest
from support import outlines, released
from support.archives import DROP, contents, edited, places, write
from support.joints import write_plane

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.model import Member

FILES = ["sphere.ssm", "outlines.ssm", "scans.ssm", "classifier.ssmc"]
IMPORTED = released.FOLDER / "imported.ssm"


def load(path):
    return (ssm.load_classifier if path.suffix == ".ssmc" else ssm.load_model)(path)


def with_first(array, value):
    array = array.copy()
    array.flat[0] = value
    return array


@pytest.mark.parametrize("name", FILES)
def test_every_array_is_checked(name, tmp_path):
    manifest, arrays = contents(released.FOLDER / name)
    for key, array in arrays.items():
        if name == "scans.ssm" and not re.search(r"appearance/|search/(\D|1/.*2)", key):
            continue
        wrong = [array[None], np.full(array.shape, "a")]
        wrong += [] if key.endswith(("node_history", "curve/landmarks")) else [DROP]
        if array.size:
            wrong += [with_first(array, np.nan if array.dtype.kind == "f" else 10**6)]
        for each in wrong:
            with pytest.raises(ssm.InputError, match=r"damaged|incomplete"):
                load(write(tmp_path / name, manifest, arrays | {key: each}))


def test_structures_anchors_and_a_region_are_checked(tmp_path):
    part = ssm.remodel(ssm.load_model(released.FOLDER / "structures.ssm"), region="1")
    plane = write_plane(tmp_path / "mean.mrk.json", part.mean.mean(0), [1, 0, 0])
    ssm.remodel(part, align_on=plane).save(file := tmp_path / "a.ssm")
    manifest, arrays = contents(file)
    added = [key for key in arrays if re.match("region/|structures|groups|anchors", key)]
    assert len(added) == 9
    for key in added:
        array = arrays[key]
        wrong = [DROP, array[None], *([with_first(array, 200)] if array.size else [])]
        for each in wrong[: 2 if key.endswith("points") else 3]:
            with pytest.raises(ssm.InputError, match=r"damaged|incomplete"):
                load(write(file, manifest, arrays | {key: each}))
    with pytest.raises(ssm.InputError, match="do not fix the alignment"):
        load(write(file, manifest, arrays | {"anchors": 0 * arrays["anchors"]}))
    for place in (place for place in places(manifest) if place[0] in ("region", "structures")):
        with pytest.raises(ssm.InputError, match="damaged"):
            load(write(file, edited(manifest, place, [[]]), arrays))


@pytest.mark.parametrize("name", FILES)
def test_every_value_of_the_manifest_is_checked(name, tmp_path):
    manifest, arrays = contents(released.FOLDER / name)
    for place in places(manifest):
        untried = name != "scans.ssm" or "appearance" in place
        if untried and not {"habits", "versions"} & set(place[:-1]):
            with pytest.raises(ssm.InputError, match="damaged"):
                load(write(tmp_path / name, edited(manifest, place, [[]]), arrays))


@pytest.mark.parametrize(
    ("key", "change", "words"),
    [
        ("mean", lambda a: with_first(a, np.inf), "mean holds numbers that are not finite"),
        ("mean", lambda a: 0 * a, "all coincide"),
        ("points", lambda a: 1e200 * a, "out of range"),
        ("variances", lambda a: -a, "not positive"),
        ("variances", lambda a: a[1:], "modes is 7 × 100 × 3, but should be 6 × 100 × 3"),
        ("modes", lambda a: a[[0, 0, 2, 3, 4, 5, 6]], "not orthonormal"),
        ("triangles", lambda a: a - 1, "outside 0 to 99"),
        ("triangles", lambda a: a + 0.5, "whole numbers"),
        ("triangles", lambda a: 0 * a, "join nothing"),
        ("triangles", lambda a: a[:10], "do not form a surface"),
        ("attachments/atlas/firmness", lambda a: 0 * a, "out of range"),
    ],
)
def test_the_message_says_what_is_wrong(tmp_path, key, change, words):
    manifest, arrays = contents(released.FOLDER / "sphere.ssm")
    with pytest.raises(ssm.InputError, match=words):
        load(write(tmp_path / "a.ssm", manifest, arrays | {key: change(arrays[key])}))


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        (("members", 0, "name"), "s1", "share a name"),
        (("members", 0, "measures", "folds"), np.nan, r"members\[0\].measures.folds"),
        (("record", "options", "method"), "magic", "record.options.method"),
        (("record", "options", "curvature_cost"), 2, "should be 1024 × 12"),
        (("record", "options"), DROP, "lacks record.options"),
        (("record", "convergence", "level", 0), DROP, "a level for each cost"),
        (("record", "landmarks"), 3, "record.landmarks"),
    ],
)
def test_an_inconsistent_manifest_is_explained(tmp_path, place, value, words):
    manifest, arrays = contents(released.FOLDER / "sphere.ssm")
    with pytest.raises(ssm.InputError, match=words):
        load(write(tmp_path / "a.ssm", edited(manifest, place, value), arrays))


@pytest.mark.parametrize(
    "words",
    [
        *("report", "export --format tps", "test --effect a", "classify --target a"),
        *("fit a.vtk", "complete a.vtk", "carry a.fcsv", "segment a.nii", "predict a.particles"),
    ],
)
def test_every_command_gives_a_plain_message(words, tmp_path, capsys):
    command, *more = words.split()
    manifest, arrays = contents(released.FOLDER / FILES[-1 if command == "predict" else 0])
    file = write(tmp_path / "a", manifest, arrays | {"mean": np.nan * arrays["mean"]})
    assert main([command, str(file), *more, "--out", str(tmp_path / "out")]) == 1
    assert "not finite. Restore it from a copy" in capsys.readouterr().err


def test_no_changed_byte_of_the_zip_directory_gives_a_traceback_or_another_model(tmp_path):
    content, whole = IMPORTED.read_bytes(), ssm.load_model(IMPORTED)
    directory = content.index(b"PK\1\2")
    # The first entry's own header, two entries of the directory, and the record that ends it.
    for at in [*range(45), *range(directory, directory + 115), *range(len(content))[-22:]]:
        for bits in (1, 0xFF):
            changed = content[:at] + bytes([content[at] ^ bits]) + content[at + 1 :]
            (file := tmp_path / "a.ssm").write_bytes(changed)
            with suppress(ssm.InputError):
                assert np.array_equal(load(file).scores, whole.scores)


@pytest.mark.parametrize("where", ["array header", "zip directory", "compression"])
def test_a_file_that_declares_too_much_is_refused_unread(tmp_path, where):
    manifest, arrays = contents(IMPORTED)
    file, header = tmp_path / "a.ssm", io.BytesIO()
    count = 10**7 if where == "compression" else 4 * 10**8
    described = {"descr": "<f8", "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(header, described)
    entry = header.getvalue() + bytes(8 * count * (where == "compression"))
    write(file, manifest, arrays | {"attachments/large": entry}, zipfile.ZIP_DEFLATED)
    if where == "zip directory":
        content = bytearray(file.read_bytes())
        struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, len(entry) + 8 * count)
        file.write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(ssm.InputError, match="damaged"):
            load(file)
        assert tracemalloc.get_traced_memory()[1] < 2e6
    finally:
        tracemalloc.stop()


def test_size_is_no_bar_to_a_file_that_was_saved_or_zipped_again(tmp_path):
    model = replace(load(IMPORTED), attachments={"large": np.zeros(10**7)})
    model.save(file := tmp_path / "a.ssm")
    assert load(file).attachments["large"].shape == (10**7,)
    assert load(write(file, *contents(IMPORTED), zipfile.ZIP_DEFLATED)).rank == 7


@pytest.mark.parametrize("kind", ["outlines", "pictures"])
def test_keys_and_arrays_of_a_later_release_are_allowed(kind, tmp_path):
    manifest, arrays = contents(released.FOLDER / f"{kind}.ssm")
    record = manifest["record"]
    for each in (manifest, *manifest["members"], record, record["options"], record["outlines"]):
        each["later"] = {"a": [1]}
    for part in ("layout", "planes", "customs"):
        record["outlines"][part]["later"] = 1
    for folder in ("", "attachments/", "attachments/appearance/"):
        arrays[f"{folder}later"] = np.arange(3)
    arrays |= {f"attachments/search/0/later{number}": np.arange(3) for number in range(3)}
    model = load(write(tmp_path / "a.ssm", manifest, arrays))
    assert model.record["later"] == {"a": [1]}
    cohort = ssm.read_cohort(released.write_subject(kind, 1, tmp_path))
    (member,) = ssm.fit(model, cohort, ssm.Workers(1))
    assert np.abs(member.points - model.members[1].points).max() < 0.5
    if kind == "pictures":
        assert not ssm.segment(model, tmp_path / "scans", ssm.Workers(1))[0].flagged


def test_the_schema_has_all_that_a_build_records(tmp_path):
    """A key that a build adds, but the schema lacks, would be lost on opening."""
    model = outlines.built(outlines.cohort_of(outlines.blobs(3)), points=16)
    model.save(file := tmp_path / "a.ssm")
    assert load(file).record == model.record
    assert {*contents(file)[0]["members"][0], "points"} == {each.name for each in fields(Member)}

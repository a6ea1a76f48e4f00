"""One odd subject does not stop the others from being predicted."""

import json

import numpy as np
import pytest
from support import released

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.io.points.markups import Landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups

FILE = released.FOLDER / "classifier.ssmc"
SHAPES = [each.points for each in ssm.load_model(released.FOLDER / "imported.ssm").members]
CAUSES = {
    "empty": "empty",
    "garbled": "Its file garbled.particles cannot be used.",
    "not_finite": "finite",
    "overflowing": "finite",
    "shuffled": "from the mean",
    **{f"short{number}": "59 points, but the classifier takes 60" for number in range(6)},
}


@pytest.fixture
def folder(tmp_path):
    """Two sound subjects, outnumbered by those with too few points."""
    (folder := tmp_path / "points").mkdir()
    shapes = {"first": SHAPES[0], "second": SHAPES[1], "not_finite": np.nan * SHAPES[2]}
    shapes |= {"shuffled": np.random.default_rng(0).permutation(SHAPES[3])}
    shapes |= {"overflowing": 1e200 * SHAPES[4]}
    for name, points in (shapes | {f"short{n}": SHAPES[n][1:] for n in range(6)}).items():
        np.savetxt(folder / f"{name}.particles", points)
    (folder / "garbled.particles").write_text("1 2 x\n")
    (folder / "empty.particles").touch()
    return folder


def test_the_odd_are_named_and_the_others_predicted(folder, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["predict", str(FILE), str(folder), "--out", str(out)]) == 0
    result, said = json.loads((out / "result.json").read_text()), capsys.readouterr().out
    assert result["predictions"] == {"first": "a", "second": "b"}
    assert sorted(each["subject"] for each in result["skipped"]) == sorted(CAUSES)
    for each in result["skipped"]:
        assert CAUSES[each["subject"]] in each["cause"]
        assert "{subject}: {cause} {remedy}".format(**each) in said
    for name in ("skipped.csv", "report.html"):
        assert CAUSES["short0"] in (out / name).read_text(encoding="utf-8")


def test_with_nobody_to_predict_all_are_named_in_the_error(folder):
    with pytest.raises(ssm.InputError) as raised:
        ssm.predict(ssm.load_classifier(FILE), sorted(folder.glob("sh*")))
    assert len(raised.value.problems) == 7


def test_a_file_that_cannot_be_listed_is_passed_over(tmp_path):
    labels = tuple(map(str, range(60)))
    for number in range(2):
        write_markups(tmp_path / f"s{number}.mrk.json", Landmarks(SHAPES[number], labels))
    (tmp_path / "broken.tps").write_text("LM=3\n1 2\n")
    found = ssm.predict(ssm.load_classifier(FILE), [tmp_path, tmp_path / "absent"])
    assert {name: each.label for name, each in found.items()} == {"s0": "a", "s1": "b"}
    expected = {str(tmp_path / name) for name in ("broken.tps", "absent")}
    assert {each.subject for each in found.skipped} == expected

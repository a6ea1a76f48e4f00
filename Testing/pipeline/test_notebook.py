"""What a notebook passes: folders, numpy values, tables in memory, and mistakes."""

import numpy as np
import pytest
from support.models import blobs

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.tables.memory import as_table


class Frame:
    """As much of a data frame as is used."""

    def __init__(self, index, **columns):
        self.index, self.columns, self._values = index, list(columns), columns

    def __getitem__(self, name):
        return np.array(self._values[name])


@pytest.mark.parametrize(
    "table",
    [
        {"subject": ["a", "b"], "age": np.array([61, np.nan])},
        {"a": {"age": np.int64(61)}, "b": {"age": None}},
        {"age": {"a": 61, "b": None}},
        {"subject": {0: "a", 1: "b"}, "age": {0: 61}},
        [{"subject": "a", "age": np.float32(61)}, {"subject": "b"}],
        Frame(["a", "b"], age=[61, np.nan]),
        Frame(range(2), subject=["a", "b"], age=[61, np.nan]),
    ],
)
def test_tables_in_memory(table):
    found = as_table(table, ["a", "b"])
    assert (found.columns, found.rows) == (("subject", "age"), (("a", "61"), ("b", "")))


def test_a_folder_or_a_table_is_a_cohort(tmp_path):
    shapes, cells = blobs(6, 20)
    files = [tmp_path / f"{number}.ply" for number in range(6)]
    for points, file in zip(shapes, files, strict=True):
        ssm.Shape(points, cells).save(file)
    assert not ssm.check(str(tmp_path), jobs=1, method="given").problems
    model = ssm.build({"file": files, "age": [3, 9, 4, 7, 1, 5]}, jobs=np.int32(1), method="given")
    assert model.record["inputs"] == list(map(str, files))
    groups = {"subject": np.arange(6), "group": np.arange(6) % 2}
    effect = ssm.analyse_effect(
        model, "group", groups, adjust="age", groups=[1, 0], permutations=19
    )
    assert effect.study.adjust[0].name == "age" and effect.study.variable.groups == ("1", "0")
    with pytest.raises(ssm.InputError, match="never matched by their order"):
        ssm.analyse_effect(model, "group", Frame(range(6), group=groups["group"]))


@pytest.mark.parametrize(
    "labels", [np.int64(2), np.array([2]), [np.uint8(2)], np.array([2.0]), "2"]
)
def test_numpy_labels(labels):
    assert ssm.Options(labels=labels, separate=np.True_) == ssm.Options(labels=2, separate=True)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"points": "many"}, "points: 'many' is not a number"),
        ({"points": True}, "points: True is not a number"),
        ({"seed": None}, "seed: None is not a number"),
        ({"anatomy": float("nan")}, "out of range"),
        ({"separate": "no"}, "neither True nor False"),
        ({"labels": {"a": 1}}, "is not a label"),
        ({"master": ["a"]}, "is not a name"),
        ({"point": 9}, "Did you mean points"),
        ({"options": {"points": 9}}, "of type dict"),
        ({"jobs": -1}, "jobs: -1 is out of range"),
        ({"workers": 2}, "as jobs"),
        ({"cohort": [np.eye(3)]}, "of type ndarray"),
    ],
)
def test_a_wrong_type_is_named(keywords, words):
    with pytest.raises(ssm.InputError, match=words):
        ssm.build(**{"cohort": [], **keywords})

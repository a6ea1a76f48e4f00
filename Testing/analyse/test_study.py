from dataclasses import replace

import numpy as np
import pytest
from support.models import blobs
from support.studies import study_model, with_columns

from SSMCorrespondenceLib.analyse.statistics.study import plan_study
from SSMCorrespondenceLib.errors import InputError

GROUPS = ["patient", "control"] * 6
ROWS = [f"s{at:02},{group},{40 + at}.5" for at, group in enumerate(GROUPS)]


@pytest.fixture(scope="module")
def model():
    return study_model(*blobs(12, 20))


@pytest.fixture
def table(tmp_path):
    def write(rows, header="subject,group,age"):
        (tmp_path / "table.csv").write_text("\n".join([header, *rows]))
        return tmp_path / "table.csv"

    return write


def labels(study):
    return [study.variable.groups[each].lower() for each in study.variable.values]


def test_rows_are_matched_by_name_however_they_are_typed(model, table):
    rows = [row.replace(",", ";").replace(".", ",") for row in ROWS[::-1]]
    rows[0] = "S11.nii.gz; Control ;51,5"
    study = plan_study(model, "GROUP", table(rows, "Study A\n\nSubject;Group;Age"), adjust=["age"])
    assert labels(study) == GROUPS
    assert study.variable.groups[0].lower() == "control"
    assert study.adjust[0].values == pytest.approx(np.arange(12) + 40.5)
    assert not study.notes


def test_files_of_one_name_are_told_apart_by_folder_after_a_move(model, table):
    members = [replace(m, files={f"/old/{m.name}/seg.nii.gz": ""}) for m in model.members]
    moved = replace(model, members=tuple(members))
    rows = [f"p{at // 2},s{at:02}\\seg.nii.gz,{group}" for at, group in enumerate(GROUPS)]
    study = plan_study(moved, "group", table(rows[::-1], "subject,file,group"))
    assert labels(study) == GROUPS
    assert study.blocks.name == "subject"
    # The subject without a row must not borrow another's file of the same name.
    with pytest.raises(InputError, match=r"no row in table.csv for s00\."):
        plan_study(moved, "group", table(rows[1:], "subject,file,group"))


def test_nobody_is_dropped_silently(model, table):
    path = table(["s01,NA,3", *ROWS[2:], "stranger,control,1"])
    with pytest.raises(InputError) as caught:
        plan_study(model, "group", path)
    assert [problem.cause for problem in caught.value.problems] == [
        "There is no row in table.csv for s00.",
        'There is no value of "group" for s01.',
    ]
    study = plan_study(model, "group", path, skip_missing=True)
    assert study.chosen.tolist() == list(range(2, 12))
    assert list(study.left_out) == ["s00", "s01"]
    assert all(name in " ".join(study.notes) for name in ("s00", "s01", "stranger"))


@pytest.mark.parametrize(
    ("rows", "header", "column", "words"),
    [
        (ROWS, "subject,group,age", "gruop", 'Did you mean "group"'),
        (ROWS, "who,group,age", "group", "never matched by their order"),
        (["x" + row for row in ROWS], "subject,group,age", "group", "names none"),
        ([*ROWS, "s03,patient,1"], "subject,group,age", "group", "s03 has several rows"),
        (["s00,contrl,1", *ROWS[1:]], "subject,group,age", "group", r"contrl \(1\)"),
        (["s00,control,45y", *ROWS[1:]], "subject,group,age", "age", r'"45y" \(s00\)'),
        ([row[:4] + "a,1" for row in ROWS], "subject,group,age", "group", "does not vary"),
    ],
)
def test_faults_of_a_table_are_explained(model, table, rows, header, column, words):
    with pytest.raises(InputError, match=words):
        plan_study(model, column, table(rows, header))


def test_saved_covariates_serve_without_a_table(model):
    assert labels(plan_study(with_columns(model, group=GROUPS), "group")) == GROUPS
    with pytest.raises(InputError, match="No covariates were saved"):
        plan_study(model, "group")


def test_groups_can_be_chosen_and_ordered(model):
    three = with_columns(model, drug=["none", "a", "b"] * 4)
    assert plan_study(three, "drug").variable.groups == ("none", "a", "b")
    study = plan_study(three, "drug", groups=["B", "a"])
    assert (study.variable.groups, len(study.left_out)) == (("b", "a"), 4)
    with pytest.raises(InputError, match='no group "c"'):
        plan_study(three, "drug", groups=["a", "c"])


def test_few_whole_numbers_are_codes_unless_overruled(model):
    coded = with_columns(model, stage=[1, 2, 3] * 4)
    assert plan_study(coded, "stage").variable.groups == ("1", "2", "3")
    assert not plan_study(coded, "stage", continuous=["Stage"]).variable.groups


def test_an_identifier_becomes_the_block_even_if_only_the_model_has_it(model, table):
    paired = with_columns(model, **{"Patient ID": np.arange(12) // 2})
    study = plan_study(paired, "group", table(ROWS))
    assert study.units.tolist() == (np.arange(12) // 2).tolist()
    assert "--independent" in study.notes[0]
    assert plan_study(paired, "group", table(ROWS), independent=True).blocks is None


def test_other_columns_are_not_taken_for_identifiers(model):
    family = [f"f{at // 2}" for at in range(12)]
    study = plan_study(with_columns(model, x=GROUPS, patient=[0, 1] * 6, family=family), "x")
    assert study.blocks is None
    assert '"family"' in study.notes[0]


def test_group_sizes_count_blocks(model):
    with pytest.raises(InputError, match='fewer than 3 "patient" blocks'):
        plan_study(with_columns(model, x=np.arange(12) < 6, patient=np.arange(12) // 3), "x")

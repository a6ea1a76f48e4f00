"""Landmarks are matched by their labels where those tell, and otherwise by their order."""

from dataclasses import replace

import numpy as np
import pytest
from support.outlines import blobs, built, points_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.points.landmark_labels import landmark_order, usual_labels
from SSMCorrespondenceLib.io.points.markups import Landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups

LABELS, PLACES = np.array(["head", "tail", "side", "top"]), np.array([0, 100, 40, 150])


@pytest.mark.parametrize(
    ("labels", "usual", "order"),
    [
        ("c,a,b", "a,b,c", [1, 2, 0]),
        ("Left_Eye, nose", "nose,left eye", [1, 0]),
        ("L2,L1,L3", "L1,L2,L3", [1, 0, 2]),
        ("s2_tail,s2_head", "s1_head,s1_tail", [1, 0]),
        ("tail R,head R", "head L,tail L", [1, 0]),
        ("rim-1,rim-2,tip,ridge-1,ridge-2", "tip,ridge-1,ridge-2,rim-1,rim-2", [2, 3, 4, 0, 1]),
        ("s2-1,tip,s2-3", "tip,s1-2,s1-3", [1, 0, 2]),
        ("tail,head,F-3,F-4", "head,tail,side,top", [1, 0, 2, 3]),
        ("subject3-1,subject3-2,subject3-3", "F-1,F-2,F-3", [0, 1, 2]),
        ("F-1,F-4,F-2", "F-1,F-2,F-4", [0, 1, 2]),
        ("F_1-1,F-1,F-2", "F-1,F-2,F-3", [0, 1, 2]),
        ("2,1,3", "1,2,3", [0, 1, 2]),
        ("1,2,3", "c,a,b", [0, 1, 2]),
        ("s2_1,s2_2,s2_3", "s1_1,s1_2,s1_3", [0, 1, 2]),
    ],
)
def test_the_order(labels, usual, order):
    assert landmark_order(labels.split(","), usual.split(","), "s") == order


@pytest.mark.parametrize(
    ("labels", "usual", "words"),
    [
        ("head,apex,top", "head,tail,top", '"apex" where the others have "tail"'),
        ("L2,L3,L4", "L1,L2,L3", '"L4" where the others have "L1"'),
        ("head,head,top", "head,tail,top", 'where the others have "tail"'),
        ("F-1,head,F-3", "head,tail,top", '"F-1", "F-3" where'),
        ("head", "head,tail", "but the others have 2"),
    ],
)
def test_a_conflict_is_named(labels, usual, words):
    with pytest.raises(ssm.InputError, match=f"^s: .*{words}"):
        landmark_order(labels.split(","), usual.split(","), "s")


@pytest.mark.parametrize(
    ("lists", "usual"),
    [
        ("b,a a,b a,b a,c 1,2", ("a", "b")),
        ("F-1,F-2 s2-1,s2-2", ()),
        ("Ann_tip,Ann_end Bob_tip,Bob_end", ("tip", "end")),
        ("tip,Ann-2 tip,Bob-2", ("tip", "")),
    ],
)
def test_the_usual_labels_are_the_commonest_and_name_nobody(lists, usual):
    labelled = [each.split(",") for each in lists.split()]
    assert usual_labels(labelled) == usual_labels(labelled[::-1]) == usual


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Outlines, their landmarks in `tidy`, and in `mixed` with s0's in another order."""
    folder = tmp_path_factory.mktemp("marked")
    (folder / "shapes").mkdir()
    for number, shape in enumerate(blobs(5)):
        np.savetxt(folder / "shapes" / f"s{number}.txt", shape)
        for kind in ("tidy", "mixed"):
            order = [1, 2, 0, 3] if (kind, number) == ("mixed", 0) else slice(None)
            marks = Landmarks(shape[PLACES[order]], tuple(LABELS[order]))
            write_markups(folder / kind / f"s{number}.mrk.json", marks)
    rows = [f"shapes/s{number}.txt,mixed/s{number}.mrk.json" for number in range(5)]
    (folder / "table.csv").write_text("\n".join(["file,landmarks", *rows]))
    tidy, mixed = (
        ssm.read_cohort(folder / "shapes", landmarks=folder / e) for e in ("tidy", "mixed")
    )
    return folder, tidy, mixed, built(tidy, points=32)


def test_a_build_matches_by_label_from_a_folder_or_a_table(study):
    folder, _, mixed, model = study
    for cohort in (mixed, ssm.read_cohort(folder / "table.csv")):
        found = built(cohort, points=32)
        np.testing.assert_array_equal(points_of(found.members), points_of(model.members))
    unlabelled = built([replace(each, landmark_labels=()) for each in mixed], points=32)
    assert abs(points_of(unlabelled.members) - points_of(model.members)).max() > 1


def test_a_saved_model_remembers_the_labels_and_one_without_goes_by_order(study, tmp_path):
    _, tidy, mixed, model = study
    model.save(tmp_path / "model.ssm")
    model, workers = ssm.load_model(tmp_path), ssm.Workers(1)
    record = {key: value for key, value in model.record.items() if key != "landmark_labels"}
    right = ssm.fit(model, tidy[:1], workers)[0].points
    for one, cohort in [(model, mixed), (replace(model, record=record), tidy)]:
        np.testing.assert_array_equal(ssm.fit(one, cohort[:1], workers)[0].points, right)


def test_a_comparison_is_judged_by_label(study):
    errors = [
        ssm.compare(cohort, ["even", "closest"], workers=ssm.Workers(1), points=32)
        .entries["even"]
        .landmark_errors
        for cohort in study[1:3]
    ]
    np.testing.assert_array_equal(*errors)


def test_a_subject_with_other_labels_is_refused_or_skipped(study):
    first, *others = study[1]
    cohort = [replace(first, landmark_labels=("head", "tail", "side", "apex")), *others]
    with pytest.raises(ssm.InputError, match=r'^s0: .*"apex" where the others have "top"'):
        built(cohort, points=32)
    assert built(cohort, points=32, skip_bad=True).names == ("s1", "s2", "s3", "s4")

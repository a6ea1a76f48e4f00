import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.browser import chromium, visit  # noqa: F401
from support.outlines import blobs, built, cohort_of, points_of

from SSMCorrespondenceLib import InputError, Options, Workers
from SSMCorrespondenceLib.analyse.quality.comparison_measures import landmark_errors, pile_up
from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.geometry.measures import enclosed_volume, lengths
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.pipeline.compare import compare
from SSMCorrespondenceLib.pipeline.compare_methods import method_options
from SSMCorrespondenceLib.preprocess.reading import open_subjects
from SSMCorrespondenceLib.samples.box_bump import box_bumps
from SSMCorrespondenceLib.samples.cuboids import cuboids
from SSMCorrespondenceLib.thesis.race import race


def judged(known):
    pairs = zip(known.cohort, known.landmarks, strict=True)
    return [replace(each, landmarks=marks) for each, marks in pairs]


@pytest.fixture(scope="module")
def boxes():
    known = box_bumps(8)
    truth = [Member(each.name, own) for each, own in zip(known.cohort, known.points, strict=True)]
    found = compare(
        judged(known), ["even", "blend"], workers=Workers(1), others={"truth": truth[::-1]}
    )
    return known, found


def test_landmarks_judge_and_never_guide(boxes):
    known, found = boxes
    errors = {name: entry.landmark_errors.mean() for name, entry in found.entries.items()}
    assert errors["truth"] < 1e-3 < errors["blend"] < 0.1 * errors["even"]
    unguided = points_of(built(known.cohort).members)
    assert np.array_equal(points_of(found.entries["blend"].model.members), unguided)


def test_the_tests_are_scipys(boxes):
    entries = boxes[1].entries
    own, usual = (entries[e].curves["generalisation"].samples[:, 1] for e in ("blend", "even"))
    (found,) = (e for e in boxes[1].contrasts() if e[:3] == ("blend", "generalisation", 2))
    assert (found.f, found.p_anova) == pytest.approx(tuple(stats.f_oneway(own, usual)), rel=1e-6)
    assert found.p_paired == pytest.approx(stats.ttest_rel(own, usual).pvalue, rel=1e-6)
    assert found.percent < 0
    assert len({len(each.curves["compactness"].modes) for each in entries.values()}) == 1


def test_pile_up_counts_crowded_points():
    even = np.outer(np.arange(100.0), [1, 0, 0])
    piled = np.maximum(even, [19, 0, 0])
    assert pile_up(even[None], even) == 0
    assert pile_up(piled[None], piled) == pytest.approx(0.2)


def test_landmark_error_is_the_slip_along_a_line():
    points = np.tile(np.outer(np.arange(100.0), [1, 0, 0]), (3, 1, 1))
    landmarks = np.array([[[50.5, 0, 0]], [[50.5, 0, 0]], [[54.5, 0, 0]]])
    assert landmark_errors(points, landmarks).ravel() == pytest.approx([2, 2, 4])


def test_cuboids_are_closed_and_hold_their_true_points():
    known = cuboids(3)
    (mesh,), corners = known.cohort[1].structures, known.landmarks[1]
    volume = np.prod(lengths(corners[[1, 2, 4]] - corners[0]))
    assert enclosed_volume(mesh.vertices, mesh.triangles) == pytest.approx(volume)
    assert landmark_errors(known.points, known.landmarks).max() < 1e-3


def test_surfaces_are_compared_too():
    found = compare(judged(cuboids(4)), ["blend", "even"], workers=Workers(1), points=200)
    blend, even = (each.landmark_errors.mean() for each in found.entries.values())
    assert blend < even


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["mdl"], "nothing to compare"),
        (["mdl", "mdl"], "Two methods"),
        (["mdl", "best"], "not a known choice"),
        (["mdl", "mem:points=9"], "may differ between methods"),
        (["mdl", "mem:guards=perhaps"], "not a value of guards"),
        (["mdl", "mem:domain=free"], "applies to surfaces"),
    ],
)
def test_unfair_or_mistyped_methods_are_refused(methods, message):
    with pytest.raises(InputError, match=message):
        compare(cohort_of(blobs(3)), methods, workers=Workers(1))


def test_baselines_ignore_what_steers_the_others():
    assert method_options("even", Options(node_cost=3)).node_cost == 0


def test_the_command_takes_another_tools_folder(tmp_path, visit, capsys):  # noqa: F811
    known = box_bumps(5)
    for subject, points, marks in zip(*known, strict=True):
        files = {
            "in": subject.structures[0].vertices,
            "marks": marks,
            "tool": points,
            "moved": points + 99,
        }
        for folder, values in files.items():
            (tmp_path / folder).mkdir(exist_ok=True)
            ending = "txt" if folder in ("in", "marks") else "particles"
            np.savetxt(tmp_path / folder / f"{subject.name}.{ending}", values)
    words = [
        "compare",
        tmp_path / "in",
        "--landmarks",
        tmp_path / "marks",
        "--out",
        tmp_path / "out",
    ]
    words += ["--jobs", 1, "--methods", "mdl:anatomy=0", "even", "--other"]
    assert main([*map(str, words), str(tmp_path / "moved")]) == 1
    assert "far from the subjects' landmarks" in capsys.readouterr().err
    assert main([*map(str, words), str(tmp_path / "tool")]) == 0
    rows = json.loads((tmp_path / "out" / "result.json").read_text())["methods"]
    assert [row["method"] for row in rows] == ["mdl:anatomy=0", "even", "tool"]
    assert rows[2]["landmark_error_mm"] < 1e-3
    assert rows[2]["seconds"] is None
    assert len(list((tmp_path / "out" / "methods").glob("*/points/*.particles"))) == 15
    page = visit(tmp_path / "out" / "report.html")
    assert page.inner_text(".lead").startswith("The lowest landmark error is that of tool,")
    assert "minimum description length, without the anatomy term" in page.inner_text("table")
    page.get_by_role("button", name="p, paired").click()
    cells = page.locator("table").nth(1).locator("td:last-child").all_inner_texts()
    p_values = [float(each.lstrip("< ")) for each in cells]
    assert p_values == sorted(p_values, reverse=True) != sorted(p_values)


def test_the_replication_judges_every_claim(tmp_path, monkeypatch):
    home = "SSMCorrespondenceLib.thesis.experiments"
    monkeypatch.setattr(f"{home}._GENERATED", {"box-bump": lambda seed: box_bumps(4, seed)})
    monkeypatch.setattr("SSMCorrespondenceLib.correspondence.curve.probing.PASSES", 3)
    assert main(["replicate", "--out", str(tmp_path), "--jobs", "1"]) == 0
    claims = list(csv.DictReader((tmp_path / "claims.csv").read_text().splitlines()))
    methods = csv.DictReader((tmp_path / "cohorts/box-bump/methods.csv").read_text().splitlines())
    areas = {row["method"]: float(row["generalisation_area"]) for row in methods}
    mem, mdl = areas["mem:anatomy=0"], areas["mdl:anatomy=0"]
    assert len({row["claim"] for row in claims}) == 5
    assert float(claims[0]["value"]) == pytest.approx(200 * (mem - mdl) / (mem + mdl), rel=1e-5)
    assert (claims[0]["holds"] == "yes") == (float(claims[0]["value"]) <= -5)


def test_the_optimisers_race_on_one_cost(monkeypatch):
    monkeypatch.setattr("SSMCorrespondenceLib.correspondence.curve.probing.PASSES", 3)
    with Workers(1) as workers:
        run = race(open_subjects(cohort_of(blobs(4)), Options(), workers)[0], Options(), workers)
    assert run.search[0, 1] == run.gradient[0, 1]
    assert (np.diff(run.search[:, 1]) < 0).all()
    assert run.gradient[-1, 1] < run.coarse_gradient[-1, 1] < run.search[-1, 1]

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from support.browser import chromium, visit  # noqa: F401
from support.models import blobs, outline_model
from support.studies import bump, study_model, with_columns

from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.present.build_results import write_results

MARKUP = "<b>=ill/a</b>"
GROUPS = ["well", MARKUP] * 8
COLUMNS = {"group": GROUPS, "age": np.arange(16) + 40.5, "arm": list("aabbcc") * 3}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    shapes, cells = blobs(16, 60)
    shapes[1::2] += 8 * bump(shapes.mean(0), cells, 30, radius=8)[0]
    write_results(study_model(shapes, cells, **COLUMNS), folder / "surface", report=False)
    with_columns(outline_model(16), **COLUMNS).save(folder / "outline")
    study_model(shapes, **COLUMNS).save(folder / "bare")
    return folder


def run(*words):
    return main([str(word) for word in words])


def result(folder):
    """result.json, once it is seen to hold all that the panel needs."""
    values = json.loads((folder / "result.json").read_text())
    assert values["summary"] and all(each.endswith(".") for each in values["summary"])
    for shape in values["shapes"]:
        assert set(shape) == {"file", "title", "array", "unit"}
        assert f"{shape['array'] or 'POINTS'} ".encode() in (folder / shape["file"]).read_bytes()
    return values


@pytest.mark.parametrize("kind", ["surface", "outline", "bare"])
@pytest.mark.parametrize(
    ("words", "shapes"),
    [
        ("test --effect group --adjust age --size remove", 6),
        ("test --effect age", 9),
        ("test --effect arm", 13),
        ("classify --target age", 1),
        ("classify --target arm --folds 8 --method svm", 3),
    ],
)
def test_every_kind_of_model_is_analysed(models, kind, words, shapes, tmp_path):
    assert run(*words.split(), models / kind, "--permutations", 19, "--out", tmp_path) == 0
    others = [each for each in result(tmp_path)["shapes"] if "local area" not in each["title"]]
    assert len(others) == shapes
    assert (tmp_path / "report.html").exists()


def test_from_import_to_prediction(models, tmp_path, visit):  # noqa: F811
    imported, tested, trained, predicted = (tmp_path / name for name in "abcd")
    table = tmp_path / "table.csv"
    table.write_text("subject,g\n" + "".join(f"s{n:02},{GROUPS[n]}\n" for n in range(15, -1, -1)))
    assert run("import", models / "surface/points", table, "--no-report", "--out", imported) == 0
    assert run("test", imported, "--effect", "g", "--out", tested) == 0
    assert run("classify", imported, "--target", "g", "--folds", "loo", "--out", trained) == 0
    assert run("predict", trained, models / "surface", "--out", predicted) == 0
    assert result(tested)["p_global"] < 0.01
    assert result(trained)["balanced_accuracy"] > 0.9 and result(trained)["p_value"] < 0.01
    assert list(result(predicted)["predictions"].values()) == GROUPS
    with (predicted / "predictions.csv").open() as stream:
        assert float(next(csv.DictReader(stream))["probability_well"]) > 0.5
    for folder in (tested, trained):
        assert MARKUP not in (folder / "report.html").read_text("utf-8")
    assert MARKUP in visit(predicted / "report.html").inner_text("main")

    script = (
        "import sys; from SSMCorrespondenceLib.cli.main import main; main(); print(*sys.modules)"
    )
    words = ["predict", trained, imported / "points", "--no-report", "--out", tmp_path / "e"]
    loaded = subprocess.check_output([sys.executable, "-c", script, *words], text=True).split()
    assert result(tmp_path / "e")["predictions"] == result(predicted)["predictions"]
    assert not {"sklearn", "scipy", "vtkmodules", "SimpleITK"} & set(loaded)


@pytest.mark.parametrize(
    ("command", "inner", "words"),
    [
        ("test", "", "--effect=group"),
        ("export", "model.ssm", "--format=tps"),
        ("import", "points", "--no-report"),
    ],
)
def test_a_command_never_replaces_the_result_that_it_reads(models, command, inner, words, capsys):
    folder = models / "surface"
    assert run(command, folder / inner, words, "--overwrite", "--out", folder) == 1
    assert "this command reads" in capsys.readouterr().err
    assert (folder / "model.ssm").exists()


def test_a_problem_leaves_no_folder(models, tmp_path, capsys):
    assert run("test", models / "bare", "--effect", "grup", "--out", tmp_path / "out") == 1
    assert 'Did you mean "group"' in capsys.readouterr().err
    assert not (tmp_path / "out").exists()

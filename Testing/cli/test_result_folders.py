"""Result folders given as inputs, and outputs that cannot take a result."""

import pytest
from support.models import blobs, model_of

from SSMCorrespondenceLib.cli.main import main
from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.pipeline.import_ import import_points
from SSMCorrespondenceLib.present.build_results import write_results

SHAPES, CELLS = blobs(6, 60)
MODEL = model_of(SHAPES, CELLS)


@pytest.fixture(autouse=True)
def result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_results(MODEL, tmp_path / "m", report=False)
    (tmp_path / "own").mkdir()
    for name, shape in zip(MODEL.names, SHAPES, strict=True):
        write_mesh(tmp_path / "own" / f"{name}.vtk", shape, CELLS)
    return tmp_path / "m"


@pytest.mark.parametrize("read", [read_cohort, import_points])
def test_a_result_folder_is_not_a_cohort(read, result):
    with pytest.raises(InputError, match="already a model"):
        read(result)
    (result / ".result-files.json").unlink()
    (result / "cohort").mkdir()
    with pytest.raises(InputError, match=r"already a model.*m.cohort"):
        read(result)


@pytest.mark.parametrize("whole", [False, True])
def test_a_model_among_the_users_shapes_is_left_out(whole, tmp_path):
    if whole:
        write_results(MODEL, tmp_path / "own", overwrite=True, report=False)
    else:
        MODEL.save(tmp_path / "own" / "model.ssm")
    assert [each.name for each in read_cohort("own")] == list(MODEL.names)
    assert len(import_points("own").cells.triangles) == len(CELLS.triangles)


@pytest.mark.parametrize("other", ["m", "m/points"])
def test_compare_takes_a_results_points_and_explains_its_percentages(other, tmp_path, capsys):
    words = f"compare own --other {other} --methods even --points 64 --jobs 1 --out c"
    assert main(words.split()) == 0
    assert "mean of the two values" in "".join(capsys.readouterr())
    assert "mean of the two values" in (tmp_path / "c" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("words", ["fit m own", "export m --format tps", "compare own", "report m"])
def test_an_output_that_is_a_file_is_named(words, tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    assert main([*words.split(), "--out", "taken"]) == 1
    assert "taken: It is a file, not a folder." in capsys.readouterr().err


def test_an_existing_report_names_the_flag(result, capsys):
    (result / "report.html").write_text("earlier")
    assert main(["report", "m"]) == 1
    assert "--overwrite" in capsys.readouterr().err

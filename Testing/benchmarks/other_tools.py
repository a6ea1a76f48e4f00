"""Open each export with the other tool's own reading code, and compare the points.

    python Testing/benchmarks/other_tools.py SOURCES

SOURCES holds checkouts named SlicerMorph, geomorph, ShapeVariationAnalyzer and MFSDA_Python. This
also needs Rscript, ktch and the test extra.
"""

import ast
import io
import logging
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pandas
import slicer
import vtk
from ktch.io import read_tps

from SSMCorrespondenceLib import ShapeModel, export_model
from SSMCorrespondenceLib.shapes.member import Member

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.models import blobs

# Names and cells that trip readers up: mixed case, accents, spaces, and the keywords of TPS.
NAMES = ["a1", "B2", "Zoë 3", "SCALE_4", "PALM_5", "ID_6", "007", "7"]
COVARIATES = {
    "sex": ["F", "M"] * 4,
    "Größe, cm": [str(150 + 3.5 * n) for n in range(8)],
    "site": ["", *["Köln", "Bonn"] * 3, "Bonn"],
}


def awkward_model() -> ShapeModel:
    shapes, cells = blobs(len(NAMES), 40)
    members = [
        Member(name, shapes[at], covariates={key: own[at] for key, own in COVARIATES.items()})
        for at, name in enumerate(NAMES)
    ]
    return ShapeModel.from_members(members, cells)


def functions(path: Path, **known: object) -> dict:
    """The functions and methods in a source file, without the application that it imports."""
    tree = ast.parse(path.read_text("utf-8"))
    tree.body = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in tree.body:
        node.decorator_list, node.args.defaults = [], []
    exec(compile(tree, path, "exec"), known)
    return known


def slicermorph(sources: Path, folder: Path, model: ShapeModel) -> float:
    def load_table(path: str) -> object:
        scene = host.scene = slicer.vtkMRMLScene()
        node = scene.AddNode(slicer.vtkMRMLTableNode())
        storage = scene.AddNode(slicer.vtkMRMLTableStorageNode())
        storage.SetFileName(path)
        assert storage.ReadData(node)
        return node

    host, panel = MagicMock(), MagicMock()
    host.util.loadTable = load_table
    modules = {"np": np, "os": os, "logging": logging, "qt": MagicMock(), "GPALogic": MagicMock()}
    gpa = functions(sources / "SlicerMorph/GPA/GPA.py", slicer=host, **modules)
    files = panel.inputFilePaths = sorted(map(str, folder.glob("*.mrk.json")))
    points = gpa["loadLandmarks"](panel, files, [], ".mrk.json")[0].transpose(2, 0, 1)
    panel.selectCovariatesText.text = str(folder / "subjects.csv")
    assert gpa["onLoadCovariatesTable"](panel) is True, host.util.confirmYesNoDisplay.call_args
    return error({Path(e).name[:-9]: own for e, own in zip(files, points, strict=True)}, model)


def geomorph(sources: Path, folder: Path, model: ShapeModel) -> float:
    script = """
        for (file in list.files("geomorph/R", full.names = TRUE)) try(source(file), silent = TRUE)
        found <- readland.tps(commandArgs(TRUE)[1], specID = "ID")
        write.csv(apply(found, 3, t), commandArgs(TRUE)[2], row.names = FALSE)
    """
    command = ["Rscript", "-e", script.strip(), folder / "landmarks.tps", out := folder / "r.csv"]
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    subprocess.run(command, cwd=sources, env=environment, check=True, capture_output=True)
    table = pandas.read_csv(out)
    return error({name: table[name].to_numpy().reshape(-1, 3) for name in table}, model)


def ktch(sources: Path, folder: Path, model: ShapeModel) -> float:
    table = read_tps(folder / "landmarks.tps", as_frame=True)
    return error({name: own.to_numpy() for name, own in table.groupby(level=0)}, model)


def shape_variation_analyzer(sources: Path, folder: Path, model: ShapeModel) -> float:
    sys.path.append(str(sources / "ShapeVariationAnalyzer/ShapeVariationAnalyzer"))
    import shapepcalib

    errors = []
    for table in ("population.csv", "groups_sex.csv"):
        explorer = shapepcalib.pcaExplorer()
        explorer.loadCSVFile(str(folder / table))
        found = {}
        for files in explorer.dictVTKFiles.values():
            points = explorer.readPCAData(files)[0].reshape(len(files), -1, 3)
            found |= {Path(file).stem: own for file, own in zip(files, points, strict=True)}
        errors.append(error(found, model, aligned=True))
    return max(errors)


def mfsda(sources: Path, folder: Path, model: ShapeModel) -> float:
    """Its loading, up to the point where its statistics begin."""
    statistics = MagicMock(side_effect=StopIteration)
    modules = {"np": np, "pd": pandas, "vtk": vtk, "mfsda": MagicMock(run_stats=statistics)}
    script = functions(sources / "MFSDA_Python/MFSDA/MFSDA_run.py", **modules)
    table, template = str(folder / "covariates.csv"), str(folder / "template.vtk")
    given = MagicMock(shapeData=table, coordData=template, covariates=None, appendCSVDir=False)
    with suppress(StopIteration):
        script["run_script"](given)
    points, _, design, _ = statistics.call_args.args
    assert design.T.tolist() == [[0, 1] * 4, list(map(float, COVARIATES["Größe, cm"]))]
    # Its panel splits the header at commas, and passes the names on with spaces between them.
    names = " ".join(Path(table).read_text("utf-8").splitlines()[0].split(",")[1:]).split()
    assert len(names) == design.shape[1], names
    return error(dict(zip(NAMES, points, strict=True)), model, aligned=True)


def error(found: dict, model: ShapeModel, aligned: bool = False) -> float:
    """The largest difference in mm between the model's points and those `found` by name."""
    wanted = model.aligned if aligned else [each.points for each in model.members]
    return float(np.abs(np.array([found[name] for name in model.names]) - wanted).max())


def main() -> None:
    sources, model = Path(sys.argv[1]).absolute(), awkward_model()
    readers = {
        slicermorph: "slicermorph",
        geomorph: "tps",
        ktch: "tps",
        shape_variation_analyzer: "slicersalt",
        mfsda: "slicersalt",
    }
    for reader, format in readers.items():
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
            export_model(model, format, folder)
            try:
                result = f"largest difference {reader(sources, Path(folder), model):.1g} mm"
            except Exception as failure:
                result = f"FAILED: {failure!r}"
        print(f"{reader.__name__}: {result}")


if __name__ == "__main__":
    main()

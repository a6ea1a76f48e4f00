import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.models import sphere
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.io.points.particles import write_particles
from SSMCorrespondenceLib.io.tables.writer import write_json, write_table
from SSMCorrespondenceLib.shapes import Cells

POINTS, CELLS = sphere(20)


def through_vtk(path, cells, arrays=None):
    write_mesh(path, POINTS, cells, arrays)
    reader = vtkPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    assert "SPACE=LPS" in reader.GetHeader()
    return reader.GetOutput()


def test_vtk_reads_a_surface_and_all_its_arrays(tmp_path):
    arrays = {"p, 5% é": POINTS[:, 0], "step": POINTS, "size": POINTS[:, 1], "other": -POINTS}
    mesh = through_vtk(tmp_path / "new" / "a.vtk", CELLS, arrays)
    assert_allclose(vtk_to_numpy(mesh.GetPoints().GetData()), POINTS, atol=1e-7)
    corners = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray())
    assert_array_equal(corners.reshape(-1, 3), CELLS.triangles)
    data = mesh.GetPointData()
    assert (data.GetScalars().GetName(), data.GetVectors().GetName()) == ("p, 5% é", "step")
    for name, values in arrays.items():
        assert_allclose(vtk_to_numpy(data.GetArray(name)), values, atol=1e-7)


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (Cells.chain(20, True), (0, 20, 0)),
        (Cells.chain(20, False), (0, 19, 0)),
        (Cells(), (20, 0, 0)),
    ],
)
def test_curves_are_lines_and_bare_points_are_vertices(tmp_path, cells, counts):
    mesh = through_vtk(tmp_path / "a.vtk", cells)
    assert (mesh.GetNumberOfVerts(), mesh.GetNumberOfLines(), mesh.GetNumberOfPolys()) == counts


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_particles_keep_their_precision_at_any_scale(tmp_path, scale):
    write_particles(tmp_path / "a.particles", POINTS * scale)
    assert_allclose(np.loadtxt(tmp_path / "a.particles"), POINTS * scale, rtol=1e-8)


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@home", "'@home"),
        ("+ve", "'+ve"),
        (" -left", "' -left"),
        ("a;=1+1", "a;'=1+1"),
        ("-3.5", "-3.5"),
        ("-3,5", "-3,5"),
        (-3.5, "-3.5"),
        ('Zoë, "b"\nc-d', 'Zoë, "b"\nc-d'),
        (np.nan, ""),
        (None, ""),
        (np.True_, "yes"),
    ],
)
def test_text_stays_text_and_numbers_stay_numbers(tmp_path, value, cell):
    write_table(tmp_path / "a.csv", ["=name", "b"], [[value, 1]])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream)) == [["'=name", "b"], [cell, "1"]]
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf") == (not cell.isascii())


def test_json_is_strict(tmp_path):
    write_json(tmp_path / "a.json", {"a": np.array([1, np.nan]), "b": {"c": (np.int64(2), np.inf)}})
    assert json.loads((tmp_path / "a.json").read_text()) == {"a": [1, None], "b": {"c": [2, None]}}

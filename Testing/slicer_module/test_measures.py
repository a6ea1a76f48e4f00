"""Measures, shapes and transforms, through the logic and Slicer's own readers."""

import numpy as np
import pytest
from support.joints import joint_model
from support.models import blobs, posed
from vtkmodules.util.numpy_support import vtk_to_numpy

from SSMCorrespondenceLib.io.frames import lps_to_ras
from SSMCorrespondenceLib.present.folder.transforms import write_transforms


@pytest.fixture
def model(logic):
    shapes, cells = blobs(4, 60)
    logic.showModel(
        joint_model(posed(shapes * np.array([1, 1.3, 1, 1])[:, None, None]), cells, [1])
    )
    return logic.model


def pointsOf(mesh):
    return vtk_to_numpy(mesh.GetPoints().GetData())


def test_slicer_applies_the_transform_file_to_a_mirrored_subject(host, logic, model, tmp_path):
    import slicer

    write_transforms(tmp_path, model, model.members)
    loaded, storage = slicer.vtkMRMLTransformNode(), slicer.vtkMRMLTransformStorageNode()
    storage.SetFileName(str(tmp_path / "transforms" / "s01.tfm"))
    assert storage.ReadData(host.scene.AddNode(loaded))
    for node in (loaded, logic.subjectTransform("s01")):
        moved = map(
            node.GetTransformToParent().TransformDoublePoint, lps_to_ras(model.members[1].points)
        )
        assert np.array(list(moved)) == pytest.approx(lps_to_ras(model.aligned[1]))


def test_the_shape_is_drawn_smooth_but_keeps_the_models_points(logic, model):
    logic.showShape([1])
    node = logic.showShape([2])
    own, drawn = pointsOf(node.GetPolyData()), pointsOf(node.GetDisplayNode().GetOutputMesh())
    assert own == pytest.approx(lps_to_ras(model.instance([2])))
    assert len(drawn) > 15 * len(own) and drawn[:60] == pytest.approx(own)
    logic.play(1).SetSelectedItemNumber(10)
    drawn = pointsOf(node.GetDisplayNode().GetOutputMesh())
    assert len(drawn) > 900 and drawn[:60] == pytest.approx(lps_to_ras(model.instance([3])))


def test_a_line_node_is_measured_and_a_shape_is_written(host, logic, model, stockSlicer, tmp_path):
    line = host.scene.AddNewNodeByClass("vtkMRMLMarkupsLineNode", "Width")
    for point in lps_to_ras(model.members[1].points[[3, 50]]):
        line.AddControlPoint(point.tolist())
    finding = logic.measure(line, source="s01")
    widths = [np.linalg.norm(each.points[3] - each.points[50]) for each in model.members]
    column = finding.find("table.measures").GetTable().GetColumnByName("Width_mm")
    assert vtk_to_numpy(column) == pytest.approx(widths)
    logic.instance(tmp_path / "shape.obj", sd=[1, -1e-7])
    first = (tmp_path / "shape.obj").read_text().splitlines()[1].split()[1:]
    assert np.array(first, float) == pytest.approx(model.instance([1])[0], abs=1e-4)

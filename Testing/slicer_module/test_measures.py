"""Measures, shapes and transforms, through the logic and Slicer's own readers."""

import numpy as np
import pytest
import slicer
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


def test_a_line_drawn_on_a_subject_is_measured_and_follows_the_sliders(
    host, panel, logic, model, stockSlicer, tmp_path
):
    def drawn():
        node = logic.finding("measure").find("measurement.0")
        return slicer.util.arrayFromMarkupsControlPoints(node), node.GetNthControlPointLabel(1)

    def expected(*coefficients):
        ends = lps_to_ras(model.instance(coefficients)[[3, 50]])
        return pytest.approx(ends, abs=1e-3), f"line {np.linalg.norm(ends[0] - ends[1]):.4g} mm"

    measure = panel["measure"]
    measure.pick("source", "s01")
    measure.choose("draw", "Line")
    (line,) = measure["marks"]
    assert host.application.GetInteractionNode().GetInteractionModeAsString() == "Place"
    for point in lps_to_ras(model.members[1].points[[3, 50]]):
        line.AddControlPoint(point.tolist())
    measure.pick("source", "Automatic")
    measure.enter("define", "# A comment\nball = sphere(shape)")
    assert measure.press("run") == ""
    widths = [np.linalg.norm(each.points[3] - each.points[50]) for each in model.members]
    column = logic.finding("measure").find("table.measures").GetTable().GetColumnByName("line_mm")
    assert vtk_to_numpy(column) == pytest.approx(widths)
    assert host.application.GetSelectionNode().GetActivePlaceNodeID() == line.GetID()
    assert drawn() == expected(0)

    host.saveScene(tmp_path / "scene.mrb")
    host.loadScene(tmp_path / "scene.mrb")
    explore = panel["explore"]
    logic.play(2).SetSelectedItemNumber(10)
    assert drawn() == expected(0, 3)
    explore.slide(1, 1.5)
    assert drawn() == expected(1.5)
    logic.showGrid()
    assert not any(e.GetDisplayVisibility() for e in logic.finding("measure").owned("measurement."))

    explore.press("smooth")
    explore.press("export", tmp_path / "shape.obj")
    lines = (tmp_path / "shape.obj").read_text().splitlines()
    assert len(lines) > 50_000
    assert np.array(lines[1].split()[1:], float) == pytest.approx(
        model.instance([1.5])[0], abs=1e-4
    )


def test_each_suggested_subject_gets_a_point_list_with_the_first_ones_labels(panel, logic, model):
    carry = panel["carry"]
    carry.press("suggest")
    (first,) = carry["marks"]
    first.AddControlPoint([1, 2, 3], "tip")
    carry.press("suggest")
    _, second = carry["marks"]
    assert [first.GetName(), second.GetName()] == list(logic.suggestSubjects(4)[:2])
    assert (second.GetNthControlPointLabel(0), second.GetNumberOfDefinedControlPoints()) == (
        "tip",
        0,
    )
    assert (first.GetDisplayVisibility(), second.GetDisplayVisibility()) == (0, 1)

"""A model in the real scene, drawn by Slicer's displayable managers."""

from dataclasses import replace

import numpy as np
import pytest
import slicer
from scipy import ndimage
from support.slicer_host import specimens
from support.slicer_host.specimens import drawn, ellipsoids, pointsOf, reds, sceneNodes

from SSMCorrespondenceLib.analyse.quality.evaluation import evaluate
from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.model import ShapeModel
from SSMCorrespondenceLib.shapes import Cells

MODEL = ellipsoids(record={"convergence": {"cost": [3.0, 2.0, 1.5], "level": [0, 0, 1]}})


def swelling():
    """The coefficient of mode 1 that moves the surface outward."""
    return 3 * np.sign((MODEL.modes[0] * (MODEL.mean - specimens.CENTRE)).sum())


def test_mean_and_modes_stand_in_ras(logic):
    np.testing.assert_allclose(pointsOf(logic.showModel(MODEL)), MODEL.mean)
    np.testing.assert_allclose(pointsOf(logic.showShape([2, 0, -1])), MODEL.instance([2, 0, -1]))


def test_outward_is_red_with_a_legend_in_millimetres(host, logic):
    node = logic.showModel(MODEL)
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node)
    assert "mm" in legend.GetLabelFormat()
    middle = np.s_[:, :300]
    assert reds(host.threeD.pixels()).any()
    assert not reds(host.threeD.pixels()[middle]).any()
    logic.showShape([-swelling()])
    shrunk = host.threeD.pixels()[middle]
    logic.showShape([swelling()])
    swollen = host.threeD.pixels()[middle]
    assert reds(swollen).sum() > 500 + 5 * reds(shrunk).sum()
    assert drawn(swollen).sum() > 1.2 * drawn(shrunk).sum()
    largest = slicer.util.arrayFromModelPointData(node, "Displacement").max()
    assert largest <= node.GetDisplayNode().GetScalarRange()[1] <= 1.2 * largest
    logic.restyle(colours=False)
    assert not reds(host.threeD.pixels()).any()


def test_arrows_are_drawn_and_taken_away(host, logic):
    logic.showModel(MODEL)
    logic.showShape([3])
    plain = host.threeD.pixels()
    logic.restyle(arrows=True)
    assert (np.abs(host.threeD.pixels() - plain).max(-1) > 60).sum() > 200
    logic.restyle(arrows=False)
    np.testing.assert_array_equal(host.threeD.pixels(), plain)


def blobs(host):
    """How many things in the view are thicker than text."""
    shapes = ndimage.binary_opening(
        ndimage.binary_fill_holes(drawn(host.threeD.pixels())), np.ones((15, 15))
    )
    return ndimage.label(shapes)[1]


def test_side_by_side_shows_three_separate_shapes(host, logic):
    logic.showModel(MODEL)
    logic.restyle(colours=False)
    shapes = pointsOf(logic.showSideBySide(2)).reshape(3, -1, 3)
    expected = MODEL.instance([[0, -3], [0, 0], [0, 3]])
    assert np.ptp(shapes - expected, axis=1).max() < 1e-9
    assert blobs(host) == 3


def test_the_sequence_plays_and_a_slider_stops_it(host, logic):
    node = logic.showModel(MODEL)
    logic.restyle(arrows=True)
    before = set(sceneNodes())
    browser = logic.play(mode=2)
    assert browser.GetPlaybackActive()
    browser.SetSelectedItemNumber(browser.GetNumberOfItems() // 4)
    np.testing.assert_allclose(pointsOf(node), MODEL.instance([0, 3]))
    logic.showShape([1])
    np.testing.assert_allclose(pointsOf(node), MODEL.instance([1]))
    assert all(each.IsA("vtkMRMLStorageNode") for each in set(sceneNodes()) - before)


def test_the_grid_shows_every_subject_worst_first(host, logic):
    members = list(MODEL.members)
    members[4] = replace(members[4], measures={"folds": 30})
    logic.showModel(replace(MODEL, members=tuple(members)))
    node = logic.showGrid()
    assert blobs(host) == 6
    assert logic.results.find("stage.captions").GetNthControlPointLabel(0) == "case 4 (check)"
    assert np.ptp(pointsOf(node)[:300] - MODEL.aligned[4], axis=0).max() < 1e-9
    colours = slicer.util.arrayFromModelPointData(node, "Correspondence").reshape(6, -1, 3)
    assert (colours == colours[0]).all()


def test_a_subjects_mesh_lies_on_its_label_volume(host, logic, tmp_path):
    logic.showModel(ellipsoids(files=specimens.writeLabels(tmp_path, 6)))
    logic.showSubject("case 2")
    for view in host.slices:
        pixels = view.pixels()
        outline = (pixels[..., 0] > 200) & (pixels[..., 2] < 100)
        logic.results.find("stage.subject").SetDisplayVisibility(False)
        label = view.pixels().max(-1) > 40
        logic.results.find("stage.subject").SetDisplayVisibility(True)
        border = label ^ ndimage.binary_erosion(label)
        assert min(border.sum(), outline.sum()) > 100
        millimetres = view.logic.GetSliceNode().GetFieldOfView()[0] / pixels.shape[1]
        assert ndimage.distance_transform_edt(~border)[outline].max() * millimetres < 1
        assert ndimage.distance_transform_edt(~outline)[border].max() * millimetres < 1


def test_a_subject_whose_source_is_gone_is_shown_alone(logic, tmp_path):
    logic.showModel(ellipsoids(files=[tmp_path / "gone.nii.gz"]))
    np.testing.assert_allclose(pointsOf(logic.showSubject("case 0")), MODEL.members[0].points)
    assert not logic.results.state["sourceShown"]


def test_plots_hold_the_librarys_figures(host, logic):
    logic.showModel(MODEL)
    expected = {name: curve.values for name, curve in evaluate(MODEL).curves.items()}
    expected |= {"scores": MODEL.scores[:, 1], "convergence": [3, 2, 1.5]}
    for figure, values in expected.items():
        chart = logic.showPlot(figure)
        series = chart.GetNthPlotSeriesNode(0)
        column = slicer.util.arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
        np.testing.assert_allclose(column, values)
        assert host.scene.GetFirstNodeByClass("vtkMRMLPlotViewNode").GetPlotChartNode() is chart
    table = logic.showTable("subjects")
    assert host.scene.GetFirstNodeByClass("vtkMRMLTableViewNode").GetTableNode() is table
    assert table.GetNumberOfRows() == 6


def useEverything(logic):
    logic.restyle(arrows=True)
    logic.showGrid()
    logic.showSubject("case 1")
    logic.showSideBySide()
    logic.play()


def test_results_share_one_folder_and_a_rebuild_leaves_no_strays(host, logic, tmp_path):
    model = ellipsoids(files=specimens.writeLabels(tmp_path, 2))
    logic.showModel(model)
    first = sorted(node.GetClassName() for node in sceneNodes())
    useEverything(logic)
    hierarchy = host.scene.GetSubjectHierarchyNode()
    for node in sceneNodes():
        if not (node.GetHideFromEditors() or node.IsA("vtkMRMLStorageNode")):
            assert (
                hierarchy.GetItemParent(hierarchy.GetItemByDataNode(node)) == logic.results.folder
            )
    logic.showModel(model)
    assert sorted(node.GetClassName() for node in sceneNodes()) == first
    assert hierarchy.GetNumberOfItemChildren(hierarchy.GetSceneItemID()) == 1


def test_a_rebuild_keeps_the_users_clone(host, logic):
    hierarchy = host.scene.GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(logic.showModel(MODEL))
    clone = slicer.vtkSlicerSubjectHierarchyModuleLogic.CloneSubjectHierarchyItem(hierarchy, item)
    logic.showModel(MODEL)
    assert hierarchy.GetItemDataNode(clone).GetScene() is host.scene


def test_a_deleted_node_comes_back(host, logic):
    host.scene.RemoveNode(logic.showModel(MODEL))
    np.testing.assert_allclose(pointsOf(logic.showShape([1])), MODEL.instance([1]))


@pytest.mark.parametrize("view", ["play", "showGrid"])
def test_a_saved_scene_looks_the_same_and_still_moves(host, logic, tmp_path, view):
    logic.showModel(MODEL)
    logic.restyle(arrows=True)
    getattr(logic, view)()
    before = host.threeD.pixels()
    host.saveScene(tmp_path / "scene.mrb")
    host.scene.Clear()
    host.loadScene(tmp_path / "scene.mrb")
    assert (np.abs(host.threeD.pixels() - before).max(-1) > 12).mean() < 0.01
    np.testing.assert_allclose(pointsOf(logic.showShape([0, 2])), MODEL.instance([0, 2]))
    assert logic.showPlot("scores").GetNthPlotSeriesNode(0).GetTableNode().GetNumberOfRows() == 6
    logic.results.removeAll()
    assert not sceneNodes()


@pytest.mark.parametrize("suffix", [".vtk", ".vtp", ".ply", ".stl"])
def test_an_exported_shape_opens_where_it_stood(host, logic, tmp_path, suffix):
    logic.showModel(MODEL)
    bounds = logic.showShape([2]).GetPolyData().GetBounds()
    logic.exportShape(path := tmp_path / f"shape{suffix}")
    opened = host.logics["Models"].AddModel(str(path))
    np.testing.assert_allclose(opened.GetPolyData().GetBounds(), bounds, atol=1e-4)
    with pytest.raises(InputError, match="already exists"):
        logic.exportShape(path)


def test_outlines_are_curves_under_the_same_controls(host, logic, tmp_path):
    model = specimens.ellipses()
    logic.showModel(model)
    logic.restyle(colours=False)
    node = logic.showShape([2])
    assert node.GetPolyData().GetNumberOfLines() == 40
    np.testing.assert_allclose(pointsOf(node), model.instance([2]))
    ring = drawn(host.threeD.pixels())
    assert ndimage.binary_fill_holes(ndimage.binary_closing(ring)).sum() > 5 * ring.sum() > 0
    useEverything(logic)
    with pytest.raises(InputError, match=r"\.vtk, \.vtp\."):
        logic.exportShape(tmp_path / "curve.stl")


@pytest.mark.parametrize(
    "model",
    [
        replace(MODEL, cells=Cells()),
        replace(MODEL, members=()),
        MODEL.truncate(0),
        ShapeModel.from_members(MODEL.members[:2], MODEL.cells),
    ],
    ids=["bare points", "no subjects", "no modes", "two subjects"],
)
def test_meagre_models_are_shown(host, panel, logic, model):
    logic.showModel(model)
    host.settle()
    logic.restyle(colours=False, arrows=True)
    logic.showRandomShape(seed=0)
    assert drawn(host.threeD.pixels()).sum() > 1000
    for page in ("check", "groups", "measure", "region"):
        panel[page]
    assert panel["explore"].widget("play").enabled == (model.rank > 0)


def test_mistakes_are_named_and_change_nothing(logic):
    with pytest.raises(InputError, match="no shape model"):
        logic.showShape()
    logic.showModel(MODEL)
    for mistake, words in [
        (lambda: logic.play(0), "counting from 1"),
        (lambda: logic.showShape([1] * 9), "at most 3"),
        (lambda: logic.showShape([np.nan]), "not finite"),
        (lambda: logic.showSubject("nobody"), "case 0"),
        (lambda: logic.showPlot("subjects"), "scores"),
        (lambda: logic.openModel("absent.ssm"), "no such file"),
    ]:
        with pytest.raises(InputError, match=words):
            mistake()
    np.testing.assert_allclose(pointsOf(logic.results.find("shape")), MODEL.mean)

"""The module leaves the rest of the application as it found it."""

import numpy as np
import slicer
from support.slicer_host import specimens
from support.slicer_host.specimens import ellipsoids, pointsOf, sceneNodes


def test_the_model_is_outside_the_hierarchy_unchanged_by_sliders_and_in_a_plain_scene(
    host, logic, tmp_path
):
    logic.showModel(model := ellipsoids())
    (payload,) = slicer.util.getNodesByClass("vtkMRMLTextNode")
    before = payload.GetMTime()
    logic.showShape([1])
    assert payload.GetMTime() == before
    assert not host.scene.GetSubjectHierarchyNode().GetItemByDataNode(payload)
    # The Save dialog writes no hidden node itself, and then commits the scene.
    host.scene.SetURL(str(tmp_path / "scene.mrml"))
    host.scene.SetRootDirectory(str(tmp_path))
    assert host.scene.Commit()
    assert host.scene.Connect()
    np.testing.assert_allclose(pointsOf(logic.showShape([2])), model.instance([2]))


def test_deleting_the_folder_deletes_the_model(host, panel, logic):
    logic.showModel(ellipsoids())
    assert panel.tab == "explore"
    host.scene.GetSubjectHierarchyNode().RemoveItem(logic.results.folder)
    assert panel.tab == "build"
    assert not [node for node in sceneNodes() if not node.IsA("vtkMRMLDisplayNode")]


def test_captions_do_not_take_the_users_next_point(host, logic):
    logic.showModel(ellipsoids())
    selection, line = host.application.GetSelectionNode(), specimens.add("MarkupsLine", "mine")
    for show in (logic.showGrid, logic.showSideBySide, lambda: logic.showPose("case 1")):
        show()
        assert selection.GetActivePlaceNodeID() == line.GetID()
        assert selection.GetActivePlaceNodeClassName() == line.GetClassName()


def test_the_layout_box_and_labels_come_back_unless_the_user_changed_them(host, panel, logic):
    layout, view = host.layout.GetLayoutNode(), host.scene.GetSingletonNode("1", "vtkMRMLViewNode")
    layout.SetViewArrangement(layout.SlicerLayoutConventionalView)
    view.SetBoxVisible(True)
    view.SetAxisLabelsVisible(True)
    logic.showModel(ellipsoids())
    layout.AddMaximizedViewNode(view)
    logic.showPlot("scores")
    assert not layout.GetNumberOfMaximizedViewNodes() and not view.GetBoxVisible()
    panel.widget.exit()
    assert layout.GetViewArrangement() == layout.SlicerLayoutConventionalView
    assert view.GetBoxVisible() and view.GetAxisLabelsVisible()
    logic.showGrid()
    layout.SetViewArrangement(layout.SlicerLayoutDual3DView)
    panel.widget.exit()
    assert layout.GetViewArrangement() == layout.SlicerLayoutDual3DView and view.GetBoxVisible()

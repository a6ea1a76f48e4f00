"""A scene that release 52b36ed saved opens whole.

It holds nine closed curves made from `specimens.ellipses(9, 16)`, a model of the first eight with
a `group` covariate, and the findings of fit (the ninth curve), test, carry and validate. Its
temporary folders were renamed to /elsewhere. The file is never written again.
"""

from pathlib import Path

import numpy as np
import slicer
from support.slicer_host import specimens
from support.slicer_host.specimens import TO_RAS, pointsOf

SCENE = Path(__file__).parent / "released" / "scene.mrb"


def test_the_model_its_controls_and_its_inputs_come_back(host, panel, logic):
    host.loadScene(SCENE)
    explore, model = panel["explore"], logic.model
    hierarchy, texts = (
        host.scene.GetSubjectHierarchyNode(),
        slicer.util.getNodesByClass("vtkMRMLTextNode"),
    )
    assert texts and not any(map(hierarchy.GetItemByDataNode, texts))
    assert model.names == tuple(f"case {number}" for number in range(8))
    np.testing.assert_allclose(model.variances[:2], [4.944844, 0.007131], atol=1e-6)
    assert explore.sliders[:2] == [1.5, -1]
    assert explore["arrows"]
    shape = logic.results.find("shape")
    explore.slide(1, 2)
    np.testing.assert_allclose(pointsOf(shape), model.instance([2, -1]))
    assert logic.showPlot("scores").GetNthPlotSeriesNode(0).GetTableNode().GetNumberOfRows() == 8
    logic.showSubject("case 3")
    assert logic.results.find("stage.source.0").GetName() == "case 3 (copy)"
    logic.exclude("case 3")
    listed = logic.inputs.included()
    assert len(listed) == 7 and all(each.subject.covariates["group"] for each in listed)


def test_every_view_of_every_finding_is_shown_and_all_is_removed_again(
    host, panel, logic, tmp_path
):
    host.loadScene(SCENE)
    host.settle()
    host.saveScene(tmp_path / "again.mrb")
    host.loadScene(tmp_path / "again.mrb")
    assert panel["groups"]["variable"] == "group"
    assert "p = 0.36" in panel.summary
    for command, count in {"fit": 7, "test": 7, "carry": 11, "validate": 3}.items():
        views = logic.finding(command).views
        assert len(views) == count
        assert all(logic.showFinding(command, title).GetScene() for title in views)
    logic.showFinding("carry", "Mean: landmark")
    carried = slicer.util.arrayFromMarkupsControlPoints(logic.results.find("stage.marks"))
    np.testing.assert_allclose(carried * TO_RAS, logic.model.mean[:1], atol=0.01)

    logic.showModel(specimens.ellipses())
    logic.results.removeAll()
    logic.finding("validate").removeAll()
    left = {node.GetName() for node in specimens.sceneNodes() if node.IsA("vtkMRMLStorableNode")}
    assert left == {"tip", *(f"case {number}" for number in range(9))}

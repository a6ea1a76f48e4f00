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
    host.settle()
    model, explore = logic.model, panel["Explore"]
    assert model.names == tuple(f"case {number}" for number in range(8))
    np.testing.assert_allclose(model.variances[:2], [4.944844, 0.007131], atol=1e-6)
    assert [row.spinBox.value for _, row in explore.rows[:2]] == [1.5, -1]
    assert explore.ui.arrowsBox.checked
    shape = logic.results.find("shape")
    explore.rows[0][1].spinBox.setValue(2)
    np.testing.assert_allclose(pointsOf(shape), model.instance([2, -1]))
    assert logic.showPlot("scores").GetNthPlotSeriesNode(0).GetTableNode().GetNumberOfRows() == 8
    logic.showSubject("case 3")
    assert logic.results.find("stage.source.0").GetName() == "case 3 (copy)"


def test_every_view_of_every_finding_is_shown_and_all_is_removed_again(host, panel, logic):
    host.loadScene(SCENE)
    host.settle()
    assert "p = 0.36" in panel["Groups"].findingUi.summaryLabel.text
    assert panel["Groups"].variable.value == "group"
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

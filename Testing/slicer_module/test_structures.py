"""Structures, shown or hidden by name."""

import pytest
from support.touching import halved_model


def test_one_structure_is_drawn_alone_and_closed(panel, logic):
    logic.showModel(model := halved_model(4))
    panel["explore"].tick("structures", model.cells.names[0], on=False)
    node, own = logic.showShape([1]), len(model.cells.surface_of(1))
    drawn = node.GetDisplayNode().GetOutputMesh().GetNumberOfPolys()
    assert node.GetPolyData().GetNumberOfPolys() == own
    assert logic.showGrid().GetPolyData().GetNumberOfPolys() == 4 * own
    logic.showStructures()
    assert node.GetPolyData().GetNumberOfPolys() == len(model.cells.triangles)
    whole = node.GetDisplayNode().GetOutputMesh().GetNumberOfPolys()
    assert drawn > own and drawn / whole == pytest.approx(2 / 3)
    logic.showStructures(7)
    assert panel["explore"]["structures"] == [model.cells.names[1]]

"""One of several structures, shown alone."""

import pytest
from support.touching import halved_model


def test_one_structure_is_drawn_alone_and_closed(logic):
    logic.showModel(model := halved_model(4))
    logic.showStructure(7)
    node, own = logic.showShape([1]), len(model.cells.surface_of(1))
    drawn = node.GetDisplayNode().GetOutputMesh().GetNumberOfPolys()
    assert node.GetPolyData().GetNumberOfPolys() == own
    logic.showStructure()
    assert node.GetPolyData().GetNumberOfPolys() == len(model.cells.triangles)
    whole = node.GetDisplayNode().GetOutputMesh().GetNumberOfPolys()
    assert drawn > own and drawn / whole == pytest.approx(2 / 3)

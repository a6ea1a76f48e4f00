import sys

import pytest
import vtk
from support import slicer_host
from support.slicer_host import specimens


@pytest.fixture
def host(monkeypatch):
    """An empty scene. The test fails if a Qt slot raises, or if VTK or MRML complains."""
    host = slicer_host.start()
    host.scene.Clear()
    host.user.reset()
    host.raised, host.complaints = [], vtk.vtkStringOutputWindow()
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: host.raised.append(error))
    vtk.vtkOutputWindow.SetInstance(host.complaints)
    yield host
    host.scene.Clear()
    vtk.vtkOutputWindow.SetInstance(None)
    if host.raised:
        raise host.raised[0]
    said = host.complaints.GetOutput()
    assert "ERROR" not in said and "Warning" not in said, said


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """A folder of four label volumes."""
    folder = tmp_path_factory.mktemp("Zoë's cohort")
    specimens.writeLabels(folder, 4)
    return folder


@pytest.fixture
def logic(host):
    return host.module.SSMCorrespondenceLogic()


@pytest.fixture
def panel(host):
    """The panel's sections, by the name of their Designer file."""
    widget = host.openPanel()
    yield {section.design: section for section in widget.panel.sections}
    widget.cleanup()
    widget.parent.deleteLater()
    host.settle()

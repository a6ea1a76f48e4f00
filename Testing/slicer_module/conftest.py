import sys
from pathlib import Path

import pytest
import vtk
from support import slicer_host
from support.scans import write_solids
from support.slicer_host import specimens
from support.slicer_host.clicks import Driver

from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.pipeline.build import build
from SSMCorrespondenceLib.runtime.workers import Workers


@pytest.fixture
def host(monkeypatch):
    """An empty scene. The test fails if a Qt slot raises, or if VTK or MRML complains."""
    host = slicer_host.start()
    host.scene.Clear()
    host.user.reset()
    monkeypatch.setattr(Path, "home", lambda: host.folder)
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
    """A user at the panel; see `Driver`."""
    widget = host.openPanel()
    yield Driver(host, widget)
    widget.cleanup()
    widget.parent.deleteLater()
    host.settle()


@pytest.fixture
def exported(host):
    """The cohort that the child process would read."""
    from SSMCorrespondenceSlicer.cohortexport import CohortExport
    from SSMCorrespondenceSlicer.job import Job

    def read(inputs, labels=(), **how):
        def work(job):
            words = yield from CohortExport(host.module.Inputs.of(inputs), labels).export(job)
            cohort = read_cohort(words, labels=labels)
            return [(each, read_structures(each, labels, **how)) for each in cohort]

        return Job(work).wait()

    return read


@pytest.fixture
def stockSlicer(host, monkeypatch, tmp_path):
    """The packages that Slicer does not ship are missing, until this file is deleted."""
    absent = ["plotly", "jinja2", "sklearn", "nibabel", "h5py", "openpyxl", "tqdm"]
    blocker = tmp_path / "sitecustomize.py"
    blocker.write_text(f"import sys; sys.modules.update(dict.fromkeys({absent}))")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    host.user.hasPackages = lambda: not blocker.exists()
    return blocker


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """labels/ and images/ of twelve subjects, and model.ssm of the first ten, with their scans."""
    folder = tmp_path_factory.mktemp("study")
    write_solids(folder, 12)
    subjects = read_cohort(folder / "labels" / "subjects.csv", images=folder / "images")
    with Workers(1) as workers:
        build(subjects[:10], workers=workers, points=160).save(folder / "model.ssm")
    return folder

"""As much of 3D Slicer as runs without the desktop application.

Real, from slicer-core: the scene, its nodes and storage, the module logics, the displayable
managers and `slicer.util`. Played by others: Qt (pythonqt.py) and the application (application.py).
"""

import importlib.util
import os
import shlex
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import slicer
import vtk
from PyQt5 import QtCore, QtWidgets

from . import application, pythonqt, views

ROOT = Path(__file__).parents[3]
ENTRY = ROOT / "SSMCorrespondence" / "SSMCorrespondence.py"

# The desktop's default table for label maps is a file, which slicer-core leaves out.
_LABEL_COLOURS = "0 none 0 0 0 0\n1 one 60 130 200 255\n2 two 90 170 120 255\n"
_LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "Cameras": slicer.vtkSlicerCamerasModuleLogic,
    "Data": slicer.vtkSlicerDataModuleLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Models": slicer.vtkSlicerModelsLogic,
    "Plots": slicer.vtkSlicerPlotsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Sequences": slicer.vtkSlicerSequencesLogic,
    "SubjectHierarchy": slicer.vtkSlicerSubjectHierarchyModuleLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
    "Texts": slicer.vtkSlicerTextsLogic,
    "Transforms": slicer.vtkSlicerTransformLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
}


class Host:
    def __init__(self, entry, size):
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        self.qt = QtWidgets.QApplication(["Slicer", "-platform", "offscreen"])
        self.qt.setStyle("Fusion")
        self.scene = slicer.mrmlScene = slicer.vtkMRMLScene()
        self._startLogics()
        application.keepHierarchy(self.scene)
        self.threeD = views.ThreeDView(self.application, size)
        half = (size[0] // 2, size[1] // 2)
        self.slices = [
            views.SliceView(self.application, n, half) for n in ("Red", "Green", "Yellow")
        ]
        self._provideLauncher()
        self.user = application.install(self.application, self.folder / "cache")
        self.module = self._load(entry)

    def _startLogics(self):
        self.remote = slicer.vtkMRMLRemoteIOLogic()
        self.remote.SetMRMLScene(self.scene)
        self.remote.GetCacheManager().SetRemoteCacheDirectory(str(self.folder / "cache"))
        self.remote.AddDataIOToScene()
        self.application = slicer.vtkSlicerApplicationLogic()
        self.application.SetMRMLScene(self.scene)
        self.application.SetHomeDirectory(str(self.folder))
        self.application.SetShareDirectory(".")
        self.application.SetTemporaryPath(str(self.folder))
        (self.folder / "ColorFiles").mkdir()
        (self.folder / "ColorFiles" / "GenericColors.txt").write_text(_LABEL_COLOURS)
        self.application.SetSliceLogics(vtk.vtkCollection())
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene)
        self.logics = {name: kind() for name, kind in _LOGICS.items()}
        for name, logic in self.logics.items():
            logic.SetMRMLApplicationLogic(self.application)
            self.application.SetModuleLogic(name, logic)
            logic.SetMRMLScene(self.scene)
        self.layout = slicer.vtkMRMLLayoutLogic()
        self.layout.SetMRMLScene(self.scene)

    def _provideLauncher(self):
        """Like the real PythonSlicer, it starts the interpreter as its own child."""
        launcher = self.folder / "PythonSlicer"
        launcher.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
        launcher.chmod(0o755)
        os.environ["PATH"] = f"{self.folder}{os.pathsep}{os.environ['PATH']}"

    def _load(self, entry):
        """As qSlicerScriptedUtils::loadSourceAsModule does."""
        sys.path.append(str(entry.parent))
        spec = importlib.util.spec_from_file_location(entry.stem, entry)
        module = sys.modules[entry.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def openPanel(self):
        parent = QtWidgets.QWidget()
        parent.setLayout(QtWidgets.QVBoxLayout())
        widget = self.module.SSMCorrespondenceWidget(pythonqt.wrap(parent))
        widget.setup()
        parent.show()
        self.settle()
        return widget

    def settle(self, until=lambda: True, seconds=300):
        """Run the event loop until something is true."""
        deadline = time.monotonic() + seconds
        while True:
            self.qt.processEvents()
            self.qt.sendPostedEvents(None, QtCore.QEvent.DeferredDelete)
            if until():
                break
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.01)
        self.qt.processEvents()

    def saveScene(self, path):
        assert self.scene.WriteToMRB(str(path))

    def loadScene(self, path, clear=True):
        assert self.scene.ReadFromMRB(str(path), clear)


@cache
def start(entry=ENTRY, size=(400, 320)):
    """The process's one host, with the module loaded."""
    return Host(entry, size)

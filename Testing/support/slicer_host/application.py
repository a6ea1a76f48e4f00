"""Stand-ins for what only the desktop application has. They do as little as they can."""

import os
import sys
import types
import unittest

import slicer
import vtk
from PyQt5 import QtWidgets

from . import pythonqt


class User:
    """Answers dialogs, and remembers what the module asked of the desktop."""

    def __init__(self):
        self.slots = {}
        self.reset()

    def emit(self, signal):
        """One of the application's signals."""
        for slot in self.slots[signal]:
            slot()

    def reset(self):
        self.answers, self.asked, self.opened, self.exits = [], [], [], []
        self.hasPackages = lambda: True
        self.samples = {}

    def answer(self, *question):
        self.asked.append(question)
        answer = self.answers.pop(0)
        return answer() if callable(answer) else answer

    def open(self, what):
        self.opened.append(what)

    def choose(self, parent, *question):
        assert all(isinstance(each, str) for each in question)
        return str(self.answer(*question))

    def registerCustomSampleDataSource(self, sampleName, uris, fileNames, **source):
        """The real one refuses lists of different lengths, and anything else than lists."""
        assert len(uris) == len(fileNames) and set(source) == {
            "category",
            "thumbnailFileName",
            "customDownloader",
        }
        self.samples[sampleName] = types.SimpleNamespace(**source)

    def pip_check(self, requirements):
        assert isinstance(requirements, list)
        return self.hasPackages()

    def pip_ensure(self, requirements, requester):
        if not self.answer(*requirements):
            raise RuntimeError("User declined package installation")


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass


class ScriptedLoadableModuleLogic:
    pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        pass

    def runTest(self):
        for name in [name for name in vars(type(self)) if name.startswith("test")]:
            self.setUp()
            getattr(self, name)()


def translated(text):
    """With SSM_MARK_TRANSLATED set, whatever goes through translation is put in guillemets."""
    return f"«{text}»" if os.environ.get("SSM_MARK_TRANSLATED") else text


def keepHierarchy(scene):
    """Give nodes their subject-hierarchy items, as qSlicerSubjectHierarchyPluginLogic does."""

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def added(caller, event, node):
        listed = node.IsA("vtkMRMLStorableNode") and not node.GetHideFromEditors()
        if listed and not scene.IsBatchProcessing():
            hierarchy = scene.GetSubjectHierarchyNode()
            hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def leaving(caller, event, node):
        if not (scene.IsClosing() or node.IsA("vtkMRMLSubjectHierarchyNode")):
            hierarchy = scene.GetSubjectHierarchyNode()
            if item := hierarchy.GetItemByDataNode(node):
                hierarchy.RemoveItem(item, False, False)

    scene.AddObserver(scene.NodeAddedEvent, added)
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, leaving)


def install(applicationLogic, cache):
    """Make `qt`, `slicer.app` and the rest importable, and return the user."""
    user = User()
    sys.modules.update(pythonqt.modules())
    qt = sys.modules["qt"]
    qt.QFileDialog = types.SimpleNamespace(
        getExistingDirectory=user.choose, getOpenFileName=user.choose, getSaveFileName=user.choose
    )
    qt.QDesktopServices = types.SimpleNamespace(
        openUrl=lambda url: user.opened.append(url.toLocalFile())
    )
    slicer.app = types.SimpleNamespace(
        applicationLogic=lambda: applicationLogic,
        cachePath=str(cache),
        processEvents=QtWidgets.QApplication.processEvents,
        defaultScenePath=str(cache.with_name("Documents")),
        connect=lambda signal, slot: user.slots.setdefault(signal, []).append(slot),
        topLevelWidgets=list,
        commandOptions=types.SimpleNamespace,
        exit=lambda status: user.exits.append(status),
    )
    slicer.util.confirmOkCancelDisplay = user.answer
    editor = types.SimpleNamespace(setSegmentationNode=user.open, setSourceVolumeNode=user.open)
    slicer.util.getModuleWidget = {"SegmentEditor": types.SimpleNamespace(editor=editor)}.get
    slicer.util.selectModule = user.open
    sys.modules["SampleData"] = types.SimpleNamespace(SampleDataLogic=user)
    bases = {name: each for name, each in globals().items() if name.startswith("ScriptedLoadable")}
    for name, members in {
        "i18n": {"tr": translated, "translate": lambda context, text: translated(text)},
        "packaging": {"pip_check": user.pip_check, "pip_ensure": user.pip_ensure},
        "ScriptedLoadableModule": bases,
    }.items():
        module = sys.modules[f"slicer.{name}"] = types.ModuleType(f"slicer.{name}")
        vars(module).update(members)
    return user

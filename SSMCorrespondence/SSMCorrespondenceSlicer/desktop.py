"""Every call that needs the desktop application, the module's base classes and widgets aside.

The tests run this file against stand-ins, so each call names the file of Slicer's source
(v5.12.3) that it was checked against. Keep it small.
"""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ctk
import qt
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonCore import vtkCommand

from SSMCorrespondenceLib import InputError


def applicationLogic() -> Any:
    """Base/QTCore/qSlicerCoreApplication.h. Module logics come from its `GetModuleLogic`."""
    return slicer.app.applicationLogic()


def pythonExecutable() -> str:
    """Base/Python/slicer/util.py, `executePythonModule`."""
    executable = shutil.which("PythonSlicer")
    if executable is None:
        raise RuntimeError("PythonSlicer is not on the PATH. Start Slicer by its launcher.")
    return executable


def cacheFolder() -> Path:
    """Base/QTCore/qSlicerCoreApplication.h. It outlasts the session."""
    return Path(slicer.app.cachePath)


def sceneFolder() -> Path:
    """Base/QTCore/qSlicerCoreApplication.h. It is the user's Documents by default."""
    return Path(slicer.app.defaultScenePath)


def processEvents() -> None:
    slicer.app.processEvents()


def onQuit(action: Any) -> None:
    """Base/QTCore/qSlicerCoreApplication.cxx, which ends its own work on this signal."""
    slicer.app.connect("aboutToQuit()", action)


def onStartup(action: Any) -> None:
    """Utilities/Templates/Modules/Scripted/TemplateKey.py."""
    slicer.app.connect("startupCompleted()", action)


def offerSample(name: str, thumbnail: Path, load: Callable[[], object]) -> None:
    """Modules/Scripted/SampleData/SampleData.py, whose button calls the custom downloader."""
    import SampleData

    SampleData.SampleDataLogic.registerCustomSampleDataSource(
        category="SSM Correspondence",
        sampleName=name,
        uris=[],
        fileNames=[],
        thumbnailFileName=str(thumbnail),
        customDownloader=lambda source: load(),
    )


def openModule() -> None:
    """Base/Python/slicer/util.py."""
    slicer.util.selectModule("SSMCorrespondence")


def reportReadError(reader: Any, text: str) -> None:
    """Applications/SlicerApp/Testing/Python/SlicerScriptedFileReaderWriterTest.py."""
    reader.userMessages().AddMessage(vtkCommand.ErrorEvent, text)


def exitApplication(status: int) -> None:
    """Base/Python/slicer/util.py."""
    slicer.util.exit(status)


def isInstalled(requirements: Sequence[str]) -> bool:
    """Base/Python/slicer/packaging.py."""
    from slicer.packaging import pip_check

    return pip_check(list(requirements))


def install(requirements: Sequence[str]) -> bool:
    """Offer to install what is missing; false if declined. Base/Python/slicer/packaging.py."""
    from slicer.packaging import pip_ensure

    try:
        pip_ensure(list(requirements), requester="SSMCorrespondence")
    except RuntimeError:
        return False
    except subprocess.CalledProcessError as error:
        remedy = _(
            "Check the connection to the internet and any proxy, and that Slicer's folder can be "
            "written to. Slicer's error log has pip's own message."
        )
        raise InputError(", ".join(requirements), _("The installation failed."), remedy) from error
    return True


def loadDesignerFile(path: Path) -> tuple[Any, Any]:
    """The widget, and its children by name. Base/Python/slicer/util.py."""
    widget = slicer.util.loadUI(str(path))
    return widget, slicer.util.childWidgetVariables(widget)


def collapsibleButton(title: str) -> Any:
    """It starts closed. Base/Python/slicer/ScriptedLoadableModule.py, `setupDeveloperSection`."""
    button = ctk.ctkCollapsibleButton()
    button.text, button.collapsed = title, True
    return button


def icon(path: Path) -> Any:
    """Base/Python/slicer/ScriptedLoadableModule.py."""
    return qt.QIcon(str(path))


def confirm(question: str) -> bool:
    """Base/Python/slicer/util.py."""
    return slicer.util.confirmOkCancelDisplay(question)


def chooseFolder(title: str) -> str:
    """Empty if cancelled, as below. Modules/Scripted/ExtensionWizard/ExtensionWizard.py."""
    return qt.QFileDialog.getExistingDirectory(slicer.util.mainWindow(), title)


def chooseFile(title: str, kinds: str) -> str:
    """PythonQt returns the path alone, where PyQt adds the chosen filter."""
    return qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), title, "", kinds)


def chooseNewFile(title: str, name: str, kinds: str) -> str:
    """The dialog itself asks before it accepts a file that exists."""
    return qt.QFileDialog.getSaveFileName(slicer.util.mainWindow(), title, name, kinds)


def openSegmentEditor(segmentation: Any, scan: Any) -> None:
    """Modules/Scripted/SegmentEditor/SegmentEditor.py and qMRMLSegmentEditorWidget.h."""
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(scan)
    slicer.util.selectModule("SegmentEditor")


def openInBrowser(page: Path) -> None:
    """Base/Python/slicer/ScriptedLoadableModule.py, `onEditSource`."""
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(page)))

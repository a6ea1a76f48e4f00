"""The install, by real CMake. Slicer's build tree is played by a macro that follows its rules."""

import ast
import json
import os
import re
import subprocess
import sys

import pytest
from support.slicer_host import ENTRY, ROOT

# As in Slicer, files keep their path from the calling folder, and one that leaves it is lost.
BUILD = """
cmake_minimum_required(VERSION 3.20)
project(Host NONE)
macro(project)
endmacro()
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MY "WITH_GENERIC_TESTS" "NAME" "SCRIPTS;RESOURCES" ${ARGN})
  foreach(file ${MY_SCRIPTS} ${MY_RESOURCES})
    get_filename_component(folder "modules/${file}" DIRECTORY)
    install(FILES "${file}" DESTINATION "${folder}")
  endforeach()
endfunction()
set(Slicer_DIR "${CMAKE_SOURCE_DIR}")
foreach(name USE_FILE EXTENSION_GENERATE_CONFIG EXTENSION_CPACK)
  set(Slicer_${name} "${CMAKE_SOURCE_DIR}/SlicerConfig.cmake")
endforeach()
add_subdirectory("${EXTENSION}" extension)
"""

SELF_TEST = """
import sys
from pathlib import Path
from support import slicer_host

host = slicer_host.start(Path(sys.argv[1]))
widget = host.openPanel()
host.module.SSMCorrespondenceTest().runTest()
print(sys.modules["SSMCorrespondenceLib"].__file__)

from PyQt5.QtWidgets import QAbstractButton, QLabel, QWidget
from support.slicer_host.clicks import Driver

user = Driver(host, widget)
for key in ("explore", "check", "build", *user["analyse"].page.pages):
    user[key]
tabs = widget.panel.ui.tabs.real
texts = {each.text() for kind in (QLabel, QAbstractButton) for each in tabs.findChildren(kind)}
texts |= {each.toolTip() for each in tabs.findChildren(QWidget)}
assert len(texts) > 200 and not (plain := [e for e in texts if e and "«" not in e]), plain
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    (folder / "CMakeLists.txt").write_text(BUILD)
    (folder / "SlicerConfig.cmake").touch()
    for arguments in (
        ["-S", folder, "-B", folder / "build", f"-DEXTENSION={ROOT}"],
        ["--install", folder / "build", "--prefix", folder],
    ):
        subprocess.run(["cmake", *arguments], check=True)
    return folder / "modules"


def files(folder, under):
    found = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(under) for path in found if "__pycache__" not in path.parts}


def test_every_source_file_is_installed(installed):
    sources = files(ROOT / "SSMCorrespondenceLib", ROOT) | files(ROOT / "Resources", ROOT)
    sources |= {path for path in files(ROOT / "docs", ROOT) if path.suffix != ".json"}
    sources |= {path for path in files(ENTRY.parent, ENTRY.parent) if path.name != "CMakeLists.txt"}
    assert files(installed, installed) == sources


def test_the_installed_module_passes_its_self_test_on_its_own_library(installed, tmp_path):
    """Another copy of the library comes first on the path, and every text is translated."""
    (tmp_path / "SSMCorrespondenceLib").mkdir()
    (tmp_path / "SSMCorrespondenceLib" / "__init__.py").write_text("raise SystemExit('Wrong copy')")
    paths = os.pathsep.join(map(str, (tmp_path, ROOT / "Testing")))
    run = subprocess.run(
        [sys.executable, "-B", "-c", SELF_TEST, installed / ENTRY.name],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths, "SSM_MARK_TRANSLATED": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.startswith(str(installed))


def test_a_clone_follows_the_rules_of_drag_and_drop():
    assert list(ENTRY.parent.glob("*.py")) == [ENTRY]
    assert not list(ROOT.glob("*.py"))
    # Slicer reads the file in the locale's encoding.
    tree = ast.parse(ENTRY.read_text("ascii"))
    (module,) = [node for node in tree.body if getattr(node, "name", "") == ENTRY.stem]
    assert [base.id for base in module.bases] == ["ScriptedLoadableModule"]


def test_the_catalogue_entry_agrees_with_cmake():
    entry = json.loads((ROOT / "docs" / "SSMCorrespondence.json").read_text())
    (depends,) = re.findall(r'EXTENSION_DEPENDS "(.*)"', (ROOT / "CMakeLists.txt").read_text())
    assert {"$schema", "category", "scm_url"} <= set(entry)
    assert (entry["build_dependencies"] or ["NA"]) == depends.split()


def test_desktop_only_calls_stay_in_one_file():
    desktopOnly = re.compile(
        r"slicer\.(app|modules|packaging|qMRML|qSlicer)|import ctk|QFileDialog|QDesktopServices"
        r"|slicer\.util\.(?!NodeModify|getNodesByClass|VTKObservationMixin|arrayFrom|updateMarkups|addVolumeFrom|vtkMatrixFrom)"
    )
    sources = ENTRY.parent.rglob("*.py")
    assert [s.name for s in sources if desktopOnly.search(s.read_text("utf-8"))] == ["desktop.py"]

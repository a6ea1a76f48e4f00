"""The install, by real CMake. Slicer's build tree is played by a macro that follows its rules."""

import ast
import json
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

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
    sources |= {path for path in files(ENTRY.parent, ENTRY.parent) if path.name != "CMakeLists.txt"}
    assert files(installed, installed) == sources


def test_the_installed_module_passes_its_self_test_on_its_own_library(installed, tmp_path):
    run = subprocess.run(
        [sys.executable, "-B", "-c", SELF_TEST, installed / ENTRY.name],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "Testing")},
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
        r"|slicer\.util\.(?!NodeModify|getNodesByClass|VTKObservationMixin|arrayFrom)"
    )
    sources = ENTRY.parent.rglob("*.py")
    assert [s.name for s in sources if desktopOnly.search(s.read_text("utf-8"))] == ["desktop.py"]


def test_every_designed_control_has_a_tooltip():
    passive = {"QWidget", "QLabel", "ctkCollapsibleButton"}
    designs = [ElementTree.parse(path) for path in (ROOT / "Resources" / "UI").glob("*.ui")]
    controls = [w for each in designs for w in each.iter("widget") if w.get("class") not in passive]
    assert controls
    assert not [
        w.get("name") for w in controls if not w.findtext("property[@name='toolTip']/string")
    ]

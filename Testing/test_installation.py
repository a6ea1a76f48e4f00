"""The project as users get it: installed from a wheel or a git URL, away from the checkout."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from SSMCorrespondenceLib.model import load_model

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# The dependencies and setuptools are this environment's, so nothing is downloaded.
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, **how):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **how)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the files as they are now, so that building litters only a copy."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    copy = tmp_path_factory.mktemp("checkout")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for step in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run(*git, *step, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_when_installed(checkout, tmp_path, source):
    if source == "wheel":
        run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, checkout)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{checkout.as_uri()}"
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, package)
    library = "SSMCorrespondenceLib"
    sources = {path.relative_to(checkout) for path in (checkout / library).rglob("*.*")}
    assert sources == {path.relative_to(site) for path in (site / library).rglob("*.*")}

    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", f"import {library}; print({library}.__file__)", **outside)
    assert Path(where.strip()).is_relative_to(site)
    smaller = ["--points", "200"] if source == "git" else []
    said = run(site / "bin" / "ssm-correspondence", "demo", "--out", "demo", *smaller, **outside)
    assert "No subject is flagged." in said
    assert (tmp_path / "demo" / "report.html").stat().st_size > 1e6
    members = load_model(tmp_path / "demo").members
    assert {member.covariates["group"] for member in members} == {"control", "patient"}
    assert all(Path(file).is_file() for member in members for file in member.files)


def test_the_library_imports_neither_slicer_nor_qt():
    imported = set()
    for path in (ROOT / "SSMCorrespondenceLib").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported}
    assert "numpy" in packages
    banned = {"slicer", "qt", "ctk", "PythonQt", "PyQt5", "PyQt6", "PySide6", "SSMCorrespondence"}
    # Plain `vtk` loads every VTK module, where `vtkmodules` loads only those asked for.
    assert not packages & (banned | {"vtk"})

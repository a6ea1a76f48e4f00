"""Set up what is missing, then lint, type-check and test: `python3 Testing/run.py [PYTEST ARGS]`.

Needs only Python 3.11 or 3.12. Packages go into .venv; on Debian and Ubuntu, the browser and the
graphics libraries that the tests use are installed with apt.
"""

import os
import shutil
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")

# Each of these is named after its program, which may as well come from elsewhere.
DEBIAN_PROGRAMS = ["chromium", "cmake", "git", "make"]
DEBIAN_LIBRARIES = [
    *("libegl1", "libegl-mesa0", "libgl1", "libgl1-mesa-dri"),  # VTK, off screen
    *("libfontconfig1", "libglib2.0-0", "libx11-6", "libxext6", "libxrender1"),  # Qt, off screen
    "fonts-dejavu-core",
]


def main() -> int:
    if sys.version_info[:2] not in ((3, 11), (3, 12)):
        sys.exit("The tests need Python 3.11 or 3.12.")
    try:
        install_system_packages()
        install_python_packages()
    except subprocess.CalledProcessError as error:
        sys.exit(f"Setting up failed: {error}")
    checks = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["mypy"],
        ["pytest", "-n", "2", "--dist", "loadfile", *sys.argv[1:]],
    ]
    failed = [check for check in checks if run(PYTHON, "-m", *check, check=False)]
    for check in failed:
        print("Failed:", *check)
    return 1 if failed else 0


def install_system_packages() -> None:
    if not shutil.which("apt-get"):
        print("Without apt, install Chromium, CMake and EGL yourself for the tests that use them.")
        return
    listing = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    known = subprocess.check_output(listing, text=True).splitlines()
    missing = [name for name in DEBIAN_LIBRARIES if f"installed {name}" not in known]
    missing += [name for name in DEBIAN_PROGRAMS if not shutil.which(name)]
    if missing:
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]
        apt = ["sudo", *apt] if os.geteuid() else apt
        # One unreachable source fails the update, though the others may have all that is needed.
        run(*apt, "update", check=False)
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def install_python_packages() -> None:
    """Install the project for editing, unless pyproject.toml is as it was the last time."""
    stamp = ENVIRONMENT / "installed.sha256"
    wanted = sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[test]")
    stamp.write_text(wanted)


def run(*command: object, check: bool = True) -> int:
    print("$", *command, flush=True)
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    variables = {**os.environ, "PATH": path, "OPENBLAS_NUM_THREADS": "1"}
    # The tests start Python hundreds of times, and it would compile the library each time.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.run(list(map(str, command)), cwd=ROOT, env=variables, check=check).returncode


if __name__ == "__main__":
    sys.exit(main())

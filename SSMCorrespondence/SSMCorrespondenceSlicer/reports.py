"""Puts a report where the user's browser can read it."""

import shutil
import sys
import time
from pathlib import Path

from SSMCorrespondenceLib.frontend import safe_name

from . import desktop


def openReport(page: Path, title: str) -> Path:
    """Open a copy of the page, and return where it is. An earlier copy of it is used again."""
    folder = _documents() / "SSMCorrespondence reports"
    folder.mkdir(parents=True, exist_ok=True)
    name, content = safe_name(title), page.read_bytes()
    alike = (e for e in folder.glob("*.html") if e.stat().st_size == len(content))
    copy = next((each for each in alike if each.read_bytes() == content), None)
    copy = copy or shutil.copyfile(
        page, folder / f"{name} {time.strftime('%Y-%m-%d %H.%M.%S')}.html"
    )
    desktop.openInBrowser(copy)
    return copy


def _documents() -> Path:
    """Ubuntu's browsers are confined: they read no /tmp, no hidden folder and no other disk."""
    folder, home = desktop.sceneFolder(), Path.home()
    inHome = folder.is_relative_to(home)
    readable = inHome and not any(part.startswith(".") for part in folder.relative_to(home).parts)
    return folder if readable or sys.platform != "linux" else home

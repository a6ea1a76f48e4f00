"""An analysis's result folder, kept in the scene so that it is saved and reopened with it."""

from __future__ import annotations

import io
import json
import shutil
import tempfile
import zipfile
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import result_files, staged_folder

from ..commands import COMMANDS, Command, Output
from ..hints import Node
from .folder import Folder

_VIEWS = "SSMCorrespondence.Views"


def sessionFolder() -> Path:
    """Private scratch space that lasts until Slicer closes."""
    return Path(_session().name)


class Finding(Folder):
    """The result of one analysis. The scene holds the latest result of each command."""

    mark = "SSMCorrespondence.Finding"

    @classmethod
    def of(cls, command: str) -> Finding | None:
        return next((each for each in reversed(cls.all()) if each.command == command), None)

    @classmethod
    def ofNewSubjects(cls) -> list[Finding]:
        """The findings that hold subjects other than the model's, in the order of the table."""
        found = (cls.of(name) for name, spec in COMMANDS.items() if spec.givesSubjects)
        return list(filter(None, found))

    @classmethod
    def replace(cls, command: str, folder: Path) -> Finding:
        """Copy a result folder into the scene, leaving out any of the user's own files in it."""
        names = [name for name in result_files(folder) if (folder / name).is_file()]
        known = command in COMMANDS and COMMANDS[command].output is Output.FINDING
        if not known or "result.json" not in names:
            cause = _("It is not a result of {command}.").format(command=command)
            raise InputError(folder, cause, _("Give the folder that the command wrote."))
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in names:
                archive.write(folder / name, name)
        if previous := cls.of(command):
            previous.removeAll()
        finding = cls.create(content.getvalue(), COMMANDS[command].title)
        finding.updateState(command=command)
        return finding

    @property
    def command(self) -> str:
        return self.state.get("command", "")

    @property
    def spec(self) -> Command:
        """Its command's row of the table, or the defaults for a command of a later release."""
        return COMMANDS.get(self.command, Command())

    @property
    def files(self) -> Path:
        """A temporary copy of the result folder."""
        folder = sessionFolder() / self.key.encode().hex()
        if not folder.exists():
            try:
                with zipfile.ZipFile(io.BytesIO(self.content)) as archive:
                    archive.extractall(folder)
            except (ValueError, zipfile.BadZipFile) as error:
                shutil.rmtree(folder, ignore_errors=True)
                cause, remedy = _("It is damaged."), _("Run the analysis again.")
                raise InputError(self.dataNode.GetName(), cause, remedy) from error
        return folder

    @cached_property
    def values(self) -> dict[str, Any]:
        """The content of result.json."""
        return json.loads((self.files / "result.json").read_text("utf-8"))

    @property
    def summary(self) -> list[str]:
        return self.values["summary"]

    @property
    def views(self) -> list[str]:
        """The titles that `showFinding` takes."""
        return [view["title"] for view in self.viewDetails]

    @cached_property
    def viewDetails(self) -> list[dict[str, Any]]:
        """See `drawing.View`. The list may be long, so it is no part of the state."""
        return json.loads(self.dataNode.GetAttribute(_VIEWS) or "[]")

    def setViews(self, views: list[dict[str, Any]]) -> None:
        self.dataNode.SetAttribute(_VIEWS, json.dumps(views))
        self.viewDetails = views

    @property
    def report(self) -> Path | None:
        """The report's path, or None if the result was made without one."""
        page = self.files / "report.html"
        return page if page.is_file() else None

    @property
    def segmentations(self) -> list[Node]:
        """For `segment`, each scan's segmentation node, or None if the user has deleted it."""
        numbers = range(len(self.values.get("labels", ())))
        return [self.dataNode.GetNodeReference(f"segmentation.{number}") for number in numbers]

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the folder that the command line writes."""
        with staged_folder(folder, overwrite=overwrite) as draft:
            shutil.copytree(self.files, draft, dirs_exist_ok=True)

    def modelReplaced(self) -> None:
        """Remove this finding if it depends on the model that has just been replaced."""
        if self.spec.outlivesModel:
            self.clearView()
        else:
            self.removeAll()

    def removeAll(self) -> None:
        shutil.rmtree(sessionFolder() / self.key.encode().hex(), ignore_errors=True)
        super().removeAll()


@cache
def _session() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="SSMCorrespondence-")

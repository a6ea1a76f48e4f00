"""The scene's shape model."""

from __future__ import annotations

import json
import tempfile
from functools import lru_cache
from pathlib import Path

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, ShapeModel, load_model
from SSMCorrespondenceLib.frontend import listing, located_model, model_inputs, portable_model
from SSMCorrespondenceLib.viewing import Cells, shown_cells

from ..hints import Node
from .folder import Folder

# Where the inputs are is kept beside the model, so that they can be shown.
_INPUTS = "SSMCorrespondence.Inputs"


class Results(Folder):
    """One `model.ssm` and the nodes that show it."""

    mark = "SSMCorrespondence.Key"

    @classmethod
    def current(cls) -> Results | None:
        """The model that came into the scene last."""
        return next(reversed(cls.all()), None)

    @classmethod
    def replace(cls, model: ShapeModel) -> Results:
        """Put `model` in the place of the current one."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.ssm")
            portable_model(model).save(file)
            content = file.read_bytes()
        if previous := cls.current():
            previous.removeAll()
        paths = [path for path in model_inputs(model) if Path(path).is_absolute()]
        return cls.create(content, _("Shape model"), {_INPUTS: json.dumps(paths)})

    @property
    def model(self) -> ShapeModel:
        if isinstance(model := _decode(self.dataNode, self.key), InputError):
            raise model
        return model

    @property
    def damage(self) -> str:
        """Why the model cannot be read, if it cannot."""
        return str(own) if isinstance(own := _decode(self.dataNode, self.key), InputError) else ""

    @property
    def hidden(self) -> list[str]:
        """The names of the structures that are not drawn."""
        return self.state.get("hidden", [])

    @property
    def shownCells(self) -> Cells:
        return shown_cells(self.model.cells, self.hidden)

    def numberOf(self, name: str) -> int:
        """A subject's place among the model's members."""
        names = self.model.names
        if name not in names:
            remedy = _("Give one of: {names}.").format(names=listing(names))
            raise InputError(name, _("The model has no such subject."), remedy)
        return names.index(name)


@lru_cache(maxsize=1)
def _decode(dataNode: Node, key: str) -> ShapeModel | InputError:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.ssm")
        try:
            file.write_bytes(Results(dataNode).content)
            paths = json.loads(dataNode.GetAttribute(_INPUTS) or "[]")
            return located_model(load_model(file), None, paths)
        except ValueError:
            cause = _("It is damaged, or comes from a later release.")
            remedy = _("Open the model from its file, or build it again.")
            return InputError(dataNode.GetName(), cause, remedy)

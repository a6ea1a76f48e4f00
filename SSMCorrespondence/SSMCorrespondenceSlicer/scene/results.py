"""The scene's shape model."""

from __future__ import annotations

import base64
import json
import tempfile
from functools import lru_cache
from pathlib import Path

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError, ShapeModel, load_model
from SSMCorrespondenceLib.frontend import located_model, model_inputs, portable_model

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
        return _decode(self.dataNode, self.key)


@lru_cache(maxsize=1)
def _decode(dataNode: Node, key: str) -> ShapeModel:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.ssm")
        try:
            file.write_bytes(base64.b64decode(dataNode.GetText()))
            paths = json.loads(dataNode.GetAttribute(_INPUTS) or "[]")
            return located_model(load_model(file), None, paths)
        except ValueError as error:
            cause = _("It is damaged, or comes from a later release.")
            remedy = _("Open the model from its file, or build it again.")
            raise InputError(dataNode.GetName(), cause, remedy) from error

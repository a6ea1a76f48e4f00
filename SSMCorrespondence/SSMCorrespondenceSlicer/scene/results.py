"""A model's folder in the scene. Everything about it is in MRML, so it is saved with the scene."""

from __future__ import annotations

import base64
import json
import tempfile
import uuid
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.model import ShapeModel, load_model

Node = Any
"""A node of the MRML scene."""

_KEY = "SSMCorrespondence.Key"
_STATE = "SSMCorrespondence.State"
_OWNED = "owned."


class Results:
    """One model and the nodes that show it.

    A text node holds `model.ssm` in base64, the state of the controls, and a reference to each
    node that was made for it, by role. Roles such as "chart.scores" form families by prefix.
    Ownership is by reference alone, so a user's clone of a node is theirs and is never removed.
    """

    def __init__(self, store: Node) -> None:
        self.store = store

    @classmethod
    def current(cls) -> Results | None:
        """The model that came into the scene last."""
        texts = slicer.util.getNodesByClass("vtkMRMLTextNode")
        stores = [node for node in texts if node.GetAttribute(_KEY)]
        return cls(stores[-1]) if stores else None

    @classmethod
    def replace(cls, model: ShapeModel) -> Results:
        """Put `model` in the place of the current one."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.ssm")
            model.save(file)
            text = base64.b64encode(file.read_bytes()).decode("ascii")
        if previous := cls.current():
            previous.removeAll()
        store = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTextNode", _("Shape model data"))
        store.SetText(text)
        store.SetAttribute(_KEY, uuid.uuid4().hex)
        results = cls(store)
        results._file(store)
        return results

    @property
    def model(self) -> ShapeModel:
        return _decode(self.store, self.store.GetAttribute(_KEY))

    @property
    def state(self) -> Mapping[str, Any]:
        return json.loads(self.store.GetAttribute(_STATE) or "{}")

    def remember(self, **changes: Any) -> None:
        self.store.SetAttribute(_STATE, json.dumps({**self.state, **changes}))

    def find(self, role: str) -> Node:
        """None if there is no such node."""
        return self.store.GetNodeReference(_OWNED + role)

    def node(self, role: str, className: str, name: str) -> Node:
        """The node in this role, made if there is none, as when the user has deleted it."""
        node = self.find(role) or self.adopt(role, slicer.mrmlScene.AddNewNodeByClass(className))
        node.SetName(name)
        return node

    def adopt(self, role: str, node: Node) -> Node:
        self.store.SetNodeReferenceID(_OWNED + role, node.GetID())
        # The Save dialog leaves out hidden nodes, which colour tables are at first.
        node.SetHideFromEditors(False)
        self._file(node)
        return node

    def owned(self, family: str) -> list[Node]:
        """The nodes whose role starts with `family`."""
        roles: list[str] = []
        self.store.GetNodeReferenceRoles(roles)
        found = (self.store.GetNodeReference(r) for r in roles if r.startswith(_OWNED + family))
        return [node for node in found if node]

    def remove(self, *families: str) -> None:
        for family in families:
            for node in self.owned(family):
                removeNode(node)

    def removeAll(self) -> None:
        """Remove the model. Its folder stays only if the user has put something in it."""
        folder = self.folder
        # The shape's legend complains if its colours go before it does.
        self.remove("stage.browser", "shape", "")
        removeNode(self.store)
        if not _hierarchy().GetNumberOfItemChildren(folder):
            _hierarchy().RemoveItem(folder)

    @property
    def folder(self) -> int:
        """The subject-hierarchy item."""
        hierarchy, key = _hierarchy(), self.store.GetAttribute(_KEY)
        item = hierarchy.GetItemByUID(_KEY, key)
        if not item:
            item = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), _("Shape model"))
            hierarchy.SetItemUID(item, _KEY, key)
        return item

    def _file(self, node: Node) -> None:
        _hierarchy().CreateItem(self.folder, node)


def removeNode(node: Node) -> None:
    """Remove a node with its display and storage nodes."""
    helpers = []
    if node.IsA("vtkMRMLDisplayableNode"):
        helpers += [node.GetNthDisplayNode(n) for n in range(node.GetNumberOfDisplayNodes())]
    if node.IsA("vtkMRMLStorableNode"):
        helpers.append(node.GetStorageNode())
    for each in (node, *helpers):
        if each and each.GetScene():
            slicer.mrmlScene.RemoveNode(each)


def _hierarchy() -> Node:
    return slicer.mrmlScene.GetSubjectHierarchyNode()


@lru_cache(maxsize=1)
def _decode(store: Node, key: str) -> ShapeModel:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.ssm")
        try:
            file.write_bytes(base64.b64decode(store.GetText()))
            return load_model(file)
        except ValueError as error:
            cause = _("It is damaged, or comes from a later release.")
            remedy = _("Open the model from its file, or build it again.")
            raise InputError(store.GetName(), cause, remedy) from error

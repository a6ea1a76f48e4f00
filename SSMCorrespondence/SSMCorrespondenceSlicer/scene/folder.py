"""A group of nodes in one subject-hierarchy folder, which is saved with the scene."""

import base64
import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import slicer
from slicer.i18n import tr as _

from .. import desktop
from ..hints import Node

# Saved scenes hold these names, every role and every key of the state. Do not respell them.
_STATE = "SSMCorrespondence.State"
_OWNED, _PAYLOAD = "owned.", "payload"
SHOWN_SEGMENTATION = "guest"
"""The role of the user's segmentation that is in the 3D view."""


class Folder:
    """A file, and the nodes that show it.

    A parameter node, `dataNode`, holds the state of the controls. It refers to each node that was
    made for it by a role, such as "chart.scores". Roles with the same prefix form a family; the
    "stage." family is the view on display, and is removed when that changes. Only these referenced
    nodes are ever removed, so a user's clone of one is safe.

    The file is in a text node that is hidden and never changes. In the subject hierarchy, Slicer
    would make a tooltip of its whole text.

    Attributes:
        mark: the attribute that tells this kind's parameter nodes from others.
    """

    mark: ClassVar[str]

    def __init__(self, dataNode: Node) -> None:
        self.dataNode = dataNode

    @classmethod
    def all(cls) -> list[Self]:
        """Those in the scene, oldest first."""
        if not slicer.mrmlScene.IsBatchProcessing():
            cls._tidy()
        return list(map(cls, cls._marked("vtkMRMLScriptedModuleNode")))

    @classmethod
    def create(
        cls, content: bytes, title: str, attributes: Mapping[str, str] | None = None
    ) -> Self:
        attributes = {**(attributes or {}), cls.mark: uuid.uuid4().hex}
        return cls._create(base64.b64encode(content).decode("ascii"), {"title": title}, attributes)

    @classmethod
    def _create(cls, text: str, state: Mapping[str, Any], attributes: Mapping[str, str]) -> Self:
        payload, made = slicer.vtkMRMLTextNode(), cls(slicer.vtkMRMLScriptedModuleNode())
        payload.SetName(_("{title} data").format(title=state["title"]))
        payload.SetHideFromEditors(True)
        payload.SetText(text)
        made.dataNode.SetName(state["title"])
        made.updateState(**state)
        for key, value in attributes.items():
            made.dataNode.SetAttribute(key, value)
        made.folder  # noqa: B018
        slicer.mrmlScene.AddNode(payload)
        slicer.mrmlScene.AddNode(made.dataNode).SetNodeReferenceID(_PAYLOAD, payload.GetID())
        return made

    @classmethod
    def _tidy(cls) -> None:
        """Convert what release 0.1.0 saved, and let no data stay behind a deleted folder."""
        for old in cls._marked("vtkMRMLTextNode"):
            attributes = {name: old.GetAttribute(name) for name in old.GetAttributeNames()}
            old.RemoveAttribute(cls.mark)
            made = cls._create(old.GetText(), json.loads(attributes.pop(_STATE)), attributes)
            for role, node in _references(old, "").items():
                if node is not old.GetStorageNode():
                    made.dataNode.SetNodeReferenceID(role, node.GetID())
            removeNode(old)
        for each in map(cls, cls._marked("vtkMRMLScriptedModuleNode")):
            if not (_hierarchy().GetItemByUID(cls.mark, each.key) or each.owned("")):
                each.removeAll()

    @classmethod
    def _marked(cls, className: str) -> list[Node]:
        return [e for e in slicer.util.getNodesByClass(className) if e.GetAttribute(cls.mark)]

    @property
    def key(self) -> str:
        return self.dataNode.GetAttribute(self.mark)

    @property
    def content(self) -> bytes:
        """The file. Raises `ValueError` if it is damaged."""
        payload = self.dataNode.GetNodeReference(_PAYLOAD)
        return base64.b64decode(payload.GetText() if payload else "")

    @property
    def state(self) -> Mapping[str, Any]:
        return json.loads(self.dataNode.GetParameter(_STATE) or "{}")

    def updateState(self, **changes: Any) -> None:
        self.dataNode.SetParameter(_STATE, json.dumps({**self.state, **changes}))

    def find(self, role: str) -> Node:
        """None if there is no such node."""
        return self.dataNode.GetNodeReference(_OWNED + role)

    def node(self, role: str, className: str, name: str) -> Node:
        """The node in this role. It is created if it is missing, as after the user deletes it."""
        if not (node := self.find(role)):
            with keepingActiveMarkup():
                node = self.adopt(role, slicer.mrmlScene.AddNewNodeByClass(className))
        node.SetName(name)
        return node

    def adopt(self, role: str, node: Node) -> Node:
        self.dataNode.SetNodeReferenceID(_OWNED + role, node.GetID())
        # The Save dialog leaves out hidden nodes, which colour tables are at first.
        node.SetHideFromEditors(False)
        self._addToFolder(node)
        return node

    def owned(self, family: str) -> list[Node]:
        """The nodes whose role starts with `family`."""
        return self.referenced(_OWNED + family)

    def referenced(self, family: str) -> list[Node]:
        """The nodes, such as the user's inputs, that `dataNode` refers to by these roles."""
        return list(_references(self.dataNode, family).values())

    def remove(self, *families: str) -> None:
        for family in families:
            for node in self.owned(family):
                removeNode(node)

    def clearView(self) -> None:
        """Remove the view on display. A segmentation is the user's, so only its 3D surface goes."""
        # The browser goes first, while the sequences that it reads still exist.
        self.remove("stage.browser", "stage.")
        if segmentation := self.dataNode.GetNodeReference(SHOWN_SEGMENTATION):
            segmentation.RemoveClosedSurfaceRepresentation()
            self.dataNode.RemoveNodeReferenceIDs(SHOWN_SEGMENTATION)

    def removeAll(self) -> None:
        """Remove everything. Its folder stays only if the user has put something in it."""
        folder = self.folder
        # A legend complains if its colours go before it does.
        self.clearView()
        self.remove("shape", "")
        for node in (*self.referenced(_PAYLOAD), self.dataNode):
            removeNode(node)
        if not _hierarchy().GetNumberOfItemChildren(folder):
            _hierarchy().RemoveItem(folder)

    @property
    def folder(self) -> int:
        """The subject-hierarchy item."""
        hierarchy, key = _hierarchy(), self.key
        item = hierarchy.GetItemByUID(self.mark, key)
        if not item:
            item = hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), self.state["title"])
            hierarchy.SetItemUID(item, self.mark, key)
        return item

    def _addToFolder(self, node: Node) -> None:
        _hierarchy().CreateItem(self.folder, node)


@contextmanager
def keepingActiveMarkup() -> Iterator[None]:
    """Slicer makes each new markups node the one that the user's next click adds a point to."""
    selection = desktop.applicationLogic().GetSelectionNode()
    className, node = selection.GetActivePlaceNodeClassName(), selection.GetActivePlaceNodeID()
    yield
    if selection.GetActivePlaceNodeID() != node:
        selection.SetReferenceActivePlaceNodeClassName(className)
        selection.SetReferenceActivePlaceNodeID(node)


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


def _references(node: Node, family: str) -> dict[str, Node]:
    roles: list[str] = []
    node.GetNodeReferenceRoles(roles)
    found = {role: node.GetNodeReference(role) for role in roles if role.startswith(family)}
    return {role: each for role, each in found.items() if each}


def _hierarchy() -> Node:
    return slicer.mrmlScene.GetSubjectHierarchyNode()

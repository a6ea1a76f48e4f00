"""A group of nodes in one subject-hierarchy folder, which is saved with the scene."""

import base64
import json
import uuid
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import slicer
from slicer.i18n import tr as _

from ..hints import Node

# Saved scenes hold these names, every role and every key of the state. Do not respell them.
_STATE = "SSMCorrespondence.State"
_OWNED = "owned."
SHOWN_SEGMENTATION = "guest"
"""The role of the user's segmentation that is in the 3D view."""


class Folder:
    """A file, and the nodes that show it.

    A text node, `dataNode`, holds the file in base64 and the state of the controls. It refers to
    each node that was made for it by a role, such as "chart.scores". Roles with the same prefix
    form a family; the "stage." family is the view on display, and is removed when that changes.
    Only these referenced nodes are ever removed, so a user's clone of one is safe.

    Attributes:
        mark: the attribute that tells this kind's text nodes from others.
    """

    mark: ClassVar[str]

    def __init__(self, dataNode: Node) -> None:
        self.dataNode = dataNode

    @classmethod
    def all(cls) -> list[Self]:
        """Those in the scene, oldest first."""
        texts = slicer.util.getNodesByClass("vtkMRMLTextNode")
        return [cls(node) for node in texts if node.GetAttribute(cls.mark)]

    @classmethod
    def create(
        cls, content: bytes, title: str, attributes: Mapping[str, str] | None = None
    ) -> Self:
        name = _("{title} data").format(title=title)
        dataNode = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTextNode", name)
        dataNode.SetText(base64.b64encode(content).decode("ascii"))
        # The mark comes last, since the panel may look as soon as it is there.
        for key, text in {**(attributes or {}), cls.mark: uuid.uuid4().hex}.items():
            dataNode.SetAttribute(key, text)
        made = cls(dataNode)
        made.updateState(title=title)
        made._addToFolder(dataNode)
        return made

    @property
    def key(self) -> str:
        return self.dataNode.GetAttribute(self.mark)

    @property
    def state(self) -> Mapping[str, Any]:
        return json.loads(self.dataNode.GetAttribute(_STATE) or "{}")

    def updateState(self, **changes: Any) -> None:
        self.dataNode.SetAttribute(_STATE, json.dumps({**self.state, **changes}))

    def find(self, role: str) -> Node:
        """None if there is no such node."""
        return self.dataNode.GetNodeReference(_OWNED + role)

    def node(self, role: str, className: str, name: str) -> Node:
        """The node in this role. It is created if it is missing, as after the user deletes it."""
        node = self.find(role) or self.adopt(role, slicer.mrmlScene.AddNewNodeByClass(className))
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
        """The nodes, such as the user's inputs, that the text node refers to by these roles."""
        roles: list[str] = []
        self.dataNode.GetNodeReferenceRoles(roles)
        found = (self.dataNode.GetNodeReference(r) for r in roles if r.startswith(family))
        return [node for node in found if node]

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
        removeNode(self.dataNode)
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

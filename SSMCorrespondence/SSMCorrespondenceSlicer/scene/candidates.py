"""The nodes of the scene that could be inputs."""

import slicer

from ..hints import Node
from .finding import Finding
from .results import Results


def candidates(className: str) -> list[Node]:
    """The user's nodes of a class. Slicer's internal nodes and our results are left out."""
    ours = {node for each in (*Results.all(), *Finding.all()) for node in each.owned("")}
    nodes = slicer.util.getNodesByClass(className)
    return [
        n for n in nodes if n.GetSaveWithScene() and not n.GetHideFromEditors() and n not in ours
    ]


def scans() -> list[Node]:
    """The user's scalar volumes, without the label maps that Slicer counts among them."""
    volumes = candidates("vtkMRMLScalarVolumeNode")
    return [node for node in volumes if not node.IsA("vtkMRMLLabelMapVolumeNode")]

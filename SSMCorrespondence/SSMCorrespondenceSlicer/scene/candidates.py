"""The nodes of the scene that could be inputs."""

from collections.abc import Iterable

import slicer

from .results import Node, Results


def candidates(className: str) -> list[Node]:
    """The user's nodes of a class: neither Slicer's own, such as slice planes, nor our results."""
    results = Results.current()
    ours = set(results.owned("")) if results else set()
    nodes = slicer.util.getNodesByClass(className)
    return [
        n for n in nodes if n.GetSaveWithScene() and not n.GetHideFromEditors() and n not in ours
    ]


def segmentNames(nodes: Iterable[Node]) -> list[str]:
    segmentations = [
        node.GetSegmentation() for node in nodes if node.IsA("vtkMRMLSegmentationNode")
    ]
    segments = [each.GetSegment(key) for each in segmentations for key in each.GetSegmentIDs()]
    return sorted({segment.GetName() for segment in segments})

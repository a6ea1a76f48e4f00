"""Which segments of a segmentation node are modelled: those that are named, or else visible."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import Problem, Segment, Selection

from ..hints import Node


class UnclearSegments(InputError):
    """The subjects do not show the same segments. `common` are the names that most of them show."""

    common: Sequence[str] = ()


def segmentsOf(node: Node) -> dict[str, Node]:
    """By ID. A node of another kind has none."""
    if not node.IsA("vtkMRMLSegmentationNode"):
        return {}
    segmentation = node.GetSegmentation()
    return {key: segmentation.GetSegment(key) for key in segmentation.GetSegmentIDs()}


def chosenSegments(node: Node, labels: Sequence[str] = ()) -> list[str]:
    """The IDs of the segments with these names or values, or without any, of the visible ones.

    Each segment's own eye icon counts, and not that of the whole node, which Hide inputs closes.
    """
    segments = segmentsOf(node)
    if segments and not labels:
        display = node.GetDisplayNode()
        return [key for key in segments if not display or display.GetSegmentVisibility(key)]
    known = {
        Segment(n, e.GetLabelValue(), e.GetName()): key
        for n, (key, e) in enumerate(segments.items())
    }
    # Given all of them, the library says what is wrong, and which it could have taken.
    with suppress(InputError):
        groups = Selection(labels, separate=False).groups(Path(), [*known], [*known])
        return [key for each, key in known.items() if any(each in group for group in groups)]
    return list(segments)


def checkVisibleSegments(nodes: Mapping[str, Node]) -> None:
    """Raises `UnclearSegments` unless what the subjects show, by name, is one structure in all.

    A lone segment may have any name, as long as the subject hides none that the others show.
    """
    shown, hidden = {}, {}
    for subject, node in nodes.items():
        if names := {key: each.GetName().casefold() for key, each in segmentsOf(node).items()}:
            shown[subject] = frozenset(map(names.__getitem__, chosenSegments(node)))
            hidden[subject] = set(names.values()) - shown[subject]
    counts = Counter(name for own in shown.values() for name in own)
    usual = frozenset(name for name, count in counts.items() if count > len(shown) / 2)
    lone = all(len(own) <= 1 for own in shown.values())
    odd = [
        e for e, own in shown.items() if not own or (hidden[e] & usual if lone else own != usual)
    ]
    if not odd:
        return
    spelt = {
        e.GetName().casefold(): e.GetName() for n in nodes.values() for e in segmentsOf(n).values()
    }
    common = sorted(map(spelt.__getitem__, usual))
    cause = _("Its visible segments are {own}, and those of most subjects are {usual}.")
    remedy = _("Name the segments to model, or show the same ones in every subject.")
    nothing = _("none")
    error: Any = UnclearSegments.of(
        Problem(
            subject,
            cause.format(
                own=", ".join(sorted(map(spelt.__getitem__, shown[subject]))) or nothing,
                usual=", ".join(common) or nothing,
            )
            if shown[subject]
            else _("All its segments are hidden."),
            remedy,
        )
        for subject in odd
    )
    error.common = common
    raise error

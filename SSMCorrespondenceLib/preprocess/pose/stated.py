"""The pose of a subject that the user has said lies like another, once it is rotated."""

from __future__ import annotations

from dataclasses import replace

from ...geometry.similarity import Similarity, is_mirroring
from ...shapes import Array
from .choice import SIDE_DISPUTED, SIDE_IN_DOUBT, Choice, RivalPoses, Stated
from .prior import PosePrior
from .rigid_search import Cloud
from .surfaces import Search

_DISPUTED = (
    "It fits the others much better in another pose than the one that was stated for it. "
    "Look at it beside the mean, and state its pose again."
)
NOT_USED = (
    "Its stated pose was not used. That takes a build of surfaces which includes the subject that "
    "it is said to lie like, and sides that agree with it. State its pose again, or give landmarks."
)


def pose_like(
    subject: Cloud, other: Cloud, rotation: Array, chosen: Choice
) -> tuple[Similarity, Choice]:
    """The pose on the `other` subject that is nearest to the stated (3, 3) `rotation`.

    The user's word ends any doubt about the rotation that was `chosen`, but not about the side.
    """
    found = Search(subject, other, (bool(is_mirroring(rotation)),), rotation).run()
    rivals = RivalPoses(found.rotations, found.mismatches, Stated(False, upright=True))
    choice = rivals.choose(PosePrior(mirrored_share=0), rotation)
    doubts = [each for each in chosen.doubts if each in (SIDE_IN_DOUBT, SIDE_DISPUTED)]
    doubts += [_DISPUTED] * bool(choice.doubts)
    return found.pose(choice.number), replace(choice, doubts=tuple(doubts))

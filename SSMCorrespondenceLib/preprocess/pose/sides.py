"""What the user's side column and options say about mirroring, for surfaces and outlines alike."""

from __future__ import annotations

from collections.abc import Sequence

from ...errors import InputError
from ...options import Options
from .choice import Stated

OTHER_SIDE = {"L": "R", "R": "L", None: None}


def shown_side(sides: Sequence[str | None], options: Options) -> str | None:
    """The side that the mean shows: the one asked for, or else the commoner of those given."""
    if options.side == "auto":
        return max("LR", key=sides.count) if any(sides) else None
    if options.mirror == "never":
        cause = f"The mean can show the {options.side} side only if subjects may be mirrored."
        raise InputError("side", cause, "Leave out either --side or --mirror never.")
    if not any(sides):
        cause = "No subject's side is known, and shape alone cannot say which is the left."
        raise InputError("side", cause, "Give a table with a side column, for one subject or more.")
    return options.side[0].upper()


def stated_pose(side: str | None, model_side: str | None, options: Options) -> Stated:
    """What the user has said about a subject of this `side`, before its shape is looked at."""
    reflections = allowed_reflections(side, model_side, options.mirror == "auto")
    return Stated(reflections[0] if len(reflections) == 1 else None, options.orientation == "keep")


def allowed_reflections(
    side: str | None, model_side: str | None, may_mirror: bool
) -> tuple[bool, ...]:
    """Whether a subject may enter as it is (False), mirrored (True), or either way."""
    if not may_mirror:
        return (False,)
    return (side != model_side,) if side and model_side else (False, True)

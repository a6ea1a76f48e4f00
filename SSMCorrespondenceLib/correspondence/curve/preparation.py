"""From traced lines to an outline that is ready to be posed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.polyline import Polyline
from ...options import Options
from ...preprocess.curve.outline import Outline
from ...preprocess.curve.tracing import Tracing
from ...preprocess.pose.choice import Choice
from ...preprocess.pose.contour_search import ContourPose
from ...preprocess.pose.stated import NOT_USED
from ...preprocess.reading import OpenedSubject


@dataclass(frozen=True, eq=False)
class PreparedOutline:
    """A subject's `outline`, its `side` if that was given, and what was done to it."""

    outline: Outline
    side: str | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    pose_margin: float = 0.0

    @classmethod
    def of(
        cls, opened: OpenedSubject, traces: Sequence[Tracing], ends: Sequence[str], options: Options
    ) -> PreparedOutline:
        lines = [
            Polyline.through(each.contour.vertices, end == "closed")
            for each, end in zip(traces, ends, strict=True)
        ]
        given = opened.subject.landmarks
        landmarks = None if given is None else np.asarray(given, float)
        unused = [NOT_USED] * bool(opened.subject.pose_like)
        return cls(
            Outline.of(lines, landmarks, opened.scan(options), options.spacing),
            opened.subject.side,
            tuple(note for each in traces for note in each.notes),
            (*(warning for each in traces for warning in each.warnings), *unused),
        )

    def posed(self, laid: Outline, pose: ContourPose, choice: Choice) -> PreparedOutline:
        """`laid` is its outline in the cohort's plane."""
        warnings = (*self.warnings, *choice.doubts)
        outline = pose.applied(laid)
        return replace(self, outline=outline, warnings=warnings, pose_margin=choice.margin)

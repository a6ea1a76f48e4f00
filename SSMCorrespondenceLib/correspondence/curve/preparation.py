"""From opened subjects to outlines that agree in whether they are closed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError, Problem
from ...geometry.polyline import Polyline
from ...options import Options
from ...preprocess.curve.outline import Outline
from ...preprocess.curve.tracing import Tracing, looks_closed, opening, traced
from ...preprocess.pose.choice import Choice
from ...preprocess.reading import OpenedSubject
from ...shapes import Array, Surface

# An outline whose ends are further apart than this share of its length is not closed unasked.
_WIDE_OPEN = 0.15


def tracings(opened: OpenedSubject, options: Options) -> list[Tracing]:
    return [traced(each) for each in opened.structures(options) if not isinstance(each, Surface)]


def shared_ends(cohort: Sequence[Sequence[Tracing]], options: Options) -> tuple[str, ...]:
    """For each of the subjects' lines, the user's choice or else what most of them look like."""
    if options.ends != "auto":
        return (options.ends,) * len(cohort[0])
    closed = np.mean([[looks_closed(each.contour) for each in own] for own in cohort], 0) >= 0.5
    return tuple("closed" if each else "fixed" for each in closed)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A subject's `outline`, its `side` if that was given, and what was done to it."""

    outline: Outline
    side: str | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    pose_margin: float = 0.0

    def posed(self, outline: Outline, choice: Choice) -> Prepared:
        warnings = (*self.warnings, *choice.doubts)
        return replace(self, outline=outline, warnings=warnings, pose_margin=choice.margin)


def prepared(
    opened: OpenedSubject, traces: Sequence[Tracing], ends: Sequence[str], options: Options
) -> Prepared | Problem:
    lines = []
    for (contour, *_), end in zip(traces, ends, strict=True):
        if end != "closed" and contour.closed:
            cause = "It is a closed outline, but the model's outlines are open."
            return opened.problem(cause, "Leave it out, or use --ends closed.")
        unasked = end == "closed" and options.ends == "auto"
        if unasked and not looks_closed(contour) and opening(contour) > _WIDE_OPEN:
            cause = "Its ends are far apart, but the model's outlines are closed."
            return opened.problem(
                cause, "Finish tracing it, or use --ends closed to join its ends."
            )
        lines.append(Polyline.through(contour.vertices, end == "closed"))
    landmarks = opened.subject.landmarks
    return Prepared(
        Outline.of(
            lines, None if landmarks is None else np.asarray(landmarks, float), opened.scan(options)
        ),
        opened.subject.side,
        tuple(note for each in traces for note in each.notes),
        tuple(warning for each in traces for warning in each.warnings),
    )


def guides_of(outlines: Sequence[Outline], least: int) -> Array | None:
    """(S, K, 3) working landmarks, NaN for outlines without; None unless `least` have them."""
    marks = [None if each.landmarks is None else each.working(each.landmarks) for each in outlines]
    given = [each for each in marks if each is not None]
    if len(given) < least:
        return None
    return np.array([given[0] * np.nan if each is None else each for each in marks])


def shared_out(total: int, shares: Array, least: int) -> tuple[int, ...]:
    """`total` points divided among lines by their (P,) shares of the length, `least` to each.

    >>> shared_out(20, np.array([0.9, 0.1]), 3)
    (16, 4)
    """
    spare = total - least * len(shares)
    if spare < 0:
        cause = f"{total} points are too few for {len(shares)} outlines a subject."
        raise InputError("points", cause, f"Ask for at least {least * len(shares)}.")
    bounds = np.round(spare * np.concatenate([[0], shares.cumsum()])).astype(int)
    return tuple((least + np.diff(bounds)).tolist())

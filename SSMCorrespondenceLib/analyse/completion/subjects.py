"""One partial subject: read, checked against the model, and completed."""

from __future__ import annotations

from dataclasses import replace

from ...errors import InputError
from ...options import Options
from ...preprocess.pose.sides import allowed_reflections
from ...preprocess.raw_shape import raw_shape
from ...preprocess.reading import OpenedSubject, open_subject
from ...shapes import Subject
from .completer import Completer, Completion


def complete_subject(
    subject: Subject, completer: Completer, side: str | None, options: Options
) -> Completion | InputError:
    """The whole shape, or why there is none. `side` is the side that the model's mean shows."""
    opened, mean = _open(subject, options, completer.welded), completer.prior.form
    if not isinstance(opened, OpenedSubject):
        return opened
    if (opened.kind == "surface") != mean.is_surface:
        kinds = ("flat", "surfaces") if mean.is_surface else ("a surface", "outlines")
        cause = "It is {}, but the model's subjects are {}.".format(*kinds)
        return InputError(subject.name, cause, "Use a model of its kind, or leave it out.")
    reflections = allowed_reflections(subject.side, side, options.mirror == "auto")
    try:
        whole = completer.complete(raw_shape(opened.structures(options), mean), reflections)
    except InputError as error:
        return InputError(subject.name, *error.problems[0][1:])
    return replace(whole, member=opened.named(whole.member))


def _open(subject: Subject, options: Options, welded: bool) -> OpenedSubject | InputError:
    """Labels that touch are read apart, so that the boundary between them is seen too.

    If the part lacks one of the chosen labels, the others are merged.
    """
    if welded:
        opened = open_subject(subject, replace(options, separate=True), float("inf"))
        if isinstance(opened, OpenedSubject):
            return opened
    return open_subject(subject, options, float("inf"))

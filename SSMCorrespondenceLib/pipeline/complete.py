"""Raw partial subjects, completed by a model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ..analyse.completion.completer import Completer, Completion, Completions
from ..errors import InputError
from ..io.cohorts.reader import cohort_files
from ..io.names import name_key
from ..model import ShapeModel
from ..options import Options
from ..preprocess.pose.sides import allowed_reflections
from ..preprocess.raw_shape import raw_shape
from ..preprocess.reading import OpenedSubject, open_subject
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers, running
from ..shapes import Subject


def complete(
    model: ShapeModel, cohort: Iterable[Subject], workers: Workers | None = None, **changes: Any
) -> Completions:
    """The likeliest whole of each partial mesh, label volume or outline, where the part lies.

    Subjects are read with the model's own options; keywords change them, as in `labels=[17]`.
    """
    # A part may lack whole structures, so those that it has are not told apart.
    defaults: dict[str, Any] = {"skip_bad": False, "separate": False}
    options = replace(Options(**model.record.get("options", {})), **defaults | changes)
    subjects = tuple(cohort)
    if len({name_key(each.name) for each in subjects}) < len(subjects):
        raise InputError("The cohort", "Some subjects share a name.", "Give each its own.")
    completer, side = Completer(model), model.record.get("side")
    work = partial(_completed, completer=completer, side=side, options=options)
    with running(workers) as workers:
        results = workers.map("Completing", work, subjects)
    wholes = tuple(each for each in results if isinstance(each, Completion))
    rejections = Rejections(options.skip_bad)
    errors = (each for each in results if isinstance(each, InputError))
    rejections.add((problem for each in errors for problem in each.problems), len(wholes), needed=1)
    return Completions(model, wholes, tuple(rejections.problems), tuple(cohort_files(subjects)))


def _completed(
    subject: Subject, completer: Completer, side: str | None, options: Options
) -> Completion | InputError:
    opened, mean = open_subject(subject, options, float("inf")), completer.prior.form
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

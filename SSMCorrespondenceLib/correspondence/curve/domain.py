"""Outlines, as the engine sees them. `correspondence.domain.Domain` describes each member."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...errors import InputError, Problem
from ...options import OUTLINE_POINTS, Options
from ...preprocess.curve.tracing import Tracing, end_gap_share, looks_closed, trace_contour
from ...preprocess.extent.limits import Extent
from ...preprocess.reading import OpenedSubject
from ...runtime.workers import Workers
from ...shapes import Array, Cells, Surface
from ...shapes.member import Member
from ...shapes.record import BuildRecord
from ..descent import Schedule
from . import tuning
from .frozen import FrozenOutlines
from .groupwise import OutlineCohort
from .layout import LEAST_POINTS
from .preparation import PreparedOutline

Ends = tuple[str, ...]
"""For each of a subject's lines: "closed", "fixed" or "free"."""


class CurveDomain:
    kind, record_key = "outline", "outlines"
    survey_stage, prepare_stage = "Tracing", "Preparing"
    caches_surveys, batch = False, tuning.FITTING_BATCH

    def survey(self, opened: OpenedSubject, options: Options) -> list[Tracing]:
        return [trace_contour(e) for e in opened.structures(options) if not isinstance(e, Surface)]

    def trim(
        self, surveys: Mapping[OpenedSubject, list[Tracing]], options: Options, workers: Workers
    ) -> tuple[Extent, list[list[Tracing]]]:
        """An outline's ends can be left free instead."""
        return Extent(), list(surveys.values())

    def agree(self, surveys: Sequence[list[Tracing]], options: Options) -> Ends:
        """The user's choice, or else what most of the subjects look like."""
        if options.ends != "auto":
            return (options.ends,) * len(surveys[0])
        closed = np.mean([[looks_closed(each.contour) for each in own] for own in surveys], 0)
        return tuple("closed" if share >= 0.5 else "fixed" for share in closed)

    def check_options(self, shared: Ends, options: Options) -> None:
        points, least = options.points or OUTLINE_POINTS, LEAST_POINTS * len(shared)
        if points < least:
            cause = f"{points} points are too few for {len(shared)} outlines a subject."
            raise InputError("points", cause, f"Ask for at least {least}.")

    def refuse(
        self, opened: OpenedSubject, survey: list[Tracing], shared: Ends, options: Options
    ) -> Problem | None:
        for (contour, *_), end in zip(survey, shared, strict=True):
            if end != "closed" and contour.closed:
                cause = "It is a closed outline, but the model's outlines are open."
                return opened.problem(cause, "Leave it out, or use --ends closed.")
            unasked = end == "closed" and options.ends == "auto"
            if unasked and not looks_closed(contour) and end_gap_share(contour) > tuning.WIDE_OPEN:
                cause = "Its ends are far apart, but the model's outlines are closed."
                remedy = "Finish tracing it, or use --ends closed to join its ends."
                return opened.problem(cause, remedy)
        return None

    def prepare(
        self, opened: OpenedSubject, survey: list[Tracing], shared: Ends, options: Options
    ) -> PreparedOutline:
        return PreparedOutline.of(opened, survey, shared, options)

    def start(
        self,
        subjects: Sequence[PreparedOutline],
        shared: Ends,
        options: Options,
        workers: Workers,
        master: int | None,
    ) -> OutlineCohort:
        workers.progress("Posing", 0, 1)
        cohort = OutlineCohort(subjects, shared, options, master)
        workers.progress("Posing", 1, 1)
        return cohort

    def fitting_schedule(self, shared: Ends) -> Schedule:
        return tuning.DESCENT

    def load(
        self,
        record: BuildRecord,
        attachments: Mapping[str, Array],
        cells: Cells,
        members: Sequence[Member],
    ) -> FrozenOutlines:
        return FrozenOutlines.load(record, attachments)

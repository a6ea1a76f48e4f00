"""A cohort of outlines of any size: a core optimised together, which the rest then join."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...errors import Problem
from ...options import Options
from ...preprocess.reading import OpenedSubject
from ...preprocess.rejections import Correspondence, Rejections
from ...runtime.workers import Workers
from ...shapes import Array
from ..surface.cohort import master_among, select_core
from .joining import FrozenOutlines, Placed, joined
from .preparation import Prepared, prepared, shared_ends, tracings
from .together import Posed, together

# Outlines that join a build in one descent, which is several times quicker than each alone.
_BATCH = 32
_MOST_HISTORIES = 100
_REASONS = {
    "closed": "The outlines are closed.",
    "fixed": "The outlines are open, and their ends correspond.",
    "free": "The outlines are open, and their ends were free to slide.",
}


def correspond_outlines(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, rejections: Rejections
) -> Correspondence:
    drawn, rest = select_core(opened, options)
    core, ends = prepare_core(drawn, options, workers, rejections)
    workers.progress("Posing", 0, 1)
    master = master_among(list(core), options)
    posed = Posed.of(list(core.values()), ends, options, master)
    workers.progress("Posing", 1, 1)
    results, frozen, convergence = together(posed, options, master, workers.progress)
    placed = dict(zip(core, results, strict=True))
    if rest:
        placed |= join_outlines(rest, frozen, options, workers, rejections, _BATCH)
    record = {
        "domain": "curve",
        "reason": " ".join(_REASONS[end] for end in dict.fromkeys(frozen.layout.ends)),
        "optimised_together": len(core),
        **frozen.record(),
    }
    attachments = frozen.attachments()
    if convergence["cost"]:
        record["convergence"] = convergence
        histories = [placed[each].history for each in opened if each in placed]
        attachments["node_history"] = _stacked(histories[:_MOST_HISTORIES])
    members = tuple(placed[each].member if each in placed else None for each in opened)
    return Correspondence(members, frozen.layout.cells, record, attachments)


def prepare_core(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, rejections: Rejections
) -> tuple[dict[OpenedSubject, Prepared], tuple[str, ...]]:
    """The usable subjects, and the ends of the lines that they share."""
    found, ends = _prepared_alike(opened, options, workers)
    core = {each: own for each, own in zip(opened, found, strict=True) if isinstance(own, Prepared)}
    rejections.add((each for each in found if isinstance(each, Problem)), len(core))
    return core, ends


def outline_remarks(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers
) -> list[tuple[tuple[str, ...], tuple[str, ...]] | Problem]:
    """For `check`: each subject's notes and warnings, or else its problem."""
    found, _ = _prepared_alike(opened, options, workers)
    return [each if isinstance(each, Problem) else (each.notes, each.warnings) for each in found]


def _prepared_alike(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers
) -> tuple[list[Prepared | Problem], tuple[str, ...]]:
    traces = workers.map("Tracing", partial(tracings, options=options), opened)
    ends = shared_ends(traces, options)
    return [prepared(*each, ends, options) for each in zip(opened, traces, strict=True)], ends


def join_outlines(
    opened: Sequence[OpenedSubject],
    frozen: FrozenOutlines,
    options: Options,
    workers: Workers,
    rejections: Rejections,
    batch: int = 1,
) -> dict[OpenedSubject, Placed]:
    """In batches of one, no subject's points depend on another's in the least."""
    batches = [opened[start : start + batch] for start in range(0, len(opened), batch)]
    work = partial(joined, frozen=frozen, options=options)
    results = [each for done in workers.map("Fitting", work, batches) for each in done]
    placed = {
        e: found for e, found in zip(opened, results, strict=True) if isinstance(found, Placed)
    }
    rejections.add((each for each in results if isinstance(each, Problem)), len(placed), needed=0)
    return placed


def _stacked(histories: Sequence[Array]) -> Array:
    """(iterations, S, nodes), in which a subject that settled early stands still."""
    steps = np.arange(max(map(len, histories)))
    return np.stack([each[np.minimum(steps, len(each) - 1)] for each in histories], 1)

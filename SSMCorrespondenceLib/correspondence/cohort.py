"""A cohort of any size: a core is optimised together, and the rest are fitted to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..options import Options
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers
from ..shapes import Array, Cells
from ..shapes.member import Member
from ..shapes.record import BuildRecord
from .domains import DOMAINS
from .fitting import deciding_options, fit_subjects
from .groupwise import optimise_groupwise
from .preparation import Core

_MOST_HISTORIES = 100


@dataclass(frozen=True, eq=False)
class Correspondence:
    """The usable subjects' `members` in order, the `cells` that join their points, and entries
    for the model's `record` and `attachments`."""

    members: Mapping[OpenedSubject, Member]
    cells: Cells
    record: BuildRecord
    attachments: Mapping[str, Array]


def correspond(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, rejections: Rejections
) -> Correspondence:
    """For subjects of one kind."""
    domain = DOMAINS[opened[0].kind]
    core = Core.of(domain, opened, options, workers, rejections)
    core.check_options(options)
    settings = deciding_options(options) | {"master": core.master(options)}
    key = [settings, core.shared, core.extent, [each.key(options) for each in core.surveys]]
    with workers.naming([each.name for each in core.surveys]), workers.threads():
        result = workers.remember("Core", key, lambda: optimise_groupwise(core, options, workers))
    frozen, found = result.frozen, dict(zip(core.surveys, result.subjects, strict=True))
    if core.rest:
        found |= fit_subjects(
            domain, frozen, core.extent, core.rest, options, workers, rejections, domain.batch
        )
    found = {each: found[each] for each in opened if each in found}
    attachments = frozen.attachments() | core.extent.attachments()
    histories = [each.history for each in found.values() if each.history is not None]
    if histories and result.record["convergence"]["cost"]:
        attachments["node_history"] = _stack_histories(histories[:_MOST_HISTORIES])
    return Correspondence(
        {each: own.member for each, own in found.items()},
        frozen.cells,
        {
            **result.record,
            **frozen.record(),
            **core.extent.record(),
            "optimised_together": len(core.surveys),
        },
        attachments,
    )


def _stack_histories(histories: Sequence[Array]) -> Array:
    """(iterations, S, nodes), in which a subject that converged early stands still."""
    steps = np.arange(max(map(len, histories)))
    return np.stack([each[np.minimum(steps, len(each) - 1)] for each in histories], 1)

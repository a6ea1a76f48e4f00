"""New subjects brought into a correspondence that stays as it is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from ..errors import Problem
from ..options import BASELINES, Options
from ..preprocess.extent.limits import Extent
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..runtime.cache import digest
from ..runtime.workers import Workers
from .cost import FittingCost, stack_landmarks
from .domain import AnyDomain, Frozen, Resampled
from .preparation import prepare_new_subject


def fit_subjects(
    domain: AnyDomain,
    frozen: Frozen,
    extent: Extent,
    opened: Sequence[OpenedSubject],
    options: Options,
    workers: Workers,
    rejections: Rejections,
    batch: int = 1,
) -> dict[OpenedSubject, Resampled]:
    """The usable subjects, in order.

    Those of one `batch` share the optimiser's step sizes and nothing else. In batches of one, no
    subject's points depend on another's at all.
    """
    batches = [opened[first : first + batch] for first in range(0, len(opened), batch)]
    common = digest([frozen, extent, deciding_options(options)]) if workers.cache else None
    keys = [[common, [each.key(options) for each in own]] for own in batches]
    frozen.precompute()
    results = workers.map("Fitting", partial(_fit, domain, frozen, extent, options), batches, keys)
    return rejections.keep(opened, [each for own in results for each in own], needed=0)


def deciding_options(options: Options) -> dict[str, Any]:
    """For keys of the cache: all but the options that cannot move a subject's points."""
    return asdict(options) | {"alignment": None, "align_each": None, "skip_bad": None}


def _fit(
    domain: AnyDomain,
    frozen: Frozen,
    extent: Extent,
    options: Options,
    batch: Sequence[OpenedSubject],
) -> list[Resampled | Problem]:
    prepared = [prepare_new_subject(domain, frozen.shared, extent, options, each) for each in batch]
    usable = [each for each in prepared if not isinstance(each, Problem)]
    fitted = iter(_optimise(domain, frozen, options, usable) if usable else ())
    return [each if isinstance(each, Problem) else next(fitted) for each in prepared]


def _optimise(
    domain: AnyDomain, frozen: Frozen, options: Options, subjects: Sequence[Any]
) -> Sequence[Resampled]:
    start = frozen.start(subjects, options)
    if frozen.atlas is None or options.method in BASELINES:
        return start.finish(start.placement)
    landmarks = stack_landmarks(start.landmarks, least=1)
    cost = FittingCost(start.template, options, frozen.atlas, landmarks, start.constraints)
    schedule = domain.fitting_schedule(frozen.shared)
    return start.finish(
        schedule.run(start.placement, cost, lambda iterate: start.observe(iterate.placement))
    )

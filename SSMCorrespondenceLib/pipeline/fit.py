"""New subjects brought into correspondence with a finished model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..analyse.quality.verdicts import with_faults
from ..correspondence.domains import DOMAINS
from ..correspondence.fitting import fit_subjects
from ..errors import InputError, Problem
from ..io.cohorts.reader import CohortLike, as_cohort
from ..model import Member, ShapeModel
from ..model.structures import in_structure_order, with_structure_names
from ..options import Options
from ..preprocess.extent.limits import Extent
from ..preprocess.reading import CohortKind, open_subjects
from ..preprocess.rejections import Rejections
from ..runtime.workers import Workers, running
from .option_validation import options_for_new_subjects
from .remodel import region_members

_CHANGEABLE = ("labels", "separate", "spacing", "mirror", "orientation", "guards", "skip_bad")


def fit(
    model: ShapeModel,
    cohort: CohortLike,
    workers: Workers | None = None,
    *,
    jobs: int | None = None,
    **changes: Any,
) -> tuple[Member, ...]:
    """The model's points on each subject. The model is unchanged, and no subject sways another.

    Subjects are read with the model's own options. Keywords change `labels`, `separate`, `spacing`,
    `mirror`, `orientation`, `guards` or `skip_bad`, as in `labels=[17]`; the model fixes the rest.
    """
    with running(workers, jobs) as workers:
        return fit_or_skip(model, cohort, workers, **changes)[0]


def fit_or_skip(
    model: ShapeModel,
    cohort: CohortLike,
    workers: Workers | None,
    strict: bool = True,
    /,
    **changes: Any,
) -> tuple[tuple[Member, ...], tuple[Problem, ...]]:
    """What `fit` gives, and the problems of those whom `skip_bad` left out.

    Unless `strict`, those who are too short are left out in any case.
    """
    record, whole = model.record, model.whole if model.region else model
    domain = next((each for each in DOMAINS.values() if each.record_key in record), None)
    if domain is None:
        cause = "Its points were given already in correspondence, so it cannot place new ones."
        raise InputError("The model", cause, "Build a model from the shapes themselves.")
    options = options_for_new_subjects(Options(**record["options"]), changes, _CHANGEABLE)
    rejections = Rejections(options.skip_bad, strict=strict)
    frozen = domain.load(record, model.attachments, whole.cells, whole.members)
    kind = CohortKind(
        domain.kind,
        frozen.structure_count,
        tuple(record.get("labels", ())),
        record.get("landmarks", 0),
        tuple(record.get("landmark_labels", ())),
    )
    names = whole.cells.names
    cohort = tuple(in_structure_order(each, names) for each in as_cohort(cohort, options.labels))
    with running(workers) as workers:
        opened, problems = open_subjects(cohort, options, workers, kind)
        rejections.add(problems, len(opened), needed=1)
        extent = Extent.load(record, model.attachments)
        fitted = fit_subjects(domain, frozen, extent, opened, options, workers, rejections)
        named = [
            with_structure_names(each.named(own.member), each.structure_names(options), names)
            for each, own in fitted.items()
        ]
        members: Sequence[Member] = with_faults(named, whole)
        if region := model.region:
            subjects = [each.subject for each in fitted]
            members = region_members(region, model.cells, members, subjects, options, workers)
    return tuple(members), tuple(rejections.problems)

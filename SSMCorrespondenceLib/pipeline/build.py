"""From a cohort to its shape model."""

from __future__ import annotations

from dataclasses import asdict
from statistics import mode
from typing import Any

from ..analyse.segmentation.training import with_appearance
from ..correspondence.cohort import correspond
from ..io.cohorts.reader import CohortLike, as_cohort, cohort_files
from ..model import ShapeModel
from ..model.given import correspond_given
from ..model.regrouping import regrouped
from ..model.structures import in_structure_order, with_structure_names, with_structures
from ..options import Options
from ..preprocess.reading import CohortKind
from ..preprocess.rejections import Rejections
from ..preprocess.scans import open_with_scans
from ..runtime.cache import library_versions
from ..runtime.workers import Workers, running
from ..shapes.length_units import common_unit
from .option_validation import refuse_inapplicable_options


def build(
    cohort: CohortLike,
    options: Options | None = None,
    workers: Workers | None = None,
    *,
    jobs: int | None = None,
    **changes: Any,
) -> ShapeModel:
    """Find corresponding points across a cohort, and model how they vary.

    Keywords are fields of `Options`, as in `build(cohort, points=2048, method="mem")`.
    All unusable subjects are named in one `InputError`, unless `skip_bad` is set.
    """
    options = Options.of(options, changes)
    rejections = Rejections(options.skip_bad)
    given = as_cohort(cohort, options.labels)
    listed = mode([each.structure_names for each in given if each.structure_names] or [()])
    cohort = tuple(in_structure_order(each, listed) for each in given)
    with running(workers, jobs) as workers:
        opened, problems = open_with_scans(cohort, options, workers)
        rejections.add(problems, len(opened))
        common = CohortKind.of(opened)
        refuse_inapplicable_options(options, common.kind, common.structures)
        find = correspond_given if options.method == "given" else correspond
        found = find(opened, options, workers, rejections)
        names = listed if len(listed) == common.structures else opened[0].structure_names(options)
        workers.progress("Modelling", 0, 1)
        model = ShapeModel.from_members(
            [
                with_structure_names(each.named(member), each.structure_names(options), names)
                for each, member in found.members.items()
            ],
            with_structures(found.cells, names, found.record, found.attachments),
            options.alignment,
            record={
                "options": asdict(options) | {"labels": list(options.labels)},
                "versions": library_versions(),
                "skipped": [problem._asdict() for problem in rejections.problems],
                "passed_over": list(given.passed_over),
                "unit": common_unit(each.unit for each in found.members),
                "labels": list(common.labels),
                "landmarks": common.landmarks,
                "landmark_labels": list(common.landmark_labels),
                "inputs": cohort_files(cohort),
                **found.record,
            },
            attachments=found.attachments,
        )
        workers.progress("Modelling", 1, 1)
        model = with_appearance(model, [each.subject for each in opened], workers)
    return regrouped(model, each=True) if options.align_each else model

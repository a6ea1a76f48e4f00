"""Fit new subjects to a model, and say how unusual each is, and where.

Writes their corresponding points and meshes as `build` does, their scores, a
percentile against the model's cohort, and maps. The model is not changed.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import tell
from ..arguments import add_companions, workers_from
from ..console import Console
from ..newcomers import add_newcomers, model_and_changes


def add_arguments(parser: ArgumentParser) -> None:
    add_newcomers(parser, "orientation")
    add_companions(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...io.cohorts.reader import read_cohort
    from ...pipeline.assess import assess
    from ...present.fit_results import write_assessment

    model, changes = model_and_changes(arguments)
    cohort = read_cohort(arguments.inputs, landmarks=arguments.landmarks, images=arguments.images)
    found = assess(model, cohort, workers_from(arguments, console.progress), **changes)
    out, report = arguments.out, arguments.report
    summary = write_assessment(found, out, arguments.overwrite, report, inputs=arguments.inputs)
    tell(console, summary, out, report)

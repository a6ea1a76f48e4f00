"""Measure how well a model of a cohort describes subjects that it has not seen.

Divides the cohort into folds. For each fold, builds a model from the other
subjects and fits the fold's subjects to it. Reports the symmetric surface
distance between each subject and its reconstruction, for each number of modes.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import (
    add_inputs,
    add_landmarks_and_images,
    add_options,
    add_output,
    add_workers,
    options_from,
    positive,
    workers_from,
)
from ..console import Console
from ..inputs import cohort_from


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = "The number of folds. One model is built for each. Default: 5."
    parser.add_argument("--folds", type=positive, metavar="K", help=about)
    about = (
        "Keep subjects in the same fold if they have the same value in this column, such as a "
        "patient ID."
    )
    parser.add_argument("--block", metavar="COLUMN", help=about)
    add_landmarks_and_images(parser)
    add_output(parser)
    add_options(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...io.cohorts.reader import cohort_files
    from ...pipeline.validate import validate
    from ...present.folder.staging import check_irreplaceable
    from ...present.validation_results import write_validation

    options, out, inputs = options_from(arguments), arguments.out, arguments.inputs
    check_output_folder(out, inputs, arguments.overwrite)
    check_irreplaceable(out)
    cohort = cohort_from(arguments, options.labels, console)
    workers = workers_from(arguments, console.progress)
    found = validate(cohort, options, workers, folds=arguments.folds, block=arguments.block)
    sources = [*inputs, *cohort_files(cohort)]
    summary = write_validation(found, out, arguments.overwrite, arguments.report, inputs=sources)
    print_summary(console, summary, out, arguments.report)

"""Build a shape model from label volumes, meshes or outlines.

Finds corresponding points across the cohort, then writes the model, its meshes,
its tables and a report to DIR. If a run is stopped, give the same command again
and it reuses the work that was finished.
"""

from argparse import ArgumentParser, Namespace

from ..arguments import (
    add_inputs,
    add_landmarks_and_images,
    add_options,
    add_output,
    add_workers,
    options_from,
    workers_from,
)
from ..console import Console
from ..inputs import cohort_from


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_landmarks_and_images(parser)
    add_output(parser)
    add_options(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...present.folder.staging import check_folder
    from ...present.folder.stopwatch import Stopwatch

    stopwatch = Stopwatch(console.progress)
    options, out, overwrite = options_from(arguments), arguments.out, arguments.overwrite
    check_folder(out, overwrite=overwrite)

    from ...io.cohorts.reader import cohort_files
    from ...pipeline.build import build
    from ...present.build_results import result_names, write_results
    from ...present.folder.structures import present_structure_files
    from ..summary import print_model_summary

    cohort = cohort_from(arguments, options.labels, console)
    subjects = [each.name for each in cohort]
    names = result_names(subjects)
    if options.separate or any(len(each.files) > 1 for each in cohort):
        names += present_structure_files(out, subjects)
    check_folder(out, overwrite=overwrite, inputs=cohort_files(cohort), names=names)
    with workers_from(arguments, stopwatch) as workers:
        model = build(cohort, options, workers)
    results = write_results(
        model, out, overwrite, arguments.report, inputs=arguments.inputs, stopwatch=stopwatch
    )
    print_model_summary(console, model, results, out)

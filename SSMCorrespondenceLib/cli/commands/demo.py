"""Build a model of a generated cohort, to see what a result looks like.

Writes hippocampus-like label volumes and their table to DIR/cohort, and runs
the same pipeline on them as `build` does.
"""

from argparse import ArgumentParser, Namespace

from ..arguments import add_options, add_output, add_workers, options_from, workers_from
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_output(parser)
    add_options(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...io.cohorts.reader import read_cohort
    from ...pipeline.build import build
    from ...present.build_results import write_result_files
    from ...present.folder.staging import staged_folder
    from ...present.folder.stopwatch import Stopwatch
    from ...samples.anatomy import write_demo_cohort
    from ..summary import print_model_summary

    stopwatch = Stopwatch(console.progress)
    options, out = options_from(arguments), arguments.out
    with staged_folder(out, overwrite=arguments.overwrite) as draft:
        stopwatch("Making the cohort", 0, 1)
        write_demo_cohort(draft / "cohort", seed=options.seed)
        stopwatch("Making the cohort", 1, 1)
        with workers_from(arguments, stopwatch, cache=False) as workers:
            model = build(read_cohort([draft / "cohort" / "subjects.csv"]), options, workers)
        # The cohort moves with the model, so the way to it is the same from the draft.
        results = write_result_files(model, draft, draft, arguments.report, stopwatch)
    print_model_summary(console, model, results, out)

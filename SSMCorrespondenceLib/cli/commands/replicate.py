"""Rerun the experiments of Su's thesis, and compare its claims with the results.

Compares the minimum entropy (MEM) and minimum description length (MDL) methods
on generated box-bumps and cuboids, and on each cohort that you name. This takes
minutes, most of which are spent in the thesis's local search.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...errors import InputError
from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_output, add_workers, positive, workers_from
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    about = "A further cohort: one folder or table, as `build` reads it."
    parser.add_argument("cohorts", nargs="*", type=Path, metavar="COHORT", help=about)
    about = (
        "Use the first N subjects of each further cohort. Default: 21, which is the number of "
        "hippocampi in the thesis."
    )
    parser.add_argument("--subjects", type=positive, metavar="N", help=about)
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...io.cohorts.reader import as_cohort, cohort_files
    from ...present.folder.staging import check_irreplaceable, staged_folder
    from ...thesis.experiments import SUBJECTS, replicate
    from ...thesis.replicate_results import write_replication

    out, paths = arguments.out, arguments.cohorts
    check_output_folder(out, paths, arguments.overwrite)
    check_irreplaceable(out)
    # With its folder's name, since cohorts are often each called "labels" or "outlines.csv".
    names = [" ".join(path.resolve().parts[-2:]) for path in paths]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(name, "Two cohorts have this name.", "Give each once, or rename one.")
    cohorts = dict(zip(names, map(as_cohort, paths), strict=True))
    workers = workers_from(arguments, console.progress, cache=False)
    experiments = replicate(cohorts, workers, arguments.subjects or SUBJECTS)
    inputs = [file for cohort in cohorts.values() for file in cohort_files(cohort)]
    with staged_folder(out, overwrite=arguments.overwrite, inputs=inputs) as draft:
        summary = write_replication(draft, experiments, arguments.report)
    print_summary(console, summary, out, arguments.report)

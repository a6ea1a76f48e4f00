"""Compare methods of correspondence on one cohort.

Builds a model with each method. Reports generalisation, specificity and
compactness, and tests each method against the first. Also reports how unevenly
the points are spread (pile-up), the time taken and the landmark error.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...options import METHODS
from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_inputs, add_options, add_output, add_workers, options_from, workers_from
from ..console import Console
from ..inputs import cohort_from


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    about = (
        f"Any of {', '.join(METHODS)}. A method may have its own options, as in "
        "mdl:anatomy=0,guards=no. The first is the baseline. "
        "Default: mdl:anatomy=0 mem:anatomy=0 blend even."
    )
    parser.add_argument("--methods", nargs="+", metavar="METHOD", help=about)
    about = (
        "A folder of another tool's corresponding points for the same subjects, in any format "
        "that `import` reads. Repeat the flag for each tool."
    )
    parser.add_argument("--other", action="append", type=Path, metavar="FOLDER", help=about)
    about = (
        "A folder of landmark files named after the subjects. They are used only to measure each "
        "method's error, and never to guide it."
    )
    parser.add_argument("--landmarks", type=Path, metavar="FOLDER", help=about)
    about = "A folder of scans named after the subjects, for methods that use appearance."
    parser.add_argument("--images", type=Path, metavar="FOLDER", help=about)
    add_output(parser)
    add_options(parser, without={"method"})
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...io.cohorts.reader import cohort_files
    from ...io.storage.paths import portable_names
    from ...pipeline.compare import compare
    from ...pipeline.compare_methods import DEFAULT_METHODS
    from ...present.compare_results import write_comparison
    from ...present.folder.staging import staged_folder

    options, out, folders = options_from(arguments), arguments.out, arguments.other or []
    check_output_folder(out, [*arguments.inputs, *folders], arguments.overwrite)
    cohort = cohort_from(arguments, options.labels, console)
    names = [each.resolve().name for each in folders]
    longer = portable_names(each.resolve() for each in folders)
    others = {
        name if names.count(name) == 1 else longer[str(each.resolve())].removeprefix(".../"): each
        for name, each in zip(names, folders, strict=True)
    }
    # Without a cache, so that no method's time gains from an earlier one's work.
    workers = workers_from(arguments, console.progress, cache=False)
    comparison = compare(
        cohort, arguments.methods or DEFAULT_METHODS, options, workers, others=others
    )
    sources = [*arguments.inputs, *folders, *cohort_files(cohort)]
    with staged_folder(out, overwrite=arguments.overwrite, inputs=sources) as draft:
        summary = write_comparison(draft, comparison, arguments.report)
    print_summary(console, summary, out, arguments.report)

"""Test whether size or shape differs between groups, or changes with a variable.

Runs a permutation test, adjusted for any covariates, and writes the change in
volume, maps of the effect in mm and in local area, and p-values corrected across
the shape. --map and --change test a per-subject map, or each patient's change.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output
from ..console import Console
from ..study_arguments import add_study_arguments, study_inputs, study_keywords


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = (
        "The column to test: groups, or a continuous variable. A formula such as sex*age or "
        "log(centroid_size_mm)+site tests each of its terms."
    )
    parser.add_argument("--effect", required=True, metavar="COLUMN", help=about)
    about = "A column to adjust for, such as age. Repeat the flag for each column."
    parser.add_argument("--adjust", action="append", default=[], metavar="COLUMN", help=about)
    about = (
        "With repeated measures, compare subjects within each block (such as one patient) or "
        "between blocks. Default: auto, which compares in each way that the variable varies."
    )
    parser.add_argument(
        "--compare", choices=("auto", "within", "between"), default="auto", help=about
    )
    add_study_arguments(parser, permutations=5000)
    add_output(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.statistics.effects import analyse_effect
    from ...model import load_model
    from ...present.test_results import write_effect

    out, overwrite = arguments.out, arguments.overwrite
    check_output_folder(out, study_inputs(arguments), overwrite)
    effect = analyse_effect(
        load_model(arguments.model),
        arguments.effect,
        adjust=arguments.adjust,
        compare=arguments.compare,
        progress=console.progress,
        **study_keywords(arguments),
    )
    summary = write_effect(effect, out, overwrite, arguments.report)
    print_summary(console, summary, out, arguments.report)

"""Map each subject's area, asymmetry, change, scan intensity or mesh array.

Samples the map at the corresponding points, and writes it as a table with a row
for each subject. For a change or an asymmetry, it also tests the cohort's mean.
To compare groups, give the same map to `test` or `classify` with --map.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output
from ..console import Console
from ..study_arguments import add_study_arguments, study_inputs, study_keywords


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_study_arguments(parser, permutations=5000, has_variable=False)
    add_output(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.statistics.subject_maps import subject_maps
    from ...model import load_model
    from ...present.map_results import write_maps

    out, overwrite = arguments.out, arguments.overwrite
    check_output_folder(out, study_inputs(arguments), overwrite)
    model = load_model(arguments.model)
    maps = subject_maps(model, progress=console.progress, **study_keywords(arguments))
    print_summary(
        console, write_maps(maps, out, overwrite, arguments.report), out, arguments.report
    )

"""Make a model of points that are already in correspondence.

Takes a ShapeWorks project, particles, meshes with the same triangles (such as
SPHARM-PDM's), landmark files or TPS, and writes the same folder as `build`.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from ...options import Options
from ..analysis_folder import check_output_folder
from ..arguments import add_options, add_output, options_from
from ..console import Console
from ..inputs import print_passed_over


def add_arguments(parser: ArgumentParser) -> None:
    about = (
        "A ShapeWorks project (.swproj or .xlsx), files or folders of corresponding points, or "
        "a table that lists such files or gives covariates."
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=about)
    about = "Join the points, in the order of the file, into an open or closed outline."
    parser.add_argument("--outline", choices=("open", "closed"), help=about)
    add_output(parser)
    add_options(parser, without={each.name for each in fields(Options)} - {"alignment", "mirror"})


def run(arguments: Namespace, console: Console) -> None:
    from ...io.names import listing
    from ...pipeline.import_ import import_points
    from ...present.build_results import write_results
    from ...present.folder.stopwatch import Stopwatch
    from ..summary import print_model_summary

    options, out, overwrite = options_from(arguments), arguments.out, arguments.overwrite
    check_output_folder(out, arguments.inputs, overwrite)
    clock = Stopwatch(console.progress)
    model = import_points(
        arguments.inputs,
        alignment=options.alignment,
        mirror=options.mirror,
        outline=arguments.outline,
        progress=clock,
    )
    print_passed_over(console, model.record["passed_over"])
    inputs = arguments.inputs
    results = write_results(model, out, overwrite, arguments.report, inputs=inputs, stopwatch=clock)
    if mirrored := [each.name for each in model.members if each.mirrored]:
        console.message(
            "These subjects are from the other side of the body, and were mirrored: "
            f"{listing(mirrored)}."
        )
    print_model_summary(console, model, results, out)

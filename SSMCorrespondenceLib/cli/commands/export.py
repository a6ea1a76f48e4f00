"""Write a model in the form that another shape-analysis tool reads, or for sharing.

shapeworks   a project with local and world particles
statismo     an HDF5 model for Statismo and Scalismo
slicersalt   aligned meshes, with tables for its analysis modules
slicermorph  a .mrk.json of landmarks for each subject
tps          one TPS file, for geomorph, MorphoJ and the tps programs
anonymous    model.ssm without names, covariates or paths, but with the shapes
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    formats = ("shapeworks", "statismo", "slicersalt", "slicermorph", "tps", "anonymous")
    parser.add_argument(
        "--format", required=True, type=str.lower, choices=formats, help="One of the formats above."
    )
    add_output(parser, report=False)


def run(arguments: Namespace, console: Console) -> None:
    from ...model import load_model
    from ...present.export_results import export_model

    out, overwrite = arguments.out, arguments.overwrite
    check_output_folder(out, [arguments.model], overwrite)
    print_summary(
        console, export_model(load_model(arguments.model), arguments.format, out, overwrite), out
    )

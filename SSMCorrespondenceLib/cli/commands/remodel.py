"""Model one region of a model's subjects, or align them in another way.

Keeps the correspondence of MODEL, and writes the same folder as `build`.

A MARK is the name of a structure, or a file that was saved from Slicer:
  a plane (.mrk.json)          the side that its arrow points to
  a closed curve (.mrk.json)   the smaller side
  a segmentation or label map  what is painted
  a mesh (.vtk, .vtp)          where its point array is not zero
Several files give what lies within all of them, on the named structures.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis_folder import check_output_folder
from ..arguments import add_model, add_output, add_workers, positive, workers_from
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = (
        "The inputs that the model was built from, if they have moved. A region's points are "
        "placed on these surfaces."
    )
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help=about)
    for flag, about in (
        ("--region", "The part to model."),
        ("--align-on", "The part to align on."),
    ):
        about += " Repeat the flag for each mark."
        parser.add_argument(flag, action="append", default=[], metavar="MARK", help=about)
    about = "Align each structure by itself, so that the model leaves out how a joint was posed."
    parser.add_argument("--align-each", action="store_true", help=about)
    about = (
        "The subject that the files were marked on, or the word mean. It is needed unless they are "
        "named after it."
    )
    parser.add_argument("--from", dest="source", metavar="SUBJECT", help=about)
    about = "The label value, segment name or point array of the patch. ARRAY=N takes one value."
    parser.add_argument("--patch", metavar="NAME", help=about)
    about = "Take the other side of the plane, or what the curve or patch leaves out."
    parser.add_argument("--other-side", action="store_true", help=about)
    about = "The number of points on a region of a surface. Default: 1024."
    parser.add_argument("--points", type=positive, metavar="N", help=about)
    about = "similarity removes size from the model; rigid keeps it. Default: as in MODEL."
    parser.add_argument("--alignment", choices=("similarity", "rigid"), help=about)
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...io.cohorts.reader import read_cohort
    from ...model import load_model
    from ...pipeline.remodel import remodel
    from ...present.build_results import write_results
    from ...present.folder.stopwatch import Stopwatch
    from ..summary import print_model_summary

    out, overwrite, inputs = arguments.out, arguments.overwrite, arguments.inputs
    marks = map(Path, [*arguments.region, *arguments.align_on])
    sources = [arguments.model, *inputs, *filter(Path.is_file, marks)]
    check_output_folder(out, sources, overwrite)
    clock = Stopwatch(console.progress)
    model = remodel(
        load_model(arguments.model),
        region=arguments.region,
        align_on=arguments.align_on,
        align_each=arguments.align_each,
        source=arguments.source,
        patch=arguments.patch,
        other_side=arguments.other_side,
        points=arguments.points,
        alignment=arguments.alignment,
        cohort=read_cohort(inputs) if inputs else None,
        workers=workers_from(arguments, clock, cache=False),
    )
    results = write_results(
        model, out, overwrite, arguments.report, inputs=sources, stopwatch=clock
    )
    print_model_summary(console, model, results, out)

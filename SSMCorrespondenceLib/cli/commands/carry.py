"""Carry landmarks or painted regions from the mean, or marked subjects, to all others.

The marks are transferred through the corresponding points to every subject of
the model, including mirrored ones. Add --to for subjects that were fitted later.

Give a folder of landmark files named after several subjects, and each of the
others gets their median. `suggest` says which subjects are best marked.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output, add_shapes, add_workers, workers_from
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = (
        "Landmarks (.mrk.json, .fcsv), a mesh with point arrays (.vtk, .vtp), or a label volume. "
        "Or several landmark files that are named after their subjects, or a folder of them."
    )
    parser.add_argument("marks", nargs="+", type=Path, metavar="MARKS", help=about)
    about = (
        "The subject that a single file was made on, or the word mean. Default: the subject that "
        "the file is named after, or else the mean."
    )
    parser.add_argument("--from", dest="source", metavar="SUBJECT", help=about)
    about = (
        "Also carry the marks to the subjects in this result folder of `fit` or `complete`. "
        "Repeat the flag for each folder."
    )
    parser.add_argument("--to", action="append", default=[], type=Path, metavar="DIR", help=about)
    about = "A point array of the mesh to carry. Repeat the flag for each array. Default: all."
    parser.add_argument("--array", action="append", default=[], metavar="NAME", help=about)
    add_shapes(parser)
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.transfer.carrying import carry
    from ...model import load_model
    from ...present.carry_results import write_carried

    out, marks = arguments.out, arguments.marks
    check_output_folder(out, [arguments.model, *marks, *arguments.to], arguments.overwrite)
    model, choices = load_model(arguments.model), (arguments.source, arguments.to, arguments.array)
    workers = workers_from(arguments, console.progress, cache=False)
    found = carry(model, marks, *choices, shapes=arguments.shapes, workers=workers)
    summary = write_carried(found, out, arguments.overwrite, arguments.report)
    print_summary(console, summary, out, arguments.report)

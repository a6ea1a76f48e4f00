"""Carry landmarks or painted regions from the mean, or one subject, to all others.

They reach every subject of the model, mirrored ones too, and with --to those
that were fitted to it.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = (
        "Landmarks (.mrk.json, .fcsv), a mesh with point arrays (.vtk, .vtp), or a label volume."
    )
    parser.add_argument("marks", type=Path, metavar="MARKS", help=about)
    about = "The subject that they are on, or mean. Default: the file's namesake, or else the mean."
    parser.add_argument("--from", dest="source", metavar="SUBJECT", help=about)
    about = (
        "A result folder of `fit` or `complete`, whose subjects get them too; repeat it for each."
    )
    parser.add_argument("--to", action="append", default=[], type=Path, metavar="DIR", help=about)
    about = "A point array of the mesh; repeat it for each. Default: all."
    parser.add_argument("--array", action="append", default=[], metavar="NAME", help=about)
    add_output(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.transfer.carrying import carry
    from ...model import load_model
    from ...present.carry_results import write_carried

    out, marks = arguments.out, arguments.marks
    check_output_folder(out, [arguments.model, marks, *arguments.to], arguments.overwrite)
    found = carry(
        load_model(arguments.model), marks, arguments.source, arguments.to, arguments.array
    )
    summary = write_carried(found, out, arguments.overwrite, arguments.report)
    print_summary(console, summary, out, arguments.report)

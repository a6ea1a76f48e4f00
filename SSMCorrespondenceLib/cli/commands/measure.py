"""Tabulate each subject's volume, area, size and scores, and measurements of your own.

Writes measures.csv, with a row for each subject and its covariates, and modes.csv,
with the same measures at -2 and +2 SD of each mode.

Mark the mean or one subject, and give the files as MARKS. A line or an angle from
Slicer is measured as it is. Define anything else with a formula:

  --define 'head = sphere(H1..H6)'
  --define 'neck = axis(centre(N1..N4), head)'
  --define 'neck_shaft = angle(neck, axis(upper_shaft, lower_shaft))'

The functions are length, angle, sphere, axis, centre, inside and outside.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output, add_shapes, add_table, add_workers, workers_from
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = (
        "Landmarks, lines, angles, planes or closed curves (.mrk.json), a segmentation or a "
        "painted mesh. Or a folder of landmark files that are named after their subjects."
    )
    parser.add_argument("marks", nargs="*", type=Path, metavar="MARKS", help=about)
    about = "NAME = FORMULA, or a text file with one on each line. Repeat the flag for each."
    parser.add_argument("--define", action="append", default=[], metavar="FORMULA", help=about)
    about = (
        "The subject that the marks were made on, or the word mean. Default: the subject that a "
        "file of landmarks is named after."
    )
    parser.add_argument("--from", dest="source", metavar="SUBJECT", help=about)
    about = "Also measure the subjects in this result folder of `fit` or `complete`. Repeat it."
    parser.add_argument(
        "--fitted", action="append", default=[], type=Path, metavar="DIR", help=about
    )
    add_table(parser)
    add_shapes(parser)
    add_output(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.measures.measuring import measure
    from ...model import load_model
    from ...present.measure_results import write_measures

    out, read = arguments.out, [arguments.model, *arguments.marks, *arguments.fitted]
    check_output_folder(out, [*read, *filter(None, [arguments.table])], arguments.overwrite)
    measured = measure(
        load_model(arguments.model),
        arguments.marks,
        arguments.define,
        workers=workers_from(arguments, console.progress, cache=False),
        **{name: getattr(arguments, name) for name in ("source", "fitted", "table", "shapes")},
    )
    summary = write_measures(measured, out, arguments.overwrite, arguments.report)
    print_summary(console, summary, out, arguments.report)

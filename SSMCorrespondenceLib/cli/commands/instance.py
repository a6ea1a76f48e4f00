"""Write a shape of the model as STL, PLY, OBJ or VTK.

instance MODEL --out mean.stl --smooth                 the mean, fit for printing
instance MODEL --sd 2 0 -1 --out shape.stl             along the first three modes
instance MODEL --at sex=F --at age=70 --out shape.ply  for a group, or covariates
instance MODEL --random 50 --seed 1 --out cohort       a folder of random shapes
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ...errors import InputError
from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_table, positive
from ..console import Console

_FORMATS = ("stl", "ply", "obj", "vtk")
_KEYWORDS = ("seed", "format", "table", "same_size", "subject", "structure", "smooth")


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    which = parser.add_argument_group(
        "which shape (default: the mean)"
    ).add_mutually_exclusive_group()
    about = "Standard deviations along the first modes."
    which.add_argument("--sd", nargs="+", type=float, default=(), metavar="X", help=about)
    about = (
        "The mean of a group, or the shape expected at a value of a covariate or a measure. "
        "Repeat the flag for each column."
    )
    which.add_argument("--at", action="append", type=_pair, metavar="COLUMN=VALUE", help=about)
    about = "One subject's corresponding mesh, in its own position."
    which.add_argument("--subject", metavar="NAME", help=about)
    about = "So many random shapes, in a folder."
    which.add_argument("--random", type=positive, metavar="N", help=about)
    parser.add_argument("--seed", type=int, metavar="N", help="The seed of --random. Default: 0.")
    add_table(parser)
    about = "With --at, give the shape the model's own size, and not the true one."
    parser.add_argument("--same-size", action="store_true", help=about)
    group = parser.add_argument_group("result")
    about = "The file to write, whose ending chooses the format. With --random, a folder."
    group.add_argument("--out", required=True, type=Path, metavar="FILE", help=about)
    about = "The format of the files of --random. Default: vtk."
    group.add_argument("--format", type=str.lower, choices=_FORMATS, help=about)
    about = "Make it dense and smooth. It still passes through the model's points."
    group.add_argument("--smooth", action="store_true", help=about)
    group.add_argument("--structure", metavar="NAME", help="Write only this one of several.")
    group.add_argument("--overwrite", action="store_true", help="Replace an earlier result.")


def run(arguments: Namespace, console: Console) -> None:
    from ...model import load_model
    from ...model.input_paths import model_inputs
    from ...present.instance_results import instance, write_random_shapes

    given = {k: v for k, v in vars(arguments).items() if v is not None and v is not False}
    _check_flags(set(given))
    out, model = arguments.out, load_model(arguments.model)
    how = {name: value for name, value in given.items() if name in _KEYWORDS}
    if arguments.random:
        if out.suffix.lower()[1:] in _FORMATS:
            remedy = f"Give a folder, and --format {out.suffix[1:].lower()}."
            raise InputError(out, "It names one file, but --random writes several.", remedy)
        check_output_folder(out, [arguments.model], arguments.overwrite)
        summary = write_random_shapes(
            model, arguments.random, out, arguments.overwrite, progress=console.progress, **how
        )
    else:
        if out.resolve() in (Path(each).resolve() for each in model_inputs(model)):
            raise InputError(out, "It is one of the model's inputs.", "Choose another name.")
        if len(at := dict(arguments.at or ())) < len(arguments.at or ()):
            raise InputError("--at", "A column is given twice.", "Give each column once.")
        shape = instance(model, arguments.sd, at=at, **how)
        shape.save(out, overwrite=arguments.overwrite)
        summary = list(shape.notes)
    print_summary(console, summary, out)


def _check_flags(given: set[str]) -> None:
    needs = {"seed": "random", "format": "random", "table": "at", "same_size": "at"}
    for name in (name for name, needed in needs.items() if name in given and needed not in given):
        cause = f"It means nothing without --{needs[name]}."
        raise InputError(f"--{name.replace('_', '-')}", cause, "Leave it out.")


def _pair(text: str) -> tuple[str, str]:
    column, _, value = (each.strip() for each in text.partition("="))
    if not (column and value):
        raise ArgumentTypeError(f"{text!r} is not a column and its value, such as sex=F")
    return column, value

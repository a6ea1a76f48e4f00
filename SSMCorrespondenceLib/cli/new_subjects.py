"""The arguments of the commands that bring new subjects to an existing model."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ..options import Options
from .analysis_folder import check_output_folder
from .arguments import add_inputs, add_model, add_options, add_output, add_workers

if TYPE_CHECKING:
    from ..model import ShapeModel


def add_new_subjects(parser: ArgumentParser, *more: str) -> None:
    """MODEL, INPUT and the flags that say how to read the subjects. `more` names other options."""
    overridable = "labels", "spacing", "mirror", "skip_bad", *more
    add_model(parser)
    add_inputs(parser)
    add_output(parser)
    add_options(parser, without=[e.name for e in fields(Options) if e.name not in overridable])
    add_workers(parser)
    parser.epilog = (
        "Unless a flag says otherwise, the new subjects are read with the options that the model "
        "was built with."
    )


def load_model_and_overrides(arguments: Namespace) -> tuple[ShapeModel, dict[str, Any]]:
    """The model, and the options given in place of its own. It first checks the --out folder."""
    from ..model import load_model

    check_output_folder(arguments.out, [arguments.model, *arguments.inputs], arguments.overwrite)
    given = {each.name: getattr(arguments, each.name, None) for each in fields(Options)}
    return load_model(arguments.model), {k: v for k, v in given.items() if v is not None}

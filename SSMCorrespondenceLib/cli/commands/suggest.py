"""Suggest the subjects to mark, before landmarks are carried to the others.

Prints the names of subjects that together represent the cohort's shapes. Place
your landmarks on them, and give the folder of those files to `carry`.
"""

from argparse import ArgumentParser, Namespace

from ..arguments import add_model, positive
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = "The number of subjects that you will mark. Default: 5."
    parser.add_argument("--count", type=positive, default=5, metavar="N", help=about)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.transfer.suggestion import suggest_subjects
    from ...model import load_model

    for name in suggest_subjects(load_model(arguments.model), arguments.count):
        console.message(name)

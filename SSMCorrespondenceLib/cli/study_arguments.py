"""The flags that `test` and `classify` share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

_CHOICES = ("table", "groups", "block", "independent", "categorical", "skip_missing")


def add_study_arguments(parser: ArgumentParser, permutations: int) -> None:
    """Who takes part and how they are shuffled, for `study_keywords`."""
    group = parser.add_argument_group("subjects")
    about = "A CSV table with a subject or file column. Default: the model's saved covariates."
    group.add_argument("--table", type=Path, metavar="CSV", help=about)
    about = "Use only this group; repeat it for each. The first is the reference."
    group.add_argument(
        "--group", dest="groups", action="append", default=[], metavar="NAME", help=about
    )
    about = "Read this column's numbers as codes of groups."
    group.add_argument("--categorical", action="append", default=[], metavar="COLUMN", help=about)
    about = "Go on without subjects that lack a row or a value, and list them."
    group.add_argument("--skip-missing", action="store_true", help=about)
    related = group.add_mutually_exclusive_group()
    about = "The column that marks repeated measures. An evident one, such as patient, is found."
    related.add_argument("--block", metavar="COLUMN", help=about)
    about = "Treat all subjects as unrelated, even if such a column is there."
    related.add_argument("--independent", action="store_true", help=about)
    about = f"Shuffles for the p-value. Default: {permutations}."
    parser.add_argument("--permutations", type=int, default=permutations, metavar="N", help=about)
    about = "Seed of every random choice. Default: 0."
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=about)


def study_keywords(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in (*_CHOICES, "permutations", "seed")}

"""The flags that `test` and `classify` share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from .arguments import add_table

_CHOICES = ("table", "groups", "block", "independent", "categorical", "skip_missing")


def add_study_arguments(parser: ArgumentParser, permutations: int) -> None:
    """Flags that choose the subjects and say how they are permuted, for `study_keywords`."""
    group = parser.add_argument_group("subjects")
    add_table(group)
    about = (
        "Use only the subjects of this group. Repeat the flag for each group. The first group is "
        "the reference."
    )
    group.add_argument(
        "--group", dest="groups", action="append", default=[], metavar="NAME", help=about
    )
    about = "Treat the numbers in this column as group codes, and not as measurements."
    group.add_argument("--categorical", action="append", default=[], metavar="COLUMN", help=about)
    about = "Leave out subjects that have no row or an empty cell in the table, and list them."
    group.add_argument("--skip-missing", action="store_true", help=about)
    related = group.add_mutually_exclusive_group()
    about = (
        "The column that identifies repeated measures, such as two scans of one patient. A column "
        "with an obvious name, such as patient, is used automatically."
    )
    related.add_argument("--block", metavar="COLUMN", help=about)
    about = "Treat all subjects as unrelated, even if the table has such a column."
    related.add_argument("--independent", action="store_true", help=about)
    about = (
        f"The number of permutations from which the p-value is computed. Default: {permutations}."
    )
    parser.add_argument("--permutations", type=int, default=permutations, metavar="N", help=about)
    about = "The seed for all random choices. Default: 0."
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=about)


def study_keywords(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in (*_CHOICES, "permutations", "seed")}
